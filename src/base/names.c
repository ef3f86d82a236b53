/* A hash table with open addressing, over a list of copies in an arena. */
#include "base/names.h"

#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 32 };

/* A constant in each public function, so that neither kind of set pays for the other. */
typedef enum { C_STRINGS, BYTE_STRINGS } key_kind;

static inline uint32_t *slot_for(const dr_names *names, key_kind kind, dr_bytes key) {
    for (size_t at = XXH3_64bits(key.data, key.size);; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot) return slot;
        const char *item = names->list.items[*slot - 1];
        if (kind == C_STRINGS ? dr_streq(item, (const char *)key.data) : dr_bytes_equal(dr_name_bytes(item), key))
            return slot;
    }
}

static bool grow(dr_names *names, key_kind kind) {
    size_t slot_count = DR_MAX(names->slot_count * 2, FIRST_SLOT_COUNT);
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots) return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (uint32_t i = 0; i < names->list.count; i++) {
        const char *item = names->list.items[i];
        *slot_for(names, kind, kind == C_STRINGS ? dr_bytes_of(item) : dr_name_bytes(item)) = i + 1;
    }
    return true;
}

static const char *copy_key(dr_arena *arena, key_kind kind, dr_bytes key, size_t value_size) {
    if (kind == C_STRINGS) return dr_arena_strndup(arena, (const char *)key.data, key.size);
    uint64_t *size = dr_arena_alloc(arena, sizeof *size + (key.size + 7) / 8 * 8 + value_size, 1);
    if (!size) return NULL;
    *size = key.size;
    if (key.size) memcpy(size + 1, key.data, key.size);
    return (const char *)(size + 1);
}

static inline dr_status add(dr_names *names, key_kind kind, dr_bytes key, size_t value_size, uint32_t *number,
                            dr_error *err) {
    if (names->list.count * 2 >= names->slot_count && !grow(names, kind)) return dr_fail_nomem(err);
    uint32_t *slot = slot_for(names, kind, key);
    if (!*slot) {
        const char *copy = copy_key(&names->arena, kind, key, value_size);
        const char **item = names->arena.failed ? NULL : DR_PUSH(&names->list);
        if (!item) return dr_fail_nomem(err);
        *item = copy;
        *slot = (uint32_t)names->list.count;
    }
    *number = *slot - 1;
    return DR_OK;
}

dr_status dr_names_add(dr_names *names, const char *name, uint32_t *number, dr_error *err) {
    return add(names, C_STRINGS, dr_bytes_of(name), 0, number, err);
}

dr_status dr_names_add_bytes(dr_names *names, dr_bytes name, size_t value_size, uint32_t *number, dr_error *err) {
    return add(names, BYTE_STRINGS, name, value_size, number, err);
}

dr_status dr_names_keep_first(dr_names *names, dr_bytes name, const void *value, size_t value_size, void **stored,
                              dr_error *err) {
    size_t known = names->list.count;
    uint32_t number;
    DR_TRY(dr_names_add_bytes(names, name, value_size, &number, err));
    void *own = dr_name_value(names->list.items[number]);
    if (number == known) memcpy(own, value, value_size);
    if (stored) *stored = own;
    return DR_OK;
}

bool dr_names_find(const dr_names *names, const char *name, uint32_t *number) {
    uint32_t slot = names->slot_count ? *slot_for(names, C_STRINGS, dr_bytes_of(name)) : 0;
    if (slot) *number = slot - 1;
    return slot != 0;
}

void *dr_names_value_of(const dr_names *names, dr_bytes name) {
    uint32_t slot = names->slot_count ? *slot_for(names, BYTE_STRINGS, name) : 0;
    return slot ? dr_name_value(names->list.items[slot - 1]) : NULL;
}

int64_t dr_names_find_bytes(const dr_names *names, dr_bytes name) {
    return names->slot_count ? (int64_t)*slot_for(names, BYTE_STRINGS, name) - 1 : -1;
}

void dr_names_free(dr_names *names) {
    free(names->list.items);
    free(names->slots);
    dr_arena_free(&names->arena);
    *names = (dr_names){0};
}
