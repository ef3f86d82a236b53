/* Counts frames and boxes by outcome, and writes the counts as JSON or as text. */
#include "frame/counts.h"

#include "base/utf8.h"
#include "base/words.h"

static const char *const total_names[DR_TOTAL_COUNT] = {"frames_read", "frames_written", "boxes_read", "boxes_written",
                                                        "collisions"};
static const char *const group_names[DR_GROUP_COUNT] = {"dropped",  "repaired", "frames_dropped", "frames_repaired",
                                                        "by_class", "left_out", "unmatched",      "shapes"};

const char *dr_drop_name(dr_drop drop) {
    static const char *const names[DR_DROP_COUNT] = {
        "kept",          "region",    "class_left_out", "crowd",    "difficult", "reversed",    "no_area",
        "outside_image", "duplicate", "cropped_out",    "overflow", "bad_frame", "empty_frame", "too_small"};
    return names[drop];
}

const char *dr_repair_name(dr_repair repair) {
    static const char *const names[DR_REPAIR_COUNT] = {"clipped", "cut_by_crop", "keypoints_cut"};
    return names[repair];
}

void dr_counts_add(dr_counts *counts, dr_group group, const char *name, uint64_t amount) {
    dr_tally *tally = &counts->groups[group];
    uint32_t number = 0;
    if (amount == 0 || counts->failed) return;
    counts->failed = dr_names_add(&tally->names, name, &number, NULL) != DR_OK ||
                     (number == tally->amounts.count && !DR_PUSH(&tally->amounts));
    if (!counts->failed) tally->amounts.items[number] += amount;
}

uint64_t dr_counts_get(const dr_counts *counts, dr_group group, const char *name) {
    const dr_tally *tally = &counts->groups[group];
    uint32_t number;
    return dr_names_find(&tally->names, name, &number) && number < tally->amounts.count ? tally->amounts.items[number]
                                                                                        : 0;
}

uint64_t dr_group_total(const dr_counts *counts, dr_group group) {
    uint64_t total = 0;
    for (size_t i = 0; i < counts->groups[group].amounts.count; i++) total += counts->groups[group].amounts.items[i];
    return total;
}

void dr_counts_add_shapes(dr_counts *counts, const dr_shape_schema *schema, const dr_shape *first) {
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = first ? dr_shape_names_of(schema, first, names) : 0;
    for (size_t i = 0; i < count; i++) dr_counts_add(counts, DR_SHAPES, names[i], 1);
}

void dr_counts_add_frame(dr_counts *counts, const dr_frame *frame, dr_class_names names) {
    counts->totals[DR_FRAMES_READ]++;
    counts->totals[DR_FRAMES_WRITTEN] += frame->drop == DR_KEPT;
    counts->totals[DR_BOXES_READ] += frame->box_count;
    if (frame->drop != DR_KEPT) dr_counts_add(counts, DR_FRAMES_DROPPED, dr_drop_name(frame->drop), 1);
    for (size_t i = 0; i < frame->box_count; i++) {
        const dr_box *box = &frame->boxes[i];
        if (box->drop != DR_KEPT) dr_counts_add(counts, DR_DROPPED, dr_drop_name(box->drop), 1);
        if (names.source && dr_box_left_out(box))
            dr_counts_add(counts, DR_LEFT_OUT, names.source[box->source_class], 1);
    }
    DR_EACH_KEPT(box, frame) {
        counts->totals[DR_BOXES_WRITTEN]++;
        counts->totals[DR_COLLISIONS] += (box->flags & DR_BOX_COLLIDED) != 0;
        if (names.output) dr_counts_add(counts, DR_BY_CLASS, names.output[box->class_id], 1);
        for (dr_repair repair = 0; repair < DR_REPAIR_COUNT; repair++)
            dr_counts_add(counts, DR_REPAIRED, dr_repair_name(repair), box->repairs >> repair & 1);
        if (names.shapes) dr_counts_add_shapes(counts, names.shapes, dr_frame_shapes_of(frame, box));
    }
}

void dr_counts_merge_group(dr_counts *counts, const dr_counts *more, dr_group group) {
    const dr_tally *tally = &more->groups[group];
    counts->failed |= more->failed;
    for (size_t i = 0; i < tally->amounts.count; i++)
        dr_counts_add(counts, group, tally->names.list.items[i], tally->amounts.items[i]);
}

void dr_counts_merge(dr_counts *counts, const dr_counts *more) {
    for (size_t i = 0; i < DR_TOTAL_COUNT; i++) counts->totals[i] += more->totals[i];
    for (dr_group group = 0; group < DR_GROUP_COUNT; group++) dr_counts_merge_group(counts, more, group);
}

static void free_tally(dr_tally *tally) {
    dr_names_free(&tally->names);
    free(tally->amounts.items);
    *tally = (dr_tally){0};
}

void dr_counts_clear(dr_counts *counts) {
    /* Clearing and merging go through every name that is kept, and are done for every frame. */
    enum { KEPT_NAMES = 128 };
    memset(counts->totals, 0, sizeof counts->totals);
    for (dr_tally *tally = counts->groups; tally < counts->groups + DR_GROUP_COUNT; tally++) {
        if (tally->amounts.count > KEPT_NAMES) free_tally(tally);
        if (tally->amounts.count) memset(tally->amounts.items, 0, tally->amounts.count * sizeof(uint64_t));
    }
}

void dr_counts_free(dr_counts *counts) {
    for (size_t i = 0; i < DR_GROUP_COUNT; i++) free_tally(&counts->groups[i]);
    *counts = (dr_counts){0};
}

/* The names whose count is not 0, sorted, for the caller to free. Failure is marked in `out`. */
static const char **sorted_names(const dr_tally *tally, size_t *count, dr_buf *out) {
    const char **names = calloc(tally->amounts.count + 1, sizeof *names);
    out->failed |= !names;
    *count = 0;
    for (size_t i = 0; names && i < tally->amounts.count; i++)
        if (tally->amounts.items[i]) names[(*count)++] = tally->names.list.items[i];
    dr_sort_words(names, *count);
    return names;
}

void dr_counts_write(const dr_counts *counts, dr_json *json) {
    json->out->failed |= counts->failed;
    for (size_t i = 0; i < DR_TOTAL_COUNT; i++) dr_json_count(json, total_names[i], counts->totals[i]);
    for (dr_group group = 0; group < DR_GROUP_COUNT; group++) {
        size_t count;
        if (group == DR_SHAPES && dr_group_total(counts, group) == 0) continue;
        const char **names = sorted_names(&counts->groups[group], &count, json->out);
        dr_json_map(json, group_names[group]);
        for (size_t i = 0; i < count; i++) dr_json_count(json, names[i], dr_counts_get(counts, group, names[i]));
        dr_json_close(json);
        free((void *)names);
    }
}

dr_status dr_counts_read(const dr_value *map, dr_counts *counts, dr_error *err) {
    for (size_t i = 0; i < DR_TOTAL_COUNT; i++) {
        uint64_t amount = 0;
        DR_TRY(dr_value_member_count(map, total_names[i], &amount, err));
        counts->totals[i] += amount;
    }
    for (dr_group group = 0; group < DR_GROUP_COUNT; group++) {
        const dr_value *amounts = dr_value_get(map, group_names[group]);
        if (amounts) DR_TRY(dr_value_expect(amounts, DR_VALUE_MAP, err));
        DR_EACH(member, amounts) {
            int64_t amount = 0;
            /* A name may come twice, and the sum must still be one that can be read. */
            uint64_t so_far = DR_MIN(dr_counts_get(counts, group, member->key), INT64_MAX);
            DR_TRY(dr_value_int(member, 0, INT64_MAX - (int64_t)so_far, &amount, err));
            dr_counts_add(counts, group, member->key, (uint64_t)amount);
        }
    }
    return dr_counts_status(counts, err);
}

static void describe_names(const dr_counts *counts, dr_group group, const char *title, const char *const *names,
                           size_t count, dr_buf *out) {
    enum { INDENT = 19, WIDTH = 88 };
    for (size_t i = 0, line_start = out->size; i < count; i++) {
        if (i == 0) dr_buf_printf(out, "  %-*s", INDENT - 2, title);
        if (i > 0 && out->size - line_start > WIDTH) {
            dr_buf_printf(out, ",\n%*s", INDENT, "");
            line_start = out->size - INDENT;
        } else if (i > 0) {
            dr_buf_puts(out, ", ");
        }
        dr_buf_printable(out, dr_bytes_of(names[i]));
        dr_buf_printf(out, " %" PRIu64 "%s", dr_counts_get(counts, group, names[i]), i + 1 == count ? "\n" : "");
    }
}

static void describe_group(const dr_counts *counts, dr_group group, const char *title, dr_buf *out) {
    size_t count;
    const char **names = sorted_names(&counts->groups[group], &count, out);
    describe_names(counts, group, title, names, count, out);
    free((void *)names);
}

void dr_describe_unlisted_classes(size_t count, dr_buf *out) {
    dr_buf_printf(out, "    without boxes  %zu classes\n", count);
}

static void describe_classes(const dr_counts *counts, const char *const *classes, size_t class_count, dr_buf *out) {
    const char **used = calloc(class_count + 1, sizeof *used);
    size_t used_count = 0;
    out->failed |= !used;
    for (size_t i = 0; used && i < class_count; i++)
        if (dr_counts_get(counts, DR_BY_CLASS, classes[i])) used[used_count++] = classes[i];
    if (class_count - used_count <= DR_MOST_EMPTY_CLASSES_LISTED) {
        describe_names(counts, DR_BY_CLASS, "  by class", classes, class_count, out);
    } else {
        describe_names(counts, DR_BY_CLASS, "  by class", used, used_count, out);
        dr_describe_unlisted_classes(class_count - used_count, out);
    }
    free((void *)used);
}

void dr_counts_describe(const dr_counts *counts, const char *const *classes, size_t class_count, dr_buf *out) {
    const uint64_t *totals = counts->totals;
    dr_buf_printf(out, "  frames           %" PRIu64 " read, %" PRIu64 " written\n", totals[DR_FRAMES_READ],
                  totals[DR_FRAMES_WRITTEN]);
    describe_group(counts, DR_FRAMES_DROPPED, "  dropped", out);
    describe_group(counts, DR_FRAMES_REPAIRED, "  repaired", out);
    dr_buf_printf(out, "  boxes            %" PRIu64 " read, %" PRIu64 " written\n", totals[DR_BOXES_READ],
                  totals[DR_BOXES_WRITTEN]);
    describe_classes(counts, classes, class_count, out);
    describe_group(counts, DR_SHAPES, "  with", out);
    describe_group(counts, DR_DROPPED, "  dropped", out);
    describe_group(counts, DR_LEFT_OUT, "  left out", out);
    describe_group(counts, DR_REPAIRED, "  repaired", out);
    if (totals[DR_COLLISIONS])
        dr_buf_printf(out, "    collisions     %" PRIu64 " (in bboxes, but not in the target maps)\n",
                      totals[DR_COLLISIONS]);
    describe_group(counts, DR_UNMATCHED, "unmatched", out);
}
