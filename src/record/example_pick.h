/* A fast path that reads chosen features, for Examples in the form that all known writers use. */
#pragma once

#include <detrec/example.h>

#include "base/names.h"

enum { DR_PICK_REMEMBERED = 64 };

/* The caller fills in `features` with distinct names, and their `numbers`, and zeroes the rest, and ends with
 * dr_buf_free(&values). */
typedef struct dr_picker {
    dr_feature *features;
    size_t count;
    const dr_names *numbers;                 /* A set of byte strings. */
    bool saw_others;                         /* Whether the last message had features that were not asked for. */
    uint32_t last_index[DR_PICK_REMEMBERED]; /* The feature that each entry matched before, which is tried first. */
    dr_buf values;
} dr_picker;

/* Sets the kind and values of each feature to what dr_example_parse() would find, except that floats may be unaligned.
 * An absent feature gets no kind. False for a message in any other form, valid or not, which needs the full parser. */
bool dr_example_pick(dr_picker *picker, dr_bytes payload);
