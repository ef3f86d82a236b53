/* A set of byte strings, numbered from 0 in order of arrival, with counts. Unlike dr_names, they may hold NUL. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct dr_token {
    dr_bytes text;
    uint64_t count;
    uint64_t documents, last_document; /* How many hold it, and the latest of them, counted from 1. */
} dr_token;

/* Start from {0}. */
typedef struct dr_tokens {
    DR_LIST(dr_token) list;
    uint32_t *slots; /* Open addressing: a token's number plus one, or 0. */
    size_t slot_count;
    dr_arena arena;
} dr_tokens;

/* Counts the token once more, adding a copy if it is new. *out is valid until the next call. */
dr_status dr_tokens_add(dr_tokens *tokens, dr_bytes text, dr_token **out, dr_error *err);
/* The token's number, or -1. */
int64_t dr_tokens_find(const dr_tokens *tokens, dr_bytes text);
void dr_tokens_free(dr_tokens *tokens);
