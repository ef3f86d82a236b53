/* What the formats share. Adding a format is one file here, and one word in convert/formats.c. */
#pragma once

#include "base/words.h"
#include "source/source.h"

/* A source with no format and no splits yet. */
dr_status dr_source_new(const char *path, const dr_source_options *options, dr_source **out, dr_error *err);

static inline dr_path dr_source_path(const dr_source *source, const char *name) {
    return dr_path_join(source->root, name);
}
/* Joins two parts of a name, in the source's arena. */
const char *dr_source_join(dr_source *source, const char *folder, const char *name);
const char *dr_source_stem(dr_source *source, const char *name);

/* Lists a folder under the root. A missing one is empty. */
dr_status dr_source_list(dr_source *source, const char *folder, dr_list_kind kind, dr_listing *out, dr_error *err);
/* Lists the files with the given ending, in any case; with NULL, the images. */
dr_status dr_source_list_files(dr_source *source, const char *folder, const char *ending, dr_listing *out,
                               dr_error *err);
/* The same for the folder and all below it. The names start at `folder`. */
dr_status dr_source_list_tree(dr_source *source, const char *folder, const char *ending, dr_listing *out,
                              dr_error *err);
dr_status dr_source_has_files(const dr_source *source, const char *folder, const char *ending, bool *any,
                              dr_error *err);
/* Whether a file's start holds one of the `marks` (ended by NULL), once white space and NULs are taken out. */
bool dr_source_file_has(dr_source *source, const char *file, const char *const *marks);
/* The subfolder with the first of these names to exist, in any case; else NULL. `names` ends with NULL. */
const char *dr_source_subfolder(dr_source *source, const char *folder, const char *const *names);

dr_status dr_source_add_split(dr_source *source, const char *name, const void *location, bool labelled, dr_error *err);
/* The new frame belongs to the drive added last. Its address holds until the next one is added. */
dr_status dr_split_add_frame(dr_source_split *split, const char *id, const char *image, const char *labels,
                             dr_error *err);
/* Where different image files would give frames one id, as a/1.jpg and b/1.jpg do, their paths become the ids. */
dr_status dr_split_separate_ids(dr_source *source, dr_source_split *split, dr_error *err);
dr_status dr_split_add_drive(dr_source_split *split, const char *name, dr_error *err);
dr_status dr_split_add_unmatched(dr_source_split *split, const char *reason, uint64_t amount, dr_fault where,
                                 dr_error *err);
dr_status dr_source_warn(dr_source *source, const char *warning, dr_error *err);

/* A frame keeps its first fault. The cause is copied. */
void dr_source_set_fault(dr_source *source, dr_source_frame *frame, dr_fault fault);

/* The number for a class that a label names. */
dr_status dr_source_class(dr_source *source, const char *name, uint32_t *number, dr_error *err);
/* The same for one in the format's own list. `id` is -1 if the format gives it none. */
dr_status dr_source_declare_class(dr_source *source, const char *name, int64_t id, uint32_t *number, dr_error *err);

/* The files of a folder by stem, for pairing images with labels. Start from {0}. */
typedef struct dr_stems {
    dr_names stems;
    DR_LIST(struct dr_stem_file {
        const char *path;
        bool claimed;
        bool shared; /* Another file has the same stem. */
    })
    files;
} dr_stems;

/* The names in `files` start at `folder`. */
dr_status dr_stems_add(dr_stems *stems, dr_source *source, const char *folder, dr_listing files, dr_error *err);
/* The same for what dr_source_list_files() or dr_source_list_tree() finds. */
dr_status dr_stems_add_folder(dr_stems *stems, dr_source *source, const char *folder, const char *ending,
                              bool whole_tree, dr_error *err);
/* The file with this stem, marked as claimed; or NULL. */
const struct dr_stem_file *dr_stems_claim(dr_stems *stems, const char *stem);
/* Enters each file that nobody claimed as unmatched. */
dr_status dr_stems_report_unclaimed(const dr_stems *stems, dr_source_split *split, const char *reason,
                                    const char *cause, dr_error *err);
void dr_stems_free(dr_stems *stems);
