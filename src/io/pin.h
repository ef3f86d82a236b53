/* A file as it was when a reader first saw it. Whoever reads through a pin gets those bytes or DR_ERR_CHANGED. */
#pragma once

#include "io/file.h"

/* What tells one version of a file from the next. All zero for a missing file, a stream or an empty file: those have
 * nothing to keep, and match anything. */
typedef struct dr_stamp {
    uint64_t size, inode;
    uint64_t modified, status_changed; /* In nanoseconds. */
} dr_stamp;

typedef struct dr_pin {
    const char *name; /* As the caller gave it, for messages. */
    const char *path; /* Absolute. */
    dr_stamp stamp;
} dr_pin;

#define DR_FILE_CHANGED "the file has changed since it was opened"

dr_stamp dr_stamp_of(const struct stat *info);
bool dr_stamps_agree(dr_stamp then, dr_stamp now);

/* Pins for the files as they are now, with copies of the paths, in `arena`. Refuses those in a folder whose files are
 * still being moved in. */
dr_status dr_pins_make(const char *const *paths, size_t count, dr_arena *arena, dr_pin **out, dr_error *err);
/* Copies in `arena`. */
dr_pin dr_pin_copy(const dr_pin *pin, dr_arena *arena);
/* For a file that is opened once, right away. */
static inline dr_pin dr_unpinned(const char *path) { return (dr_pin){.name = path, .path = path}; }

/* Opens the pinned file, which may be a stream. */
dr_status dr_pin_open(const dr_pin *pin, int *fd, struct stat *info, dr_error *err);
/* A file can be rewritten while it is open, so what was read from it counts only once this has passed. */
dr_status dr_pin_check(const dr_pin *pin, int fd, dr_error *err);
/* The same for whatever has its path now. */
dr_status dr_pin_check_path(const dr_pin *pin, dr_error *err);
