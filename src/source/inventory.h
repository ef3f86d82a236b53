/* The folders of a dataset, each listed once, whoever asks and by whichever path. One thread at a time.
 *
 * Paths start at the root, which is "". A call that fails gives an empty result, and dr_inventory_status() tells. */
#pragma once

#include "base/names.h"
#include "base/poll.h"
#include "io/file.h"

typedef struct dr_contents {
    const char *path; /* The first by which it was reached. */
    dr_listing files, folders;
    size_t picture_count;
    bool exists;
    bool is_denied; /* It may not be listed, which matters only if it is needed. */
    bool is_shared; /* Its pictures are dealt to splits one by one, so some may be left. */

    /* For inventory.c. */
    uint32_t *by_case; /* The files' numbers, in an order that ignores case. */
    uint32_t *taken_in;
    uint32_t walk, visits;
    bool is_open;
} dr_contents;

typedef struct dr_folder {
    const char *path;
    dr_contents *holds;
} dr_folder;

/* A folder and all below it, each before its subfolders. */
typedef struct dr_tree {
    const dr_folder *folders;
    size_t count;
} dr_tree;

typedef struct dr_inventory {
    const char *root;
    dr_poll poll;
    size_t most_depth;             /* Of the folders in a tree. */
    dr_names by_path, by_identity; /* Each value is the address of a dr_contents. */
    dr_contents nothing;
    dr_tree whole;
    uint32_t walks;
    uint32_t round; /* Whoever takes files starts a new one for each split. */
    dr_error failure;
    dr_arena arena; /* For all that is needed only until the labels are read. */
} dr_inventory;

dr_status dr_inventory_status(const dr_inventory *inventory, dr_error *err);
void dr_inventory_free(dr_inventory *inventory);
/* Joins two parts of a path, in the inventory's arena. */
const char *dr_inventory_join(dr_inventory *inventory, const char *folder, const char *name);

/* A missing folder is empty. It may lie outside the root. */
dr_folder dr_inventory_folder(dr_inventory *inventory, const char *path);
/* The one at this path below a folder, or else the only one that differs from it in case. */
dr_folder dr_inventory_subfolder(dr_inventory *inventory, const char *folder, const char *below);
/* Links are followed, unless they lead in a circle or above the root. */
dr_tree dr_inventory_tree(dr_inventory *inventory, const char *path);
/* Fails for a folder that may not be listed. */
dr_status dr_inventory_require(const dr_inventory *inventory, dr_folder folder, dr_error *err);
bool dr_inventory_has_file(dr_inventory *inventory, const char *path);

/* With a NULL ending, whether it is a picture's name. */
bool dr_has_ending(const char *name, const char *ending);
/* The names of a folder's files that have the ending. */
dr_listing dr_inventory_files(dr_inventory *inventory, dr_folder folder, const char *ending);

enum { DR_NO_FILE = -1 };
typedef struct dr_stem_match {
    ptrdiff_t file; /* The number of the first such file, or DR_NO_FILE. */
    bool is_shared; /* Another has the stem too. */
} dr_stem_match;

/* Finds the file with the stem of `name`, and the given ending. */
dr_stem_match dr_find_stem(dr_folder folder, const char *name, const char *ending);
dr_stem_match dr_find_stem_nocase(dr_inventory *inventory, dr_folder folder, const char *name, const char *ending);

/* Notes that a frame uses the file. */
void dr_inventory_take(dr_inventory *inventory, dr_folder folder, ptrdiff_t file);
/* The round in which it was last taken, or 0. */
static inline uint32_t dr_taken_in(dr_folder folder, ptrdiff_t file) {
    return folder.holds->taken_in ? folder.holds->taken_in[file] : 0;
}

/* How many folders a path goes down. */
size_t dr_path_depth(const char *path);
/* Whether `path` is `folder`, or lies below it. */
bool dr_path_within(const char *path, const char *folder);
/* What follows the folder that takes the path's first `length` bytes. */
static inline const char *dr_path_after(const char *path, size_t length) {
    return path + length + (path[length] == '/');
}
/* The folder of a path, which is "" for a bare name. */
dr_path dr_folder_of(const char *path);
