/* Makes and frees the list of paths of a source that reads files. */
#include "pipeline/ops/files.h"

dr_status dr_files_make(dr_files_dataset *draft, const char *const *paths, size_t count, dr_dataset **out,
                        dr_error *err) {
    draft->paths = dr_arena_alloc(&draft->arena, count, sizeof *paths);
    draft->count = count;
    for (size_t i = 0; draft->paths && i < count; i++) draft->paths[i] = dr_arena_strdup(&draft->arena, paths[i]);
    dr_status st = dr_arena_status(&draft->arena, err);
    if (st == DR_OK) st = dr_element_new_spec(DR_BYTES, 0, NULL, &draft->base.spec, err);
    if (st == DR_OK) return dr_dataset_make(&draft->base, NULL, 0, out, err);
    dr_draft_discard(&draft->base);
    return st;
}

void dr_files_destroy(dr_dataset *dataset) { dr_arena_free(&((dr_files_dataset *)dataset)->arena); }
