/* The encoded layout: an image file with lists of boxes, under the keys of TensorFlow's Object Detection API. Other
 * writers have the same under other keys, which are read too. */
#pragma once

#include "store/label_map.h"
#include "store/shape_features.h"

#define DR_ENCODED_IMAGE_KEY "image/encoded"

/* One writer's keys. */
typedef struct dr_encoded_keys {
    const char *const *names; /* By what they hold. NULL stands for the Object Detection API's. */
    int64_t first_label;
    const char *class_file; /* Where this writer lists the classes, if not in a label map. */
    bool has_steps;         /* A SequenceExample, with a frame in each step. */
} dr_encoded_keys;

extern const dr_encoded_keys dr_object_detection_keys, dr_tfds_keys;

/* The keys under which the example holds frames, or NULL if it holds none. */
const dr_encoded_keys *dr_encoded_keys_of(const dr_example *example);
/* Whether it has an image file where TFDS keeps one. dr_tfds_keys then read a frame without boxes. */
bool dr_holds_lone_image(const dr_example *example);
size_t dr_encoded_step_count(const dr_example *example);
/* DR_ERR_DATA if the image is absent, a key has another type, or the boxes' lists differ in length. */
dr_status dr_encoded_read(const dr_encoded_keys *keys, const dr_example *example, size_t step, const dr_limits *limits,
                          dr_frame_record *out, dr_error *err);
/* Whether that reads this feature. */
bool dr_encoded_reads(const dr_encoded_keys *keys, dr_bytes name);

/* What a record of ours holds beside the frame's boxes. */
typedef struct dr_encoded_image {
    dr_bytes encoded;
    const char *format, *filename, *original_id, *frame_id;
    uint64_t source_id;
    const float *to_source; /* NULL if the picture is the source's, as it is. */
    const dr_shape_writer *shapes;
} dr_encoded_image;

/* Whether a reader would take another id from the frame's other names, so that its record must state the id. */
bool dr_encoded_states_id(const char *filename, const char *original_id, const char *frame_id);
/* Running out of memory is marked in `arena`. */
dr_schema dr_encoded_schema(bool with_stated_ids, const dr_shape_layout *shapes, dr_arena *arena);
/* Makes the whole record of a settled frame. `labels` is indexed by class. */
dr_status dr_encoded_record(dr_frame *frame, const dr_encoded_image *image, const dr_label *labels, dr_buf *out,
                            dr_error *err);
