/* Parses a label row, for both KITTI's object and its tracking set. */
#include "source/formats/kitti.h"

enum { FIELDS = 15, FIELDS_WITH_SCORE };

bool dr_kitti_is_row(const char *pattern) {
    size_t count = strlen(pattern);
    return (count == FIELDS || count == FIELDS_WITH_SCORE) && pattern[0] == 't' && !strchr(pattern + 1, 't');
}

static const char *usual_spelling(const char *name) {
    static const char *const names[] = {"Car",     "Van",  "Truck", "Pedestrian", "Person_sitting",
                                        "Cyclist", "Tram", "Misc",  "DontCare"};
    ptrdiff_t match = dr_match_word(name, names, DR_COUNT(names));
    return match < 0 ? name : names[match];
}

static void add_attributes(dr_label_sheet *sheet, uint32_t line, const char *const *fields, size_t count) {
    static const struct {
        size_t first;
        dr_attribute attribute;
    } columns[] = {{1, {.name = "truncated", .width = 1}}, {2, {.name = "occluded", .width = 1, .is_whole = true}},
                   {3, {.name = "alpha", .width = 1}},     {8, {.name = "dimensions", .width = 3}},
                   {11, {.name = "location", .width = 3}}, {14, {.name = "rotation_y", .width = 1}},
                   {FIELDS, {.name = "score", .width = 1}}};
    for (size_t i = 0; i < DR_COUNT(columns) && columns[i].first < count; i++) {
        dr_attribute own = columns[i].attribute;
        dr_sheet_parse_attribute(sheet, line, own.name, fields + columns[i].first, own.width, own.is_whole);
    }
}

dr_status dr_kitti_add_row(dr_label_sheet *sheet, char *row, uint32_t line, size_t fields_before, dr_error *err) {
    enum { CLASS, TRUNCATION, LEFT = 4, TOP, RIGHT, BOTTOM };
    const char *fields[FIELDS_WITH_SCORE] = {0};
    size_t count = 0;
    for (const char *field; (field = dr_field_next(&row)); count++)
        if (count < FIELDS_WITH_SCORE) fields[count] = field;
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
    add_attributes(sheet, line, fields, count);
    return dr_sheet_add(sheet, name, box, err);
}
