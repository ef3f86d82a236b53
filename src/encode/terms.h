/* Text to the terms that TextVectorization looks up: standardised, split, and joined into n-grams. */
#pragma once

#include <locale.h>

#include "base/buffer.h"

typedef enum dr_splitting { DR_SPLIT_WHITESPACE, DR_SPLIT_CHARACTER, DR_SPLIT_NONE } dr_splitting;

typedef struct dr_term_rules {
    bool lowers, strips_punctuation;
    locale_t unicode; /* Lower-cases beyond ASCII, unless it is 0. */
    dr_splitting splitting;
    const int64_t *ngrams; /* The lengths of the n-grams, in the order in which they are listed. */
    size_t ngram_count;
} dr_term_rules;

/* Start from {0}. */
typedef struct dr_term_scratch {
    dr_buf words;         /* Each is followed by a space, so an n-gram is a run of them. */
    DR_LIST(size_t) ends; /* Of each word's space. */
} dr_term_scratch;

typedef dr_status (*dr_term_sink)(void *context, dr_bytes term, dr_error *err);

/* The terms of the document that `count` texts make up. */
dr_status dr_each_term(const dr_term_rules *rules, const dr_bytes *texts, size_t count, dr_term_scratch *scratch,
                       dr_term_sink sink, void *context, dr_error *err);
void dr_term_scratch_free(dr_term_scratch *scratch);
