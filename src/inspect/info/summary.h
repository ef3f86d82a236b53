/* What a store's records hold: their sizes, their images' sizes and their boxes by class. Start from {0}. */
#pragma once

#include "frame/counts.h"
#include "frameset/stored_frame.h"

typedef struct dr_extent {
    uint64_t count, total, least, most;
} dr_extent;

void dr_extent_add(dr_extent *extent, uint64_t value, uint64_t times);

typedef struct dr_summary {
    dr_extent record_bytes; /* Of the payloads. */
    dr_extent heights, widths;
    dr_tally image_sizes; /* By "<height>x<width>". */
    dr_extent boxes;      /* In a frame. */
    dr_tally classes;     /* Boxes: the known classes in their order, and then any others. */
} dr_summary;

dr_status dr_tally_add(dr_tally *tally, const char *name, uint64_t amount, dr_error *err);
dr_status dr_summary_add_images(dr_summary *summary, size_t height, size_t width, uint64_t count, dr_error *err);
/* Adds a frame's image and boxes, whatever its problems, since naming those is verify's job. */
dr_status dr_summary_add_frame(dr_summary *summary, const dr_stored_frame *frame, dr_error *err);
void dr_summary_free(dr_summary *summary);

/* summary_write.c. Each writes nothing where nothing was counted. */
void dr_extent_write(const dr_extent *extent, const char *key, dr_json *json);
void dr_summary_write(const dr_summary *summary, dr_json *json);
void dr_extent_describe_bytes(const dr_extent *extent, const char *title, dr_buf *out);
void dr_summary_describe_sizes(const dr_summary *summary, dr_buf *out);
void dr_summary_describe_boxes(const dr_summary *summary, dr_buf *out);
