/* Many elements into one, along a new first axis. */
#pragma once

#include "tensor/element.h"

/* As in dr_dataset_padded_batch(). Either may be NULL. */
typedef struct dr_padding {
    dr_element *shapes, *values;
} dr_padding;

/* Without `padding`, shapes must agree, but for var_len arrays, which give a ragged result. `count` is at least 1, and
 * `pool` may be NULL. */
dr_status dr_stack(dr_element *const *rows, size_t count, const dr_padding *padding, dr_pool *pool, dr_element **out,
                   dr_error *err);
