/* Cityscapes: leftImg8bit/<split>/<city>/<stem>_leftImg8bit.png, with its labels under gtFine. A city is a drive. */
#include "source/label_files.h"

#include <math.h>

#include "frame/shapes/runs.h"
#include "image/png.h"
#include "source/claims.h"
#include "source/search.h"
#include "text/json_read.h"
#include "text/number.h"

#define IMAGE_ENDING "_leftImg8bit"
#define IDS_ENDING "_gtFine_instanceIds.png"
#define POLYGONS_ENDING "_gtFine_polygons.json"

/* By label id. The benchmark leaves caravans and trailers out. */
enum { FIRST_ID = 24, CARAVAN = 29, TRAILER = 30, LAST_ID = 33, PER_LABEL = 1000 };
static const char *const names[] = {"person",  "rider",   "car",   "truck",      "bus",
                                    "caravan", "trailer", "train", "motorcycle", "bicycle"};
static bool is_class(int id) { return id >= FIRST_ID && id <= LAST_ID && id != CARAVAN && id != TRAILER; }

typedef struct {
    const char *images, *labels;
} cityscapes_folders;

/* Pixels of one value within a row. */
typedef struct {
    uint32_t y, x, length;
    uint32_t next; /* The index of the value's next one; 0 after its last. */
} id_run;

typedef DR_LIST(id_run) id_runs;

typedef struct {
    uint32_t top, left, bottom, right;
    uint32_t first_run, last_run;
} extent;

/* `runs` may be NULL. False without memory. */
static bool measure_instances(const uint16_t *ids, size_t height, size_t width, extent *extents, id_runs *runs) {
    for (uint32_t y = 0; y < height; y++, ids += width) {
        for (uint32_t x = 0, end; x < width; x = end) {
            for (end = x + 1; end < width && ids[end] == ids[x];) end++;
            extent *e = &extents[ids[x]];
            uint32_t number = runs ? (uint32_t)runs->count : 0;
            if (!e->bottom) *e = (extent){.top = y, .left = x, .first_run = number, .last_run = number};
            e->left = DR_MIN(e->left, x);
            e->right = DR_MAX(e->right, end);
            e->bottom = y + 1;
            if (!runs || ids[x] < FIRST_ID) continue;
            if (!DR_PUSH(runs)) return false;
            runs->items[e->last_run].next = number;
            runs->items[number] = (id_run){.y = y, .x = x, .length = end - x};
            e->last_run = number;
        }
    }
    return true;
}

static void add_mask(dr_label_sheet *sheet, const id_runs *all, extent e) {
    if (!dr_sheet_meets(sheet, DR_MASKS)) return;
    dr_buf *runs = dr_sheet_start_runs(sheet);
    size_t start = dr_runs_start(runs), size[2] = {e.bottom - e.top, e.right - e.left}, done = 0;
    for (const id_run *run = all->items + e.first_run; run; run = run->next ? all->items + run->next : NULL) {
        size_t position = (run->y - e.top) * size[1] + run->x - e.left;
        dr_runs_add(runs, (int64_t)(position - done));
        dr_runs_add(runs, run->length);
        done = position + run->length;
    }
    dr_runs_add(runs, (int64_t)(size[0] * size[1] - done));
    dr_runs_finish(runs, start, size, DR_ALONG_ROWS);
    dr_runs_place(runs, start, (dr_point){e.left, e.top});
    dr_sheet_add_runs(sheet);
}

/* A pixel holds label id * 1000 + instance, or the bare label id in a crowd. That value serves as the box's place. */
static dr_status add_instances(dr_label_sheet *sheet, const uint16_t *ids, const dr_image_header *header,
                               dr_error *err) {
    extent *extents = calloc(UINT16_MAX + 1, sizeof *extents);
    if (!extents) return dr_fail_nomem(err);
    id_runs runs = {0};
    bool is_measured =
        measure_instances(ids, header->height, header->width, extents, dr_sheet_keeps(sheet, DR_MASKS) ? &runs : NULL);
    sheet->declared_size[DR_DECLARED_HEIGHT] = (uint32_t)header->height;
    sheet->declared_size[DR_DECLARED_WIDTH] = (uint32_t)header->width;
    dr_status st = is_measured ? DR_OK : dr_fail_nomem(err);
    for (int value = FIRST_ID; st == DR_OK && value < (LAST_ID + 1) * PER_LABEL; value++) {
        int id = value < PER_LABEL ? value : value / PER_LABEL;
        extent e = extents[value];
        if (!e.bottom || id < FIRST_ID || id > LAST_ID) continue;
        uint8_t flags = !is_class(id) ? DR_BOX_REGION : value < PER_LABEL ? DR_BOX_CROWD : 0;
        dr_box box = {.top = e.top,
                      .left = e.left,
                      .bottom = e.bottom,
                      .right = e.right,
                      .place = (uint32_t)value,
                      .flags = flags};
        add_mask(sheet, &runs, e);
        st = dr_sheet_add(sheet, names[id - FIRST_ID], box, err);
    }
    free(runs.items);
    free(extents);
    return st;
}

static dr_status parse_id_image(dr_label_sheet *sheet, dr_error *err) {
    dr_bytes file = dr_buf_bytes(&sheet->text);
    dr_decoder decoder = dr_decoder_make();
    dr_image_header header;
    dr_error cause;
    dr_status st = dr_image_read_header(file, sheet->source->options.limits.image_pixels, &header, &cause);
    if (st == DR_OK) st = dr_decoder_borrow(&decoder, header.height * header.width * sizeof(uint16_t), &cause);
    if (st == DR_OK) st = dr_libpng_decode_grey16(file, &header, &decoder.memory->pixels, &cause);
    if (st == DR_OK) st = add_instances(sheet, (const uint16_t *)decoder.memory->pixels.data, &header, &cause);
    dr_decoder_free(&decoder);
    if (st == DR_ERR_DATA) dr_sheet_fault(sheet, 0, "cannot read it as a 16-bit image of ids: %s", cause.message);
    return st == DR_OK || st == DR_ERR_DATA ? DR_OK : dr_fail(err, st, "%s", cause.message);
}

/* Leaves the points as the sheet's numbers. */
static bool read_extent(dr_label_sheet *sheet, const dr_value *polygon, dr_box *box) {
    dr_sheet_start_numbers(sheet);
    box->top = box->left = INFINITY;
    box->bottom = box->right = -INFINITY;
    DR_EACH(point, polygon) {
        double x, y;
        if (point->count != 2 || !dr_parse_finite(point->first->text, &x) || !dr_parse_finite(point->last->text, &y))
            return false;
        box->top = fmin(box->top, y);
        box->left = fmin(box->left, x);
        box->bottom = fmax(box->bottom, y);
        box->right = fmax(box->right, x);
        dr_sheet_push(sheet, x);
        dr_sheet_push(sheet, y);
    }
    return polygon && polygon->count > 0;
}

static dr_status add_object(dr_label_sheet *sheet, const dr_value *object, uint32_t place, dr_error *err) {
    const char *name = dr_value_text_of(object, "label");
    dr_box box = {.place = place, .flags = DR_BOX_REGION}; /* Roads, sky and the like. */
    for (int id = FIRST_ID; id <= LAST_ID; id++) {
        const char *known = names[id - FIRST_ID];
        bool group = dr_starts_with(name, known) && dr_streq(name + strlen(known), "group");
        if (is_class(id) && (group || dr_equal_nocase(name, known))) {
            name = known;
            box.flags = group ? DR_BOX_CROWD : 0;
        }
    }
    bool has_extent = read_extent(sheet, dr_value_get(object, "polygon"), &box);
    if (!name[0] || (!has_extent && box.flags != DR_BOX_REGION))
        dr_sheet_fault(sheet, place, "it needs a `label`, and a `polygon` of [x, y] points");
    if (box.flags != DR_BOX_REGION) dr_sheet_add_ring(sheet, place, dr_sheet_numbers(sheet));
    return dr_sheet_add(sheet, name, box, err);
}

typedef struct {
    dr_label_sheet *sheet;
    bool has_objects;
} polygons_reader;

static void see_member(void *context, const dr_value *member) {
    polygons_reader *r = context;
    bool is_width = dr_streq(member->key, "imgWidth");
    uint32_t *side = &r->sheet->declared_size[is_width ? DR_DECLARED_WIDTH : DR_DECLARED_HEIGHT];
    r->has_objects |= dr_streq(member->key, "objects") && member->kind == DR_VALUE_LIST;
    if ((is_width || dr_streq(member->key, "imgHeight")) && !dr_parse_side(member->text, side))
        dr_sheet_fault(r->sheet, 0, "imgHeight and imgWidth must be whole numbers");
}

static dr_status take_object(void *context, const char *section, size_t place, const dr_value *object, dr_error *err) {
    dr_label_sheet *sheet = ((polygons_reader *)context)->sheet;
    if (!dr_streq(section, "objects") || dr_is_set(dr_value_text_of(object, "deleted"))) return DR_OK;
    DR_TRY(add_object(sheet, object, (uint32_t)place, err));
    return dr_sheet_is_full(sheet) ? DR_END : DR_OK;
}

static dr_status parse_polygons(dr_label_sheet *sheet, dr_error *err) {
    polygons_reader r = {.sheet = sheet};
    dr_json_items items = {
        .take = take_object, .context = &r, .limits = sheet->source->options.limits, .see_member = see_member};
    dr_lines lines;
    dr_error cause;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    dr_status st = dr_json_stream_text(dr_buf_bytes(&sheet->text), "the file", &items, &cause);
    if (st == DR_ERR_DATA) dr_sheet_fault(sheet, 0, "%s", cause.message);
    if (!r.has_objects) dr_sheet_fault(sheet, 0, "it has no list of `objects`");
    return st == DR_ERR_NOMEM ? dr_fail_nomem(err) : DR_OK;
}

static dr_status parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    return dr_ends_with_nocase(sheet->frame->labels, IDS_ENDING) ? parse_id_image(sheet, err)
                                                                 : parse_polygons(sheet, err);
}

/* The public test split has label files too, but they hold no object. */
static bool has_objects(dr_source *source, const char *labels) {
    dr_tree tree = dr_inventory_tree(source->inventory, labels);
    bool has_files = false;
    DR_EACH_OF(folder, tree.folders, tree.count) {
        dr_listing files = dr_inventory_files(source->inventory, *folder, POLYGONS_ENDING);
        has_files |= files.count > 0;
        for (size_t i = 0; i < files.count; i++)
            if (dr_file_has(source, dr_path_join(folder->path, files.names[i]).text,
                            (const char *[]){"\"car", "\"person", "\"road", "\"bicycle", NULL}))
                return true;
    }
    return !has_files;
}

/* The split's folder in the gtFine beside `images`, or else in any other, as when each archive has its own folder. */
static dr_folder labels_of(dr_source *source, dr_tree all, dr_folder images, const char *split) {
    dr_inventory *inventory = source->inventory;
    dr_folder found =
        dr_inventory_subfolder(inventory, dr_folder_of(images.path).text, dr_path_join("gtFine", split).text);
    for (size_t i = 0; i < all.count && !found.holds->exists; i++)
        found = dr_inventory_subfolder(inventory, all.folders[i].path, split);
    return found;
}

static dr_status warn_unless_used(dr_source *source, const char *path, dr_error *err) {
    /* An archive that was unpacked into a folder of its own name. */
    bool is_doubled = dr_equal_nocase(dr_path_name(path), dr_path_name(dr_folder_of(path).text));
    if (is_doubled || dr_names_find(&source->used, path, &(uint32_t){0})) return DR_OK;
    return dr_source_warn(source,
                          dr_path_format("not read: %s/, which has no pictures, or is a second copy", path).text, err);
}

static dr_status add_splits(dr_source *source, dr_folder images, dr_tree all_labels, dr_error *err) {
    for (size_t i = 0; i < images.holds->folders.count; i++) {
        const char *name = dr_arena_strdup(&source->arena, images.holds->folders.names[i]);
        if (dr_equal_nocase(name, "leftImg8bit") || dr_source_has_split(source, name)) continue;
        dr_folder own = labels_of(source, all_labels, images, name);
        bool labelled = own.holds->exists;
        cityscapes_folders folders = {.images = dr_source_join(source, images.path, name),
                                      .labels = labelled ? own.path : NULL};
        if (labelled) dr_use_file(source, own.path);
        if (labelled && dr_streq(name, "test")) labelled = has_objects(source, folders.labels);
        DR_TRY(dr_source_add_split(source, name, dr_arena_copy(&source->arena, &folders, 1, sizeof folders), labelled,
                                   err));
    }
    return DR_OK;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_tree images = dr_folders_named(source, "leftImg8bit"), labels = dr_folders_named(source, "gtFine");
    if (images.count == 0) return DR_OK;
    for (int id = FIRST_ID; id <= LAST_ID; id++)
        if (is_class(id)) DR_TRY(dr_source_declare_class(source, names[id - FIRST_ID], id, &(uint32_t){0}, err));
    /* Beside the root's own, others are copies. */
    dr_folder usual = dr_inventory_subfolder(source->inventory, "", "leftImg8bit");
    source->is_usual = usual.holds->exists;
    DR_TRY(add_splits(source, usual, labels, err));
    bool has_usual = source->splits.count > 0;
    for (size_t i = 0; i < images.count && !has_usual; i++) DR_TRY(add_splits(source, images.folders[i], labels, err));
    DR_EACH_OF(folder, labels.folders, labels.count) {
        dr_use_tree(source, folder->path);
        for (size_t i = 0; i < folder->holds->folders.count; i++)
            DR_TRY(warn_unless_used(source, dr_path_join(folder->path, folder->holds->folders.names[i]).text, err));
    }
    return DR_OK;
}

static dr_status add_city(dr_source *source, dr_source_split *split, const char *city, size_t *from_ids,
                          dr_error *err) {
    const cityscapes_folders *folders = split->location;
    const char *folder = dr_source_join(source, folders->images, city);
    dr_folder pictures = dr_inventory_folder(source->inventory, folder);
    dr_listing images = dr_inventory_files(source->inventory, pictures, NULL);
    DR_TRY(dr_inventory_require(source->inventory, pictures, err));
    DR_TRY(dr_split_add_drive(split, dr_arena_strdup(&source->arena, city), err));
    for (size_t i = 0; i < images.count; i++) {
        const char *id = dr_source_stem(source, images.names[i]), *labels = NULL;
        if (dr_ends_with_nocase(id, IMAGE_ENDING))
            id = dr_arena_strndup(&source->arena, id, strlen(id) - strlen(IMAGE_ENDING));
        if (folders->labels) {
            dr_path stem = dr_path_format("%s/%s/%s", folders->labels, city, id);
            bool has_ids = dr_path_exists(dr_source_path(source, dr_path_format("%s" IDS_ENDING, stem.text).text).text);
            labels = dr_arena_printf(&source->arena, "%s%s", stem.text, has_ids ? IDS_ENDING : POLYGONS_ENDING);
            *from_ids += has_ids;
        }
        DR_TRY(dr_split_add_frame(split, id, dr_source_join(source, folder, images.names[i]), labels, err));
    }
    return DR_OK;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_folder images = dr_inventory_folder(source->inventory, ((const cityscapes_folders *)split->location)->images);
    dr_listing cities = images.holds->folders;
    size_t from_ids = 0;
    DR_TRY(dr_inventory_require(source->inventory, images, err));
    for (size_t i = 0; i < cities.count; i++) DR_TRY(add_city(source, split, cities.names[i], &from_ids, err));
    dr_path warning = dr_path_format(
        "in '%s', boxes are the visible parts in the id images for %zu frames, and the polygons' extents for %zu",
        split->name, from_ids, split->frames.count - from_ids);
    if (split->labelled) DR_TRY(dr_source_warn(source, warning.text, err));
    return dr_split_read_labels(source, split, &(dr_label_reader){.parse = parse}, err);
}

const dr_source_format dr_cityscapes_format = {
    .name = "cityscapes",
    .signs = "leftImg8bit/ beside gtFine/",
    .has_fixed_pictures = true,
    .place_word = "object",
    .find_splits = find_splits,
    .load_split = load_split,
};
