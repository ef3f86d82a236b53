/* What can be wrong with a stored frame. Each command reacts in its own way, but none has a list of its own. */
#pragma once

#include "frameset/frameset.h"

typedef enum dr_problem_kind {
    /* Training cannot use the frame. */
    DR_PROBLEM_BAD_SOURCE,    /* A dataset's labels or picture make no record. The text names the file. */
    DR_PROBLEM_MALFORMED,     /* No protobuf, a broken Example, or no Example where a sidecar promises one. */
    DR_PROBLEM_OTHER_MESSAGE, /* An intact protobuf of another type. */
    DR_PROBLEM_NOT_A_FRAME,   /* An Example without a frame's keys. */
    DR_PROBLEM_SEQUENCE,      /* A SequenceExample. Its steps are read all the same. */
    DR_PROBLEM_BAD_FEATURES,  /* A key is absent or of another type, or lists differ in length or are over the limit. */
    DR_PROBLEM_NO_IMAGE,
    DR_PROBLEM_OTHER_FORMAT, /* Somebody else's record holds a format that we have no decoder for. */
    DR_PROBLEM_BAD_IMAGE,
    DR_PROBLEM_SIZE_BEFORE_TURNING,
    DR_PROBLEM_BAD_EDGES, /* Not finite, or in pixels. */
    DR_PROBLEM_UNKNOWN_CLASS,
    DR_PROBLEM_BAD_SHAPE, /* Only among those that were asked for. */
    /* Training goes on, and warns or counts. */
    DR_PROBLEM_FIRST_MILD,
    DR_PROBLEM_WRONG_SIZE = DR_PROBLEM_FIRST_MILD,
    DR_PROBLEM_TURNED,      /* It has an EXIF orientation, which is applied. */
    DR_PROBLEM_OTHER_LABEL, /* The label is not that of the class text, which wins. */
    DR_PROBLEM_OTHER_TEXT,  /* The label map lacks the class text, so the label decides. */
    DR_PROBLEM_REVERSED,
    DR_PROBLEM_NO_AREA,
    DR_PROBLEM_OUTSIDE,
    DR_PROBLEM_COUNT
} dr_problem_kind;

/* Rounding puts a sound edge up to this far outside 0..1. */
#define DR_EDGE_TOLERANCE 1e-4

#define DR_NO_BOX SIZE_MAX

typedef struct dr_problem {
    dr_problem_kind kind;
    size_t box;       /* An index into the frame's boxes, or DR_NO_BOX. */
    const char *text; /* The cause, after "box 3" if it has a box. It lacks the record's file and number. */
    const char *cause;
} dr_problem;

static inline bool dr_problem_is_fatal(dr_problem_kind kind) { return kind < DR_PROBLEM_FIRST_MILD; }

/* Whether the data is wrong, rather than of a kind that training has no use for. This is what verify lists. */
static inline bool dr_problem_is_fault(const dr_frameset_part *part, dr_problem_kind kind) {
    switch (kind) {
    case DR_PROBLEM_OTHER_MESSAGE:
    case DR_PROBLEM_NOT_A_FRAME: return dr_part_holds_frames(part);
    case DR_PROBLEM_NO_IMAGE: return part->has_pictures;
    case DR_PROBLEM_NO_AREA: return part->tensors.boxes != NULL; /* There it would be taken for padding. */
    case DR_PROBLEM_SEQUENCE:
    case DR_PROBLEM_OTHER_FORMAT:
    case DR_PROBLEM_TURNED: return false;
    default: return true;
    }
}
