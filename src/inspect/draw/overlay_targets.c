/* The target maps as the record holds them, not as they would be assigned, so that a wrong map shows. */
#include <math.h>

#include "inspect/draw/overlay.h"

bool dr_has_target_maps(const dr_frameset_part *part) {
    dr_schema schema = part->store->schema;
    for (size_t i = 0; part->tensors.boxes && i < schema.count; i++)
        if (dr_is_target_map(&schema.fields[i])) return true;
    return false;
}

/* The anchors of a map's slots, or NULL. */
static const double *anchors_of(const dr_frame_view *view, const dr_field *map) {
    const dr_target_options *targets = &view->stored.part->store->manifest.targets;
    for (size_t i = 0; i < targets->stride_count; i++) {
        size_t slots = targets->anchor_count / targets->stride_count;
        if ((int64_t)view->size[0] / targets->strides[i] == map->shape[0] && (int64_t)slots == map->shape[2])
            return (const double *)targets->anchors + 2 * i * slots;
    }
    return NULL;
}

/* Clears the issue of the box that a slot holds, and gives its colour; white if `bboxes` has no such box. */
static uint32_t claim_box(dr_frame_view *view, const float slot[DR_TARGET_ROW]) {
    double height = (double)view->size[0], width = (double)view->size[1];
    for (size_t i = 0; i < view->boxes.count; i++) {
        const dr_box *box = &view->boxes.items[i];
        double gap = fabs((box->top + box->bottom) / 2 / height - slot[0]) +
                     fabs((box->left + box->right) / 2 / width - slot[1]) +
                     fabs((box->bottom - box->top) / height - slot[2]) +
                     fabs((box->right - box->left) / width - slot[3]);
        if (!dr_has_issue(view->box_issues.items[i], DR_ISSUE_COLLISION) || !(gap < 1e-5)) continue;
        view->box_issues.items[i] &= ~(1u << DR_ISSUE_COLLISION);
        return dr_class_colour(box->source_class);
    }
    return DR_WHITE;
}

static uint64_t draw_map(dr_image picture, dr_frame_view *view, const dr_field *map) {
    enum { OBJECTNESS = 4 };
    dr_bytes data = dr_single_string(view->stored.example, map->name);
    const size_t size[2] = {picture.height, picture.width};
    const size_t slots = (size_t)map->shape[2];
    const double *anchors = anchors_of(view, map);
    const double rows = (double)map->shape[0], columns = (double)map->shape[1];
    uint64_t filled = 0;
    float slot[DR_TARGET_ROW];
    for (size_t i = 0; i < data.size / sizeof slot; i++) {
        memcpy(slot, data.data + i * sizeof slot, sizeof slot);
        if (slot[OBJECTNESS] == 0) continue;
        filled++;
        size_t row = i / slots / (size_t)map->shape[1], column = i / slots % (size_t)map->shape[1];
        double y = ((double)row + 0.5) / rows, x = ((double)column + 0.5) / columns;
        dr_patch cell = dr_patch_of(y - 0.5 / rows, x - 0.5 / columns, y + 0.5 / rows, x + 0.5 / columns, size);
        dr_paint_fill(picture, cell, claim_box(view, slot), DR_OPAQUE * 5 / 8);
        dr_paint_outline(picture, cell, 1, DR_WHITE);
        if (!anchors) continue;
        double down = anchors[i % slots * 2] / 2 / (double)view->size[0];
        double across = anchors[i % slots * 2 + 1] / 2 / (double)view->size[1];
        dr_paint_dashes(picture, dr_patch_of(y - down, x - across, y + down, x + across, size));
    }
    return filled;
}

uint64_t dr_overlay_targets(dr_image picture, dr_frame_view *view) {
    dr_schema schema = view->stored.part->store->schema;
    uint64_t filled = 0;
    if (dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD)) return 0;
    for (size_t i = 0; i < view->boxes.count; i++) view->box_issues.items[i] |= 1u << DR_ISSUE_COLLISION;
    for (size_t i = 0; i < schema.count; i++)
        if (dr_is_target_map(&schema.fields[i])) filled += draw_map(picture, view, &schema.fields[i]);
    return filled;
}
