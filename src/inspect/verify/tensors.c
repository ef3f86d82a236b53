/* What only the tensors layout has: the padding of its rows, `num_boxes`, `to_source` and the target maps. */
#include <math.h>

#include "frame/steps/steps.h"
#include "inspect/verify/verify.h"

enum { SLOT_BYTES = DR_TARGET_ROW * sizeof(float), OBJECTNESS = 4, CLASS = 5 };

static void check_padding(dr_checker *c) {
    const dr_frame_record *record = &c->stored.record;
    uint32_t last = 0;
    for (size_t i = 0; i < record->boxes.count; i++) {
        uint32_t place = record->boxes.items[i].place;
        if (place > last + 1) DR_FAULT(c, DR_FAULT_BOX, "box %" PRIu32 ": it comes after a row of padding", place);
        last = place;
    }
}

/* Puts the boxes into c->frame with the classes of their rows. Clears *have_cells if one has no cell in the maps. */
static dr_status take_boxes(dr_checker *c, bool *have_cells, dr_error *err) {
    const dr_frame_record *record = &c->stored.record;
    DR_TRY(dr_frame_start(&c->frame, record->boxes.items, record->boxes.count, err));
    for (size_t i = 0; i < record->boxes.count; i++) {
        dr_box *box = &c->frame.boxes[i];
        box->class_id = (int32_t)record->classes.items[i].label;
        /* Its edges are within the tolerance, but its centre is not in the image. */
        if (box->top + box->bottom >= 0 && box->left + box->right >= 0) continue;
        DR_FAULT(c, DR_FAULT_BOX, "box %" PRIu32 ": it has no area in the image, yet is not padding", box->place);
        *have_cells = false;
    }
    return DR_OK;
}

static void check_box_count(dr_checker *c) {
    const dr_field *field = dr_schema_find(c->run->store->schema, dr_bytes_of(DR_TENSORS_BOX_COUNT_KEY));
    if (!field || field->dtype != DR_INT32) return;
    dr_bytes stated = dr_single_string(c->stored.example, field->name);
    size_t found = c->stored.record.boxes.count;
    if (stated.size == sizeof(int32_t) && dr_load_le32(stated.data) != found)
        DR_FAULT(c, DR_FAULT_BOX, "%s is %" PRId32 ", but %s has %zu before its padding", field->name,
                 (int32_t)dr_load_le32(stated.data), c->run->part->tensors.boxes->name, found);
}

static void check_to_source(dr_checker *c) {
    const float *way = c->stored.record.to_source;
    if (!c->stored.record.has_to_source) return;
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
    dr_bytes stored = dr_single_string(c->stored.example, map->name);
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

    c->frame.size[0] = (size_t)options->size[0];
    c->frame.size[1] = (size_t)options->size[1];
    DR_TRY(dr_step_targets(&c->frame, options, err));
    DR_EACH_KEPT(box, &c->frame) { c->seen[DR_SEEN_COLLISIONS] += (box->flags & DR_BOX_COLLIDED) != 0; }
    for (size_t i = 0; i < options->targets.stride_count; i++)
        compare_map(c, &c->run->maps[i], dr_buf_bytes(&c->frame.maps[i]));
    return DR_OK;
}

static bool is_near(float centre, size_t cell, int64_t cells) {
    return fabs(centre * (double)cells - ((double)cell + 0.5)) <= 0.5 + DR_EDGE_TOLERANCE * (double)cells;
}

static bool holds_a_box(const dr_checker *c, const float slot[DR_TARGET_ROW]) {
    DR_EACH_KEPT(box, &c->frame) {
        float row[DR_BOX_ROW];
        dr_box_row(box, row);
        if (row[0] == slot[0] && row[1] == slot[1] && row[2] == slot[2] && row[3] == slot[3] && row[4] == slot[CLASS])
            return true;
    }
    return false;
}

/* Without the anchors, all that can be asked is that each filled slot holds one of the boxes, in its own cell. */
static void check_map_loosely(dr_checker *c, const dr_field *map) {
    static const float empty[DR_TARGET_ROW], padding[DR_TARGET_ROW] = {[OBJECTNESS] = 1};
    dr_bytes stored = dr_single_string(c->stored.example, map->name);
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
            is_near(s[1], cell % columns, map->shape[1]) && holds_a_box(c, s))
            continue;
        DR_FAULT(c, DR_FAULT_TARGETS, "%s holds %s, which is no box of bboxes with its centre in that cell",
                 name_slot(map, slot).text, describe_slot(bytes).text);
        return;
    }
}

static void check_maps_loosely(dr_checker *c) {
    dr_schema schema = c->run->store->schema;
    bool has_maps = false;
    for (size_t i = 0; i < schema.count; i++) {
        if (!dr_is_target_map(&schema.fields[i])) continue;
        has_maps = true;
        check_map_loosely(c, &schema.fields[i]);
    }
    c->seen[DR_SEEN_NO_ANCHORS] += has_maps;
}

dr_status dr_verify_tensors(dr_checker *c, bool has_sound_boxes, dr_error *err) {
    check_padding(c);
    if (has_sound_boxes) DR_TRY(take_boxes(c, &has_sound_boxes, err));
    check_box_count(c);
    check_to_source(c);
    /* A bad box has no right slot, and the maps would only repeat its fault. */
    if (!has_sound_boxes)
        c->seen[DR_SEEN_UNCOUNTABLE]++;
    else if (c->run->maps)
        return check_maps(c, err);
    else
        check_maps_loosely(c);
    return DR_OK;
}
