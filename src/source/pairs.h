/* For formats with a label file for each frame: which folder of labels goes with which of pictures. pairs.c finds them,
 * pair_splits.c makes splits of them, and pair_frames.c frames. */
#pragma once

#include "source/claims.h"
#include "source/label_files.h"
#include "source/offers.h"

typedef struct dr_pair_rules {
    /* What the format's tools call the two folders, the most telling name first. Each list ends with NULL. */
    const char *const *label_names, *const *picture_names;
    /* Labels beside their pictures are the format's usual form down to this depth; -1 for never. */
    int beside_depth;
    const char *kit;            /* A folder of the root whose subfolders are usual sets, or NULL. */
    bool names_pictures;        /* A label file says which picture is its own, so the stems need not agree. */
    bool has_backgrounds;       /* A picture needs no label file. */
    bool subfolders_are_splits; /* Of the root's folder of labels, even without a split's word. */
} dr_pair_rules;

/* For a format whose own lists make the splits. */
typedef struct dr_listed {
    const void *lists; /* NULL if there are none. */
    const char *name;
    bool labelled;
} dr_listed;

typedef struct dr_pair {
    dr_folder labels, pictures;
    dr_listing files; /* The label files that belong to the pair. */
    enum { DR_BY_NAME, DR_BESIDE, DR_BY_STEM } how;
    size_t name_rank;   /* By name: which of the `label_names` it has. */
    const char *home;   /* By name: the folder that holds the two. */
    const char *prefix; /* The subfolder that starts the frames' ids. */
    const char *problem;
    dr_listed listed;
    const dr_claim *claim; /* NULL for pictures alone. */
    bool shares_pictures;  /* With another pair, so that one without labels may be that one's. */
} dr_pair;

typedef struct dr_pairs {
    dr_pair *items; /* In the inventory's arena. */
    size_t count;
} dr_pairs;

/* A folder of labels goes with the folder that the format's names give, or with its own pictures. Failing that, each
 * file goes with the picture of its stem that dr_search_picture() finds. */
dr_status dr_find_pairs(dr_source *source, const dr_pair_rules *rules, dr_pairs *out, dr_error *err);
/* Each split's location is dr_items of dr_pair. */
dr_status dr_add_pair_splits(dr_source *source, const dr_pair_rules *rules, dr_pairs pairs, dr_error *err);
/* Both of those, as a `find_splits` does. */
dr_status dr_find_pair_splits(dr_source *source, const dr_pair_rules *rules, dr_error *err);
/* A split's pairs, in order and by its own `images`. It gets the problem of any. */
dr_status dr_pairs_to_load(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_items offered,
                           dr_pairs *out, dr_error *err);

/* A frame for each picture. One without a label file is background, or else a bad frame. Labels are not read. */
dr_status dr_add_picture_frames(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_pairs pairs,
                                dr_error *err);
/* A frame for each label file, or for each of the `listed` ids unless that is NULL. Labels are read. */
dr_status dr_load_label_frames(dr_source *source, dr_source_split *split, dr_pairs pairs, const dr_names *listed,
                               dr_label_parser parse, dr_error *err);
/* A `load_split` for a format that needs nothing else. */
dr_status dr_load_pairs(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_label_parser parse,
                        dr_error *err);
/* Takes the label file in `labels` that has the stem of a picture's name. Gives its path, or NULL. */
const char *dr_take_label_file(dr_source *source, dr_folder pictures, dr_folder labels, const char *picture);
/* Enters as unmatched those `files` that have the ending (NULL: pictures) and were not taken in this round. Of files
 * that share a stem, the first stands for all. */
dr_status dr_report_untaken(dr_source *source, dr_source_split *split, dr_folder folder, dr_listing files,
                            const char *ending, const char *cause, dr_error *err);
/* Warns of pictures in shared folders that no split has taken. */
dr_status dr_warn_of_spare_pictures(dr_source *source, dr_error *err);
