/* What the sources that read a list of files share. */
#pragma once

#include "pipeline/operation.h"

typedef struct dr_files_dataset {
    dr_dataset base;
    dr_arena arena;
    dr_pin *pins;
    size_t count;
} dr_files_dataset;

/* As dr_dataset_make(), for a draft that extends the struct above and gives byte strings. It pins the files, unless
 * the draft has pins already. */
dr_status dr_files_make(dr_files_dataset *draft, const char *const *paths, size_t count, dr_dataset **out,
                        dr_error *err);
void dr_files_destroy(dr_dataset *dataset);
