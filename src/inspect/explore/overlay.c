#include "inspect/explore/overlay.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_LABEL = 32, MOST_TAGS = 256 };

static dr_label_text number_label(uint32_t number) {
    dr_label_text label;
    snprintf(label.text, sizeof label.text, "#%" PRIu32, number);
    return label;
}

dr_label_text dr_class_label(const dr_collection *collection, uint32_t number) {
    const char *name = collection->classes.list.items[number];
    dr_label_text label = number_label(number);
    /* A name such as "#2" would pass for another class's number. */
    if (strlen(name) <= LONGEST_LABEL && dr_font_can_write(dr_bytes_of(name)) && name[0] != '#')
        snprintf(label.text, sizeof label.text, "%s", name);
    return label;
}

static void span(double from, double to, size_t length, int *start, int *end) {
    *start = (int)round(fmin(fmax(fmin(from, to) * (double)length, 0), (double)length - 1));
    *end = (int)round(fmin(fmax(fmax(from, to) * (double)length, *start + 1), (double)length));
}

/* The edges are fractions of the picture. */
static dr_patch patch_of(double top, double left, double bottom, double right, const size_t size[2]) {
    dr_patch patch;
    span(top, bottom, size[0], &patch.top, &patch.bottom);
    span(left, right, size[1], &patch.left, &patch.right);
    return patch;
}

dr_patch dr_box_patch(const dr_sight *sight, const dr_box *box, const size_t size[2]) {
    double height = (double)sight->size[0], width = (double)sight->size[1];
    return patch_of(box->top / height, box->left / width, box->bottom / height, box->right / width, size);
}

typedef struct {
    dr_image picture;
    int scale;
    dr_patch taken[MOST_TAGS];
    size_t count;
} tag_layout;

static bool is_free(const tag_layout *tags, dr_patch p) {
    for (const dr_patch *other = tags->taken; other < tags->taken + tags->count; other++)
        if (p.top < other->bottom && other->top < p.bottom && p.left < other->right && other->left < p.right)
            return false;
    return true;
}

/* Tries above the box, below it and inside it. With `insist` it takes the first of these even if that is not free. */
static bool place_tag(tag_layout *tags, dr_patch box, const char *text, uint32_t colour, bool insist) {
    int height = dr_tag_height(tags->scale), width = dr_tag_width(text, tags->scale);
    int left = DR_MAX(DR_MIN(box.left, (int)tags->picture.width - width), 0);
    const int tops[] = {box.top - height, box.bottom, box.top};
    for (size_t i = 0; i < DR_COUNT(tops); i++) {
        int top = DR_MAX(DR_MIN(tops[i], (int)tags->picture.height - height), 0);
        dr_patch tag = {top, left, top + height, left + width};
        if (!insist && (width > (int)tags->picture.width || !is_free(tags, tag))) continue;
        dr_paint_tag(tags->picture, top, left, text, tags->scale, colour);
        if (tags->count < MOST_TAGS) tags->taken[tags->count++] = tag;
        return true;
    }
    return false;
}

void dr_overlay_boxes(dr_image picture, const dr_collection *collection, const dr_sight *sight, int scale) {
    const size_t size[2] = {picture.height, picture.width};
    const dr_box *boxes = sight->boxes.items;
    tag_layout tags = {picture, scale};
    for (size_t i = 0; i < sight->boxes.count; i++) {
        if (boxes[i].drop != DR_KEPT) continue;
        dr_patch patch = dr_box_patch(sight, &boxes[i], size);
        bool is_small = DR_MIN(patch.bottom - patch.top, patch.right - patch.left) < 16;
        dr_paint_outline(picture, patch, is_small ? 1 : 2, dr_class_colour(boxes[i].source_class));
    }
    for (size_t i = 0; i < sight->boxes.count; i++) {
        if (boxes[i].drop != DR_KEPT) continue;
        uint32_t number = boxes[i].source_class, colour = dr_class_colour(number);
        dr_patch patch = dr_box_patch(sight, &boxes[i], size);
        const char *mark = dr_doubted(sight->box_doubts.items[i], DR_DOUBT_COLLISION) ? " !" : "";
        char name[64], brief[64];
        snprintf(name, sizeof name, "%s%s", dr_class_label(collection, number).text, mark);
        snprintf(brief, sizeof brief, "%s%s", number_label(number).text, mark);
        /* In a crowd the number takes less room. */
        if (!place_tag(&tags, patch, name, colour, false) && !place_tag(&tags, patch, brief, colour, false))
            place_tag(&tags, patch, brief, colour, true);
    }
}

static bool is_target_map(const dr_field *field) {
    return strncmp(field->name, "feature_", strlen("feature_")) == 0 && dr_field_is_raw(field) &&
           field->dtype == DR_FLOAT32 && field->rank == 4 && field->shape[0] > 0 && field->shape[1] > 0 &&
           field->shape[2] > 0 && field->shape[3] == DR_TARGET_ROW;
}

bool dr_has_target_maps(const dr_subset *split) {
    for (size_t i = 0; split->plan && i < split->store.schema.count; i++)
        if (is_target_map(&split->store.schema.fields[i])) return true;
    return false;
}

/* The anchors of a map's slots, or NULL. */
static const double *anchors_of(const dr_sight *sight, const dr_field *map) {
    const dr_target_options *targets = &sight->split->store.manifest.targets;
    for (size_t i = 0; i < targets->stride_count; i++) {
        size_t slots = targets->anchor_count / targets->stride_count;
        if ((int64_t)sight->size[0] / targets->strides[i] == map->shape[0] && (int64_t)slots == map->shape[2])
            return (const double *)targets->anchors + 2 * i * slots;
    }
    return NULL;
}

/* Clears the doubt of the box that a slot holds, and gives its colour; white if `bboxes` has no such box. */
static uint32_t claim_box(dr_sight *sight, const float slot[DR_TARGET_ROW]) {
    double height = (double)sight->size[0], width = (double)sight->size[1];
    for (size_t i = 0; i < sight->boxes.count; i++) {
        const dr_box *box = &sight->boxes.items[i];
        double gap = fabs((box->top + box->bottom) / 2 / height - slot[0]) +
                     fabs((box->left + box->right) / 2 / width - slot[1]) +
                     fabs((box->bottom - box->top) / height - slot[2]) +
                     fabs((box->right - box->left) / width - slot[3]);
        if (!dr_doubted(sight->box_doubts.items[i], DR_DOUBT_COLLISION) || !(gap < 1e-5)) continue;
        sight->box_doubts.items[i] &= ~(1u << DR_DOUBT_COLLISION);
        return dr_class_colour(box->source_class);
    }
    return DR_WHITE;
}

static uint64_t draw_map(dr_image picture, dr_sight *sight, const dr_field *map) {
    enum { OBJECTNESS = 4 };
    const dr_feature *feature = dr_example_find(sight->stored.example, map->name);
    if (!feature || feature->kind != DR_FEATURE_BYTES || feature->count != 1) return 0;
    dr_bytes data = *(const dr_bytes *)feature->values;
    const size_t size[2] = {picture.height, picture.width}, slots = (size_t)map->shape[2];
    const double *anchors = anchors_of(sight, map), rows = (double)map->shape[0], columns = (double)map->shape[1];
    uint64_t filled = 0;
    float slot[DR_TARGET_ROW];
    for (size_t i = 0; i < data.size / sizeof slot; i++) {
        memcpy(slot, data.data + i * sizeof slot, sizeof slot);
        if (slot[OBJECTNESS] == 0) continue;
        filled++;
        size_t row = i / slots / (size_t)map->shape[1], column = i / slots % (size_t)map->shape[1];
        double y = ((double)row + 0.5) / rows, x = ((double)column + 0.5) / columns;
        dr_patch cell = patch_of(y - 0.5 / rows, x - 0.5 / columns, y + 0.5 / rows, x + 0.5 / columns, size);
        dr_paint_fill(picture, cell, claim_box(sight, slot), DR_OPAQUE * 5 / 8);
        dr_paint_outline(picture, cell, 1, DR_WHITE);
        if (!anchors) continue;
        double down = anchors[i % slots * 2] / 2 / (double)sight->size[0];
        double across = anchors[i % slots * 2 + 1] / 2 / (double)sight->size[1];
        dr_paint_dashes(picture, patch_of(y - down, x - across, y + down, x + across, size));
    }
    return filled;
}

uint64_t dr_overlay_targets(dr_image picture, dr_sight *sight) {
    dr_schema schema = sight->split->store.schema;
    uint64_t filled = 0;
    if (dr_doubted(sight->doubts, DR_DOUBT_BAD_RECORD)) return 0;
    for (size_t i = 0; i < sight->boxes.count; i++) sight->box_doubts.items[i] |= 1u << DR_DOUBT_COLLISION;
    for (size_t i = 0; i < schema.count; i++)
        if (is_target_map(&schema.fields[i])) filled += draw_map(picture, sight, &schema.fields[i]);
    return filled;
}
