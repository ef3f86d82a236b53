/* Pipelines in the manner of tf.data, with its names and its order of results. */
#ifndef DETREC_DATASET_H
#define DETREC_DATASET_H

#include <detrec/element.h>
#include <detrec/record.h>

/* A recipe for a sequence of elements. Datasets count their references, and threads may share one. */
typedef struct dr_dataset dr_dataset;

enum {
    DR_AUTOTUNE = -1, /* For a number of threads, a cycle length or a prefetch depth. */
    DR_CARDINALITY_INFINITE = -1,
    DR_CARDINALITY_UNKNOWN = -2,
};

/* A callback's own data. The call that is given one takes it over even when it fails, and `release`, unless NULL, runs
 * once when nothing needs `data` any more. Callbacks and `release` may run on the pipeline's threads. */
typedef struct dr_closure {
    void *data;
    void (*release)(void *data);
} dr_closure;

/* A callback borrows `element`, hands *out over, and has an `err` that is never NULL. To fail, it writes err->message
 * and returns DR_ERR_CALLBACK or another error, which reaches the reader in that element's place. */
typedef dr_status (*dr_map_fn)(void *data, dr_element *element, dr_element **out, dr_error *err);
typedef dr_status (*dr_filter_fn)(void *data, dr_element *element, bool *keep, dr_error *err);
typedef dr_status (*dr_expand_fn)(void *data, dr_element *element, dr_dataset **out, dr_error *err);
typedef void (*dr_notice_fn)(void *data, const dr_error *error);

/* ---- Sources. On success the caller ends *out with dr_dataset_free(); on failure it is NULL. */

DR_API dr_status dr_dataset_range(int64_t start, int64_t stop, int64_t step, dr_dataset **out, dr_error *err);
/* One element, or one for each row of it. `element` is retained, and must not be written to afterwards. */
DR_API dr_status dr_dataset_from_tensors(dr_element *element, dr_dataset **out, dr_error *err);
DR_API dr_status dr_dataset_from_tensor_slices(dr_element *element, dr_dataset **out, dr_error *err);

/* Each pass calls `open`, then `next` until DR_END, and `close` (which may be NULL) if `open` succeeded. */
typedef struct dr_generator {
    dr_status (*open)(void *data, void **pass, dr_error *err);
    dr_status (*next)(void *data, void *pass, dr_element **out, dr_error *err);
    void (*close)(void *data, void *pass);
} dr_generator;
/* `spec` may be NULL. Otherwise it is retained, and an element that does not fit it is an error. */
DR_API dr_status dr_dataset_from_generator(dr_generator generator, dr_closure closure, dr_element *spec,
                                           dr_dataset **out, dr_error *err);

/* The paths that match any pattern now, sorted bytewise. No match at all is DR_ERR_ARGUMENT. */
DR_API dr_status dr_dataset_list_files(const char *const *patterns, size_t count, dr_dataset **out, dr_error *err);

typedef struct dr_text_options {
    uint64_t struct_size;    /* Set to sizeof(dr_text_options). In later fields, 0 picks the default. */
    uint64_t max_line_bytes; /* Default: 64 MiB. */
    uint64_t compression;    /* A dr_compression. Of the two kinds, only gzip is detected. */
} dr_text_options;
/* The lines or records of the files, as byte strings. Files are opened when reached. `options` may be NULL. */
DR_API dr_status dr_dataset_text_lines(const char *const *paths, size_t count, const dr_text_options *options,
                                       dr_dataset **out, dr_error *err);
DR_API dr_status dr_dataset_tfrecords(const char *const *paths, size_t count, const dr_reader_options *options,
                                      dr_dataset **out, dr_error *err);

/* Tuples of one element from each input, or dicts unless `keys` is NULL. The inputs are retained. */
DR_API dr_status dr_dataset_zip(dr_dataset *const *inputs, const char *const *keys, size_t count, dr_dataset **out,
                                dr_error *err);

/* ---- Operations. Each replaces *dataset with the longer pipeline, or fails and leaves it as it was. To keep the
 * shorter one as well, retain it first. */

/* With `threads` 0 the reader's own thread calls `map`. The order is kept either way. */
DR_API dr_status dr_dataset_map(dr_dataset **dataset, dr_map_fn map, dr_closure closure, int64_t threads,
                                dr_error *err);
DR_API dr_status dr_dataset_filter(dr_dataset **dataset, dr_filter_fn filter, dr_closure closure, dr_error *err);
/* Up to `threads` of the open inner datasets are read ahead, each by a thread. The order does not depend on that. */
DR_API dr_status dr_dataset_interleave(dr_dataset **dataset, dr_expand_fn expand, dr_closure closure,
                                       int64_t cycle_length, int64_t block_length, int64_t threads, dr_error *err);
DR_API dr_status dr_dataset_flat_map(dr_dataset **dataset, dr_expand_fn expand, dr_closure closure, dr_error *err);

/* A negative count means all elements, or endless passes. */
DR_API dr_status dr_dataset_take(dr_dataset **dataset, int64_t count, dr_error *err);
DR_API dr_status dr_dataset_skip(dr_dataset **dataset, int64_t count, dr_error *err);
DR_API dr_status dr_dataset_repeat(dr_dataset **dataset, int64_t count, dr_error *err);
DR_API dr_status dr_dataset_shard(dr_dataset **dataset, int64_t shard_count, int64_t index, dr_error *err);
/* Tuples of a rising int64 and the element. */
DR_API dr_status dr_dataset_enumerate(dr_dataset **dataset, int64_t start, dr_error *err);
/* `second` is retained. */
DR_API dr_status dr_dataset_concatenate(dr_dataset **dataset, dr_dataset *second, dr_error *err);

DR_API dr_status dr_dataset_batch(dr_dataset **dataset, int64_t size, bool drop_remainder, dr_error *err);
/* `shapes` is a spec of one padded element, where -1 or NULL stands for the longest in the batch. `values` holds the
 * scalars to pad with, or is NULL for zeros. A single array in either applies to all parts. Both are retained. */
DR_API dr_status dr_dataset_padded_batch(dr_dataset **dataset, int64_t size, dr_element *shapes, dr_element *values,
                                         bool drop_remainder, dr_error *err);
DR_API dr_status dr_dataset_unbatch(dr_dataset **dataset, dr_error *err);

typedef struct dr_shuffle_options {
    uint64_t struct_size; /* Set to sizeof(dr_shuffle_options). */
    int64_t seed, global_seed;
    uint32_t has_seed, has_global_seed; /* 1 where the number above counts. With neither, the order is random. */
    uint64_t same_each_pass;            /* 1 is TensorFlow's reshuffle_each_iteration=False. */
} dr_shuffle_options;
/* A `buffer_size` of DR_CARDINALITY_UNKNOWN holds the whole input. `options` may be NULL. */
DR_API dr_status dr_dataset_shuffle(dr_dataset **dataset, int64_t buffer_size, const dr_shuffle_options *options,
                                    dr_error *err);

/* Keeps the first complete pass in memory. */
DR_API dr_status dr_dataset_cache(dr_dataset **dataset, dr_error *err);
DR_API dr_status dr_dataset_prefetch(dr_dataset **dataset, int64_t depth, dr_error *err);
/* Drops every failed read but DR_ERR_CANCELLED and DR_ERR_NOMEM, and tells `notice` unless that is NULL. */
DR_API dr_status dr_dataset_ignore_errors(dr_dataset **dataset, dr_notice_fn notice, dr_closure closure, dr_error *err);
/* Changes no element, but holds `closure` for as long as the result or an iterator over it lives. */
DR_API dr_status dr_dataset_hold(dr_dataset **dataset, dr_closure closure, dr_error *err);

/* ---- Questions, and the end. */

/* The number of elements, or a DR_CARDINALITY_ value. Nothing is read. */
DR_API int64_t dr_dataset_cardinality(const dr_dataset *dataset);
/* The structure, types and shapes of the elements, for the caller to free. What a callback returns is learnt by making
 * one element, which disturbs no shuffle or cache, and all its lengths count as varying. */
DR_API dr_status dr_dataset_spec(dr_dataset *dataset, dr_element **out, dr_error *err);
/* The same spec if it is known without making an element, else NULL. It lives as long as the dataset. */
DR_API dr_element *dr_dataset_known_spec(const dr_dataset *dataset);
/* Adds a reference and returns its argument. Both accept NULL. */
DR_API dr_dataset *dr_dataset_retain(dr_dataset *dataset);
DR_API void dr_dataset_free(dr_dataset *dataset);

#endif
