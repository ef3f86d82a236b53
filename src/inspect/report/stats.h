/* All that a report knows, from one pass. Only the images' hashes grow with the number of frames. */
#pragma once

#include <detrec/explore.h>

#include "frame/counts.h"
#include "inspect/fitting.h"
#include "inspect/frame_scan.h"
#include "inspect/report/hash_queue.h"
#include "inspect/report/issues.h"
#include "inspect/report/notes_excerpt.h"
#include "inspect/reservoir.h"

enum { DR_BINS_PER_OCTAVE = 6, DR_SIZE_OCTAVES = 16, DR_SIZE_BINS = DR_BINS_PER_OCTAVE * DR_SIZE_OCTAVES };
enum { DR_CENTRE_BINS = 48, DR_MOST_BOXES_TOLD_APART = 1000 };
enum { DR_SAMPLE_FRAMES = 12, DR_ISSUE_EXAMPLES = 4, DR_MOST_DUPLICATE_GROUPS = 100 };

typedef enum dr_likeness { DR_IDENTICAL, DR_NEAR_DUPLICATE, DR_LIKENESS_COUNT } dr_likeness;

/* Shared by the splits whose fittings agree. */
typedef struct dr_size_stats {
    uint64_t bins[DR_SIZE_BINS][DR_SIZE_BINS]; /* By the logarithms of height and width, from 1 pixel. */
    uint64_t boxes;
    dr_anchor_score score;
} dr_size_stats;

typedef struct dr_split_stats {
    const char *name;
    const dr_frameset_part *part; /* The first that holds it. */
    uint64_t frames, boxes, collisions;
    struct dr_split_copies {
        uint64_t repeats;                       /* Frames whose image an earlier frame of this split has. */
        uint64_t shared;                        /* Frames whose image another split has. */
        const struct dr_image_hash *last_group; /* The first member of the last group that it has a frame in. */
    } copies[DR_LIKENESS_COUNT];
    DR_LIST(uint64_t) by_class;
    dr_fitting fitting;
    dr_size_stats *sizes;
    bool has_accounts; /* A build's, which hold only for whole folders and for datasets. */
    dr_counts accounts;
    uint64_t unmade_frames; /* A dataset's bad frames, which the accounts have as dropped. */
    dr_notes_excerpt notes;
    dr_reservoir sample;
    dr_frame_ref samples[DR_SAMPLE_FRAMES];
} dr_split_stats;

typedef struct dr_class_stats {
    uint32_t number;
    uint64_t boxes, frames, last_frame;
} dr_class_stats;

typedef struct dr_issue_stats {
    uint64_t boxes;
    dr_reservoir frames;
    dr_frame_ref examples[DR_ISSUE_EXAMPLES];
} dr_issue_stats;

typedef struct dr_image_hash {
    uint64_t hash;
    dr_frame_ref ref;
} dr_image_hash;

/* Frames with one image, in reading order. */
typedef struct dr_duplicate_group {
    const dr_image_hash *members;
    size_t count;
    size_t other; /* The first member in another split than the first one's, or else 1. */
    bool spans_splits;
} dr_duplicate_group;

typedef struct dr_copies {
    DR_LIST(dr_image_hash) hashes;                       /* Equal for the frames of one group. */
    dr_duplicate_group groups[DR_MOST_DUPLICATE_GROUPS]; /* Those that span splits come first. */
    size_t group_count;
    uint64_t shared_images, repeats;
} dr_copies;

typedef struct dr_stats {
    dr_report_options options;
    dr_collection collection;
    dr_split_stats *splits;
    uint64_t frames, boxes, most_boxes;
    DR_LIST(dr_class_stats) classes; /* In the end sorted by their boxes, most first. */
    size_t used_classes;
    dr_counts shapes; /* Only its DR_SHAPES. */
    uint64_t by_box_count[DR_MOST_BOXES_TOLD_APART + 1];
    uint64_t centres[DR_CENTRE_BINS][DR_CENTRE_BINS];
    size_t smallest[2], largest[2]; /* Of the images' heights and widths. */
    double aspect_sum;
    dr_issue_stats issues[DR_ISSUE_COUNT];

    dr_copies copies[DR_LIKENESS_COUNT];
    dr_hash_queue looks; /* With a hash for each of the identical ones', if near-duplicates are wanted. */
    dr_frame frame;
} dr_stats;

/* The options must be set and the collection open. */
dr_status dr_stats_take(dr_stats *stats, dr_error *err);
/* Raises a frame's issues, and leaves its boxes in stats->frame, with their targets counted in `score`. */
dr_status dr_stats_judge(dr_stats *stats, dr_frame_view *view, dr_anchor_score *score, dr_error *err);
/* Turns the hashes into duplicate groups and their counts. */
dr_status dr_stats_find_duplicates(dr_stats *stats, dr_error *err);
void dr_stats_free(dr_stats *stats);

/* Whether the anchors are those of the records' own maps, so that collisions are facts and not forecasts. */
static inline bool dr_has_real_targets(const dr_split_stats *split) {
    return split->fitting.is_as_stored && split->fitting.has_stored_anchors;
}
/* Whether it is the first of the splits that share its `sizes`. */
bool dr_leads_its_sizes(const dr_stats *stats, const dr_split_stats *split);
static inline uint64_t dr_class_boxes_in(const dr_split_stats *split, uint32_t number) {
    return number < split->by_class.count ? split->by_class.items[number] : 0;
}

#define DR_EACH_SPLIT(split, stats)                                                                                    \
    for (dr_split_stats * (split) = (stats)->splits;                                                                   \
         (split) != (stats)->splits + (stats)->collection.set->splits.count; (split)++)
