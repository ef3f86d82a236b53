/* Joins and splits paths at slashes, without resolving dots or links. */
#include "io/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

dr_path dr_path_format(const char *format, ...) {
    dr_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

size_t dr_url_root_length(const char *path) {
    static const char *const schemes[] = {"https://", "http://", "s3://", "gs://"};
    const char *colon = memchr(path, ':', strnlen(path, strlen("https:")));
    for (size_t i = 0; colon && i < DR_COUNT(schemes); i++) {
        size_t length = strlen(schemes[i]);
        if (strncasecmp(path, schemes[i], length) == 0) return length + strcspn(path + length, "/");
    }
    return 0;
}

bool dr_is_url(const char *path) { return dr_url_root_length(path) > 0; }

dr_path dr_path_join(const char *folder, const char *name) {
    if (name[0] == '/' || !folder[0] || (dr_streq(folder, ".") && name[0] && !dr_is_url(name)))
        return dr_path_format("%s", name);
    bool needs_slash = name[0] && folder[strlen(folder) - 1] != '/';
    return dr_path_format("%s%s%s", folder, needs_slash ? "/" : "", name);
}

dr_path dr_path_parent(const char *path) {
    size_t length = strlen(path), root = dr_url_root_length(path), least = DR_MAX(root, 1);
    while (length > least && path[length - 1] == '/') length--;
    while (length > root && path[length - 1] != '/') length--;
    while (length > least && path[length - 1] == '/') length--;
    return length ? dr_path_format("%.*s", (int)length, path) : dr_path_format(".");
}

dr_path dr_folder_path(const char *path) {
    size_t length = strlen(path), least = DR_MAX(dr_url_root_length(path), 1);
    while (length > least && path[length - 1] == '/') length--;
    return dr_path_format("%.*s", (int)length, path);
}

const char *dr_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t dr_path_stem_length(const char *path) {
    const char *name = dr_path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? (size_t)(dot - path) : strlen(path);
}

dr_path dr_forward_slashes(const char *path) {
    dr_path copy = dr_path_format("%s", path);
    for (char *slash = strchr(copy.text, '\\'); slash; slash = strchr(slash, '\\')) *slash = '/';
    return copy;
}
