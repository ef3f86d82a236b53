#ifndef DR_BASE_JSON_READ_H
#define DR_BASE_JSON_READ_H

#include "base/value.h"

/* Parse one document into `arena`. Messages call it `name`. */
dr_status dr_json_parse(dr_bytes text, const char *name, dr_arena *arena, dr_value **out, dr_error *err);
dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err);

/* For a file too large for memory, of the form {"section": [item, ...], ...}. */
typedef struct dr_json_items {
    /* Gets each item of each top-level list, with its number in the list from 1. The item ends with the call. */
    dr_status (*take)(void *context, const char *section, size_t number, const dr_value *item, dr_error *err);
    void *context;
    /* Members with this name hold most of the file and are not wanted. Only their brackets are checked. */
    const char *bulky_key;
    int64_t max_depth;
} dr_json_items;

dr_status dr_json_stream(const char *path, const dr_json_items *items, dr_error *err);

#endif
