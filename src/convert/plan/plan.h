/* The plan gives each shard its frames before any pixel is read, so that no shard depends on another. */
#pragma once

#include "convert/config/settings.h"
#include "image/codec.h"
#include "store/label_map.h"
#include "store/shape_features.h"

#define DR_SKIP_ADVICE "`on_error: skip` passes over bad frames"

typedef struct dr_dataset_plan {
    const dr_dataset_settings *settings;
    dr_source *source;
    const char **wanted_names; /* For each class of the source, after `use` and `rename`. NULL if it is left out. */
    dr_frame_options frame;    /* With the class map. */
    dr_schema schema;          /* Of the tensors layout. */
    dr_shape_schema shapes;    /* What is kept of those that it has. */
    dr_shape_layout shape_layout;
} dr_dataset_plan;

typedef enum dr_shard_state {
    DR_SHARD_TO_DO,
    DR_SHARD_KEPT,      /* An earlier run has finished it. */
    DR_SHARD_REUSED,    /* The folder that is being updated has it. */
    DR_SHARD_ELSEWHERE, /* It is another part's. */
} dr_shard_state;

typedef struct dr_shard_plan {
    const char *name;
    size_t first, count; /* A range of the folder's order. */
    uint64_t fingerprint;
    uint64_t stored_records; /* Of one that is reused. */
    dr_shard_state state;
} dr_shard_plan;

/* Hashes of what went into a folder, kept apart so that a stale one can be told what changed. */
enum { DR_INPUT_FRAMES, DR_INPUT_LABELS, DR_INPUT_IMAGES, DR_INPUT_COUNT };

/* A pooled frame's split in the source, and its id there. */
typedef struct dr_frame_origin {
    const char *split, *id;
} dr_frame_origin;

typedef struct dr_folder_plan {
    const char *name;
    dr_dataset_plan *dataset;
    dr_split_settings settings;
    dr_source_split **origins; /* The source's splits that its frames come from. */
    size_t origin_count;
    dr_source_split *split;               /* The only one of those, or `own_split`. */
    dr_source_split *own_split;           /* NULL, or copies of their frames: pooled, or one for each tile. */
    const dr_frame_origin *frame_origins; /* For each frame of a pool, before any is cut into tiles; else NULL. */
    uint32_t *order;                      /* Indices into the split's frames. */
    size_t frame_count;
    dr_image_version *image_versions; /* One for each place in the order. */
    uint64_t record_bytes;            /* An estimate of the mean, or the mean size of an image file if that is more. */
    DR_LIST(dr_unmatched) unmatched;
    bool own_ids;               /* The source's ids can serve as image/source_id. */
    const uint64_t *source_ids; /* NULL, but in a task: there the frames have lost their places in the split. */
    DR_LIST(dr_shard_plan) shards;
    uint64_t inputs[DR_INPUT_COUNT], settings_hash, fingerprint;
} dr_folder_plan;

/* Start from {0}, and set the first three. */
typedef struct dr_plan {
    dr_build_options options;
    dr_poll poll;
    bool (*tell)(void *poll_context, dr_build_event event); /* False asks to stop. */

    bool is_unwritten;     /* Its records are made on the spot, and bad labels are left for whoever reads the frame. */
    bool wants_all_splits; /* Those without labels too. */
    dr_shape_schema optional; /* Those of `keep` that no object need have. */

    dr_settings settings;
    dr_dataset_plan *datasets; /* One for each in the settings. */
    const char **classes;
    dr_label *labels; /* The same classes, with their ids in the encoded layout. */
    size_t class_count;
    DR_LIST(dr_folder_plan) folders;
    dr_arena arena;
} dr_plan;

dr_status dr_plan_make(dr_plan *plan, const dr_config *config, dr_error *err);
/* The same in two halves, once the settings are read. Between them the caller may take folders off the list. */
dr_status dr_plan_list_folders(dr_plan *plan, dr_error *err);
dr_status dr_plan_fill_folders(dr_plan *plan, dr_error *err);
void dr_plan_free(dr_plan *plan);

/* To a commit, `force` only gives leave to replace the final folder. */
static inline bool dr_plan_starts_afresh(const dr_plan *plan) { return plan->options.force && !plan->options.commit; }

#define DR_EACH_SHARD(shard, folder)                                                                                   \
    for (dr_shard_plan * (shard) = (folder)->shards.items; (shard) < (folder)->shards.items + (folder)->shards.count;  \
         (shard)++)

static inline const dr_source_frame *dr_planned_frame(const dr_folder_plan *folder, size_t position) {
    return &folder->split->frames.items[folder->order[position]];
}
static inline const char *dr_original_id(const dr_source_frame *frame) {
    return frame->original_id ? frame->original_id : frame->id;
}
/* Reads the first `most` bytes of a frame's image, or all of it if the header lies further in. */
enum { DR_IMAGE_START_BYTES = 4096 };
dr_status dr_planned_image_read(const dr_plan *plan, const dr_dataset_plan *dataset, const dr_source_frame *frame,
                                dr_image_version version, size_t most, dr_buf *file, dr_image_header *header,
                                dr_error *err);
/* The frame's image/source_id. */
uint64_t dr_planned_source_id(const dr_folder_plan *folder, size_t position);

/* Running out of memory is marked in `arena`. */
dr_schema dr_planned_schema(const dr_plan *plan, const dr_folder_plan *folder, dr_arena *arena);
/* DR_ERR_DATA with the first frame whose labels are bad, if there is one. */
dr_status dr_refuse_bad_labels(const dr_folder_plan *folder, dr_error *err);
void dr_plan_warn(const dr_plan *plan, const char *format, ...) DR_PRINTF(2, 3);

/* For each of the plan's classes, the dataset's own number or -1. In the plan's arena; NULL without memory. */
const int64_t *dr_planned_class_ids(dr_plan *plan, const dr_dataset_plan *dataset);
/* What a list may call the frames of the folder's split. Each name's value is the index of the first frame with it. */
dr_status dr_gather_frame_names(const dr_folder_plan *folder, dr_names *names, dr_error *err);
/* That index for a line of a list, or NULL. */
const uint32_t *dr_find_listed(const dr_folder_plan *folder, const dr_names *names, const char *line);
/* Frees a split that the plan has made. Accepts NULL. */
void dr_own_split_free(dr_source_split *split);

/* The stages of planning, a file each. */
/* Loads the folder's origins, and gives it its `split`. */
dr_status dr_plan_pool_splits(dr_plan *plan, dr_folder_plan *folder, dr_error *err);
dr_status dr_plan_select_frames(dr_plan *plan, dr_folder_plan *folder, dr_error *err);
dr_status dr_plan_warn_of_overlap(const dr_plan *plan, dr_error *err);
void dr_plan_warn_of_unlisted(const dr_plan *plan);
dr_status dr_plan_classes(dr_plan *plan, dr_error *err);
dr_status dr_plan_shapes(dr_plan *plan, dr_error *err);
/* What follows from the dataset's `shapes`. */
dr_status dr_plan_shape_layout(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err);
/* The names of the shapes and attributes that the dataset has, and that are not kept. Gives their number. */
size_t dr_unkept_names(const dr_plan *plan, const dr_dataset_plan *dataset, const char *names[DR_MOST_SCHEMA_NAMES]);
void dr_shape_names_write(const char *const *names, size_t count, dr_buf *out);
/* Appends those, with the setting that keeps them. */
void dr_describe_unkept(const dr_plan *plan, const dr_dataset_plan *dataset, dr_buf *out);
/* Puts each frame's tiles in its place, if the settings ask for that. */
dr_status dr_plan_tiles(dr_plan *plan, dr_folder_plan *folder, dr_error *err);
dr_status dr_plan_source_ids(dr_folder_plan *folder, dr_error *err);
/* Cuts the shards, unless that is done, and takes their fingerprints. */
dr_status dr_plan_shards(dr_plan *plan, dr_folder_plan *folder, dr_error *err);
void dr_plan_deal_parts(dr_plan *plan);
/* The schema and the frame steps' options, which follow from the settings. */
dr_status dr_plan_dataset(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err);
