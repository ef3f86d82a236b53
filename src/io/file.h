/* Reading files and folders. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "io/path.h"

/* These follow links. */
bool dr_is_file(const char *path);
/* Whether both exist and are one file or folder, through links too. */
bool dr_same_file(const char *first, const char *second);
bool dr_is_folder(const char *path);
/* True for a dangling link too. */
bool dr_path_exists(const char *path);

dr_status dr_file_size(const char *path, uint64_t *size, dr_error *err);

/* Opens a regular file, or a stream that is named as one, as /dev/stdin is. `size` may be NULL; a stream's is 0. */
dr_status dr_file_open(const char *path, int *fd, uint64_t *size, dr_error *err);
/* Opens anything but a folder. */
dr_status dr_file_open_stream(const char *path, int *fd, struct stat *info, dr_error *err);
/* Reads until `size` bytes have come or the file ends. The thread's poll ends a wait for a stream. */
dr_status dr_file_read(int fd, const char *path, void *data, size_t size, size_t *got, dr_error *err);
/* The same from `offset`, on any thread. Unlike a mapping, it survives a file that shrinks. */
dr_status dr_file_read_at(int fd, const char *path, uint64_t offset, void *data, size_t size, size_t *got,
                          dr_error *err);
/* Replaces the contents of `out` with the file. A file over `max_bytes` is DR_ERR_DATA. */
dr_status dr_file_load(const char *path, uint64_t max_bytes, dr_buf *out, dr_error *err);

/* The same path, safe from a change of the working folder. */
dr_status dr_path_absolute(const char *path, dr_path *out, dr_error *err);
/* `path`, which need not exist, relative to the existing `folder`. Links are resolved only up to the last name. */
dr_path dr_path_from(const char *folder, const char *path);

typedef enum dr_list_kind { DR_LIST_FILES, DR_LIST_FOLDERS } dr_list_kind;
typedef struct dr_listing {
    const char **names;
    size_t count;
} dr_listing;

/* A folder's entries, sorted bytewise, without names that start with a dot. A dangling link counts as a file, so that
 * whoever opens it reports it. The listing lives in `arena`. */
dr_status dr_folder_list(const char *path, dr_list_kind kind, dr_arena *arena, dr_listing *out, dr_error *err);
/* Both kinds at one reading. Either may be NULL. */
dr_status dr_folder_read(const char *path, dr_arena *arena, dr_listing *files, dr_listing *folders, dr_error *err);
/* Names that start with a dot do not count. */
dr_status dr_folder_is_empty(const char *path, bool *empty, dr_error *err);
