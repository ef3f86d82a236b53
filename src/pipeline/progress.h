/* How far an iterator has come, in a form that can be stored. */
#pragma once

#include "load/load.h"

/* Start from {0}. A load has only the cursor, and any other pipeline only the rest. */
typedef struct dr_progress {
    dr_cursor cursor;

    uint64_t reads;   /* Failed ones too. */
    uint64_t digest;  /* Of a sample of each, which tells whether a replay gives the same. */
    dr_passes passes; /* At the start. */
} dr_progress;

/* Enters a delivered element, or with NULL a failure. */
void dr_progress_advance(dr_progress *progress, const dr_dataset *dataset, const dr_element *element);

/* The stored form, as text for the caller to free. */
dr_status dr_progress_write(const dr_progress *progress, const dr_dataset *dataset, char **out, dr_error *err);
/* DR_ERR_ARGUMENT unless the text is a state that fits the dataset. The caller frees out->passes.items either way. */
dr_status dr_progress_read(const char *text, const dr_dataset *dataset, dr_progress *out, dr_error *err);
