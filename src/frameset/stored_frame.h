/* The one reading of a record as a frame: its id, its undecoded picture, its boxes with their classes, and its
 * problems. What can be read is kept, whatever else is wrong. */
#pragma once

#include "frameset/problems.h"
#include "image/codec.h"
#include "record/position.h"

/* The `source_class` of a box whose class has no number in the set. */
#define DR_NO_CLASS UINT32_MAX

/* One thread reuses it for record after record. Start from dr_stored_frame_make(). The results last until the next
 * reading, or the end of the record's own payload. */
typedef struct dr_stored_frame {
    bool wants_labels_only; /* The caller's to set. A dataset's image is then left unread past its header. */
    dr_shape_reader shapes; /* The caller says which it wants, and gets them here, in the pixels of `size`. */

    /* Of the record. */
    const dr_frameset_part *part;
    dr_record place;
    dr_bytes payload;
    dr_made_record made; /* Zero unless the part is unwritten. */
    dr_example *example;
    bool is_example;             /* Whether `example` holds this record. */
    const dr_encoded_keys *keys; /* NULL in the tensors layout. */
    size_t frame_count;          /* 0 if it holds no frame, and more than 1 only in a SequenceExample. */

    /* Of the frame. Its boxes are in fractions, with the set's number for their class as `source_class`. Where the set
     * has no classes, that number is the label counted from 0. */
    dr_frame_record record;
    DR_LIST(const char *) class_names; /* One for each box, in UTF-8: the set's, else the box's text, else its label. */
    dr_bytes id;                       /* Never empty. */
    bool has_pixels;                   /* Whether it has a picture that can be decoded, as far as is known. */
    dr_image_header header;            /* Of an image file, with the orientation that is to be applied. */
    size_t size[2];                    /* Of the upright picture; else what the record says, which may be 0. */
    DR_LIST(dr_problem) problems;

    dr_arena texts;
    dr_buf scratch;
    dr_decoder decoder;
    dr_fetcher fetcher;
    void *maker_memory;
    void (*free_maker_memory)(void *memory);
} dr_stored_frame;

dr_stored_frame dr_stored_frame_make(void);
/* Reads a record, with its first frame. An unread payload is fetched, and that of an unwritten part is made from the
 * record's number. Bad content is no failure but a problem; damage that the checksums show is DR_ERR_CORRUPT. */
dr_status dr_stored_frame_read(dr_stored_frame *frame, const dr_frameset_part *part, const dr_record *record,
                               dr_error *err);
/* Only gets `payload` and `made`. DR_ERR_DATA if the record cannot be made. */
dr_status dr_stored_frame_fetch(dr_stored_frame *frame, const dr_frameset_part *part, const dr_record *record,
                                dr_error *err);
/* Moves on to a later frame of the same record. */
dr_status dr_stored_frame_read_step(dr_stored_frame *frame, size_t step, dr_error *err);

/* These two need `has_pixels`. Where the file is bad they clear it, and add the problem. */
/* The upright pixels, not to be written to. They are BGR if the part is. Release the frame's decoder when they are
 * used. */
dr_status dr_stored_frame_decode(dr_stored_frame *frame, dr_image *out, dr_error *err);
/* Finds a file that is cut short, without decoding it. */
dr_status dr_stored_frame_check_whole(dr_stored_frame *frame, dr_error *err);

static inline bool dr_has_problem(const dr_stored_frame *frame, dr_problem_kind kind) {
    for (size_t i = 0; i < frame->problems.count; i++)
        if (frame->problems.items[i].kind == kind) return true;
    return false;
}
/* DR_ERR_DATA with the record's place and the first problem that training cannot go on with, if there is one. */
dr_status dr_stored_frame_refuse(const dr_stored_frame *frame, dr_error *err);
/* Puts the record's place before the message of a failure. */
void dr_stored_frame_blame(const dr_stored_frame *frame, dr_error *err);
void dr_frame_blame(const dr_frameset_part *part, const dr_record *record, dr_bytes id, dr_error *err);
/* A box in the pixels of a picture of that size. */
dr_box dr_stored_frame_box(const dr_stored_frame *frame, size_t index, const size_t size[2]);
static inline dr_bytes dr_stored_frame_shapes(const dr_stored_frame *frame) {
    return dr_buf_bytes(&frame->shapes.bytes);
}
void dr_stored_frame_free(dr_stored_frame *frame);

/* For the files that make up the reading. Running out of memory is marked in `texts`. */
void dr_stored_frame_add_problem(dr_stored_frame *frame, dr_problem_kind kind, size_t box, const char *format, ...)
    DR_PRINTF(4, 5);
/* box_class.c: gives each box its class. */
dr_status dr_stored_frame_find_classes(dr_stored_frame *frame, dr_error *err);
