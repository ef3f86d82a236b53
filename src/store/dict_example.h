/* A dict of arrays as an Example. */
#pragma once

#include "store/schema.h"
#include "tensor/element.h"

/* Fails unless it is a dict of arrays whose keys an Example can hold. */
dr_status dr_check_dict(const dr_element *dict, dr_error *err);
/* How an array is stored. With `raw_arrays`, only scalars go into lists of numbers. */
dr_feature_kind dr_stored_as(const dr_array *array, bool raw_arrays);
/* Replaces the contents of `out` with the payload for a checked dict. */
dr_status dr_encode_dict(const dr_element *dict, bool raw_arrays, dr_buf *out, dr_error *err);
