/* A bump allocator over a chain of blocks, each twice the size of the last up to a bound. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

struct dr_arena_block {
    struct dr_arena_block *previous;
    size_t size;
    uint64_t words[];
};

#ifdef DR_FUZZING
enum { FIRST_BLOCK_BYTES = 0, LARGEST_BLOCK_BYTES = 0 }; /* A block for each allocation, so that ASan sees its end. */
#else
enum { FIRST_BLOCK_BYTES = 2048, LARGEST_BLOCK_BYTES = 1 << 20 };
#endif

static void *fail(dr_arena *arena) {
    arena->failed = true;
    return NULL;
}

void *dr_arena_alloc(dr_arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 4) return fail(arena);
    size = (size + 7) & ~(size_t)7;
    if (!arena->block || size > arena->block->size - arena->used) {
        size_t usual = arena->block ? DR_MIN(arena->block->size * 2, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        struct dr_arena_block *block = calloc(1, sizeof *block + DR_MAX(size, usual));
        if (!block) return fail(arena);
        block->previous = arena->block;
        block->size = DR_MAX(size, usual);
        arena->block = block;
        arena->used = 0;
    }
    arena->used += size;
    return (uint8_t *)arena->block->words + arena->used - size;
}

void *dr_arena_copy(dr_arena *arena, const void *items, size_t count, size_t item_size) {
    void *copy = dr_arena_alloc(arena, count, item_size);
    if (copy && count) memcpy(copy, items, count * item_size);
    return copy;
}

const char *dr_arena_strndup(dr_arena *arena, const char *text, size_t length) {
    char *copy = dr_arena_alloc(arena, length + 1, 1);
    if (!copy) return "";
    if (length) memcpy(copy, text, length);
    return copy;
}

const char *dr_arena_strdup(dr_arena *arena, const char *text) { return dr_arena_strndup(arena, text, strlen(text)); }

const char *dr_arena_printf(dr_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? fail(arena) : dr_arena_alloc(arena, (size_t)length + 1, 1);
    if (!text) return "";
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void dr_arena_reset(dr_arena *arena) {
    if (!arena->block) return;
    dr_arena_free(&(dr_arena){.block = arena->block->previous});
    arena->block->previous = NULL;
    memset(arena->block->words, 0, arena->used);
    arena->used = 0;
}

void dr_arena_free(dr_arena *arena) {
    while (arena->block) {
        struct dr_arena_block *previous = arena->block->previous;
        free(arena->block);
        arena->block = previous;
    }
    *arena = (dr_arena){0};
}
