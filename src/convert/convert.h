/* One planned frame into one record. */
#pragma once

#include "convert/plan/plan.h"
#include "convert/shared_pixels.h"
#include "frame/counts.h"
#include "image/codec.h"
#include "record/deflate.h"

/* A frame that has been through its steps, with the file of its picture. */
typedef struct dr_finished_frame {
    size_t position;
    const dr_frame *frame;
    dr_bytes image;
    const dr_codec *codec, *own_codec;
    bool is_untouched; /* The image is the source's own file. */
} dr_finished_frame;

/* Takes frames in place of the records. */
typedef struct dr_frame_sink {
    const dr_codec *only_codec; /* NULL: any. */
    /* DR_ERR_DATA makes it a bad frame. */
    dr_status (*take)(void *context, const dr_finished_frame *frame, dr_error *err);
    void *context;
} dr_frame_sink;

/* What one thread reuses from frame to frame. Start from dr_converter_make(). */
typedef struct dr_converter {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    bool omits_image;                 /* From a record of the encoded layout, whose labels alone are wanted. */
    bool only_counts;                 /* As in a dry run. */
    dr_frame_sink sink;               /* Unless it is zero. */
    dr_pixel_shelf *shelf, own_shelf; /* Threads that take tiles in turn share the first. It may be NULL. */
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
/* One for each thread. `shelf` may be NULL. NULL without memory, which the second accepts. */
dr_converter *dr_converters_make(const dr_plan *plan, const dr_folder_plan *folder, size_t count,
                                 dr_pixel_shelf *shelf);
void dr_converters_free(dr_converter *converters, size_t count);
void dr_converter_free(dr_converter *converter);
/* Counts and notes a change to the frame as a whole. `detail` may be NULL. */
void dr_converted_note_repair(dr_converted *converted, const dr_source *source, const dr_source_frame *input,
                              const char *reason, const char *detail);
void dr_converted_free(dr_converted *converted);
