#include "base/names.h"

#include <xxhash.h>

static uint32_t *slot_for(const dr_names *names, const char *name) {
    size_t mask = names->slot_count - 1, at = XXH3_64bits(name, strlen(name)) & mask;
    while (names->slots[at] && !dr_streq(names->list.items[names->slots[at] - 1], name)) at = (at + 1) & mask;
    return &names->slots[at];
}

static bool grow(dr_names *names) {
    size_t slot_count = names->slot_count ? names->slot_count * 2 : 32;
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots) return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->list.count; i++) *slot_for(names, names->list.items[i]) = (uint32_t)i + 1;
    return true;
}

dr_status dr_names_add(dr_names *names, const char *name, uint32_t *number, dr_error *err) {
    if (names->list.count * 2 >= names->slot_count && !grow(names)) return dr_fail_nomem(err);
    uint32_t *slot = slot_for(names, name);
    if (!*slot) {
        const char *copy = dr_arena_strdup(&names->arena, name);
        const char **item = names->arena.failed ? NULL : DR_PUSH(&names->list);
        if (!item) return dr_fail_nomem(err);
        *item = copy;
        *slot = (uint32_t)names->list.count;
    }
    *number = *slot - 1;
    return DR_OK;
}

bool dr_names_find(const dr_names *names, const char *name, uint32_t *number) {
    uint32_t slot = names->slot_count ? *slot_for(names, name) : 0;
    if (slot) *number = slot - 1;
    return slot != 0;
}

void dr_names_free(dr_names *names) {
    free(names->list.items);
    free(names->slots);
    dr_arena_free(&names->arena);
    *names = (dr_names){0};
}
