/* Writing files so that a final name never shows half of one. */
#pragma once

#include "base/buffer.h"
#include "io/folder.h"
#include "io/temporary.h"

/* A file being written under a temporary name. Start from {0}. */
typedef struct dr_output {
    char *path; /* Absolute. NULL unless open. */
    dr_temporary temporary;
    uint64_t size;    /* Bytes accepted so far. */
    uint64_t flushed; /* Bytes that the system was asked to start putting on disk. */
    dr_buf pending;   /* Small writes, gathered. */
} dr_output;

/* Clears what a killed writer of the same path has left. */
dr_status dr_output_open(dr_output *output, const char *path, dr_error *err);
/* With a random temporary name in another folder of the same file system, which the caller clears. This needs no lock,
 * so it is safe for writers of one path on many machines. */
dr_status dr_output_open_via(dr_output *output, const char *path, const char *temporary_folder, dr_error *err);
dr_status dr_output_write(dr_output *output, const void *data, size_t size, dr_error *err);
/* Appends the bytes of a file. */
dr_status dr_output_copy(dr_output *output, const char *path, dr_error *err);
/* Syncs the file and gives it its final name. The output is closed whatever happens. To make the name itself survive a
 * power cut, sync the folder afterwards. */
dr_status dr_output_commit(dr_output *output, dr_error *err);
/* Removes the unfinished file. Does nothing to an output that is not open, or to the file in a forked process. */
void dr_output_discard(dr_output *output);

/* Writes all the bytes to an open file. */
dr_status dr_file_write(int fd, const char *path, const uint8_t *data, size_t size, dr_error *err);
/* Makes a file that must be new, without a temporary name or a sync: for a folder that is published later. */
dr_status dr_file_create(const char *path, dr_bytes contents, dr_error *err);
/* Syncs all such files at once, with the rest of the folder's file system. */
dr_status dr_file_system_sync(const char *folder, dr_error *err);
/* Open, write and commit in one call. A `contents` that ran out of memory is reported as that. */
dr_status dr_file_save(const char *path, const dr_buf *contents, dr_error *err);
dr_status dr_file_save_via(const char *path, const char *temporary_folder, const dr_buf *contents, dr_error *err);
