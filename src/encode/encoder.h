/* The contract of an encoder. Each kind is one file, with a struct that starts with dr_encoder, and a line in
 * encoder.c. All of its state is in its settings, so saving and loading are the same for every kind. */
#pragma once

#include <detrec/encode.h>

#include "tensor/element.h"

typedef struct dr_setting {
    const char *name;
    dr_dtype dtype;
    size_t rank;
    bool holds_encoders; /* It is a dict of other encoders' settings, and no array. */
} dr_setting;

typedef struct dr_encoder_kind {
    const char *name;
    size_t size;
    const dr_setting *settings; /* Ends with an empty one. */
    /* The struct starts zeroed, and the settings have the right types. */
    dr_status (*init)(dr_encoder *encoder, dr_error *err);
    void (*destroy)(dr_encoder *encoder); /* May be NULL. Also after a failed `init`. */
    /* `input` is an array unless the kind takes dicts. The caller frees *out after a failure too. */
    dr_status (*apply)(const dr_encoder *encoder, const dr_element *input, dr_element **out, dr_error *err);
    bool takes_dicts;

    /* The rest is 0 for a kind that learns nothing. The state starts zeroed. */
    size_t fit_size;
    dr_status (*fit_add)(const dr_encoder *encoder, void *state, const dr_element *input, dr_error *err);
    /* Puts what was learnt into *settings. */
    dr_status (*fit_finish)(const dr_encoder *encoder, void *state, dr_element **settings, dr_error *err);
    void (*fit_free)(const dr_encoder *encoder, void *state);
} dr_encoder_kind;

struct dr_encoder {
    const dr_encoder_kind *kind;
    dr_element *settings;
    bool needs_adapt;
    bool is_elementwise; /* So it can work on the values of a ragged array. */
    atomic_size_t references;
};

extern const dr_encoder_kind dr_normalization_kind, dr_string_lookup_kind, dr_integer_lookup_kind,
    dr_category_encoding_kind, dr_text_vectorization_kind, dr_embedding_kind, dr_columns_kind;

dr_status dr_find_encoder_kind(const char *name, const dr_encoder_kind **out, dr_error *err);
dr_status dr_find_setting(const dr_encoder_kind *kind, const char *name, const dr_setting **out, dr_error *err);

/* Learning in one pass. Set `encoder`, and free it after a failure too. */
typedef struct dr_encoder_fit {
    const dr_encoder *encoder;
    void *state;
} dr_encoder_fit;

/* False where there is nothing to learn, or the caller gave it. */
bool dr_can_adapt(const dr_encoder *encoder);
dr_status dr_encoder_fit_add(dr_encoder_fit *fit, const dr_element *input, dr_error *err);
/* Gives the settings of the adapted encoder. The caller frees them after a failure too. */
dr_status dr_encoder_fit_finish(dr_encoder_fit *fit, dr_element **settings, dr_error *err);
void dr_encoder_fit_free(dr_encoder_fit *fit);
