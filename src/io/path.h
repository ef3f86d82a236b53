/* Paths as text. Nothing here touches the file system. */
#pragma once

#include <detrec/remote.h>

#include "base/arena.h"

/* A path by value. One that does not fit is left too long for the system to accept, so it cannot name another file. */
typedef struct dr_path {
    char text[4096 + 8];
} dr_path;

dr_path dr_path_format(const char *format, ...) DR_PRINTF(1, 2);
/* The length of a URL's scheme and host, as in "s3://bucket"; 0 for any other path. */
size_t dr_url_root_length(const char *path);
/* `name` alone when it is absolute, or when `folder` is "" or ".". What a user's file states never becomes a URL that
 * way, once it is joined to its folder. */
dr_path dr_path_join(const char *folder, const char *name);
/* The folder that holds `path`; "." for a bare name. A URL's root is its own parent. */
dr_path dr_path_parent(const char *path);
/* A folder's path without slashes at its end, so that a suffix makes it the name of a sibling. */
dr_path dr_folder_path(const char *path);
/* A path from a user's file, with each backslash replaced by a slash. */
dr_path dr_forward_slashes(const char *path);
/* What follows the last slash. */
const char *dr_path_name(const char *path);
/* The length of `path` without its extension. */
size_t dr_path_stem_length(const char *path);
static inline dr_path dr_path_stem(const char *path) {
    return dr_path_format("%.*s", (int)dr_path_stem_length(path), path);
}
