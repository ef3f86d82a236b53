/* Writing files and folders so that a final name never shows half of one. */
#pragma once

#include "base/buffer.h"
#include "io/path.h"

/* A file being written under a unique temporary name beside its final one. Start from {0}. */
typedef struct dr_output {
    char *path, *temporary; /* NULL unless open. */
    int fd;
    uint64_t size;    /* Bytes accepted so far. */
    uint64_t flushed; /* Bytes that the system was asked to start putting on disk. */
    dr_buf pending;   /* Small writes, gathered. */
} dr_output;

/* Temporary names start with a dot and end in this. */
#define DR_TEMPORARY_SUFFIX ".partial"

dr_status dr_output_open(dr_output *output, const char *path, dr_error *err);
/* The same, with the temporary name in another folder of the same file system. */
dr_status dr_output_open_via(dr_output *output, const char *path, const char *temporary_folder, dr_error *err);
dr_status dr_output_write(dr_output *output, const void *data, size_t size, dr_error *err);
/* Syncs the file and gives it its final name. The output is closed whatever happens. To make the name itself survive a
 * power cut, sync the folder afterwards. */
dr_status dr_output_commit(dr_output *output, dr_error *err);
/* Removes the unfinished file. Does nothing to an output that is not open. */
void dr_output_discard(dr_output *output);

/* Writes all the bytes to an open file. */
dr_status dr_file_write(int fd, const char *path, const uint8_t *data, size_t size, dr_error *err);
/* Open, write and commit in one call. A `contents` that ran out of memory is reported as that. */
dr_status dr_file_save(const char *path, const dr_buf *contents, dr_error *err);
dr_status dr_file_save_via(const char *path, const char *temporary_folder, const dr_buf *contents, dr_error *err);

/* Makes the folder and any missing parents. */
dr_status dr_folder_make(const char *path, dr_error *err);
dr_status dr_folder_sync(const char *path, dr_error *err);
/* Removes what killed writers left in a folder. No writer may be at work in it. */
dr_status dr_folder_remove_temporaries(const char *path, dr_error *err);
/* Removes a file, or a folder with all in it. Links are not followed, and a missing path is no error. */
dr_status dr_remove(const char *path, dr_error *err);

/* A folder's path without slashes at its end, so that a suffix makes it the name of a sibling. */
dr_path dr_folder_path(const char *path);
/* DR_ERR_CONFLICT unless there is nothing at `path`, or a folder that has not even a hidden entry. */
dr_status dr_check_vacant(const char *path, dr_error *err);
/* Syncs a finished folder and gives it its final name, in a way that survives a power cut. The caller syncs any folders
 * inside it first. With `aside` NULL, `final` must be vacant. Otherwise the folder at `final` moves to `aside`, where
 * the caller removes it afterwards. */
dr_status dr_folder_publish(const char *finished, const char *final, const char *aside, dr_error *err);
