/* Datasets over a store, which know their own keys, types and shapes. */
#ifndef DETREC_LOAD_H
#define DETREC_LOAD_H

#include <detrec/dataset.h>
#include <detrec/store.h>

/* A store with its index and its schema. It never changes, so threads may share it. */
typedef struct dr_catalog dr_catalog;

/* `path` is what dr_store_open() takes. A missing or stale index is made in memory, and without a sidecar the schema
 * is taken from the first records. A sidecar that disagrees with the files is DR_ERR_CORRUPT. Of `options`, which may
 * be NULL, the limit and the CRC switch hold for every later read. `should_cancel` may be NULL; it is asked now and
 * then while files are scanned. The caller ends *out with dr_catalog_free(). */
DR_API dr_status dr_catalog_open(const char *path, const dr_reader_options *options, bool (*should_cancel)(void *data),
                                 void *data, dr_catalog **out, dr_error *err);
DR_API const dr_store *dr_catalog_store(const dr_catalog *catalog);
/* The sidecar's schema, or the one that was found: a 1-D array for each feature, and a 2-D one for a feature list. */
DR_API const dr_field *dr_catalog_schema(const dr_catalog *catalog, size_t *count);
/* One record as a dict, for the caller to free. A compressed file is read from its start each time. */
DR_API dr_status dr_catalog_get(dr_catalog *catalog, uint64_t index, dr_element **out, dr_error *err);
DR_API void dr_catalog_free(dr_catalog *catalog); /* Accepts NULL. */

/* Every record as a dict, in order. The dataset does not need the catalog afterwards. */
DR_API dr_status dr_dataset_open(dr_catalog *catalog, dr_dataset **out, dr_error *err);

typedef enum dr_image_values {
    DR_IMAGE_SIGNED = 0, /* float32 in -1..1 */
    DR_IMAGE_UNIT = 1,   /* float32 in 0..1 */
    DR_IMAGE_UINT8 = 2,
    DR_IMAGE_NONE = 3, /* Frames come without it, and no picture is decoded. */
} dr_image_values;

typedef struct dr_load_options {
    uint64_t struct_size; /* Set to sizeof(dr_load_options). In later fields, 0 picks the default. */
    int64_t batch_size;   /* Default: 1. */
    int64_t epochs;       /* Default: 1. Negative is endless. */
    int64_t threads;      /* Default: the process's share of the cores. */
    uint64_t seed;
    uint32_t shuffle;        /* 1 permutes all records, in an order that follows from the seed and the epoch. */
    uint32_t drop_remainder; /* 1 leaves out each epoch's last batch if it is short. */
    uint32_t image;          /* A dr_image_values, for the uint8 feature called "image". */
    uint32_t channels_first; /* 1 turns that feature's (H, W, C) into (C, H, W). */
    uint64_t skip_damaged;   /* 1 puts a row of zeros, not valid, in the place of a damaged record. */
    /* Each of `world_size` (default: 1) ranks gets its own records, and as many batches as any other. Where an epoch's
     * last records do not go round, a row of zeros that is not valid fills in. */
    int64_t rank, world_size;
    /* For processes that share one rank: this one makes every `worker_count`th (default: 1) batch of each epoch. */
    int64_t worker, worker_count;
    /* NULL, or a JSON map with any of the config's size, fit, crop, interpolation, channels, max_boxes, overflow,
     * min_visible, empty_frames, targets, exif and limits, and with augment, label_map, boxes, crowds, normalize, fill,
     * rect, cache, fields, mask_stride and flip_idx. docs/format-batches.md has their values. It is not retained. */
    const char *frames;

    /* The rest is for dr_load_open(). */
    const char *split;         /* Which split to read, where a path has several. It is not retained. */
    uint64_t max_record_bytes; /* As in dr_reader_options. */
    uint64_t skip_payload_crc;
    bool (*should_cancel)(void *context); /* May be NULL. It is asked now and then until the call returns. */
    void *context;
} dr_load_options;

/* Batches for training: dicts of the schema's features and a bool array "valid". No batch spans two epochs. Features
 * that vary in length are padded with zeros. Records of the encoded layout, and with any `frames` key those of the
 * tensors layout, go through the frame steps and come with the tensors layout's keys.
 *
 * Each path is records (a folder, a folder of splits, a file or a pattern), a dataset or a config. A dataset gives what
 * its built folder would, and nothing is written. Several paths are one set, whose classes are matched by name. No
 * argument is retained, and `options` may be NULL. */
DR_API dr_status dr_load_open(const char *const *paths, size_t path_count, const dr_load_options *options,
                              dr_dataset **out, dr_error *err);
/* The same for the path of a catalog, with its limit and its CRC switch. Files that have come or gone since it was
 * opened are DR_ERR_CONFLICT. */
DR_API dr_status dr_dataset_load(dr_catalog *catalog, const dr_load_options *options, dr_dataset **out, dr_error *err);

/* ---- These take only a load. */

/* Another load of the same rows, without opening them again. Of `options` it takes the batch size, the epochs, the
 * threads, drop_remainder, the ranks and the workers. */
DR_API dr_status dr_load_share(const dr_dataset *dataset, const dr_load_options *options, dr_dataset **out,
                               dr_error *err);
/* The features of its records as they are stored. They live as long as the dataset. */
DR_API const dr_field *dr_load_schema(const dr_dataset *dataset, size_t *count);
/* The next warning from opening it or from dr_load_get(), or NULL. It lives as long as the dataset. Each is given once,
 * here or by dr_iterator_take_warning(). */
DR_API const char *dr_load_take_warning(dr_dataset *dataset);
/* Names the epoch at which the next iterator starts; otherwise epochs count on. */
DR_API dr_status dr_dataset_set_epoch(dr_dataset *dataset, uint64_t epoch, dr_error *err);
/* Changes `augment` from the next pass on, which starts at an iterator's first read. `json` is not retained. */
DR_API dr_status dr_load_set_augment(dr_dataset *dataset, const char *json, dr_error *err);
/* Batch `index` of the next iterator, made on the caller's thread, for the caller to free. No epoch is used up. */
DR_API dr_status dr_load_get(dr_dataset *dataset, uint64_t index, dr_element **out, dr_error *err);
/* A JSON map for dr_free(): next_epoch and, where they are known, the batches' classes, size, channels, strides,
 * anchors and shapes, as detrec.json has them. Beside those: class_ids, with class_ids_warning if they may not be the
 * source's own, own_sizes, centres, the form of the boxes, and the step and shift of each channel, such that a float is
 * the byte times the step, less the shift. */
DR_API dr_status dr_load_describe(const dr_dataset *dataset, char **json, dr_error *err);

/* Takes `count` boxes of one picture back to its source, as (x0, y0, x1, y1) in `out`, which may be `boxes`, and cuts
 * them to it. `form` is a value of `boxes`, `size` the (height, width) that relative boxes are fractions of, and the
 * next two are the picture's rows of the batch. DR_ERR_ARGUMENT for a picture that was made of several. */
DR_API dr_status dr_boxes_to_source(const float *boxes, size_t count, const char *form, const int32_t size[2],
                                    const float transform[9], const int32_t source_size[2], float *out, dr_error *err);

#endif
