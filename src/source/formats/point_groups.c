/* Points may come before their object, so they wait until the frame's end. */
#include "source/formats/point_groups.h"

typedef struct {
    size_t first_box;
    bool has_other_classes;
} group_entry;

/* A group's key is its id. That of its objects of one class goes on with a NUL and their label. */
static dr_bytes key_of(dr_point_groups *groups, const char *group, const char *label) {
    dr_buf_clear(&groups->key);
    dr_buf_append(&groups->key, group, strlen(group) + 1);
    dr_buf_puts(&groups->key, label);
    return dr_buf_bytes(&groups->key);
}

/* *out is NULL if the key is new. */
static dr_status enter(dr_point_groups *groups, dr_bytes key, size_t box, group_entry **out, dr_error *err) {
    DR_TRY(dr_buf_status(&groups->key, err));
    *out = dr_names_value_of(&groups->objects, key);
    if (*out) return DR_OK;
    return dr_names_keep_first(&groups->objects, key, &(group_entry){.first_box = box}, sizeof(group_entry), NULL, err);
}

dr_status dr_point_groups_add_object(dr_point_groups *groups, const dr_label_sheet *sheet, const char *group,
                                     const char *label, dr_error *err) {
    group_entry *of_class, *of_group;
    if (!group[0] || !dr_sheet_is_asked_for(sheet, DR_KEYPOINTS)) return DR_OK;
    DR_TRY(enter(groups, key_of(groups, group, label), sheet->boxes.count, &of_class, err));
    DR_TRY(enter(groups, dr_bytes_of(group), sheet->boxes.count, &of_group, err));
    if (of_group && !of_class) of_group->has_other_classes = true;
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
        const group_entry *owner = dr_names_value_of(&groups->objects, key_of(groups, loose->group, loose->label));
        DR_TRY(dr_buf_status(&groups->key, err));
        if (!owner) owner = dr_names_value_of(&groups->objects, dr_bytes_of(loose->group));
        if (owner && owner->has_other_classes)
            dr_sheet_fault(sheet, loose->box.place,
                           "its group has objects of several classes, so its key points could be any one's");
        dr_sheet_give_shapes(sheet, loose->first, loose->end, owner ? owner->first_box : sheet->boxes.count);
        if (!owner) DR_TRY(dr_sheet_add(sheet, loose->label, loose->box, err));
    }
    return DR_OK;
}

void dr_point_groups_free(dr_point_groups *groups) {
    dr_names_free(&groups->objects);
    dr_buf_free(&groups->key);
    free(groups->loose.items);
    dr_arena_free(&groups->texts);
    *groups = (dr_point_groups){0};
}
