/* Makes splits of the label files or folders that a format has found. */
#pragma once

#include "source/source.h"
#include "source/split_words.h"

typedef struct dr_offer {
    const char *name;   /* Of the split that it would go to, or NULL if nothing names one. */
    const char *origin; /* The file or folder that stands for it. Several that make one split are told. */
    const char *fork;   /* The folder that holds the file or folder with its word; NULL if it has none. */
    size_t depth;
    bool is_usual; /* It lies where the format's own tools put it. */
    bool labelled;
    const void *item;
} dr_offer;

/* Of the word in its name, or "". */
const char *dr_offer_meaning(const dr_offer *offer);

/* The `location` of such a split. */
typedef struct dr_items {
    const void **items;
    size_t count;
} dr_items;

/* Offers of one name make one split. Those that may be a copy or a model's result are left out. Beside usual offers,
 * that is any other, unless it has a new word and lies no further off than theirs. Without usual ones, it is one whose
 * word a shallower one has, or one without a word where a shallower one has any. The offers are changed. */
dr_status dr_add_offered_splits(dr_source *source, dr_offer *offers, size_t count, dr_error *err);
/* A labelled offer without an item, named by the part of the path that `mark` gives. */
dr_offer dr_offer_of_folder(dr_source *source, const char *path, dr_split_mark mark);

/* ---- For formats whose files describe many frames */

/* An offer of the file, named by the word in its own name, else by that in its folders'. */
dr_offer dr_offer_of_file(dr_source *source, const char *file);
/* Appends a file's frames, with each `image` as the file states it. */
typedef dr_status (*dr_set_file_reader)(dr_source *source, dr_source_split *split, const char *file, dr_error *err);
/* Reads each file of the split, and locates its pictures. */
dr_status dr_load_set_files(dr_source *source, dr_source_split *split, dr_set_file_reader read, dr_error *err);
