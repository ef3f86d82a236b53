/* A lock that holds between machines too. It is on a file of its own, since NFS does not lock folders. The system ends
 * it with its process, and the last holder removes the file. Where there are no locks, taking one always succeeds. */
#pragma once

#include "base/error.h"

typedef enum dr_lock_kind { DR_LOCK_ALONE, DR_LOCK_SHARED, DR_LOCK_IN_TURN } dr_lock_kind;

/* DR_END if others hold it; DR_LOCK_IN_TURN waits for them instead. *fd is -1 unless it is taken. */
dr_status dr_lock_take(const char *path, dr_lock_kind kind, int *fd, dr_error *err);
/* Turns a lock that is held alone into a shared one. */
void dr_lock_share(int fd);
/* Accepts -1. */
void dr_lock_release(const char *path, int fd);
