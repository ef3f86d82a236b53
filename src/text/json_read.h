/* Reads JSON, either whole or as a stream of items. */
#pragma once

#include "base/limits.h"
#include "text/value.h"

/* Parse one document into `arena`, within the default limits. Messages call it `name`. */
dr_status dr_json_parse(dr_bytes text, const char *name, dr_arena *arena, dr_value **out, dr_error *err);
dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err);

#define DR_JSON_TOO_BULKY "(too many values)"

/* For a file too large for memory, of the form {"section": [item, ...], ...}. NaN, Infinity and -Infinity,
 * which Python writes although JSON has no such words, are read as null. */
typedef struct dr_json_items {
    /* Gets each item of each top-level list, with its number in the list from 1. The item ends with the call.
     * DR_END stops the reading, and is passed on. With NULL the file is only checked. */
    dr_status (*take)(void *context, const char *section, size_t number, const dr_value *item, dr_error *err);
    void *context;
    dr_limits limits;
    /* May be NULL. Members with this name hold most of the file and are not wanted. Only their brackets are checked,
     * and each is given as true, or as null if it holds nothing. */
    const char *bulky_key;
    /* May be NULL. Says whether the item that is being read keeps its bulky members after all. */
    bool (*wants_bulk)(void *context);
    size_t most_bulk_values; /* Unless 0, a kept one that has more is given as DR_JSON_TOO_BULKY. */
    /* May be NULL. Gets each top-level member as it starts, so a list or a map is empty. */
    void (*see_member)(void *context, const dr_value *member);
} dr_json_items;

dr_status dr_json_stream(const char *path, const dr_json_items *items, dr_error *err);
/* The same for a text that is loaded, but whose values would take many times its size. */
dr_status dr_json_stream_text(dr_bytes text, const char *name, const dr_json_items *items, dr_error *err);
