/* Allocates a row source and counts its references. */
#include "table/source.h"

const char **dr_copy_texts(dr_arena *arena, const char *const *texts, size_t count) {
    const char **copies = texts ? dr_arena_alloc(arena, count + 1, sizeof *copies) : NULL;
    for (size_t i = 0; copies && i < count; i++) copies[i] = dr_arena_strdup(arena, texts[i]);
    return copies;
}

dr_status dr_row_source_new(size_t size, const char *const *paths, size_t count, dr_row_source **out, dr_error *err) {
    dr_row_source *source = calloc(1, size);
    *out = source;
    if (!source) return dr_fail_nomem(err);
    atomic_init(&source->references, 1);
    source->pin_count = count;
    source->cycle_length = 1;
    return dr_pins_make(paths, count, &source->arena, &source->pins, err);
}

dr_row_source *dr_row_source_retain(dr_row_source *source) {
    atomic_fetch_add(&source->references, 1);
    return source;
}

void dr_row_source_free(dr_row_source *source) {
    if (!source || atomic_fetch_sub(&source->references, 1) != 1) return;
    dr_arena_free(&source->arena);
    free(source);
}
