/* Reads a table with a row for each box: the TensorFlow tutorial's, RetinaNet's, and Open Images'. It is read as a
 * stream, since Open Images' own has gigabytes. */
#include <math.h>

#include "image/codec.h"
#include "source/formats/csv_form.h"
#include "source/formats/subsets.h"
#include "source/label_files.h"
#include "source/offers.h"
#include "source/units.h"
#include "table/cells.h"

enum { START_BYTES = 32 << 10 };

static bool claims(const char *start) {
    dr_box_table form;
    return dr_box_table_find(dr_bytes_of(start), &form, NULL) == DR_OK;
}

/* ---- Reading */

typedef struct {
    dr_source *source;
    const char *file;
    dr_names *subsets;      /* Where the subsets are only listed; else NULL. */
    dr_source_split *split; /* NULL there. */
    const char *subset;     /* The split's, or NULL for all rows. */
    dr_csv_reader csv;
    dr_box_table form;
    dr_buf header, text;
    size_t first_frame;
    dr_names images; /* An image's number counts its frame from `first_frame`. */
    /* Until the end, a box's class_id is its number in `images`, and its source_class that in `labels`. */
    DR_LIST(dr_box) boxes;
    dr_names labels;
    size_t good_boxes, boxes_in_pixels;
} table_reader;

/* `path` must outlive the reader. Close that after a failure too. */
static dr_status open_table(const dr_source *source, const char *path, dr_csv_reader *csv, dr_bytes *start,
                            dr_error *err) {
    dr_pin pin = dr_unpinned(path);
    DR_TRY(dr_csv_open(csv, &pin, DR_COMPRESSION_AUTO, NULL, (uint64_t)source->options.limits.line_bytes, err));
    csv->limit_name = "limits.line_bytes";
    csv->syntax = (dr_csv_syntax){.separator = ',', .quotes = true, .lenient = true};
    DR_TRY(dr_csv_peek(csv, START_BYTES, start, err));
    start->size = DR_MIN(start->size, START_BYTES);
    return DR_OK;
}

static bool is_name(dr_bytes text) { return dr_is_text(text) && !memchr(text.data, 0, text.size); }

static char *as_string(dr_buf *buf, dr_bytes text) {
    char *copy = dr_buf_reset(buf, text.size + 1);
    if (!copy) return NULL;
    copy[text.size] = 0;
    return dr_trim(memcpy(copy, text.data, text.size));
}

static dr_bytes cell(const table_reader *r, size_t column) {
    ptrdiff_t field = r->form.fields[column];
    const dr_csv_record *row = &r->csv.record;
    return field >= 0 && (size_t)field < row->fields.count ? row->fields.items[field].text : dr_bytes_of("");
}

static dr_fault fault_here(const table_reader *r, const char *cause) {
    return (dr_fault){.file = r->file, .place = (uint32_t)r->csv.line, .cause = cause};
}

/* Open Images writes -1 for unknown. */
static bool is_flagged(dr_bytes text) {
    double number;
    return dr_field_any_real(text, &number) ? number > 0 : text.size && dr_is_set(dr_excerpt_of(text).text);
}

static dr_status read_number(const table_reader *r, size_t column, double *out, dr_error *cause) {
    static const char *const words[COLUMNS] = {
        [LEFT] = "left edge",     [TOP] = "top edge",        [RIGHT] = "right edge",
        [BOTTOM] = "bottom edge", [WIDTH] = "image's width", [HEIGHT] = "image's height"};
    dr_bytes text = cell(r, column);
    double grouped;
    if (!dr_field_any_real(text, out) || !isfinite(*out))
        return dr_fail(cause, DR_ERR_DATA, "the %s is '%s', which is not a finite number", words[column],
                       dr_excerpt_of(text).text);
    /* Fractions have no thousands, and semicolons come from countries where a comma marks the decimals. */
    dr_notation local = r->form.syntax.separator == ';' ? (dr_notation){.decimal = ',', .thousands = '.'}
                                                        : (dr_notation){.decimal = '.', .thousands = ','};
    if (!r->form.is_open_images && fabs(*out) >= 1 && memchr(text.data, local.thousands, text.size) &&
        dr_field_real(text, local, false, &grouped))
        return dr_fail(cause, DR_ERR_DATA,
                       "the %s is '%s', which can be read in two ways; save the numbers with '%c' for decimals and no "
                       "mark for thousands",
                       words[column], dr_excerpt_of(text).text, local.decimal);
    return DR_OK;
}

static dr_status read_size(const table_reader *r, const dr_box *box, dr_source_frame *frame, dr_error *cause) {
    double size[2] = {0};
    if (cell(r, HEIGHT).size) DR_TRY(read_number(r, HEIGHT, &size[DR_DECLARED_HEIGHT], cause));
    if (cell(r, WIDTH).size) DR_TRY(read_number(r, WIDTH, &size[DR_DECLARED_WIDTH], cause));
    /* Some tables give the size of the box under these names. */
    if (fabs(box->bottom - box->top - size[DR_DECLARED_HEIGHT]) < 0.01 &&
        fabs(box->right - box->left - size[DR_DECLARED_WIDTH]) < 0.01)
        return DR_OK;
    for (size_t axis = 0; axis < 2; axis++) {
        uint32_t *declared = &frame->declared_size[axis];
        if (size[axis] <= 0) continue;
        if (size[axis] != floor(size[axis]) || size[axis] > UINT32_MAX)
            return dr_fail(cause, DR_ERR_DATA, "the size of the image is not in whole numbers");
        if (*declared && *declared != size[axis])
            return dr_fail(cause, DR_ERR_DATA, "an earlier row gives the image another size");
        *declared = (uint32_t)size[axis];
    }
    return DR_OK;
}

static bool has_table_width(const table_reader *r) {
    return r->csv.record.fields.count >= r->form.width && dr_csv_used_width(&r->csv.record) <= r->form.width;
}

/* Such a row lists a picture without objects. */
static bool is_background(const table_reader *r) {
    for (size_t column = LEFT; column <= CLASS; column++)
        if (cell(r, column).size) return false;
    return has_table_width(r) && !r->csv.record.fault;
}

/* A failure is the cause of the frame's fault. */
static dr_status read_box(const table_reader *r, const char *label, dr_box *box, dr_source_frame *frame,
                          dr_error *cause) {
    const dr_csv_record *row = &r->csv.record;
    if (row->fault) return dr_fail(cause, DR_ERR_DATA, "column %zu: %s", row->faulty_field + 1, row->fault);
    if (!has_table_width(r))
        return dr_fail(cause, DR_ERR_DATA, "the row has %zu fields, but the table has %zu", row->fields.count,
                       r->form.width);
    DR_TRY(read_number(r, LEFT, &box->left, cause));
    DR_TRY(read_number(r, TOP, &box->top, cause));
    DR_TRY(read_number(r, RIGHT, &box->right, cause));
    DR_TRY(read_number(r, BOTTOM, &box->bottom, cause));
    if (!is_name(cell(r, CLASS)))
        return dr_fail(cause, DR_ERR_DATA, "the class is not UTF-8 text; save the file as UTF-8");
    if (!label[0]) return dr_fail(cause, DR_ERR_DATA, "the box has no class");
    if (dr_is_image_name(label))
        return dr_fail(cause, DR_ERR_DATA, "its class would be '%.80s'; call the column of the classes `class`", label);
    if (strlen(label) > DR_MOST_NAME_BYTES) return dr_fail(cause, DR_ERR_DATA, DR_NAME_TOO_LONG);
    if (is_flagged(cell(r, CROWD))) box->flags |= DR_BOX_CROWD;
    if (is_flagged(cell(r, DIFFICULT))) box->flags |= DR_BOX_DIFFICULT;
    return read_size(r, box, frame, cause);
}

static dr_status add_box(table_reader *r, uint32_t image, dr_error *err) {
    dr_source_frame *frame = &r->split->frames.items[r->first_frame + image];
    int64_t limit = r->source->options.limits.boxes;
    dr_error cause;
    if (frame->box_count == limit) {
        dr_error_set(&cause, DR_ERR_DATA, DR_TOO_MANY_BOXES, limit);
        dr_source_set_fault(r->source, frame, fault_here(r, cause.message));
        frame->surplus++;
        return DR_OK;
    }
    const char *label = as_string(&r->text, cell(r, CLASS));
    dr_box *box = label ? DR_PUSH(&r->boxes) : NULL;
    if (!box) return dr_fail_nomem(err);
    *box = (dr_box){.class_id = (int32_t)image, .place = (uint32_t)r->csv.line};
    frame->box_count++;
    if (read_box(r, label, box, frame, &cause) != DR_OK) {
        *box = (dr_box){.class_id = box->class_id, .place = box->place, .source_class = UINT32_MAX};
        dr_source_set_fault(r->source, frame, fault_here(r, cause.message));
        return DR_OK;
    }
    r->good_boxes++;
    r->boxes_in_pixels += dr_box_is_in_pixels(box);
    return dr_names_add(&r->labels, label, &box->source_class, err);
}

static dr_status frame_for(table_reader *r, char *name, uint32_t *image, dr_error *err) {
    dr_source *source = r->source;
    for (char *slash = name; (slash = strchr(slash, '\\'));) *slash = '/';
    DR_TRY(dr_names_add(&r->images, name, image, err));
    if (r->first_frame + *image < r->split->frames.count) return DR_OK;
    /* The .001 of img.001 must not pass for an ending. The search finds a picture with another one than .jpg. */
    bool is_bare_id = !dr_is_image_name(name) && (r->form.is_open_images || strchr(dr_path_name(name), '.'));
    const char *path = dr_arena_printf(&source->arena, "%s%s", name, is_bare_id ? ".jpg" : "");
    DR_TRY(dr_arena_status(&source->arena, err));
    return dr_split_add_frame(r->split, dr_source_stem(source, dr_path_name(path)), path, r->file, err);
}

/* Joined files repeat their header, each with its BOM. */
static bool is_header(const table_reader *r) {
    dr_bytes line = r->csv.record.raw;
    if (dr_bytes_start_with(line, DR_UTF8_BOM)) line = dr_bytes_after(line, DR_UTF8_BOM_BYTES);
    return r->form.has_header && dr_bytes_equal(line, dr_buf_bytes(&r->header));
}

static dr_status list_subset(table_reader *r, const char *subset, dr_error *err) {
    dr_error cause;
    if (!is_name(cell(r, SUBSET)))
        return dr_csv_fail(&r->csv, err, "%s", "the split's name is not UTF-8 text; save the file as UTF-8");
    dr_status st = dr_subsets_add(r->subsets, subset, &cause);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    return st == DR_OK ? st : dr_csv_fail(&r->csv, err, "%s", cause.message);
}

/* What may cost the boxes of unknown frames fails the whole file. */
static dr_status take_row(table_reader *r, dr_error *err) {
    const dr_csv_record *row = &r->csv.record;
    if (dr_csv_is_blank(row) || is_header(r)) return DR_OK;
    if (r->csv.line > INT32_MAX) return dr_csv_fail(&r->csv, err, "%s", "the file has too many lines");
    for (size_t column = 0; row->line_count > 1 && column < COLUMNS; column++) {
        dr_bytes text = cell(r, column);
        if (row->fault || memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size))
            return dr_csv_fail(&r->csv, err, "%s", "a quote is left open, so the rows after it cannot be told apart");
    }
    const char *subset = as_string(&r->text, cell(r, SUBSET));
    if (!subset) return dr_fail_nomem(err);
    if (r->subsets) return list_subset(r, subset, err);
    if (r->subset && !dr_streq(subset, r->subset)) return DR_OK;
    if (!is_name(cell(r, IMAGE)))
        return dr_csv_fail(&r->csv, err, "%s", "the image's name is not UTF-8 text; save the file as UTF-8");
    char *name = as_string(&r->text, cell(r, IMAGE));
    uint32_t image;
    if (!name) return dr_fail_nomem(err);
    if (!name[0])
        return dr_split_add_unmatched(r->split, "labels_without_image", 1, fault_here(r, "the row names no image"),
                                      err);
    DR_TRY(frame_for(r, name, &image, err));
    return is_background(r) ? DR_OK : add_box(r, image, err);
}

static dr_status read_rows(table_reader *r, const char *path, dr_error *err) {
    dr_bytes start;
    DR_TRY(open_table(r->source, path, &r->csv, &start, err));
    dr_status st = dr_box_table_find(start, &r->form, err);
    if (st == DR_END)
        return dr_fail(err, DR_ERR_DATA, "%s: it has no columns for an image, a class and four edges", path);
    DR_TRY(st);
    if (r->subsets && r->form.fields[SUBSET] < 0) return DR_OK;
    r->csv.syntax = r->form.syntax;
    DR_TRY(dr_csv_skip_lines(&r->csv, r->form.lines_above, err));
    for (size_t rows = 0; (st = dr_csv_read(&r->csv, err)) == DR_OK; rows++) {
        if (rows == 0) dr_buf_append(&r->header, r->csv.record.raw.data, r->csv.record.raw.size);
        if (rows % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
        DR_TRY(dr_buf_status(&r->header, err));
        DR_TRY(take_row(r, err));
    }
    return st == DR_END ? DR_OK : st;
}

/* ---- Open Images' class names */

static bool is_class_id(const char *label) { return dr_starts_with(label, "/m/") || dr_starts_with(label, "/g/"); }

/* Fills in names[i] for each label i that has a row of its id and its name. Other rows, such as a header, say nothing.
 */
static dr_status read_descriptions(table_reader *r, const char *path, dr_csv_reader *csv, const char **names,
                                   dr_error *err) {
    dr_bytes start;
    DR_TRY(open_table(r->source, path, csv, &start, err));
    const uint8_t *at = memmem(start.data, start.size, "/m/", 3), *end = start.data + start.size;
    while (at && at < end && (!*at || !strchr(",;\t|", *at))) at++;
    if (!at || at == end) return DR_OK;
    csv->syntax.separator = *at;
    dr_status st;
    while ((st = dr_csv_read(csv, err)) == DR_OK) {
        const dr_csv_record *row = &csv->record;
        uint32_t label;
        if (row->fault || dr_csv_used_width(row) != 2) continue;
        const char *id = as_string(&r->text, row->fields.items[0].text);
        if (!id) return dr_fail_nomem(err);
        if (!is_class_id(id) || !dr_names_find(&r->labels, id, &label) || names[label]) continue;
        dr_bytes name = row->fields.items[1].text;
        if (!is_name(name)) return dr_csv_fail(csv, err, "%s", "the class is not UTF-8 text; save the file as UTF-8");
        if (name.size > DR_MOST_NAME_BYTES) return dr_csv_fail(csv, err, "%s", DR_NAME_TOO_LONG);
        names[label] = dr_arena_strndup(&r->source->arena, (const char *)name.data, name.size);
    }
    return st == DR_END ? DR_OK : st;
}

/* The descriptions lie beside the table, in the root, or where FiftyOne puts them. */
static dr_status find_descriptions(table_reader *r, const char **names, dr_error *err) {
    dr_path own = dr_path_parent(r->file), metadata = dr_path_join(dr_path_parent(own.text).text, "metadata");
    const char *folders[] = {own.text, metadata.text, ""};
    for (size_t i = 0; i < DR_COUNT(folders); i++) {
        dr_inventory *inventory = r->source->inventory;
        dr_listing files = dr_inventory_files(inventory, dr_inventory_folder(inventory, folders[i]), ".csv");
        for (size_t k = 0; k < files.count; k++) {
            if (!strcasestr(files.names[k], "class")) continue;
            dr_path path = dr_source_path(r->source, dr_path_join(folders[i], files.names[k]).text);
            dr_csv_reader csv = {0};
            dr_status st = read_descriptions(r, path.text, &csv, names, err);
            dr_csv_close(&csv);
            DR_TRY(st);
        }
    }
    return DR_OK;
}

/* Gives each label's number among the source's classes. */
static dr_status number_classes(table_reader *r, const char *path, dr_names *described, uint32_t *classes,
                                dr_error *err) {
    const char *const *labels = r->labels.list.items, *unnamed = NULL;
    size_t count = r->labels.list.count;
    const char **names = dr_arena_alloc(&r->source->arena, count, sizeof *names);
    bool has_ids = false;
    if (!names) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) has_ids |= is_class_id(labels[i]);
    if (has_ids) DR_TRY(find_descriptions(r, names, err));
    for (size_t i = 0; i < count; i++) {
        uint32_t number;
        DR_TRY(dr_source_class(r->source, names[i] ? names[i] : labels[i], &classes[i], err));
        if (!names[i] && !unnamed && is_class_id(labels[i])) unnamed = labels[i];
        if (!names[i]) continue;
        if (dr_names_find(described, names[i], &number))
            DR_TRY(dr_source_warn(r->source,
                                  dr_path_format("%s: %s and another id are both called '%s', so they are one class",
                                                 path, labels[i], names[i])
                                      .text,
                                  err));
        DR_TRY(dr_names_add(described, names[i], &number, err));
    }
    if (!unnamed) return DR_OK;
    return dr_source_warn(
        r->source,
        dr_path_format("%s: classes such as %s keep their ids, since no class-descriptions.csv names them", path,
                       unnamed)
            .text,
        err);
}

/* ---- Putting the frames together */

static dr_status hand_out_boxes(table_reader *r, const char *path, const uint32_t *classes, dr_error *err) {
    dr_source_frame *frames = r->split->frames.items;
    dr_box *block = dr_arena_alloc(&r->source->arena, r->boxes.count, sizeof *block);
    if (!block) return dr_fail_nomem(err);
    bool in_fractions = r->form.is_open_images && r->boxes_in_pixels * 2 <= r->good_boxes;
    for (size_t i = r->first_frame; i < r->split->frames.count; i++) {
        frames[i].in_fractions = in_fractions;
        frames[i].boxes = block;
        block += frames[i].box_count;
        frames[i].box_count = 0;
    }
    for (size_t i = 0; i < r->boxes.count; i++) {
        dr_box box = r->boxes.items[i];
        dr_source_frame *frame = &frames[r->first_frame + (size_t)box.class_id];
        box.class_id = 0;
        box.source_class = box.source_class == UINT32_MAX ? 0 : classes[box.source_class];
        frame->boxes[frame->box_count++] = box;
    }
    const char *choice = NULL;
    if (r->form.is_open_images && !in_fractions)
        choice = "its boxes lie beyond 0..1, so they are read as pixels, not as fractions of the image";
    if (r->form.has_five_numbers)
        choice = "it has no header, so its rows are read as RetinaNet's: image, xmin, ymin, xmax, ymax, class; for "
                 "another order, add a header";
    if (!choice) return DR_OK;
    return dr_source_warn(r->source, dr_path_format("%s: %s", path, choice).text, err);
}

static void free_reader(table_reader *r) {
    dr_csv_close(&r->csv);
    dr_buf_free(&r->header);
    dr_buf_free(&r->text);
    dr_names_free(&r->images);
    dr_names_free(&r->labels);
    free(r->boxes.items);
}

static dr_status list_subsets(dr_source *source, const char *file, dr_names *subsets, dr_error *err) {
    table_reader r = {.source = source, .file = file, .subsets = subsets};
    dr_path path = dr_source_path(source, file);
    dr_status st = read_rows(&r, path.text, err);
    free_reader(&r);
    return st;
}

/* Adds a frame for each image that the file names, with the image's path as it is stated. */
static dr_status read_file(dr_source *source, dr_source_split *split, const char *file, dr_error *err) {
    table_reader r = {.source = source, .split = split, .file = file, .first_frame = split->frames.count};
    dr_path path = dr_source_path(source, file);
    dr_names described = {0};
    DR_TRY(dr_subset_of_split(source, split, file, list_subsets, &r.subset, err));
    dr_status st = read_rows(&r, path.text, err);
    uint32_t *classes = dr_arena_alloc(&source->arena, r.labels.list.count, sizeof *classes);
    if (st == DR_OK) st = dr_arena_status(&source->arena, err);
    if (st == DR_OK) st = number_classes(&r, path.text, &described, classes, err);
    if (st == DR_OK) st = hand_out_boxes(&r, path.text, classes, err);
    dr_names_free(&described);
    free_reader(&r);
    return st;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    return dr_find_subset_splits(source, list_subsets, err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_set_files(source, split, read_file, err);
}

const dr_source_format dr_csv_format = {
    .name = "csv",
    .signs = "a CSV file with a row for each box",
    .precedence = DR_TABLE,
    .ending = ".csv",
    .has_set_files = true,
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
