/* A zip archive as a tree of names. libzip reads its directory, and the process keeps that for the next reader. */
#pragma once

#include "base/names.h"
#include "io/file.h"

/* Whether a path is a zip archive or lies in one. One that leaves its archive through `..` is spelled anew, in
 * `scratch`. */
bool dr_leads_into_zip(const char **path, dr_path *scratch);

/* The length of the first part of a path that is an archive, or 0. */
size_t dr_zip_archive_length(const char *path);

typedef struct dr_zip_place {
    dr_path archive;
    dr_path member; /* Without dots, or a slash at either end. Empty for the archive itself. */
} dr_zip_place;
/* For such a path. */
dr_zip_place dr_zip_place_of(const char *path);

/* Bytes of an open file. */
typedef struct dr_zip_extent {
    int fd;
    uint64_t offset;
} dr_zip_extent;

typedef struct dr_zip_entry {
    const char *name; /* Its whole path. */
    uint32_t number;
    bool is_folder, is_deflated;
    uint64_t size, stored_size;
    uint32_t crc;
    struct dr_zip_entry *first_child, *next;
    uint64_t index; /* libzip's. */
    /* NULL until the member has been inflated into a temporary file. */
    struct dr_zip_spool *spool;
    uint64_t spool_offset;
} dr_zip_entry;

/* Threads share it. It counts its references. */
typedef struct dr_zip_archive dr_zip_archive;

/* For the archive's own file, which stays the caller's. DR_ERR_IO if it is damaged, or has an entry that cannot be read
 * or could mean two things. */
dr_status dr_zip_archive_of(int fd, const char *path, dr_path_info *info, dr_zip_archive **out, dr_error *err);
void dr_zip_archive_release(dr_zip_archive *archive); /* Accepts NULL. */
/* NULL if there is none. */
dr_zip_entry *dr_zip_find(const dr_zip_archive *archive, const char *member);
/* Where a member's stored bytes start in the archive. `path` names it in a message. */
dr_status dr_zip_locate(dr_zip_archive *archive, int fd, const dr_zip_entry *entry, const char *path, uint64_t *offset,
                        dr_error *err);

/* Writes all of a member to a file. */
typedef dr_status (*dr_zip_inflate_fn)(void *context, int fd, const char *path, dr_error *err);
/* Where the member lies inflated in a temporary file. The first to ask makes that with `inflate`. */
dr_status dr_zip_inflated(dr_zip_entry *entry, dr_zip_inflate_fn inflate, void *context, dr_zip_extent *out,
                          dr_error *err);
