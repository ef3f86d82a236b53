/* Building folders of TFRecords from datasets. docs/configure-builds.md has the keys. */
#ifndef DETREC_BUILD_H
#define DETREC_BUILD_H

#include <detrec/core.h>

/* Layers of settings. Whatever the order of the calls, the preset lies lowest; the rest lie in the order given. No
 * argument is retained. Keys are checked by dr_build(). Every fault in a config is DR_ERR_ARGUMENT. */
typedef struct dr_config dr_config;

/* The caller ends *out with dr_config_free(). */
DR_API dr_status dr_config_new(dr_config **out, dr_error *err);
/* Adds a YAML file. The config's relative paths then start at its folder, not at the working directory. */
DR_API dr_status dr_config_load(dr_config *config, const char *path, dr_error *err);
/* Adds YAML or JSON text. */
DR_API dr_status dr_config_parse(dr_config *config, const char *text, dr_error *err);
/* Adds one setting, written as KEY.PATH=YAML. */
DR_API dr_status dr_config_set(dr_config *config, const char *assignment, dr_error *err);
/* Adds the dataset at `path`, named after its format, and `out` as the output. A NULL format is found from the files.
 */
DR_API dr_status dr_config_add_dataset(dr_config *config, const char *path, const char *format, dr_error *err);
/* dr_config_load() if `path` is a config, and dr_config_add_dataset() if it is a dataset's folder or main file. */
DR_API dr_status dr_config_open(dr_config *config, const char *path, dr_error *err);
DR_API dr_status dr_config_use_preset(dr_config *config, const char *name, dr_error *err);
/* Overrides `output` with a path that starts at the working directory. */
DR_API dr_status dr_config_set_output(dr_config *config, const char *path, dr_error *err);
DR_API void dr_config_free(dr_config *config); /* Accepts NULL. */

typedef struct dr_init_options {
    uint64_t struct_size; /* Set to sizeof(dr_init_options). In later fields, 0 picks the default. */
    const char *preset;
    const char *format;
} dr_init_options;

/* Looks at a dataset, and writes a commented config for it to `config_path`, which must not exist. *report says what
 * was found; the caller frees it with dr_free(). `options` may be NULL. */
DR_API dr_status dr_init(const char *dataset_path, const char *config_path, const dr_init_options *options,
                         dr_style style, char **report, dr_error *err);

typedef enum dr_build_event_kind {
    DR_BUILD_PLANNING = 0, /* Labels are being read. */
    DR_BUILD_PROGRESS = 1, /* `done` of `total` frames of the folder named `text` are through. */
    DR_BUILD_WARNING = 2,  /* `text` is safe to print. */
} dr_build_event_kind;

typedef struct dr_build_event {
    dr_build_event_kind kind;
    const char *text;
    uint64_t done, total;
} dr_build_event;

/* One box of a frame that the caller supplies, in pixels of the upright image. */
typedef struct dr_input_box {
    double top, left, bottom, right;
    const char *class_name;
    bool crowd, difficult;
} dr_input_box;

typedef enum dr_input_shape_kind {
    DR_INPUT_OUTLINE = 0,       /* `numbers` are x and y in turn. A box may have several, whose union is its mask. */
    DR_INPUT_MASK = 1,          /* `mask` has the image's size, and any byte but 0 is a one. */
    DR_INPUT_KEYPOINTS = 2,     /* `numbers` are x, y and COCO's visibility in turn. */
    DR_INPUT_CORNERS = 3,       /* `numbers` are the x and y of four corners. */
    DR_INPUT_NUMBERS = 4,       /* The attribute called `name`. */
    DR_INPUT_WHOLE_NUMBERS = 5, /* The same, stored as integers. */
} dr_input_shape_kind;

/* A shape or an attribute of one of a frame's boxes, in the same pixels. The config's `keep` says which are stored. */
typedef struct dr_input_shape {
    dr_input_shape_kind kind;
    size_t box; /* An index into the frame's. */
    const double *numbers;
    size_t count;
    const char *name;
    const uint8_t *mask; /* `height` rows of `width` with no gaps. */
    size_t height, width;
} dr_input_shape;

/* Those of one frame. It arrives zeroed. */
typedef struct dr_input_shapes {
    const dr_input_shape *shapes;
    size_t shape_count;
    const char *const *keypoint_names; /* They hold for all frames, so one frame that gives them is enough. */
    size_t keypoint_name_count;
} dr_input_shapes;

/* A frame that the caller supplies. It arrives zeroed. Set exactly one of the three kinds of image. */
typedef struct dr_input_frame {
    const char *id;    /* Default: the image file's stem, or else the frame's number. */
    const char *split; /* Default: "train". */
    const char *image_path;
    dr_bytes image_file;   /* The bytes of a PNG, JPEG, BMP, WebP or TIFF file. */
    const uint8_t *pixels; /* RGB, `height` rows of `width` with no gaps. */
    size_t height, width;
    const dr_input_box *boxes;
    size_t box_count;
} dr_input_frame;

typedef struct dr_build_options {
    uint64_t struct_size;      /* Set to sizeof(dr_build_options). In later fields, 0 picks the default. */
    uint64_t threads;          /* Default: all the cores that the process may use. */
    uint32_t force;            /* 1 builds afresh, and replaces a finished folder. */
    uint32_t dry_run;          /* 1 reads labels and image headers only, and writes nothing. */
    const char *const *splits; /* The splits to build. Default: all. */
    uint64_t split_count;
    /* The callbacks may be NULL. They run on the calling thread only, and are handed `context`. */
    void *context;
    void (*on_event)(void *context, const dr_build_event *event);
    /* Asked after each event. Returning true stops the build with DR_ERR_CANCELLED; finished shards are kept. */
    bool (*should_cancel)(void *context);
    /* Supplies the dataset that has no `path`, or else one named "frames". It fills in *frame, whose contents must hold
     * until its next call, and returns DR_OK; DR_END at the end; anything else fails the build. */
    dr_status (*next_frame)(void *context, dr_input_frame *frame, dr_error *err);
    /* With a part_count, only every part_count'th shard is made, from number `part` (from 0) on, and no folder is
     * finished. Parts may run at once, on any machines that see the same files, and more than once. */
    uint64_t part, part_count;
    /* 1 makes no shard, and finishes the folders that parts have filled. If a shard is missing, it finishes none and
     * gives DR_ERR_CONFLICT with their names. */
    uint64_t commit;
    /* May be NULL. It is called after each frame of `next_frame`, and fills in that frame's shapes in the same way. */
    dr_status (*frame_shapes)(void *context, dr_input_shapes *shapes, dr_error *err);
    uint64_t update; /* 1 replaces a stale folder, and reuses each of its shards that still holds. */
} dr_build_options;

/* Builds a folder for each split of each dataset. `options` and `report` may be NULL. *report gets the accounts of the
 * folders that are done, after a failure too, or NULL if there are none; the caller frees it with dr_free(). */
DR_API dr_status dr_build(const dr_config *config, const dr_build_options *options, dr_style style, char **report,
                          dr_error *err);

/* Writes `frames` generated street scenes in KITTI's object layout into a folder that is new or empty. A seed always
 * gives the same files, and a frame does not depend on how many there are. */
DR_API dr_status dr_sample_write(const char *folder, uint64_t frames, uint64_t seed, dr_error *err);

#endif
