/* The keys of a batch of frames, with their types and shapes, and how rows are written into them. */
#pragma once

#include "load/shape_arrays.h"

enum { DR_MOST_BATCH_KEYS = 16 + DR_MAX_STRIDES + DR_MOST_FIELD_ARRAYS };

/* The arrays of one batch while it is filled. Start from {0}, and reuse it. */
typedef struct dr_batch_arrays {
    const dr_frame_plan *plan;
    dr_pool *pool;
    size_t rows, size[2];
    dr_element *parts[DR_MOST_BATCH_KEYS]; /* By key. NULL where the batch has no such key, or not yet. */
} dr_batch_arrays;

/* `rows` may be -1. */
dr_status dr_batch_arrays_spec(const dr_frame_plan *plan, int64_t rows, dr_element **out, dr_error *err);
/* Allocates the large arrays, which need the batch's size. */
dr_status dr_batch_arrays_start(dr_batch_arrays *batch, const dr_frame_plan *plan, dr_pool *pool, size_t rows,
                                const size_t size[2], dr_error *err);
/* These two write a row's part of those, or zeros if it is not valid. Threads may write different rows at once. The
 * second takes the row's frame, moves its boxes into the batch, and notes their collisions. */
void dr_batch_arrays_write_image(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row, dr_image image,
                                 dr_cpu_features cpu);
dr_status dr_batch_arrays_write_targets(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row,
                                        dr_frame *frame, dr_error *err);
/* Makes the other arrays, and hands all over as a dict. `mask` is working memory. */
dr_status dr_batch_arrays_finish(dr_batch_arrays *batch, dr_frame_row *rows, dr_mask *mask, dr_element **out,
                                 dr_error *err);
void dr_batch_arrays_clear(dr_batch_arrays *batch);
