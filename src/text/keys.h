/* Reads the keys of one map in a config. The first fault sticks, so that a run of reads needs one check. An absent key
 * leaves the output as it is. */
#pragma once

#include "text/value.h"

/* Start from {.map = map, .err = err}. */
typedef struct dr_keys {
    const dr_value *map; /* NULL counts as empty. */
    dr_error *err;
    dr_status status;
    const char *known[32];
    size_t known_count;
} dr_keys;

/* Declares a key, and gives its value: NULL if it is absent or null, or after a fault. */
const dr_value *dr_key(dr_keys *keys, const char *key);
/* The same, where the word `none` counts as absent. */
const dr_value *dr_key_unless_none(dr_keys *keys, const char *key);

void dr_key_text(dr_keys *keys, const char *key, const char **out);
void dr_key_int(dr_keys *keys, const char *key, int64_t lowest, int64_t highest, int64_t *out);
void dr_key_ints(dr_keys *keys, const char *key, size_t count, int64_t lowest, int64_t highest, int64_t *out);
void dr_key_real(dr_keys *keys, const char *key, double lowest, double highest, double *out);
void dr_key_reals(dr_keys *keys, const char *key, size_t count, double lowest, double highest, double *out);
/* Two numbers, the lower first. */
void dr_key_range(dr_keys *keys, const char *key, double lowest, double highest, double out[2]);
/* A list of distinct names. */
void dr_key_names(dr_keys *keys, const char *key, dr_arena *arena, const char ***out, size_t *count);
/* The index of the value among `words`, which ends with NULL. An absent key gives 0. */
int dr_key_choice(dr_keys *keys, const char *key, const char *const *words);

/* Gives the first fault, or else refuses a key that was not declared, naming the nearest that was. */
dr_status dr_keys_finish(dr_keys *keys);
