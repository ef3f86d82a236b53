/* Ids to rows of presence, counts or weights. */
#pragma once

#include "tensor/element.h"

typedef enum dr_output_mode {
    DR_OUTPUT_INT,
    DR_OUTPUT_ONE_HOT,
    DR_OUTPUT_MULTI_HOT,
    DR_OUTPUT_COUNT,
    DR_OUTPUT_TF_IDF,
} dr_output_mode;
extern const char *const dr_output_mode_names[]; /* Ends with NULL. */

typedef struct dr_bags {
    dr_output_mode mode;
    dr_dtype dtype; /* int64 or float32. */
    int64_t width;
    const float *weights; /* For tf_idf, one for each id that can come. */
} dr_bags;

/* How an array's values fall into bags: the shape that the bags have, and the number of values in each. */
typedef struct dr_grouping {
    size_t rank, bag_count, bag_size;
} dr_grouping;
/* one_hot has a bag for each value, and the other modes one for each row of the last axis. */
dr_grouping dr_grouping_of(const dr_array *input, dr_output_mode mode);

/* Counts an id in a zeroed array of bags. An id outside the width is passed over. */
static inline void dr_bag_add(const dr_bags *bags, dr_array *out, size_t bag, int64_t id) {
    if (id < 0 || id >= bags->width) return;
    size_t at = bag * (size_t)bags->width + (size_t)id;
    bool adds = bags->mode >= DR_OUTPUT_COUNT;
    if (bags->dtype == DR_INT64)
        ((int64_t *)out->data)[at] = 1 + (adds ? ((int64_t *)out->data)[at] : 0);
    else
        ((float *)out->data)[at] = 1 + (adds ? ((float *)out->data)[at] : 0);
}
/* Turns the counts into weights, where the mode asks for that. */
void dr_bags_weigh(const dr_bags *bags, dr_array *out);
