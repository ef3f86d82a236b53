/* Points may come before their object, so they wait until the frame's end. */
#include "source/formats/point_groups.h"

dr_status dr_point_groups_add_object(dr_point_groups *groups, const dr_label_sheet *sheet, const char *group,
                                     dr_error *err) {
    size_t known = groups->objects.list.count;
    uint32_t number;
    if (!group[0] || !dr_sheet_is_asked_for(sheet, DR_KEYPOINTS)) return DR_OK;
    DR_TRY(dr_names_add_bytes(&groups->objects, dr_bytes_of(group), sizeof(size_t), &number, err));
    if (number == known) *(size_t *)dr_name_value(groups->objects.list.items[number]) = sheet->boxes.count;
    return DR_OK;
}

dr_status dr_point_groups_add_points(dr_point_groups *groups, const dr_label_sheet *sheet, dr_loose_points points,
                                     dr_error *err) {
    dr_loose_points *loose = DR_PUSH(&groups->loose);
    if (!loose) return dr_fail_nomem(err);
    *loose = points;
    loose->group = dr_arena_strdup(&groups->texts, points.group);
    loose->label = dr_arena_strdup(&groups->texts, points.label);
    loose->end = sheet->shapes.list.count;
    return dr_arena_status(&groups->texts, err);
}

dr_status dr_point_groups_finish(dr_point_groups *groups, dr_label_sheet *sheet, dr_error *err) {
    DR_EACH_OF(loose, groups->loose.items, groups->loose.count) {
        const size_t *box = dr_names_value_of(&groups->objects, dr_bytes_of(loose->group));
        dr_sheet_give_shapes(sheet, loose->first, loose->end, box ? *box : sheet->boxes.count);
        if (!box) DR_TRY(dr_sheet_add(sheet, loose->label, loose->box, err));
    }
    return DR_OK;
}

void dr_point_groups_free(dr_point_groups *groups) {
    dr_names_free(&groups->objects);
    free(groups->loose.items);
    dr_arena_free(&groups->texts);
    *groups = (dr_point_groups){0};
}
