/* Pairs a YOLO split's images with their label files, and parses the rows: boxes, polygons or key points. */
#include "source/formats/yolo.h"

#include <math.h>

#include "text/number.h"

enum { MOST_UNNAMED_CLASSES = 10000 };
enum { X, Y, WIDTH, HEIGHT, BOX_FIELDS }; /* A row's numbers after the class. X and Y are the centre. */
enum { IN_LABELS, BESIDE, LABEL_PLACES }; /* Where an image's label file may be. */

static const char *class_name(dr_label_sheet *sheet, const dr_yolo_set *set, const char *field, uint32_t line,
                              dr_path *digits) {
    int64_t number;
    size_t count = set->names ? set->name_count : MOST_UNNAMED_CLASSES;
    if (!dr_parse_whole(field, &number)) {
        dr_sheet_fault(sheet, line, "the row starts with '%.80s', not a class number", field);
    } else if (number < 0 || (uint64_t)number >= count || (set->names && !set->names[number])) {
        dr_sheet_fault(sheet, line, "class id %" PRId64 " has no name; there are %zu, from 0", number, count);
    } else {
        if (!set->names) *digits = dr_path_format("%" PRId64, number);
        return set->names ? set->names[number] : digits->text;
    }
    return NULL;
}

static void read_geometry(dr_label_sheet *sheet, const dr_yolo_set *set, char *row, dr_box *box) {
    double first[BOX_FIELDS] = {0}, low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    int64_t count = 0;
    for (const char *field; (field = dr_field_next(&row)) && field[0] != '#'; count++) {
        double value = 0;
        if (count < BOX_FIELDS || !set->keypoint_fields)
            dr_sheet_number(sheet, box->place, "a coordinate", field, &value);
        if (count < BOX_FIELDS) first[count] = value;
        low[count % 2] = fmin(low[count % 2], value);
        high[count % 2] = fmax(high[count % 2], value);
    }
    /* A box may be followed by a score or a track, or by key points. */
    int64_t extra = count - BOX_FIELDS;
    if (extra == 0 || extra == 1 || (set->keypoint_fields && extra == set->keypoint_fields)) {
        for (int axis = X; axis <= Y; axis++) {
            low[axis] = first[axis] - first[WIDTH + axis] / 2;
            high[axis] = first[axis] + first[WIDTH + axis] / 2;
        }
    } else if (extra < 0 || set->keypoint_fields || count % 2) {
        dr_sheet_fault(sheet, box->place, "the row has %" PRId64 " fields, but %s", count + 1,
                       set->keypoint_fields ? "`kpt_shape` asks for another number"
                                            : "a box has 5 and a polygon an odd number; key points need `kpt_shape`");
        return;
    }
    box->left = low[X];
    box->top = low[Y];
    box->right = high[X];
    box->bottom = high[Y];
    if (fmax(box->right, box->bottom) > 2)
        dr_sheet_fault(sheet, box->place,
                       "the coordinates are far outside 0..1; YOLO takes fractions of the image, not pixels");
}

static dr_status parse(dr_label_sheet *sheet, const void *set, dr_error *err) {
    dr_lines lines;
    dr_path digits;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    for (char *row; !dr_sheet_is_full(sheet) && (row = dr_lines_next(&lines));) {
        if (row[0] == '#') continue;
        dr_box box = {.place = lines.number};
        const char *name = class_name(sheet, set, dr_field_next(&row), lines.number, &digits);
        read_geometry(sheet, set, row, &box);
        DR_TRY(dr_sheet_add(sheet, name, box, err));
    }
    return DR_OK;
}

static dr_status add_frame(dr_source_split *split, const char *id, const char *image, const char *labels,
                           dr_error *err) {
    DR_TRY(dr_split_add_frame(split, id, image, labels, err));
    split->frames.items[split->frames.count - 1].in_fractions = true;
    return DR_OK;
}

/* An image with no label file in either place is background. */
static dr_status add_folder_frames(dr_source *source, dr_source_split *split, const char *folder,
                                   dr_stems stems[LABEL_PLACES], dr_source *temporary, dr_error *err) {
    const char *in_labels = dr_arena_strdup(&source->arena, dr_yolo_label_path(folder).text);
    const char *places[LABEL_PLACES] = {[IN_LABELS] = in_labels, [BESIDE] = folder};
    dr_listing images;
    DR_TRY(dr_source_list_tree(temporary, folder, NULL, &images, err));
    for (size_t i = in_labels[0] ? IN_LABELS : BESIDE; i < LABEL_PLACES; i++)
        DR_TRY(dr_stems_add_folder(&stems[i], source, places[i], ".txt", true, err));
    for (size_t i = 0; i < images.count; i++) {
        const char *id = dr_source_stem(source, images.names[i]);
        const struct dr_stem_file *found = dr_stems_claim(&stems[IN_LABELS], id);
        const struct dr_stem_file *beside = dr_stems_claim(&stems[BESIDE], id);
        if (!found) found = beside;
        DR_TRY(add_frame(split, id, dr_source_join(source, folder, images.names[i]), found ? found->path : NULL, err));
    }
    for (size_t i = 0; i < LABEL_PLACES; i++) {
        dr_stems_claim(&stems[i], "classes");
        DR_TRY(dr_stems_report_unclaimed(&stems[i], split, "label_files_without_image", "no image has this name", err));
    }
    return DR_OK;
}

static const char *label_file_of(dr_source *source, const char *image) {
    dr_path beside = dr_path_format("%s.txt", dr_path_stem(image).text);
    dr_path in_labels = dr_yolo_label_path(beside.text);
    const char *found = in_labels.text[0] && dr_path_exists(dr_source_path(source, in_labels.text).text)
                            ? in_labels.text
                        : dr_path_exists(dr_source_path(source, beside.text).text) ? beside.text
                                                                                   : NULL;
    return found ? dr_arena_strdup(&source->arena, found) : NULL;
}

static dr_status add_listed_frames(dr_source *source, dr_source_split *split, const char *list, dr_buf *text,
                                   dr_buf *tried, dr_error *err) {
    const dr_yolo_set *set = ((const dr_yolo_location *)split->location)->set;
    dr_path folder = dr_path_parent(list);
    DR_TRY(dr_text_load_list(dr_source_path(source, list).text, &source->options.limits, text, err));
    dr_lines lines = {.rest = (char *)text->data};
    for (const char *line; (line = dr_lines_next(&lines));) {
        DR_TRY(dr_poll_check(source->options.poll, err));
        dr_buf_clear(tried);
        const char *found = dr_yolo_resolve(source, set, folder.text, line, tried);
        const char *image =
            found ? found : dr_arena_strdup(&source->arena, dr_path_name(dr_forward_slashes(line).text));
        DR_TRY(add_frame(split, dr_source_stem(source, dr_path_name(image)), image,
                         found ? label_file_of(source, image) : NULL, err));
        if (found) continue;
        dr_path cause = dr_path_format("the image is missing; tried %s", dr_buf_text(tried));
        dr_source_set_fault(source, &split->frames.items[split->frames.count - 1],
                            (dr_fault){.file = list, .place = lines.number, .cause = cause.text});
    }
    return DR_OK;
}

static dr_status add_place(dr_source *source, dr_source_split *split, const char *written, dr_error *err) {
    const dr_yolo_set *set = ((const dr_yolo_location *)split->location)->set;
    dr_buf text = {0}, tried = {0};
    dr_stems stems[LABEL_PLACES] = {0};
    dr_source temporary = {.root = source->root}; /* For a listing, which is not kept. */
    dr_status st = DR_OK;
    const char *place = dr_yolo_resolve(source, set, "", written, &tried);
    if (!place)
        split->problem = dr_arena_printf(&source->arena, "%s: %s: '%s' is not found; tried %s",
                                         dr_source_path(source, set->descriptor ? set->descriptor : "").text,
                                         split->name, written, dr_buf_text(&tried));
    else if (dr_is_folder(dr_source_path(source, place).text))
        st = add_folder_frames(source, split, place, stems, &temporary, err);
    else
        st = add_listed_frames(source, split, place, &text, &tried, err);
    dr_stems_free(&stems[IN_LABELS]);
    dr_stems_free(&stems[BESIDE]);
    dr_arena_free(&temporary.arena);
    dr_buf_free(&text);
    dr_buf_free(&tried);
    return st;
}

/* Every number up to the largest becomes a class, so that class numbers stay the same in the records. */
static dr_status declare_numbers(dr_source *source, dr_error *err) {
    int64_t largest = -1, value;
    uint32_t number;
    for (size_t i = 0; i < source->classes.list.count; i++)
        if (dr_parse_int(source->classes.list.items[i], &value)) largest = DR_MAX(largest, value);
    for (int64_t id = 0; id <= largest; id++)
        DR_TRY(dr_source_declare_class(source, dr_path_format("%" PRId64, id).text, id, &number, err));
    return DR_OK;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_yolo_location *location = split->location;
    for (size_t i = 0; i < location->place_count; i++) DR_TRY(add_place(source, split, location->places[i], err));
    bool any_found = false;
    for (size_t i = 0; i < split->frames.count; i++)
        any_found |= split->frames.items[i].labels || split->frames.items[i].fault;
    /* A missing label file means background, so misplaced labels would otherwise pass for a set with no objects. */
    if (split->frames.count > 0 && !any_found && split->labelled && !dr_equal_nocase(split->name, "test")) {
        const char *image = split->frames.items[0].image;
        dr_path beside = dr_path_format("%s.txt", dr_path_stem(image).text);
        dr_path in_labels = dr_yolo_label_path(beside.text);
        split->problem = dr_arena_printf(
            &source->arena, "%s: no annotations found for the %zu images of '%s'; for the first, looked for %s%s%s",
            source->root, split->frames.count, split->name, in_labels.text, in_labels.text[0] ? " and " : "",
            beside.text);
    }
    DR_TRY(dr_split_read_labels(source, split, &(dr_label_reader){.parse = parse, .context = location->set}, err));
    return location->set->names ? DR_OK : declare_numbers(source, err);
}

const dr_source_format dr_yolo_format = {
    .name = "yolo",
    .signs = "data.yaml, obj.data, or images/ beside labels/",
    .place_word = "line",
    .find_splits = dr_yolo_find_splits,
    .load_split = load_split,
};
