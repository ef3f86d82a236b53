/* What info tells of one part of a frame set, or of several as a whole. */
#pragma once

#include "inspect/info/summary.h"
#include "inspect/inputs.h"
#include "store/guess.h"

typedef struct dr_overview {
    /* The caller sets these, and the rest to zero. */
    dr_frameset_part *const *parts;
    size_t part_count;
    const dr_store *store; /* The only part's. For several it has nothing but their path. */
    dr_watch *watch;
    uint64_t *split_frames; /* For each of the set's splits. Gathering adds these parts' records. */

    uint64_t records;
    uint64_t other_records; /* Intact protobufs that are no Examples. */
    uint64_t bad_frames;    /* Those whose labels or features cannot be read. */
    uint64_t turned_images; /* Those with an EXIF orientation. */
    dr_extent file_bytes;
    dr_schema schema;
    dr_guess guess; /* Where there is no sidecar. */
    bool has_counts;
    dr_counts counts;
    dr_summary summary;

    /* For the gathering. */
    const dr_frameset_part *part;
    dr_stored_frame frame;
    bool is_sampling; /* The sidecars tell all but the sizes of the images. */
    dr_buf index;
} dr_overview;

dr_status dr_overview_gather(dr_overview *overview, dr_error *err);
void dr_overview_free(dr_overview *overview);
