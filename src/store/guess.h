/* A schema for records that have no sidecar, from looking at them. Start from {0}. */
#pragma once

#include "base/names.h"
#include "store/schema.h"

/* Each feature is a field of shape [-1], and each feature list one of shape [-1, -1]. */
typedef struct dr_guess {
    /* Set for a schema that is to be shown and not parsed with: it keeps the lengths that never vary, and refuses no
     * name. */
    bool describes;
    dr_buf name;
    dr_names names;
    DR_LIST(dr_field) fields;
} dr_guess;

/* The first kind that is seen for a name stands. */
dr_status dr_guess_add(dr_guess *guess, dr_bytes name, dr_feature_kind kind, bool is_list, dr_error *err);
dr_status dr_guess_from(dr_guess *guess, const dr_example *example, dr_error *err);
static inline dr_schema dr_guess_schema(const dr_guess *guess) {
    return (dr_schema){.fields = guess->fields.items, .count = guess->fields.count};
}
void dr_guess_free(dr_guess *guess);

/* That of the first step that has one. */
dr_feature_kind dr_list_kind_of(const dr_feature_list *list);
