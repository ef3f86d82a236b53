/* Splitting a dataset: its frames are pooled, joined into groups, and dealt out to lists. */
#pragma once

#include <detrec/export.h>

#include "convert/run.h"

#define DR_SPLIT_CONFIG "detrec.yaml"
#define DR_UNPLACED UINT32_MAX

typedef struct dr_split_job {
    dr_split_options options;
    const char *folder;
    dr_config *config;
    dr_run run;
    const dr_folder_plan *pool; /* The plan's only folder. Frames are numbered by their place in it. */
    uint32_t *parents;          /* The groups, as disjoint sets. */
    uint32_t *splits;           /* Each frame's, or DR_UNPLACED. */
    size_t group_count, new_frames, near_duplicates;
} dr_split_job;

/* split_groups.c: joins the frames that must stay together. */
dr_status dr_split_find_groups(dr_split_job *job, dr_error *err);

/* split_files.c */
/* Gives the frames the splits of the lists that an earlier run has left, and takes over its `group_by`. */
dr_status dr_split_read_lists(dr_split_job *job, dr_error *err);
dr_status dr_split_write_files(dr_split_job *job, dr_error *err);

/* split_report.c. It also warns of classes that train or val lack. */
dr_status dr_split_write_report(dr_split_job *job, dr_style style, dr_buf *out, dr_error *err);

/* The number of the first split whose name has that meaning, or SIZE_MAX. */
size_t dr_split_that_means(const dr_split_job *job, const char *meaning);
/* As the source has it, without the name of its split that the pool may have put before it. */
static inline const char *dr_split_own_id(const dr_split_job *job, size_t frame) {
    return job->pool->frame_origins ? job->pool->frame_origins[frame].id : dr_planned_frame(job->pool, frame)->id;
}
/* The plan's number for a box's class, or DR_CLASS_LEFT_OUT. */
static inline int32_t dr_split_class_of(const dr_split_job *job, const dr_source_frame *frame, const dr_box *box) {
    bool is_used = !frame->fault && !(box->flags & DR_BOX_REGION) && !dr_area_is_empty(dr_box_edges(box));
    return is_used ? job->pool->dataset->frame.class_map[box->source_class] : DR_CLASS_LEFT_OUT;
}
