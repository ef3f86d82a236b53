/* A lock that holds between machines too. It is on a file of its own, since NFS does not lock folders. The system ends
 * it with its process, and the last holder removes the file. Where there are no locks, taking one always succeeds. */
#pragma once

#include "base/error.h"

typedef enum dr_lock_kind { DR_LOCK_EXCLUSIVE, DR_LOCK_SHARED } dr_lock_kind;

/* Does not wait: *busy says that others hold the lock. *fd is -1 unless it is taken. */
dr_status dr_lock_try(const char *path, dr_lock_kind kind, int *fd, bool *busy, dr_error *err);
/* Waits until it has the lock, exclusively. */
dr_status dr_lock_wait(const char *path, int *fd, dr_error *err);
/* Turns an exclusive lock into a shared one. */
void dr_lock_share(int fd);
/* Accepts -1. */
void dr_lock_release(const char *path, int fd);

typedef enum dr_lock_outcome { DR_LOCK_TAKEN, DR_LOCK_BUSY, DR_LOCK_UNSUPPORTED } dr_lock_outcome;

/* Locks a file that is open for writing, without waiting. It is busy too if it has lost its name meanwhile. */
dr_lock_outcome dr_lock_file(int fd, const char *path);
/* Whether the open file is the one at that path. */
bool dr_file_has_name(int fd, const char *path);
