/* Tells which part of a path is an archive, and which a name within it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/zip/archive.h"

#define ENDING ".zip"

static bool starts_as_zip(const char *path) {
    char magic[2];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool is_zip = read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, "PK", sizeof magic) == 0;
    close(fd);
    return is_zip;
}

size_t dr_zip_archive_length(const char *path) {
    for (const char *end = path; (end = strcasestr(end, ENDING));) {
        end += strlen(ENDING);
        if (*end && *end != '/') continue;
        struct stat info;
        dr_path archive = dr_path_format("%.*s", (int)(end - path), path);
        if (stat(archive.text, &info) != 0) return 0;
        /* Any other file may be called so too, but nothing lies below that. */
        if (S_ISREG(info.st_mode)) return *end || starts_as_zip(archive.text) ? (size_t)(end - path) : 0;
    }
    return 0;
}

/* Resolves the dots. Where those leave the archive, it gives what follows them; else NULL. */
static const char *tidy(const char *below, dr_path *member) {
    size_t length = 0;
    member->text[0] = 0;
    for (below += strspn(below, "/"); *below; below += strspn(below, "/")) {
        size_t size = strcspn(below, "/");
        bool is_dots = size <= 2 && strspn(below, ".") == size;
        if (is_dots && size == 2) {
            if (length == 0) return below + size;
            length = (size_t)(dr_path_name(member->text) - member->text);
            length -= length > 0;
        } else if (!is_dots) {
            if (length > 0 && length + 1 < sizeof member->text) member->text[length++] = '/';
            size_t kept = DR_MIN(size, sizeof member->text - 1 - length);
            memcpy(member->text + length, below, kept);
            length += kept;
        }
        member->text[length] = 0;
        below += size;
    }
    return NULL;
}

bool dr_leads_into_zip(const char **path, dr_path *scratch) {
    for (size_t length; (length = dr_zip_archive_length(*path));) {
        dr_path member, real, archive = dr_path_format("%.*s", (int)length, *path);
        const char *beyond = tidy(*path + length, &member);
        if (!beyond) return true;
        /* As for a folder, `..` is the parent of what a link leads to. */
        if (!realpath(archive.text, real.text)) return false;
        *scratch = dr_path_format("%s%s", dr_path_parent(real.text).text, beyond);
        *path = scratch->text;
    }
    return false;
}

dr_zip_place dr_zip_place_of(const char *path) {
    size_t length = dr_zip_archive_length(path);
    dr_zip_place place;
    place.archive = dr_path_format("%.*s", (int)(length ? length : strlen(path)), path);
    tidy(length ? path + length : "", &place.member);
    return place;
}
