/* A file as it was when a reader first saw it. Whoever reads through a pin gets those bytes or DR_ERR_CHANGED. */
#pragma once

#include "io/file.h"

typedef struct dr_pin {
    const char *name; /* As the caller gave it, for messages. */
    const char *path; /* Absolute. */
    dr_stamp stamp;
    dr_remote_version remote;
    struct dr_request *start; /* Only in a pin from upcoming.h: its bytes, which are on their way. */
} dr_pin;

#define DR_FILE_CHANGED "the file has changed since it was opened"

bool dr_stamps_agree(dr_stamp then, dr_stamp now);

/* Pins for the files as they are now, with copies of the paths, in `arena`. Refuses those in a folder whose files are
 * still being moved in. */
dr_status dr_pins_make(const char *const *paths, size_t count, dr_arena *arena, dr_pin **out, dr_error *err);
/* Copies in `arena`. */
dr_pin dr_pin_copy(const dr_pin *pin, dr_arena *arena);
/* For a file that is opened once, right away. */
static inline dr_pin dr_unpinned(const char *path) { return (dr_pin){.name = path, .path = path}; }
/* Whether it is a pipe, a device or a folder, which cannot be read twice. */
bool dr_pin_is_stream(const dr_pin *pin);

/* Opens the pinned file, which may be a stream. */
dr_status dr_pin_open(const dr_pin *pin, dr_file **out, dr_error *err);
/* The file as it was opened. The pin lives as long as the file. */
const dr_pin *dr_file_pin(const dr_file *file);
/* A file can be rewritten while it is open, so what was read from it counts only once this has passed. */
dr_status dr_file_check(const dr_file *file, dr_error *err);
/* The same for whatever has the pin's path now. */
dr_status dr_pin_check_path(const dr_pin *pin, dr_error *err);
