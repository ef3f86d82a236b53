/* Specs: what operations do to the structure, types and shapes of elements. Each result is the caller's to free. */
#pragma once

#include "tensor/stack.h"

/* The spec of an element, with its own lengths or with all of them varying. */
dr_status dr_spec_of(const dr_element *element, bool keep_lengths, dr_element **out, dr_error *err);
/* Of dr_stack() over `rows` (or -1) such elements. */
dr_status dr_spec_stacked(const dr_element *spec, int64_t rows, const dr_padding *padding, dr_element **out,
                          dr_error *err);
/* Of dr_row(). */
dr_status dr_spec_row(const dr_element *spec, dr_element **out, dr_error *err);
/* One that covers both. They must agree in structure and types. Where ranks differ, the first one's stands. */
dr_status dr_spec_merge(const dr_element *a, const dr_element *b, dr_element **out, dr_error *err);
/* Fails unless the element fits the spec. */
dr_status dr_spec_check(const dr_element *spec, const dr_element *element, dr_error *err);
