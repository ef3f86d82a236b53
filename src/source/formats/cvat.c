/* CVAT for images 1.1: one XML file with the labels under <meta>, and an <image> with its shapes for each frame. */
#include "frame/shapes/runs.h"
#include "source/formats/point_groups.h"
#include "source/formats/shapes.h"
#include "source/formats/subsets.h"
#include "source/label_files.h"
#include "source/offers.h"
#include "text/number.h"
#include "text/xml_read.h"

/* The depths of <annotations>, of its <meta> and <image>, of an image's shapes, and of <meta><task><labels><label>. */
enum { ROOT_DEPTH = 1, SECTION_DEPTH = 2, SHAPE_DEPTH = 3, LABEL_DEPTH = 5 };

typedef struct {
    dr_source *source;
    const char *file;
    dr_names *subsets;      /* Where the subsets are only listed; else NULL. */
    dr_source_split *split; /* NULL there. */
    const char *subset;     /* The split's, or NULL for all images. */
    size_t tag_count;
    bool in_meta, in_label, in_frame;
    dr_buf label;         /* The name of the open <label>. */
    bool label_is_point;  /* Of a skeleton, and so no class. */
    dr_label_sheet sheet; /* The open <image>. */
    dr_point_groups groups;
    enum { IN_NO_SHAPE, IN_OBJECT, IN_SKELETON } open_shape;
    dr_loose_points skeleton;
    dr_bounds skeleton_extent;
    const char *occluded; /* The open shape's own flag, which an <attribute> of that name replaces. */
    dr_buf attribute;     /* The name of the open <attribute>. */
} cvat_reader;

/* Whether a file's first bytes, as UTF-8 without a BOM, are CVAT's. The video format is claimed too, to be named. */
static bool claims(const char *start) {
    const char *root = strchr(start, '<');
    while (root && (root[1] == '?' || root[1] == '!')) {
        const char *end = strstr(root, dr_starts_with(root, "<!--") ? "-->" : ">");
        root = end ? strchr(end, '<') : NULL;
    }
    if (!root || !dr_starts_with(root, "<annotations")) return false;
    return strstr(root, "<meta>") || strstr(root, "<image ") || strstr(root, "<track ");
}

static bool is(const dr_xml_tag *tag, const char *name) { return dr_equal_nocase(tag->name, name); }

/* Cuts the text up to the next separator off `rest`, in place and trimmed. After the last piece, `rest` is NULL. */
static char *next_piece(char **rest, const char *separator) { return dr_trim(strsep(rest, separator)); }

/* A copy that may be changed, and that lasts until the next one. */
static char *copy_attribute(dr_label_sheet *sheet, const dr_xml_tag *tag, const char *name) {
    sheet->scratch.size = 0; /* A failure stays, so one check covers all of a tag's attributes. */
    dr_buf_puts(&sheet->scratch, dr_xml_attribute(tag, name));
    return (char *)dr_buf_text(&sheet->scratch);
}

static double number_of(dr_label_sheet *sheet, const dr_xml_tag *tag, const char *name) {
    double value;
    return dr_sheet_number(sheet, tag->line, name, dr_trim(copy_attribute(sheet, tag, name)), &value) ? value : 0;
}

static double rotation_of(dr_label_sheet *sheet, const dr_xml_tag *tag) {
    return dr_xml_attribute(tag, "rotation")[0] ? number_of(sheet, tag, "rotation") : 0;
}

static uint32_t side_of(dr_label_sheet *sheet, const dr_xml_tag *tag, const char *name) {
    const char *text = dr_trim(copy_attribute(sheet, tag, name));
    uint32_t side = 0;
    if (!dr_parse_side(text, &side)) dr_sheet_fault(sheet, tag->line, "%s is '%.80s', not a whole number", name, text);
    return side;
}

static void read_box(dr_label_sheet *sheet, const dr_xml_tag *tag, dr_box *box) {
    box->left = number_of(sheet, tag, "xtl");
    box->top = number_of(sheet, tag, "ytl");
    box->right = number_of(sheet, tag, "xbr");
    box->bottom = number_of(sheet, tag, "ybr");
    dr_sheet_turn_box(sheet, box, rotation_of(sheet, tag));
}

static void read_ellipse(dr_label_sheet *sheet, const dr_xml_tag *tag, dr_box *box) {
    double x = number_of(sheet, tag, "cx"), y = number_of(sheet, tag, "cy");
    double across = number_of(sheet, tag, "rx"), down = number_of(sheet, tag, "ry");
    dr_box_set_edges(box, (dr_area){.top = y - down, .left = x - across, .bottom = y + down, .right = x + across});
    double degrees = rotation_of(sheet, tag);
    dr_sheet_add_ellipse(sheet, tag->line, dr_box_edges(box), degrees);
    dr_box_turn_ellipse(box, degrees);
}

/* Leaves them as the sheet's numbers. */
static dr_area read_points(dr_label_sheet *sheet, const dr_xml_tag *tag) {
    dr_bounds extent = {0};
    dr_sheet_start_numbers(sheet);
    for (char *rest = copy_attribute(sheet, tag, "points"); rest;) {
        char *point = next_piece(&rest, ";");
        double x, y;
        if (!point[0] && extent.has_points) continue;
        if (!dr_parse_finite(next_piece(&point, ","), &x) || !point || !dr_parse_finite(dr_trim(point), &y)) {
            dr_sheet_fault(sheet, tag->line, "the %s's `points` are not finite numbers in the form x,y;x,y",
                           is(tag, "polygon") ? "polygon" : "skeleton");
            return (dr_area){0};
        }
        dr_bounds_add(&extent, x, y);
        dr_sheet_push(sheet, x);
        dr_sheet_push(sheet, y);
    }
    return extent.edges;
}

static void read_polygon(dr_label_sheet *sheet, const dr_xml_tag *tag, dr_box *box) {
    dr_box_set_edges(box, read_points(sheet, tag));
    dr_sheet_add_ring(sheet, tag->line, dr_sheet_numbers(sheet));
}

static void read_mask(dr_label_sheet *sheet, const dr_xml_tag *tag, dr_box *box) {
    dr_point corner;
    size_t size[2];
    corner.x = number_of(sheet, tag, "left");
    corner.y = number_of(sheet, tag, "top");
    size[1] = side_of(sheet, tag, "width");
    size[0] = side_of(sheet, tag, "height");
    dr_buf *runs = dr_sheet_start_runs(sheet);
    size_t start = dr_runs_start(runs);
    bool fits = true;
    for (char *rest = copy_attribute(sheet, tag, "rle"); rest && fits;) {
        int64_t run;
        fits = dr_parse_whole(next_piece(&rest, ","), &run) && dr_runs_add(runs, run);
    }
    if (!fits || !dr_runs_finish(runs, start, size, DR_ALONG_ROWS)) {
        dr_sheet_fault(sheet, tag->line, "the mask's `rle` is not runs that add up to its %zux%zu pixels", size[1],
                       size[0]);
        return;
    }
    dr_runs_place(runs, start, corner);
    dr_box_set_edges(box, dr_sheet_add_runs(sheet));
}

/* CVAT writes 0 for no group. */
static const char *group_of(const dr_xml_tag *tag) {
    const char *group = dr_xml_attribute(tag, "group_id");
    return dr_streq(group, "0") ? "" : group;
}

static const char *label_of(dr_label_sheet *sheet, const dr_xml_tag *tag) {
    const char *label = dr_trim(copy_attribute(sheet, tag, "label"));
    if (!label[0]) dr_sheet_fault(sheet, tag->line, "the <%s> has no `label`", tag->name);
    return label;
}

/* ---- Skeletons */

static dr_status start_skeleton(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    r->open_shape = IN_SKELETON;
    r->skeleton_extent = (dr_bounds){0};
    r->skeleton = (dr_loose_points){.group = dr_arena_strdup(&r->groups.texts, group_of(tag)),
                                    .label = dr_arena_strdup(&r->groups.texts, label_of(&r->sheet, tag)),
                                    .box.place = tag->line,
                                    .first = r->sheet.shapes.list.count};
    return dr_buf_status(&r->sheet.scratch, err);
}

static dr_status add_skeleton_point(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    dr_label_sheet *sheet = &r->sheet;
    int visibility = dr_is_set(dr_xml_attribute(tag, "occluded")) ? DR_HIDDEN : DR_VISIBLE;
    dr_area at = {0};
    if (dr_is_set(dr_xml_attribute(tag, "outside"))) {
        visibility = 0;
    } else {
        at = read_points(sheet, tag);
        dr_bounds_add(&r->skeleton_extent, at.left, at.top);
    }
    dr_sheet_add_named_keypoint(sheet, tag->line, label_of(sheet, tag), (dr_point){at.left, at.top}, visibility);
    return dr_buf_status(&sheet->scratch, err);
}

/* ---- Images */

static void note_occluded(cvat_reader *r, const dr_xml_tag *tag) {
    const char *flag = dr_xml_attribute(tag, "occluded");
    r->occluded = !flag[0] ? "" : dr_is_set(flag) ? "1" : "0";
}

static dr_status add_shape(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    dr_label_sheet *sheet = &r->sheet;
    dr_box box = {.place = tag->line};
    if (is(tag, "box")) {
        read_box(sheet, tag, &box);
    } else if (is(tag, "ellipse")) {
        read_ellipse(sheet, tag, &box);
    } else if (is(tag, "polygon")) {
        read_polygon(sheet, tag, &box);
    } else if (is(tag, "mask")) {
        read_mask(sheet, tag, &box);
    } else if (is(tag, "skeleton") && dr_sheet_meets(sheet, DR_KEYPOINTS) &&
               dr_sheet_is_asked_for(sheet, DR_KEYPOINTS)) {
        note_occluded(r, tag);
        return start_skeleton(r, tag, err);
    } else {
        const char *cause = dr_arena_printf(&r->source->arena, "a <%.80s> gives no box", tag->name);
        dr_fault where = {.file = r->file, .place = tag->line, .cause = cause};
        return dr_split_add_unmatched(r->split, is(tag, "tag") ? "tags" : "shapes_without_box", 1, where, err);
    }
    r->open_shape = IN_OBJECT;
    note_occluded(r, tag);
    const char *label = label_of(sheet, tag);
    DR_TRY(dr_buf_status(&sheet->scratch, err));
    DR_TRY(dr_point_groups_add_object(&r->groups, sheet, group_of(tag), label, err));
    return dr_sheet_add(sheet, label, box, err);
}

static dr_status start_inside_shape(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    if (r->open_shape == IN_SKELETON && is(tag, "points")) return add_skeleton_point(r, tag, err);
    dr_buf_clear(&r->attribute);
    dr_buf_puts(&r->attribute, dr_xml_attribute(tag, "name"));
    return dr_buf_status(&r->attribute, err);
}

static void add_attribute(cvat_reader *r, uint32_t line, const char *name, const char *text) {
    dr_label_sheet *sheet = &r->sheet;
    size_t first = sheet->shapes.list.count;
    if (dr_streq(name, "occluded")) r->occluded = "";
    dr_sheet_add_own_attribute(sheet, line, name, text);
    dr_sheet_give_shapes(sheet, first, sheet->shapes.list.count, sheet->boxes.count - 1);
}

static dr_status finish_shape(cvat_reader *r, uint32_t line, dr_error *err) {
    bool is_skeleton = r->open_shape == IN_SKELETON;
    /* A skeleton in a group leaves the flag to its object. */
    if (r->open_shape == IN_OBJECT || (is_skeleton && !r->skeleton.group[0]))
        add_attribute(r, line, "occluded", r->occluded);
    r->open_shape = IN_NO_SHAPE;
    if (!is_skeleton) return DR_OK;
    dr_box_set_edges(&r->skeleton.box, r->skeleton_extent.edges);
    return dr_point_groups_add_points(&r->groups, &r->sheet, r->skeleton, err);
}

static dr_status finish_image(cvat_reader *r, dr_error *err) {
    r->in_frame = false;
    DR_TRY(dr_point_groups_finish(&r->groups, &r->sheet, err));
    dr_point_groups_free(&r->groups);
    return dr_sheet_enter(r->source, &r->split->frames.items[r->split->frames.count - 1], &r->sheet, err);
}

static dr_status start_image(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    const char *name = dr_xml_attribute(tag, "name"), *subset = dr_xml_attribute(tag, "subset");
    if (!name[0]) return dr_fail(err, DR_ERR_DATA, "the <image> has no `name`");
    if (r->subsets) return dr_subsets_add(r->subsets, subset, err);
    r->in_frame = !r->subset || dr_streq(subset, r->subset);
    if (!r->in_frame) return DR_OK;
    dr_sheet_clear(&r->sheet);
    r->sheet.declared_size[DR_DECLARED_HEIGHT] = side_of(&r->sheet, tag, "height");
    r->sheet.declared_size[DR_DECLARED_WIDTH] = side_of(&r->sheet, tag, "width");
    DR_TRY(dr_buf_status(&r->sheet.scratch, err));
    name = dr_arena_strdup(&r->source->arena, dr_forward_slashes(name).text);
    return dr_split_add_frame(r->split, dr_source_stem(r->source, dr_path_name(name)), name, r->file, err);
}

static dr_status start_section(cvat_reader *r, const dr_xml_tag *tag, dr_error *err) {
    r->in_meta = is(tag, "meta");
    if (r->in_meta || is(tag, "version")) return DR_OK;
    if (is(tag, "image")) return start_image(r, tag, err);
    if (is(tag, "track"))
        return dr_fail(err, DR_ERR_DATA,
                       "a <track> makes this \"CVAT for video\", which is not read; export it as \"CVAT for images\"");
    return dr_fail(err, DR_ERR_DATA, "<%.80s> is not read here, where CVAT has only <meta> and <image>", tag->name);
}

static dr_status on_start(void *context, const dr_xml_tag *tag, dr_error *err) {
    cvat_reader *r = context;
    if (++r->tag_count % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
    if (tag->depth == ROOT_DEPTH && !is(tag, "annotations"))
        return dr_fail(err, DR_ERR_DATA, "not a CVAT file: its root is not <annotations>");
    if (tag->depth == SECTION_DEPTH) return start_section(r, tag, err);
    if (tag->depth == SHAPE_DEPTH && r->in_frame) return add_shape(r, tag, err);
    if (tag->depth == SHAPE_DEPTH + 1 && r->open_shape != IN_NO_SHAPE) return start_inside_shape(r, tag, err);
    if (tag->depth == LABEL_DEPTH && r->in_meta && r->split && is(tag, "label")) {
        r->in_label = true;
        r->label_is_point = false;
        dr_buf_clear(&r->label);
    }
    return DR_OK;
}

static dr_status declare_label(cvat_reader *r, dr_error *err) {
    const char *name = dr_buf_text(&r->label);
    uint32_t number;
    DR_TRY(dr_buf_status(&r->label, err));
    if (r->label.size > DR_MOST_NAME_BYTES) return dr_fail(err, DR_ERR_DATA, DR_NAME_TOO_LONG);
    if (!name[0]) return DR_OK;
    if (!r->label_is_point) return dr_source_declare_class(r->source, name, -1, &number, err);
    dr_names *points = &r->source->keypoint_names;
    bool is_wanted = dr_sheet_is_asked_for(&r->sheet, DR_KEYPOINTS) && points->list.count < DR_MOST_KEYPOINTS;
    return is_wanted ? dr_names_add(points, name, &number, err) : DR_OK;
}

static dr_status on_end(void *context, const dr_xml_tag *tag, dr_error *err) {
    cvat_reader *r = context;
    if (r->in_label && tag->depth == LABEL_DEPTH + 1) {
        const char *text = dr_tidy_spaces(tag->text);
        if (is(tag, "name")) dr_buf_puts(&r->label, text);
        if (is(tag, "parent")) r->label_is_point = text[0] != 0;
    } else if (r->in_label && tag->depth == LABEL_DEPTH) {
        r->in_label = false;
        return declare_label(r, err);
    } else if (r->open_shape != IN_NO_SHAPE && tag->depth == SHAPE_DEPTH + 1 && is(tag, "attribute")) {
        add_attribute(r, tag->line, dr_buf_text(&r->attribute), dr_trim(tag->text));
    } else if (r->in_frame && tag->depth == SHAPE_DEPTH) {
        return finish_shape(r, tag->line, err);
    } else if (r->in_frame && tag->depth == SECTION_DEPTH) {
        return finish_image(r, err);
    }
    return DR_OK;
}

static dr_status parse_file(cvat_reader *r, dr_error *err) {
    dr_path path = dr_source_path(r->source, r->file);
    dr_xml_handler handler = {.start = on_start,
                              .end = on_end,
                              .context = r,
                              .limits = r->source->options.limits,
                              .may_be_utf8 = &r->sheet.may_be_utf8};
    uint32_t line;
    r->sheet.source = r->source;
    dr_status st = dr_text_read_list(path.text, &handler.limits, &r->sheet.text, &line, err);
    if (st == DR_OK) st = dr_xml_read(&r->sheet.text, &handler, &line, err);
    if (st == DR_ERR_DATA) st = dr_fail_within(err, st, "%s:%" PRIu32, path.text, DR_MAX(line, 1));
    dr_sheet_free(&r->sheet);
    dr_buf_free(&r->label);
    dr_buf_free(&r->attribute);
    dr_point_groups_free(&r->groups);
    return st;
}

static dr_status list_subsets(dr_source *source, const char *file, dr_names *subsets, dr_error *err) {
    cvat_reader r = {.source = source, .file = file, .subsets = subsets};
    return parse_file(&r, err);
}

static dr_status read_file(dr_source *source, dr_source_split *split, const char *file, dr_error *err) {
    cvat_reader r = {.source = source, .split = split, .file = file};
    size_t before = split->frames.count;
    DR_TRY(dr_subset_of_split(source, split, file, list_subsets, &r.subset, err));
    DR_TRY(parse_file(&r, err));
    if (split->frames.count == before)
        split->problem = dr_arena_printf(&source->arena, "%s: it has no <image> for '%s'",
                                         dr_source_path(source, file).text, split->name);
    return r.sheet.may_be_utf8 ? dr_warn_of_encoding(source, file, err) : DR_OK;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    return dr_find_subset_splits(source, list_subsets, err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_set_files(source, split, read_file, err);
}

const dr_source_format dr_cvat_format = {
    .name = "cvat",
    .signs = "CVAT's XML file",
    .precedence = DR_TOOLS_OWN,
    .ending = ".xml",
    .has_set_files = true,
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
