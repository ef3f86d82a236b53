/* The temporary file that stands for something being written. Its name follows from the final one and its writer keeps
 * it locked, so that the next writer can find and clear what a killed one has left. */
#pragma once

#include <sys/types.h>

#include "io/path.h"

/* Start from {0}. */
typedef struct dr_temporary {
    char *path; /* NULL unless it exists. */
    int fd;     /* Open for writing. */
    pid_t process;
} dr_temporary;

/* `final` must be absolute. If a folder is what is written, *folder gets a name to write it under; else pass NULL. */
dr_status dr_temporary_claim(dr_temporary *temporary, const char *final, dr_path *folder, dr_error *err);
/* A file with a random name in that folder, which only the caller clears. */
dr_status dr_temporary_create(dr_temporary *temporary, const char *final, const char *folder, dr_error *err);
/* DR_ERR_ARGUMENT in a process that was forked from its writer. */
dr_status dr_temporary_check_owner(const dr_temporary *temporary, const char *final, dr_error *err);
/* Syncs the file and renames it. It is ended whatever happens. */
dr_status dr_temporary_commit(dr_temporary *temporary, const char *final, dr_error *err);
/* Closes the file, and removes it if this process made it. */
void dr_temporary_discard(dr_temporary *temporary);

/* A file in TMPDIR that is gone once it is closed. `name` is for messages. */
dr_status dr_scratch_file_open(int *fd, dr_path *name, dr_error *err);
