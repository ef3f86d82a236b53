/* A stored frame as show, report and anchors see it: boxes in pixels, a number for every class, and its problems as
 * issues. Nothing is decoded until the pixels are asked for. */
#pragma once

#include "frameset/stored_frame.h"
#include "inspect/collection.h"

/* Why a frame deserves a look. */
typedef enum dr_issue {
    DR_ISSUE_BAD_RECORD,
    DR_ISSUE_BAD_IMAGE,
    DR_ISSUE_NO_IMAGE,
    DR_ISSUE_NO_AREA,
    DR_ISSUE_OUTSIDE,
    DR_ISSUE_UNKNOWN_CLASS,
    DR_ISSUE_BAD_SHAPE,
    DR_ISSUE_WRONG_SIZE,
    DR_ISSUE_TURNED,
    DR_ISSUE_DOUBLED,
    DR_ISSUE_TINY,
    DR_ISSUE_SLIVER,
    DR_ISSUE_COLLISION,
    DR_ISSUE_EMPTY,
    DR_ISSUE_CLASS_CONFLICT,
    DR_ISSUE_COUNT
} dr_issue;

/* Enough to find a record again. */
typedef struct dr_frame_ref {
    uint64_t number, offset; /* Within its file. */
    uint32_t file, size;
} dr_frame_ref;

/* It is reused for record after record. Start from {.stored = dr_stored_frame_make()}. */
typedef struct dr_frame_view {
    dr_frame_ref ref;
    size_t split; /* Among the set's. */
    dr_stored_frame stored;
    size_t size[2]; /* Never 0: without an image it is what the record says, or else a guess. */
    /* In pixels, with the collection's class as `source_class`. One whose edges are not numbers is dropped. */
    DR_LIST(dr_box) boxes;
    DR_LIST(uint32_t) box_issues; /* For each box, a bit for each dr_issue. */
    uint32_t issues;              /* The frame's own, and all of its boxes'. */
    const char *cause;            /* Of a bad record, image or shape; else NULL. */
    dr_buf scratch;
} dr_frame_view;

static inline bool dr_has_issue(uint32_t issues, dr_issue issue) { return issues >> issue & 1; }
static inline void dr_view_flag_box(dr_frame_view *view, size_t box, dr_issue issue) {
    view->box_issues.items[box] |= 1u << issue;
    view->issues |= 1u << issue;
}

static inline const dr_shape *dr_view_shapes_of(const dr_frame_view *view, size_t box) {
    return dr_shapes_of(dr_stored_frame_shapes(&view->stored), &view->boxes.items[box]);
}

/* The caller sets `ref`. The result lasts as long as the record's payload. */
dr_status dr_view_read(dr_frame_view *view, dr_collection *collection, const dr_record *record, dr_error *err);
/* Fills `to` with the picture in RGB, or with grey if there is none. A failure to decode becomes an issue. */
dr_status dr_view_draw(dr_frame_view *view, dr_image to, dr_error *err);
void dr_view_free(dr_frame_view *view);
