/* One record of either layout, as it is. Where loading would refuse it, this keeps what can be read and notes a doubt.
 * Nothing is decoded until the pixels are asked for. */
#pragma once

#include "inspect/collection.h"
#include "load/stored_frame.h"

/* Why a frame deserves a look, gravest first. */
typedef enum dr_doubt {
    DR_DOUBT_BAD_RECORD,
    DR_DOUBT_BAD_IMAGE,
    DR_DOUBT_NO_IMAGE,
    DR_DOUBT_NO_AREA,
    DR_DOUBT_OUTSIDE,
    DR_DOUBT_UNKNOWN_CLASS,
    DR_DOUBT_WRONG_SIZE,
    DR_DOUBT_TURNED,
    DR_DOUBT_DOUBLED,
    DR_DOUBT_TINY,
    DR_DOUBT_SLIVER,
    DR_DOUBT_COLLISION,
    DR_DOUBT_EMPTY,
    DR_DOUBT_COUNT
} dr_doubt;

/* Enough to find a record again. */
typedef struct dr_spot {
    uint64_t number, offset; /* Within its file. */
    uint32_t file, size;
} dr_spot;

/* It is reused for record after record. Start from {.stored.decoder = dr_decoder_make()}. */
typedef struct dr_sight {
    dr_spot spot;
    const dr_subset *split;
    dr_bytes id;    /* May be empty. */
    dr_bytes image; /* A file's bytes, or raw pixels. */
    size_t size[2]; /* Never 0: without an image it is what the record says, or else a guess. */
    /* In pixels, with the collection's class as `source_class`. One whose edges are not numbers is dropped. */
    DR_LIST(dr_box) boxes;
    DR_LIST(uint32_t) box_doubts; /* For each box, a bit for each dr_doubt. */
    uint32_t doubts;              /* The frame's own, and all of its boxes'. */
    dr_error cause;               /* Of a bad record or a bad image. */

    dr_image_header header;
    dr_stored_frame stored;
    dr_buf scratch;
} dr_sight;

static inline bool dr_doubted(uint32_t doubts, dr_doubt doubt) { return doubts >> doubt & 1; }
static inline void dr_sight_doubt_box(dr_sight *sight, size_t box, dr_doubt doubt) {
    sight->box_doubts.items[box] |= 1u << doubt, sight->doubts |= 1u << doubt;
}

/* The caller sets `spot` and `split`. The result lasts as long as the payload. */
dr_status dr_sight_read(dr_sight *sight, dr_collection *collection, dr_bytes payload, dr_error *err);
/* Fills `to` with the picture in RGB, or with grey if there is none. A failure to decode becomes a doubt. */
dr_status dr_sight_draw(dr_sight *sight, dr_image to, dr_error *err);
/* The size of the frame when it just fits into `room`. */
void dr_sight_fit(const dr_sight *sight, const size_t room[2], size_t size[2]);
void dr_sight_free(dr_sight *sight);
