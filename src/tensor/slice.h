/* One element into many, along the first axis. */
#pragma once

#include "tensor/element.h"

/* The first length, which all leaves must have and share. -1 for a spec that leaves it open. */
dr_status dr_row_count(const dr_element *element, int64_t *out, dr_error *err);
/* A copy of one of those rows. */
dr_status dr_row(const dr_element *element, int64_t index, dr_element **out, dr_error *err);
