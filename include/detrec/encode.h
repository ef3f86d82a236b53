/* Encoders that turn numbers, categories and text into a model's input, with the results of Keras's layers. */
#ifndef DETREC_ENCODE_H
#define DETREC_ENCODE_H

#include <detrec/iterator.h>

/* An encoder never changes, counts its references, and may be used by many threads at once. */
typedef struct dr_encoder dr_encoder;

/* On success the caller ends each *out with the dr_..._free() of its type, or dr_free(); on failure it is NULL. */

/* `settings` is a dict, which is copied. Its "kind" is Normalization, StringLookup, IntegerLookup, CategoryEncoding,
 * TextVectorization, Embedding or Columns, and its other keys are those of the saved form in
 * docs/read-csv-tables.md, as bool, int64, float32 or bytes arrays. */
DR_API dr_status dr_encoder_new(const dr_element *settings, dr_encoder **out, dr_error *err);
/* A copy of the settings, with what was learnt. dr_encoder_new() makes the same encoder from it. */
DR_API dr_status dr_encoder_settings(const dr_encoder *encoder, dr_element **out, dr_error *err);

/* The encoder with its statistics or vocabulary learnt afresh from one pass over `data`. `options` may be NULL. If
 * it is cancelled, a callback of `data` that is stuck may outlast the call; its closure is released afterwards. */
DR_API dr_status dr_encoder_adapt(const dr_encoder *encoder, dr_dataset *data, const dr_iterator_options *options,
                                  dr_encoder **out, dr_error *err);
DR_API dr_status dr_encoder_apply(const dr_encoder *encoder, const dr_element *input, dr_element **out, dr_error *err);
/* dr_dataset_map() with the encoder, which is retained. */
DR_API dr_status dr_dataset_encode(dr_dataset **dataset, dr_encoder *encoder, int64_t threads, dr_error *err);

/* The file is JSON with a version, and appears whole or not at all. */
DR_API dr_status dr_encoder_save(const dr_encoder *encoder, const char *path, dr_error *err);
DR_API dr_status dr_encoder_load(const char *path, dr_encoder **out, dr_error *err);

/* Adds a reference and returns its argument. Both accept NULL. */
DR_API dr_encoder *dr_encoder_retain(dr_encoder *encoder);
DR_API void dr_encoder_free(dr_encoder *encoder);

#endif
