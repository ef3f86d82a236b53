/* Many small allocations that end together. Start from {0}. One thread at a time. */
#pragma once

#include "base/error.h"

typedef struct dr_arena {
    struct dr_arena_block *block;
    size_t used;
    bool failed; /* Set for good once an allocation has failed. */
} dr_arena;

/* Zeroed room for `count` items, or NULL. */
void *dr_arena_alloc(dr_arena *arena, size_t count, size_t item_size);
void *dr_arena_copy(dr_arena *arena, const void *items, size_t count, size_t item_size);

/* These give "" without memory, so a run of calls needs one dr_arena_status() at its end. */
const char *dr_arena_strndup(dr_arena *arena, const char *text, size_t length);
const char *dr_arena_strdup(dr_arena *arena, const char *text);
const char *dr_arena_printf(dr_arena *arena, const char *format, ...) DR_PRINTF(2, 3);

static inline dr_status dr_arena_status(const dr_arena *arena, dr_error *err) {
    return arena->failed ? dr_fail_nomem(err) : DR_OK;
}
/* Ends all allocations, and keeps the newest block for the next ones. */
void dr_arena_reset(dr_arena *arena);
void dr_arena_free(dr_arena *arena);
