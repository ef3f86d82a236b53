/* The tensors layout: each array raw in one bytes feature, as detlec has them. */
#pragma once

#include "frame/frame.h"
#include "store/schema.h"

enum { DR_TENSORS_MOST_FIELDS = DR_MAX_STRIDES + 5 };

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err);
/* The bytes of a record's arrays. */
uint64_t dr_tensors_bytes(dr_schema schema);
/* The bytes of each field of a frame that has been through all steps. They point into the frame and into this. */
typedef struct dr_tensors_row {
    dr_bytes values[DR_TENSORS_MOST_FIELDS];
    int32_t box_count;
    float to_source[4];
} dr_tensors_row;
void dr_tensors_row_fill(dr_tensors_row *row, const dr_frame *frame, size_t field_count, const float to_source[4],
                         dr_bytes id);
/* Makes the whole record of a frame that has been through all steps. `schema` must come from the same options. */
dr_status dr_tensors_record(const dr_frame *frame, dr_schema schema, const char *frame_id, dr_buf *out, dr_error *err);
