/* The tensors layout: each array raw in one bytes feature, as detlec has them. */
#pragma once

#include "base/arena.h"
#include "frame/frame.h"
#include "store/frame_record.h"
#include "store/schema.h"

#define DR_TENSORS_BOX_COUNT_KEY "num_boxes"

/* The image, the boxes, the maps, and then the box count, the way to the source and the id. */
enum { DR_TENSORS_FIRST_MAP = 2, DR_TENSORS_MOST_FIELDS = DR_MAX_STRIDES + 5 };

/* A schema's image and rows of boxes. Both are NULL if it has another layout. */
typedef struct dr_tensor_fields {
    const dr_field *image, *boxes;
} dr_tensor_fields;

dr_tensor_fields dr_tensor_fields_of(dr_schema schema);
/* The image alone, or NULL. */
const dr_field *dr_tensor_image_of(dr_schema schema);
bool dr_is_target_map(const dr_field *field);
/* Rows of zeros are padding. DR_ERR_DATA if the arrays do not have the fields' sizes. */
dr_status dr_tensors_read(dr_tensor_fields found, const dr_example *example, const dr_limits *limits,
                          dr_frame_record *out, dr_error *err);

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err);
/* The bytes of a record's arrays. */
uint64_t dr_tensors_bytes(dr_schema schema);

/* Makes the record of a frame that has been through all steps. `schema` must come from the frame's options. */
dr_status dr_tensors_record(const dr_frame *frame, const float to_source[4], dr_bytes id, dr_schema schema, dr_buf *out,
                            dr_error *err);
