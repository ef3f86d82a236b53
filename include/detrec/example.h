/* The tf.train.Example and tf.train.SequenceExample messages. */
#ifndef DETREC_EXAMPLE_H
#define DETREC_EXAMPLE_H

#include <detrec/core.h>

typedef enum dr_feature_kind {
    DR_FEATURE_NONE = 0, /* No list at all, which differs from an empty list. */
    DR_FEATURE_BYTES = 1,
    DR_FEATURE_FLOAT = 2,
    DR_FEATURE_INT64 = 3,
} dr_feature_kind;

typedef struct dr_feature {
    dr_bytes name;
    dr_feature_kind kind;
    size_t count;
    const void *values; /* `count` of dr_bytes, float or int64_t. */
} dr_feature;

typedef struct dr_feature_list {
    dr_bytes name;
    size_t count;
    const dr_feature *steps;
} dr_feature_list;

/* A parsed message. It is meant for reuse, since it keeps its memory. One thread per object at a time. */
typedef struct dr_example dr_example;

/* The caller ends *out with dr_example_free(). */
DR_API dr_status dr_example_new(dr_example **out, dr_error *err);
/* Parses either message by protobuf's rules; a malformed one is DR_ERR_DATA. Names and byte strings point into
 * `payload`. All that the example hands out is valid until the next parse. */
DR_API dr_status dr_example_parse(dr_example *example, dr_bytes payload, dr_error *err);
/* An Example's features or a SequenceExample's context, sorted by name. */
DR_API const dr_feature *dr_example_features(const dr_example *example, size_t *count);
/* A SequenceExample's feature lists, sorted by name. */
DR_API const dr_feature_list *dr_example_lists(const dr_example *example, size_t *count);
/* NULL when the name is absent. */
DR_API const dr_feature *dr_example_find(const dr_example *example, const char *name);
DR_API const dr_feature_list *dr_example_find_list(const dr_example *example, const char *name);
DR_API void dr_example_free(dr_example *example); /* Accepts NULL. */

/* The exact size of the Example that holds these features. Their names must be distinct UTF-8. */
DR_API size_t dr_example_size(const dr_feature *features, size_t count);
/* Writes that Example into dr_example_size() bytes at `out`, with the features in the given order. */
DR_API void dr_example_encode(const dr_feature *features, size_t count, uint8_t *out);

#endif
