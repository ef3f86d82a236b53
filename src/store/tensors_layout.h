/* The tensors layout: each array raw in one bytes feature, as detlec has them. */
#ifndef DR_STORE_TENSORS_LAYOUT_H
#define DR_STORE_TENSORS_LAYOUT_H

#include "frame/frame.h"
#include "store/schema.h"

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err);
/* The bytes of a record's arrays. */
uint64_t dr_tensors_bytes(dr_schema schema);
/* Makes the whole record of a frame that has been through all steps. `schema` must come from the same options. */
dr_status dr_tensors_record(const dr_frame *frame, dr_schema schema, const char *frame_id, dr_buf *out, dr_error *err);

#endif
