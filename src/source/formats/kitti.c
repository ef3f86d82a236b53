/* Finds KITTI's split folders, and parses a label row, for both the object and the tracking set. */
#include "source/formats/kitti.h"

#include "text/number.h"

static dr_status add_split(dr_source *source, const char *name, const char *folder, const char *images,
                           const char *labels, dr_error *err) {
    dr_kitti_folders found = {.images = dr_source_subfolder(source, folder, (const char *[]){images, NULL})};
    if (!found.images) return DR_OK;
    found.labels = dr_source_subfolder(source, folder, (const char *[]){labels, NULL});
    return dr_source_add_split(source, name, dr_arena_copy(&source->arena, &found, 1, sizeof found),
                               found.labels != NULL, err);
}

dr_status dr_kitti_find_splits(dr_source *source, const char *images, const char *labels, dr_error *err) {
    dr_listing folders;
    if (source->entry) return DR_OK;
    DR_TRY(add_split(source, "train", "", images, labels, err));
    if (source->splits.count > 0) return DR_OK;
    DR_TRY(dr_source_list(source, "", DR_LIST_FOLDERS, &folders, err));
    for (size_t i = 0; i < folders.count; i++)
        DR_TRY(add_split(source, folders.names[i], folders.names[i], images, labels, err));
    return DR_OK;
}

dr_status dr_kitti_list_labels(dr_source *source, const dr_kitti_folders *folders, dr_stems *labels, dr_error *err) {
    return folders->labels ? dr_stems_add_folder(labels, source, folders->labels, ".txt", false, err) : DR_OK;
}

static const char *usual_spelling(const char *name) {
    static const char *const names[] = {"Car",     "Van",  "Truck", "Pedestrian", "Person_sitting",
                                        "Cyclist", "Tram", "Misc",  "DontCare"};
    ptrdiff_t match = dr_match_word(name, names, DR_COUNT(names));
    return match < 0 ? name : names[match];
}

dr_status dr_kitti_add_row(dr_label_sheet *sheet, char *row, uint32_t line, size_t fields_before, dr_error *err) {
    enum { FIELDS = 15, FIELDS_WITH_SCORE, CLASS = 0, TRUNCATION, LEFT = 4, TOP, RIGHT, BOTTOM };
    const char *fields[FIELDS] = {0};
    size_t count = 0;
    for (const char *field; (field = dr_field_next(&row)); count++)
        if (count < FIELDS) fields[count] = field;
    dr_box box = {.place = line};
    if (count != FIELDS && count != FIELDS_WITH_SCORE) {
        dr_sheet_fault(sheet, line,
                       "the row has %zu fields, but a KITTI label has %zu, or %zu with a score, between spaces",
                       fields_before + count, fields_before + FIELDS, fields_before + FIELDS_WITH_SCORE);
        return dr_sheet_add(sheet, NULL, box, err);
    }
    /* A class name with a space in it would pass for a row with a score, with every number shifted by one. */
    double truncation;
    dr_sheet_number(sheet, line, "the truncation, after the class name,", fields[TRUNCATION], &truncation);
    dr_sheet_number(sheet, line, "the left edge", fields[LEFT], &box.left);
    dr_sheet_number(sheet, line, "the top edge", fields[TOP], &box.top);
    dr_sheet_number(sheet, line, "the right edge", fields[RIGHT], &box.right);
    dr_sheet_number(sheet, line, "the bottom edge", fields[BOTTOM], &box.bottom);
    const char *name =
        usual_spelling(fields_before && dr_equal_nocase(fields[CLASS], "Person") ? "Person_sitting" : fields[CLASS]);
    if (dr_streq(name, "DontCare")) box.flags = DR_BOX_REGION;
    return dr_sheet_add(sheet, name, box, err);
}
