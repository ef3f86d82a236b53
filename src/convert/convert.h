/* One planned frame into one record. */
#pragma once

#include "convert/plan/plan.h"
#include "frame/counts.h"
#include "image/codec.h"
#include "record/deflate.h"

/* What one thread reuses from frame to frame. Start from dr_converter_make(). */
typedef struct dr_converter {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    bool omits_image; /* From a record of the encoded layout, whose labels alone are wanted. */
    dr_frame frame;
    dr_decoder decoder;
    dr_deflater *deflater;
    dr_shape_writer shape_writer;
    dr_buf file, encoded, uncompressed, shapes;
} dr_converter;

/* Start from {0}. */
typedef struct dr_converted {
    dr_buf bytes;         /* As they go into the shard. None for a dropped frame, or in a dry run. */
    uint64_t record_size; /* With the framing, before compression. */
    dr_counts counts;
    dr_buf notes;
    dr_buf shape_fault; /* In a survey, the message about the first bad shape. */
} dr_converted;

dr_converter dr_converter_make(const dr_plan *plan, const dr_folder_plan *folder);
/* A bad frame that may not be skipped is DR_ERR_DATA, and `out` counts it as dropped all the same. */
dr_status dr_convert(dr_converter *converter, size_t position, dr_converted *out, dr_error *err);
/* As many of the plan's threads as the memory for images allows. Each holds a file and has two slots for records. */
static inline size_t dr_converter_threads(const dr_plan *plan, const dr_folder_plan *folder) {
    return dr_threads_within_budget(plan->options.threads, plan->options.dry_run ? 0 : 3 * folder->record_bytes);
}
void dr_converter_free(dr_converter *converter);
void dr_converted_free(dr_converted *converted);
