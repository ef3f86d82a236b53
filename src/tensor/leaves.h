/* Working on the leaves of tuples and dicts, whatever their nesting. */
#pragma once

#include "tensor/element.h"

/* The path of a part within an element, as a list from the part upwards. The whole element's path is NULL. */
typedef struct dr_place {
    const struct dr_place *parent;
    const char *key; /* NULL in a tuple. */
    size_t index;
} dr_place;

typedef dr_status (*dr_leaves_fn)(void *context, const dr_element *const *leaves, size_t count, const dr_place *place,
                                  dr_element **out, dr_error *err);

/* Makes an element with the structure that all `count` (at least 1) elements must share. Each of its leaves is what
 * `combine` makes of theirs. A failure's message starts with the leaf's key. */
dr_status dr_combine_leaves(const dr_element *const *elements, size_t count, dr_leaves_fn combine, void *context,
                            dr_element **out, dr_error *err);

/* What `tree` holds at `place`, where a leaf on the way stands for all below it. NULL if it has no such part. */
const dr_element *dr_leaf_at(const dr_element *tree, const dr_place *place);
