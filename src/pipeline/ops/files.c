/* Makes and frees the list of files of a source that reads files. */
#include "pipeline/ops/files.h"

dr_status dr_files_make(dr_files_dataset *draft, const char *const *paths, size_t count, dr_dataset **out,
                        dr_error *err) {
    draft->count = count;
    dr_status st = draft->pins ? dr_arena_status(&draft->arena, err)
                               : dr_pins_make(paths, count, &draft->arena, &draft->pins, err);
    if (st == DR_OK) st = dr_element_new_spec(DR_BYTES, 0, NULL, &draft->base.spec, err);
    if (st == DR_OK) return dr_dataset_make(&draft->base, NULL, 0, out, err);
    dr_draft_discard(&draft->base);
    return st;
}

void dr_files_destroy(dr_dataset *dataset) { dr_arena_free(&((dr_files_dataset *)dataset)->arena); }
