/* The tensors layout: each array raw in one bytes feature, as detlec has them. */
#pragma once

#include "frame/frame.h"
#include "store/schema.h"

enum { DR_TENSORS_MOST_FIELDS = DR_MAX_STRIDES + 5 };

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err);
/* The bytes of a record's arrays. */
uint64_t dr_tensors_bytes(dr_schema schema);
/* The bytes of each of a schema's `count` fields. They point into the frame and the arguments; *box_count is set. */
void dr_tensors_values(const dr_frame *frame, size_t count, int32_t *box_count, const float to_source[4], dr_bytes id,
                       dr_bytes values[DR_TENSORS_MOST_FIELDS]);
/* Makes the whole record of a frame that has been through all steps. `schema` must come from the same options. */
dr_status dr_tensors_record(const dr_frame *frame, dr_schema schema, const char *frame_id, dr_buf *out, dr_error *err);
