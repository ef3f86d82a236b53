/* Each frame's image/source_id. */
#include "convert/plan/plan.h"
#include "text/number.h"

/* Some readers parse image/source_id as a float32, which holds whole numbers up to here. */
enum { SOURCE_ID_BOUND = 1 << 24 };

static bool own_id(const dr_source_frame *frame, int64_t *id) {
    return frame->original_id && dr_parse_int(frame->original_id, id) && *id >= 0 && *id < SOURCE_ID_BOUND;
}

dr_status dr_plan_source_ids(dr_folder_plan *folder, dr_error *err) {
    uint8_t *seen = calloc(SOURCE_ID_BOUND / 8, 1);
    if (!seen) return dr_fail_nomem(err);
    folder->own_ids = true;
    for (size_t i = 0; folder->own_ids && i < folder->frame_count; i++) {
        int64_t id;
        folder->own_ids = own_id(dr_planned_frame(folder, i), &id) && !(seen[id / 8] >> id % 8 & 1);
        if (folder->own_ids) seen[id / 8] |= (uint8_t)(1 << id % 8);
    }
    free(seen);
    return DR_OK;
}

uint64_t dr_planned_source_id(const dr_folder_plan *folder, size_t position) {
    int64_t id;
    if (folder->source_ids) return folder->source_ids[position];
    return folder->own_ids && own_id(dr_planned_frame(folder, position), &id) ? (uint64_t)id
                                                                              : (uint64_t)folder->order[position] + 1;
}
