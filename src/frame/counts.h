/* A build's counts: boxes read = boxes written + all that are dropped, and the same for frames. */
#pragma once

#include "base/names.h"
#include "frame/frame.h"
#include "text/json_write.h"
#include "text/value.h"

typedef enum dr_total {
    DR_FRAMES_READ,
    DR_FRAMES_WRITTEN,
    DR_BOXES_READ,
    DR_BOXES_WRITTEN,
    DR_COLLISIONS, /* Boxes that are written, but have no slot in the target maps. */
    DR_TOTAL_COUNT
} dr_total;

typedef enum dr_group {
    DR_DROPPED,         /* Boxes, by reason. */
    DR_REPAIRED,        /* Written boxes, by reason. */
    DR_FRAMES_DROPPED,  /* By reason. */
    DR_FRAMES_REPAIRED, /* By reason. */
    DR_BY_CLASS,        /* Written boxes. */
    DR_LEFT_OUT,        /* Regions, and boxes of unwanted classes, by the source's name. */
    DR_UNMATCHED,       /* What belongs to no frame, and so is not among the boxes read. By reason. */
    DR_SHAPES,          /* Written boxes, by the shapes and attributes that they have. Absent if none has any. */
    DR_GROUP_COUNT
} dr_group;

typedef struct dr_tally {
    dr_names names;
    DR_LIST(uint64_t) amounts;
} dr_tally;

/* Start from {0}. */
typedef struct dr_counts {
    uint64_t totals[DR_TOTAL_COUNT];
    dr_tally groups[DR_GROUP_COUNT];
    bool failed; /* Out of memory. */
} dr_counts;

/* The names of a source's classes and of the output's, by number, and of the shapes. With NULL, nothing is counted by
 * name. */
typedef struct dr_class_names {
    const char *const *source, *const *output;
    const dr_shape_schema *shapes;
} dr_class_names;

const char *dr_drop_name(dr_drop drop);
const char *dr_repair_name(dr_repair repair);

void dr_counts_add(dr_counts *counts, dr_group group, const char *name, uint64_t amount);
uint64_t dr_counts_get(const dr_counts *counts, dr_group group, const char *name);
uint64_t dr_group_total(const dr_counts *counts, dr_group group);
void dr_counts_add_shapes(dr_counts *counts, const dr_shape_schema *schema, const dr_shape *first);
/* Counts a frame that has been through its steps. */
void dr_counts_add_frame(dr_counts *counts, const dr_frame *frame, dr_class_names names);
void dr_counts_merge(dr_counts *counts, const dr_counts *more);
void dr_counts_merge_group(dr_counts *counts, const dr_counts *more, dr_group group);
/* Sets every count to 0 and keeps the memory. */
void dr_counts_clear(dr_counts *counts);
static inline dr_status dr_counts_status(const dr_counts *counts, dr_error *err) {
    return counts->failed ? dr_fail_nomem(err) : DR_OK;
}
void dr_counts_free(dr_counts *counts);

/* Writes the members into an open map. Each group is sorted by name, and leaves out zeros. */
void dr_counts_write(const dr_counts *counts, dr_json *json);
/* Adds what such a map holds. */
dr_status dr_counts_read(const dr_value *map, dr_counts *counts, dr_error *err);
/* A few indented lines for people. */
void dr_counts_describe(const dr_counts *counts, const char *const *classes, size_t class_count, dr_buf *out);

/* A few classes without boxes are worth seeing. More would bury the rest, so a summary gives just their number. */
enum { DR_MOST_EMPTY_CLASSES_LISTED = 10 };
void dr_describe_unlisted_classes(size_t count, dr_buf *out);
