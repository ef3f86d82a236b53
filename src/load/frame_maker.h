/* One record through the frame steps, or through a recipe, to one row of a batch. */
#pragma once

#include "load/load.h"
#include "load/partners.h"

/* What a row is made from. The result follows from this and the settings alone. */
typedef struct dr_row_input {
    const dr_record *record;
    size_t window_number;
    dr_random random;
    /* Where pictures are shared: the row's own picture and its partners, which the maker's caller releases. */
    dr_tiles tiles;
    dr_shared_picture *pictures[DR_MOST_TILES];
} dr_row_input;

/* A finished frame of its own size, which has yet to be placed in its batch. Start from {0}, and reuse it. */
typedef struct dr_frame_row {
    bool is_valid; /* Otherwise the rest is unset. */
    size_t size[2];
    dr_rect shown;         /* Of that size. The rest is fill, and is not drawn. */
    size_t image_size[2];  /* As the batch states it. */
    DR_LIST(dr_box) boxes; /* Those that are kept, in fractions of the size. */
    dr_buf shapes;         /* Theirs, in its pixels. */
    bool is_composed;      /* By a recipe. */

    /* Of the row's own record. */
    uint64_t index;
    dr_buf id, source_id;
    size_t record_size[2], source_size[2];
    bool has_to_source;
    float to_source[4];
    bool has_one_layer;
    dr_layer layer;
} dr_frame_row;

/* One thread's working memory. Start from dr_frame_maker_make(). */
typedef struct dr_frame_maker {
    dr_load *load;
    const dr_augment_options *augment;
    dr_interpolation interpolation;
    dr_picture_reader reader;
    dr_scene scene;   /* Its frame has the last row's boxes and pixels, and may have been dropped. */
    dr_counts counts; /* What was dropped or repaired on the way to that row's record. */
} dr_frame_maker;

/* `augment` must outlive it. */
dr_frame_maker dr_frame_maker_make(dr_load *load, const dr_augment_options *augment);
/* A failure names the record that caused it. */
dr_status dr_frame_maker_run(dr_frame_maker *maker, dr_row_input *input, dr_frame_row *out, dr_error *err);
void dr_frame_maker_free(dr_frame_maker *maker);
void dr_frame_row_free(dr_frame_row *row);
