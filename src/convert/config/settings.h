/* A config, merged, checked and typed. */
#pragma once

#include <detrec/record.h>

#include "convert/config/config.h"
#include "convert/config/slice.h"
#include "frame/options.h"
#include "source/source.h"
#include "text/json_write.h"

typedef enum dr_layout { DR_LAYOUT_ENCODED, DR_LAYOUT_TENSORS } dr_layout;
typedef enum dr_image_format { DR_IMAGE_SAME, DR_IMAGE_JPEG, DR_IMAGE_PNG } dr_image_format;
typedef enum dr_size_mismatch { DR_MISMATCH_FAIL, DR_MISMATCH_SCALE, DR_MISMATCH_KEEP } dr_size_mismatch;
enum { DR_NO_SEED = -1 };

/* The `images` setting. Both are NULL without one. */
typedef struct dr_images_setting {
    const char *written, *from_config;
} dr_images_setting;

typedef struct dr_split_settings {
    const char *name;
    const char **from; /* None: the source's split of its name, or the only labelled one. */
    size_t from_count;
    bool is_pooled;            /* `from` is written as a list. */
    const char *list, *frames; /* Each may be NULL. */
    dr_slice slice;
    dr_images_setting images;
} dr_split_settings;

typedef struct dr_dataset_settings {
    const char *name;
    const char *path;   /* NULL: the caller supplies the frames. */
    const char *format; /* NULL: to be found. */
    dr_images_setting images;
    const char **use; /* NULL: all. */
    size_t use_count;
    const char **rename_from, **rename_to;
    size_t rename_count;
    dr_frame_options frame; /* Without the class map. */
    bool ignore_exif;
    dr_size_mismatch size_mismatch;
    int64_t origin, split_seed;
    dr_split_settings *splits; /* None: the source's own. */
    size_t split_count;
} dr_dataset_settings;

typedef struct dr_settings {
    const char *file; /* The config's name in messages, which is its path if it came from a file. */
    const char *output;
    dr_layout layout;
    const char **classes; /* NULL: all that the sources name. */
    size_t class_count;
    bool skip_bad_frames;
    int64_t shard_size; /* 0: by bytes. */
    dr_compression compression;
    dr_image_format image_format;
    int64_t jpeg_quality;
    bool source_ids, decode_all;
    dr_shape_schema keep; /* Only the names. */
    bool spares_mask_pngs;
    dr_limits limits;
    int64_t shuffle_seed;
    dr_dataset_settings *datasets;
    size_t dataset_count;
} dr_settings;

/* All that *out points to lives in `arena` or in the config. */
dr_status dr_settings_read(const dr_config *config, bool frames_supplied, dr_arena *arena, dr_settings *out,
                           dr_error *err);
/* Writes into an open map what shapes a record, apart from the classes; then what decides which shard holds it. */
void dr_settings_write_shaping(const dr_settings *settings, const dr_dataset_settings *dataset, dr_json *json);
void dr_settings_write_sharding(const dr_settings *settings, const dr_dataset_settings *dataset,
                                const dr_split_settings *split, dr_json *json);

const char *dr_layout_name(dr_layout layout);
