/* A set of strings, each with a number that counts from 0 in order of arrival. Start from {0}. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct dr_names {
    DR_LIST(const char *) list;
    uint32_t *slots; /* Open addressing: a name's number plus one, or 0. */
    size_t slot_count;
    dr_arena arena;
} dr_names;

/* Gives the name's number, adding a copy of the name if it is new. */
dr_status dr_names_add(dr_names *names, const char *name, uint32_t *number, dr_error *err);
bool dr_names_find(const dr_names *names, const char *name, uint32_t *number);
void dr_names_free(dr_names *names);

/* The same for byte strings, which may hold NUL. One set holds either these or C strings. A new name gets `value_size`
 * zeroed bytes for the caller's use. They lie right behind it, which spares a lookup one cache miss. */
dr_status dr_names_add_bytes(dr_names *names, dr_bytes name, size_t value_size, uint32_t *number, dr_error *err);
/* The same, but a new name gets a copy of `value`. *stored, unless it is NULL, gets the value that the name now has. */
dr_status dr_names_keep_first(dr_names *names, dr_bytes name, const void *value, size_t value_size, void **stored,
                              dr_error *err);
/* The name's number, or -1. */
int64_t dr_names_find_bytes(const dr_names *names, dr_bytes name);
/* Its value, or NULL if it is not there. */
void *dr_names_value_of(const dr_names *names, dr_bytes name);

/* These take an item of such a set's list, whose size is stored in the eight bytes before it. */
static inline dr_bytes dr_name_bytes(const char *item) {
    return (dr_bytes){(const uint8_t *)item, dr_load_le64((const uint8_t *)item - sizeof(uint64_t))};
}
static inline void *dr_name_value(const char *item) { return (void *)(item + (dr_name_bytes(item).size + 7) / 8 * 8); }
