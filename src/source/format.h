/* What the formats share. Adding a format is one file here, and one word in convert/formats.c. */
#pragma once

#include "base/words.h"
#include "source/source.h"
#include "source/split_words.h"

/* A source with no format and no splits yet. */
dr_status dr_source_new(const char *path, const dr_source_options *options, dr_source **out, dr_error *err);

static inline dr_path dr_source_path(const dr_source *source, const char *name) {
    return dr_path_join(source->root, name);
}
/* Joins two parts of a name, in the source's arena. */
const char *dr_source_join(dr_source *source, const char *folder, const char *name);
const char *dr_source_stem(dr_source *source, const char *name);

/* The first failure of its arena or its inventory. */
dr_status dr_source_status(const dr_source *source, dr_error *err);

bool dr_source_has_split(const dr_source *source, const char *name);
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
