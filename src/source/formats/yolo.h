/* YOLO. yolo_descriptor.c reads the file that describes a set, and yolo_places.c the folders and lists that it names.
 * yolo.c finds a set without one, yolo_names.c the names of its classes, and yolo_rows.c reads one label file. */
#pragma once

#include "source/pairs.h"

enum { DR_YOLO_MOST_CLASSES = 1000000 };

typedef struct dr_yolo_names {
    const char *file;   /* That gives them, for messages. */
    const char **names; /* By class number, with NULL in gaps. NULL: the numbers are the names. */
    size_t count;
} dr_yolo_names;

/* A source's `details`. */
typedef struct dr_yolo_set {
    const char *descriptor; /* The YAML or .data file, or NULL. */
    const char *folder;     /* Where its paths start. */
    const char *base;       /* Its `path`, or NULL. */
    bool has_places;        /* A split's location is a dr_listing of folders and lists, and not its pairs. */
    dr_yolo_names classes;
    bool names_are_numbers;  /* As `nc` alone makes them. */
    int64_t keypoint_fields; /* 0 unless the rows have key points. */
    int64_t fields_per_keypoint;
    /* The folders of labels that have a list of classes on their way, by path. */
    struct dr_yolo_folder {
        const char *path;
        const dr_yolo_names *names;
    } *folders;
    size_t folder_count;
} dr_yolo_set;

extern const dr_pair_rules dr_yolo_rules;

/* ---- yolo_descriptor.c */

/* Sets the set's `descriptor` and `folder` to the shallowest one, if there is any. `rival` is another as good. */
void dr_yolo_find_descriptor(dr_source *source, dr_yolo_set *set, const char **rival);
/* Reads its classes, and adds the splits that it names, which may be none. */
dr_status dr_yolo_read_descriptor(dr_source *source, dr_yolo_set *set, dr_error *err);

/* ---- yolo_places.c */

/* Finds a path as written in a file in `folder`. Gives it from the root, or else NULL, with each try added to `tried`.
 */
const char *dr_yolo_resolve(dr_source *source, const dr_yolo_set *set, const char *folder, const char *written,
                            dr_buf *tried);
/* The path with its last `images` folder swapped for `labels`; "" if it has none. */
dr_path dr_yolo_label_path(const char *path);
/* Adds the frames of the split's folders and lists. */
dr_status dr_yolo_add_places(dr_source *source, dr_source_split *split, dr_error *err);

/* ---- yolo_names.c */

dr_status dr_yolo_read_names(dr_source *source, const char *file, dr_yolo_names *out, dr_error *err);
dr_status dr_yolo_declare_names(dr_source *source, const dr_yolo_names *names, dr_error *err);
/* The list of classes in a folder, such as classes.txt; or NULL. */
const char *dr_yolo_names_file(dr_source *source, const char *folder);
/* For a set without a descriptor's names: the shallowest list on the way to its folders is the set's, and each folder
 * of labels gets the one that is nearest to it. */
dr_status dr_yolo_find_names(dr_source *source, dr_yolo_set *set, dr_error *err);
/* Warns if a list of classes on the way to a folder disagrees with the descriptor. */
dr_status dr_yolo_check_names(dr_source *source, const dr_yolo_set *set, const char *folder, dr_error *err);
/* Those that count for a label file. Any thread may ask. */
const dr_yolo_names *dr_yolo_names_for(const dr_yolo_set *set, const char *label_file);

/* ---- yolo_rows.c */

/* A dr_label_parser, whose context is the dr_yolo_set. */
dr_status dr_yolo_parse(dr_label_sheet *sheet, const void *set, dr_error *err);
