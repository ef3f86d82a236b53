/* What the lookups and TextVectorization share. An integer is a token of its eight bytes. */
#pragma once

#include "base/names.h"
#include "encode/bags.h"
#include "encode/encoder.h"

typedef struct dr_vocabulary {
    /* The owner sets these before dr_vocabulary_init(). */
    dr_dtype dtype;
    bool has_mask, has_oov;
    dr_bytes mask, oov;

    dr_bags bags;
    int64_t max_tokens; /* 0 for no limit. */
    bool mask_has_id;
    dr_names tokens; /* A token's number is its id, so the mask and OOV tokens come first. */
} dr_vocabulary;

#define DR_VOCABULARY_SETTINGS(dtype)                                                                                  \
    {"max_tokens", DR_INT64}, {"output_mode", DR_BYTES}, {"pad_to_max_tokens", DR_BOOL},                               \
        {"vocabulary", dtype, .rank = 1}, {                                                                            \
        "idf_weights", DR_FLOAT32, .rank = 1                                                                           \
    }

/* Reads the settings above, and puts the special tokens and their weights into them where they were left out. */
dr_status dr_vocabulary_init(dr_vocabulary *vocabulary, dr_encoder *encoder, dr_error *err);
/* A mask that has no id gives -1. An unknown token without an OOV slot is an error. */
dr_status dr_vocabulary_id(const dr_vocabulary *vocabulary, dr_bytes token, int64_t *out, dr_error *err);

/* The token at `index` of a bytes or int64 array. */
static inline dr_bytes dr_token_at(const dr_array *array, size_t index) {
    if (array->dtype == DR_BYTES) return ((const dr_bytes *)array->data)[index];
    return (dr_bytes){(const uint8_t *)array->data + index * sizeof(int64_t), sizeof(int64_t)};
}
/* The reverse: an array of the vocabulary's type, with copies of the tokens. */
dr_status dr_tokens_to_array(const dr_vocabulary *vocabulary, const dr_bytes *tokens, size_t rank, const int64_t *shape,
                             dr_element **out, dr_error *err);

/* The state of a fit. Add 1 to `documents` before each document's tokens. */
typedef struct dr_token_counts {
    dr_names tokens;
    uint64_t documents;
} dr_token_counts;

dr_status dr_vocabulary_count(const dr_vocabulary *vocabulary, dr_token_counts *counts, dr_bytes token, dr_error *err);
dr_status dr_vocabulary_learn(const dr_vocabulary *vocabulary, dr_token_counts *counts, dr_element **settings,
                              dr_error *err);
void dr_token_counts_free(const dr_encoder *encoder, void *counts);
