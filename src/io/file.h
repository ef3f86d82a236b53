/* Reading files and folders, whether they lie on a disk, in a zip archive or at a URL. */
#pragma once

#include "base/buffer.h"
#include "io/path.h"

/* What tells one version of a file from the next. All zero for a missing file, a stream or an empty file: those have
 * nothing to keep, and match anything. */
typedef struct dr_stamp {
    uint64_t size, inode;
    uint64_t modified, status_changed; /* In nanoseconds. For a URL, `modified` is a hash of the server's version. */
} dr_stamp;

/* How to ask for the same version of a file at a URL again. All zero for other files. */
typedef struct dr_remote_version {
    struct dr_site *site;
    bool ignores_ranges, is_redirected;
    char etag[86]; /* Empty unless it can be sent as a condition. */
} dr_remote_version;

typedef enum dr_path_kind { DR_PATH_FILE, DR_PATH_FOLDER, DR_PATH_STREAM } dr_path_kind;

typedef struct dr_path_info {
    dr_path_kind kind;
    uint64_t identity[3]; /* The same for all names of one file or folder. */
    dr_stamp stamp;
    dr_remote_version remote;
} dr_path_info;

/* Whether a status says that there is no such file. */
static inline bool dr_is_not_found(dr_status st) { return st == DR_ERR_NOT_FOUND || st == DR_ERR_MISSING_OBJECT; }

/* ---- Paths. These follow links. Where a server or an archive fails to answer, see lookups.h. */

dr_status dr_path_stat(const char *path, dr_path_info *out, dr_error *err);
/* The same, but a folder at a URL may count as missing, which spares a listing. */
dr_status dr_file_stat(const char *path, dr_path_info *out, dr_error *err);
dr_status dr_file_size(const char *path, uint64_t *size, dr_error *err);
bool dr_is_file(const char *path);
/* A zip archive is a folder. */
bool dr_is_folder(const char *path);
/* True for a dangling link too. */
bool dr_path_exists(const char *path);
/* Whether both exist and are one file or folder, through links too. */
bool dr_same_file(const char *first, const char *second);
/* False for a URL, an archive and what lies in one. */
bool dr_is_on_disk(const char *path);
/* Whether a path on a disk lacks these permissions, as access() takes them. */
bool dr_is_denied(const char *path, int permissions);
/* Refuses an output that is not on a disk. */
dr_status dr_check_writable(const char *path, dr_error *err);

/* The same path, safe from a change of the working folder. */
dr_status dr_path_absolute(const char *path, dr_path *out, dr_error *err);
/* An absolute path without links or dots in the part of it that exists. */
dr_path dr_path_resolve(const char *path);
/* `path`, which need not exist, relative to the existing `folder`. Links are resolved only up to the last name. */
dr_path dr_path_from(const char *folder, const char *path);
/* Its last name, which is the same for `out`, `out/` and `.` within it. */
dr_path dr_path_own_name(const char *path);

/* ---- Files */

/* An open file, for one thread at a time. */
typedef struct dr_file dr_file;

/* Opens a regular file, or a stream that is named as one, as /dev/stdin is. */
dr_status dr_file_open(const char *path, dr_file **out, dr_error *err);
/* As it was when it was opened. A stream's is 0. */
uint64_t dr_file_length(const dr_file *file);
/* Reads until `size` bytes have come or the file ends. The thread's poll ends a wait. Unlike a mapping, it survives a
 * file that shrinks. A stream gives its next bytes, whatever the offset. */
dr_status dr_file_read_at(dr_file *file, uint64_t offset, void *data, size_t size, size_t *got, dr_error *err);
/* The same from where the last such read ended. */
dr_status dr_file_read(dr_file *file, void *data, size_t size, size_t *got, dr_error *err);
/* Whether a read costs as little at any offset as it does in order. */
bool dr_file_seeks_cheaply(const dr_file *file);
/* That of a file on a disk, which any number of threads may then read by offset at once. Otherwise -1. */
int dr_file_descriptor(const dr_file *file);
dr_status dr_file_stamp_now(const dr_file *file, dr_stamp *out, dr_error *err);
void dr_file_close(dr_file *file); /* Accepts NULL. */

/* Replaces the contents of `out` with the file. A file over `max_bytes` is DR_ERR_DATA. */
dr_status dr_file_load(const char *path, uint64_t max_bytes, dr_buf *out, dr_error *err);

/* ---- listing.c */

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

static inline bool dr_has_wildcards(const char *path) { return strpbrk(path, "*?[") != NULL; }
/* The paths that match a pattern, sorted, in `arena`. `flags` are glob()'s, and count only on a disk. */
dr_status dr_pattern_match(const char *pattern, int flags, dr_arena *arena, dr_listing *out, dr_error *err);
/* Only the files, or only the folders. */
dr_status dr_pattern_expand(const char *pattern, dr_list_kind kind, dr_arena *arena, dr_listing *out, dr_error *err);
