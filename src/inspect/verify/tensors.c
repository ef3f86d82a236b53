/* The meaning of records in the tensors layout: the rows of boxes, their padding, and the target maps. */
#include <math.h>

#include "base/words.h"
#include "frame/steps/steps.h"
#include "inspect/verify/verify.h"

enum { ROW_BYTES = DR_BOX_ROW * sizeof(float), SLOT_BYTES = DR_TARGET_ROW * sizeof(float), OBJECTNESS = 4, CLASS = 5 };

static bool check_class(dr_checker *c, float value, dr_box *box) {
    size_t class_count = c->run->store->manifest.class_count, most = class_count ? class_count : 1 << 24;
    if (!(value >= 0 && value < (float)most) || value != floorf(value)) {
        DR_FAULT(c, DR_FAULT_LABEL, "box %" PRIu32 ": its class, %g, is no whole number from 0 to %zu", box->place,
                 value, most - 1);
        return false;
    }
    box->class_id = (int32_t)value;
    if (class_count) c->by_class[box->class_id]++;
    return true;
}

/* Fills c->boxes. The halves are exact in double, so dr_box_row() gives the very same row back. */
static dr_status check_rows(dr_checker *c, dr_bytes rows, dr_error *err) {
    c->boxes.count = 0;
    for (size_t i = 0, last = 0; i < rows.size / ROW_BYTES; i++) {
        float row[DR_BOX_ROW];
        if (!dr_stored_row(rows, i, row)) continue;
        if (i > last) DR_FAULT(c, DR_FAULT_BOX, "box %zu: it comes after a row of padding", i + 1);
        last = i + 1;
        dr_box *box = DR_PUSH(&c->boxes);
        if (!box) return dr_fail_nomem(err);
        *box = (dr_box){row[0] - row[2] / 2.0, row[1] - row[3] / 2.0, row[0] + row[2] / 2.0, row[1] + row[3] / 2.0,
                        .place = (uint32_t)i + 1};
        bool is_sound = dr_verify_edges(c, "", box);
        if (is_sound && (row[2] == 0 || row[3] == 0 || row[0] < 0 || row[1] < 0)) {
            DR_FAULT(c, DR_FAULT_BOX, "box %zu: it has no area in the image, yet is not padding", i + 1);
            is_sound = false;
        }
        if (!check_class(c, row[4], box) || !is_sound) box->drop = DR_DROP_BAD_FRAME;
    }
    c->seen[DR_SEEN_BOXES] += c->boxes.count;
    return DR_OK;
}

/* Empty unless the sidecar gives the feature this type. */
static dr_bytes raw_array(const dr_checker *c, const char *name, dr_dtype dtype) {
    const dr_field *field = dr_schema_find(c->run->store->schema, dr_bytes_of(name));
    return field && field->dtype == dtype ? dr_single_string(c->example, name) : (dr_bytes){0};
}

static void check_small_arrays(dr_checker *c) {
    dr_bytes count = raw_array(c, "num_boxes", DR_INT32), way_back = raw_array(c, "to_source", DR_FLOAT32);
    if (count.size == sizeof(int32_t) && dr_load_le32(count.data) != c->boxes.count)
        DR_FAULT(c, DR_FAULT_BOX, "num_boxes is %" PRId32 ", but bboxes has %zu before its padding",
                 (int32_t)dr_load_le32(count.data), c->boxes.count);
    float way[4];
    if (way_back.size != sizeof way) return;
    memcpy(way, way_back.data, sizeof way);
    if (!isfinite((double)way[0] + way[1] + way[2] + way[3]) || way[0] == 0 || way[1] == 0)
        DR_FAULT(c, DR_FAULT_BOX, "to_source (%g, %g, %g, %g) leads to no place in the source", way[0], way[1], way[2],
                 way[3]);
}

static dr_path describe_slot(const uint8_t *bytes) {
    float s[DR_TARGET_ROW];
    memcpy(s, bytes, sizeof s);
    if (memcmp(bytes, (uint8_t[SLOT_BYTES]){0}, SLOT_BYTES) == 0) return dr_path_format("nothing");
    return dr_path_format("(%.8g, %.8g, %.8g, %.8g, %g, %g)", s[0], s[1], s[2], s[3], s[4], s[5]);
}

static dr_path name_slot(const dr_field *map, size_t slot) {
    size_t anchors = (size_t)map->shape[2], columns = (size_t)map->shape[1];
    return dr_path_format("%s[%zu, %zu, %zu]", map->name, slot / anchors / columns, slot / anchors % columns,
                          slot % anchors);
}

static void compare_map(dr_checker *c, const dr_field *map, dr_bytes made) {
    dr_bytes stored = dr_single_string(c->example, map->name);
    if (dr_bytes_equal(stored, made)) return;
    size_t first = 0, wrong = 0;
    for (size_t at = 0; at < DR_MIN(stored.size, made.size); at += SLOT_BYTES)
        if (memcmp(stored.data + at, made.data + at, SLOT_BYTES) != 0 && wrong++ == 0) first = at;
    DR_FAULT(c, DR_FAULT_TARGETS, "%s holds %s, but the boxes put %s there; wrong slots in this map: %zu",
             name_slot(map, first / SLOT_BYTES).text, describe_slot(stored.data + first).text,
             describe_slot(made.data + first).text, wrong);
}

static dr_status check_maps(dr_checker *c, dr_error *err) {
    const dr_frame_options *options = &c->run->frame;
    DR_TRY(dr_frame_start(&c->frame, c->boxes.items, c->boxes.count, err));
    c->frame.size[0] = (size_t)options->size[0], c->frame.size[1] = (size_t)options->size[1];
    DR_TRY(dr_step_targets(&c->frame, options, err));
    DR_EACH_KEPT(box, &c->frame) { c->seen[DR_SEEN_COLLISIONS] += (box->flags & DR_BOX_COLLIDED) != 0; }
    for (size_t i = 0; i < options->targets.stride_count; i++)
        compare_map(c, &c->run->maps[i], dr_buf_bytes(&c->frame.maps[i]));
    return DR_OK;
}

static bool is_near(float centre, size_t cell, int64_t cells) {
    return fabs(centre * (double)cells - ((double)cell + 0.5)) <= 0.5 + DR_EDGE_TOLERANCE * (double)cells;
}

/* Without the anchors, all that can be asked is that each filled slot holds one of the boxes, in its own cell. */
static void check_map_loosely(dr_checker *c, const dr_field *map, dr_bytes rows) {
    static const float empty[DR_TARGET_ROW], padding[DR_TARGET_ROW] = {[OBJECTNESS] = 1};
    dr_bytes stored = dr_single_string(c->example, map->name);
    for (size_t slot = 0; slot < stored.size / SLOT_BYTES; slot++) {
        const uint8_t *bytes = stored.data + slot * SLOT_BYTES;
        if (memcmp(bytes, (const uint8_t *)empty, SLOT_BYTES) == 0) continue;
        if (slot == 0 && memcmp(bytes, (const uint8_t *)padding, SLOT_BYTES) == 0) {
            c->seen[DR_SEEN_PADDING_AS_OBJECT]++;
            continue;
        }
        float s[DR_TARGET_ROW];
        memcpy(s, bytes, sizeof s);
        size_t cell = slot / (size_t)map->shape[2], columns = (size_t)map->shape[1];
        if (s[OBJECTNESS] == 1 && is_near(s[0], cell / columns, map->shape[0]) &&
            is_near(s[1], cell % columns, map->shape[1]) && rows.size &&
            memmem(rows.data, rows.size, (float[]){s[0], s[1], s[2], s[3], s[CLASS]}, ROW_BYTES))
            continue;
        DR_FAULT(c, DR_FAULT_TARGETS, "%s holds %s, which is no box of bboxes with its centre in that cell",
                 name_slot(map, slot).text, describe_slot(bytes).text);
        return;
    }
}

static void check_maps_loosely(dr_checker *c, dr_bytes rows) {
    dr_schema schema = c->run->store->schema;
    bool has_maps = false;
    for (const dr_field *map = schema.fields; map < schema.fields + schema.count; map++) {
        if (!dr_starts_with(map->name, "feature_") || map->dtype != DR_FLOAT32 || map->rank != 4 || map->shape[0] < 1 ||
            map->shape[1] < 1 || map->shape[2] < 1 || map->shape[3] != DR_TARGET_ROW)
            continue;
        has_maps = true;
        check_map_loosely(c, map, rows);
    }
    c->seen[DR_SEEN_NO_ANCHORS] += has_maps;
}

dr_status dr_verify_tensors(dr_checker *checker, dr_error *err) {
    dr_bytes rows = dr_single_string(checker->example, "bboxes");
    checker->seen[DR_SEEN_IMAGES]++;
    DR_TRY(check_rows(checker, rows, err));
    check_small_arrays(checker);
    /* A bad box has no right slot, and the maps would only repeat its fault. */
    for (size_t i = 0; i < checker->boxes.count; i++) {
        if (checker->boxes.items[i].drop == DR_KEPT) continue;
        checker->seen[DR_SEEN_UNCOUNTABLE]++;
        return DR_OK;
    }
    if (checker->run->maps) return check_maps(checker, err);
    check_maps_loosely(checker, rows);
    return DR_OK;
}
