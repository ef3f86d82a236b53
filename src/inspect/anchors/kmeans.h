/* k-means on box shapes, where the distance is 1 - IoU. */
#pragma once

#include "frame/options.h"
#include "inspect/collection.h"

typedef struct dr_box_shape {
    double sides[2]; /* Height and width in pixels, above 0. */
} dr_box_shape;

/* Fills in the `anchor_count` anchors of `out`, in whole pixels and by rising area. The best of several seeded starts
 * wins, and `present` is one more if it has as many anchors. DR_ERR_DATA if there are too few different shapes. */
dr_status dr_kmeans_anchors(dr_collection *collection, const dr_box_shape *shapes, size_t count, uint64_t seed,
                            const dr_target_options *present, dr_target_options *out, dr_error *err);
