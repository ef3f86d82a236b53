/* A frame set: the frames that some paths hold, with their splits and one table of classes. Every command that looks at
 * frames starts from one, and reads each frame through stored_frame.h. convert/open.h opens one. */
#pragma once

#include "frame/counts.h"
#include "frameset/classes.h"
#include "store/catalog.h"
#include "store/tensors_layout.h"

/* The texts must outlive the opening only. */
typedef struct dr_frameset_options {
    const char *split;      /* NULL: all. */
    const char *label_map;  /* NULL: the one beside the records. */
    bool wants_one_split;   /* Refuses to choose among a dataset's splits, or a folder's subfolders. */
    bool keeps_paths_apart; /* No two of the paths make one part. */
    dr_reader_options reader;
    dr_limits limits;
    bool ignore_exif;
    const dr_leniency *leniency; /* If not NULL, it is told of a sidecar or a subfolder that cannot be opened. */
    /* For datasets. */
    size_t threads; /* 0: one for each core. */
    dr_poll poll;
    const dr_shape_schema *shapes; /* To be kept beside those that a config names. May be NULL. */
} dr_frameset_options;

/* A record that was made on the spot. It lasts until the same memory makes the next. */
typedef struct dr_made_record {
    dr_bytes payload;
    const dr_counts *counts; /* What a build would count for this frame. */
    dr_bytes notes;          /* Its lines of notes.jsonl. */
    const char *shape_fault; /* In a survey, why it lacks some of its shapes; else NULL. */
} dr_made_record;

/* Makes the records of a folder that was never built. Any thread may use it, each with a `memory` of its own, which
 * starts as NULL and serves every maker. */
typedef struct dr_record_maker {
    /* DR_ERR_DATA names the label file or the picture that is at fault. *out then counts the frame as dropped. With
     * `labels_only` the record's image may be empty. */
    dr_status (*make)(const struct dr_record_maker *maker, uint64_t number, bool labels_only, void **memory,
                      dr_made_record *out, dr_error *err);
    /* Whether an image of the dataset, or a label file that is one, lies directly in that folder. */
    bool (*reads_from)(const struct dr_record_maker *maker, const char *folder);
    void (*free_memory)(void *memory);
    void (*free)(struct dr_record_maker *maker);
    /* The accounts and notes of what has no record: frames that the config drops, and labels without a frame. */
    dr_counts counts;
    dr_buf notes;
    uint64_t more_notes;      /* Those that are not kept. */
    uint64_t record_bytes;    /* An estimate of the mean. */
    const int64_t *class_ids; /* The source's own number for each of the part's classes, or -1. */
    const char *first_fault;  /* Of a frame whose labels are known to be bad, or NULL. */
} dr_record_maker;

/* One store of a set: a folder, some files of one, or the folder that a build would write. */
typedef struct dr_frameset_part {
    const struct dr_frameset *set;
    dr_store *store;
    dr_record_maker *maker; /* NULL unless the store is unwritten. */
    size_t first_file;      /* In the set's list, which has the store's files in their order. */
    /* What its sidecar or its first records show. */
    dr_tensor_fields tensors;    /* Zero unless it has that layout. */
    const dr_encoded_keys *keys; /* NULL unless it has the encoded one. */
    dr_shape_schema shapes;
    bool is_bgr, has_texts, has_pictures;
    bool is_plain_arrays; /* TFRecordWriter's: its keys promise nothing, so it holds frames only for those who ask. */
    dr_classes classes;   /* Empty where nothing names them. */
    uint32_t *class_numbers; /* The set's number for each of those. */
    /* Why a label map is not used: DR_ERR_ARGUMENT if two files could be it. Otherwise its status is DR_OK. */
    dr_error classes_failure;
} dr_frameset_part;

typedef struct dr_frameset_split {
    const char *name;
    const char *stem; /* What its files are called, which names it in a build. May be empty. */
    const char *word; /* That of its files' names, where both of those may have lost it. Else NULL. */
} dr_frameset_split;

typedef struct dr_frameset_file {
    const char *path; /* An unwritten store has one "file", which is only a name. */
    const dr_pin *pin;
    const dr_frameset_part *part;
    size_t split;
} dr_frameset_file;

/* Threads may share it once it is open and, if they need that, indexed. */
typedef struct dr_frameset {
    dr_frameset_options options;
    const char *path; /* The first. */
    DR_LIST(dr_frameset_part *) parts;
    DR_LIST(dr_frameset_split) splits;
    DR_LIST(dr_frameset_file) files;
    DR_LIST(size_t) path_ends; /* With `keeps_paths_apart`, the files of each path end before these. */
    bool is_one_store; /* It is one folder, or files of one, rather than a folder of splits, a dataset or a list. */
    bool labels_are_classes; /* No part declares any, and each label has been given the name of its first box. */
    dr_names classes;        /* Those of all parts, matched by name, in order of first appearance. */
    DR_LIST(const char *) unfinished; /* The paths of builds that were passed over. */
    DR_LIST(const char *) warnings;
    dr_catalog *catalog;     /* NULL until it is indexed. Its shards are the set's files. */
    const dr_store **stores; /* Those of the catalog. */
    dr_arena arena;
} dr_frameset;

static inline bool dr_part_holds_frames(const dr_frameset_part *part) { return part->keys || part->tensors.boxes; }

/* ---- frameset.c */

dr_status dr_frameset_new(const char *path, const dr_frameset_options *options, dr_frameset **out, dr_error *err);
/* The set takes over the store and the maker, which may be NULL, also on failure. `parent` is a folder whose label map
 * serves if the store has none, or NULL. */
dr_status dr_frameset_add_part(dr_frameset *set, const char *parent, dr_store *store, dr_record_maker *maker,
                               dr_error *err);
/* Enters the next file of the last part. */
dr_status dr_frameset_add_file(dr_frameset *set, dr_frameset_split split, dr_error *err);
dr_status dr_frameset_warn(dr_frameset *set, const char *text, dr_error *err);
/* Fails if a part's label map could not be used. */
dr_status dr_frameset_check_classes(const dr_frameset *set, dr_error *err);
/* How many of these threads may read the part's frames, within the memory for images. */
size_t dr_part_threads(const dr_frameset_part *part, size_t threads);
void dr_frameset_free(dr_frameset *set); /* Accepts NULL. */

/* ---- records.c */

/* Whether a folder holds records directly or, if it `looks_below`, in its subfolders. */
dr_status dr_folder_has_records(const char *folder, bool looks_below, bool *out, dr_error *err);
/* Adds a file, a folder, a folder of splits, or the files or folders that match a pattern. Several paths must all be
 * files. */
dr_status dr_frameset_add_records(dr_frameset *set, dr_listing paths, dr_error *err);

/* ---- index.c: frames by number. */

dr_status dr_frameset_index(dr_frameset *set, dr_error *err);
/* Of an indexed set. Where only the records name the classes, this reads them all to give each name its number. */
dr_status dr_frameset_number_classes(dr_frameset *set, dr_error *err);
/* For each class of the set, the number that the data gives it: the source's own where that is known, else its label.
 * `warning` gets the reason why a tool that knows the source could not use them, or NULL. Both lie in the set's arena.
 */
dr_status dr_frameset_class_ids(dr_frameset *set, const int64_t **ids, const char **warning, dr_error *err);
/* The part of a record of the catalog, and its number in the whole set. */
const dr_frameset_part *dr_frameset_locate(const dr_frameset *set, const dr_record *record, uint64_t *index);
dr_status dr_frameset_fingerprint(const dr_frameset *set, uint64_t *out, dr_error *err);
