#include "store/encoded_layout.h"

#include <stdio.h>

#include "record/framing.h"

enum {
    ENCODED,
    FORMAT,
    FILENAME,
    SOURCE_ID,
    ORIGINAL_ID,
    HEIGHT,
    WIDTH,
    XMIN,
    XMAX,
    YMIN,
    YMAX,
    AREA,
    LABEL,
    TEXT,
    IS_CROWD,
    DIFFICULT,
    TO_SOURCE,
    FIELD_COUNT
};

static const dr_field fields[FIELD_COUNT] = {
    [ENCODED] = {"image/encoded", DR_FEATURE_BYTES, DR_BYTES},
    [FORMAT] = {"image/format", DR_FEATURE_BYTES, DR_BYTES},
    [FILENAME] = {"image/filename", DR_FEATURE_BYTES, DR_BYTES},
    [SOURCE_ID] = {"image/source_id", DR_FEATURE_BYTES, DR_BYTES},
    [ORIGINAL_ID] = {"image/original_id", DR_FEATURE_BYTES, DR_BYTES},
    [HEIGHT] = {"image/height", DR_FEATURE_INT64, DR_INT64},
    [WIDTH] = {"image/width", DR_FEATURE_INT64, DR_INT64},
    [XMIN] = {"image/object/bbox/xmin", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}},
    [XMAX] = {"image/object/bbox/xmax", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}},
    [YMIN] = {"image/object/bbox/ymin", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}},
    [YMAX] = {"image/object/bbox/ymax", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}},
    [AREA] = {"image/object/area", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}},
    [LABEL] = {"image/object/class/label", DR_FEATURE_INT64, DR_INT64, 1, {-1}},
    [TEXT] = {"image/object/class/text", DR_FEATURE_BYTES, DR_BYTES, 1, {-1}},
    [IS_CROWD] = {"image/object/is_crowd", DR_FEATURE_INT64, DR_INT64, 1, {-1}},
    [DIFFICULT] = {"image/object/difficult", DR_FEATURE_INT64, DR_INT64, 1, {-1}},
    [TO_SOURCE] = {"image/to_source", DR_FEATURE_FLOAT, DR_FLOAT32, 1, {-1}}, /* Last, since it may be absent. */
};

dr_schema dr_encoded_schema(void) { return (dr_schema){fields, FIELD_COUNT}; }

/* Fills the columns XMIN to DIFFICULT, each of which has room for all boxes. */
static void fill_columns(const dr_frame *frame, const dr_label *labels, void *const *columns) {
    bool moved = dr_frame_moved(frame);
    size_t i = 0;
    DR_EACH_KEPT(box, frame) {
        double box_area = dr_box_area(box) * (double)frame->size[0] * (double)frame->size[1];
        ((float *)columns[XMIN])[i] = (float)box->left;
        ((float *)columns[XMAX])[i] = (float)box->right;
        ((float *)columns[YMIN])[i] = (float)box->top;
        ((float *)columns[YMAX])[i] = (float)box->bottom;
        ((float *)columns[AREA])[i] = box->area > 0 && !moved ? box->area : (float)box_area;
        ((int64_t *)columns[LABEL])[i] = labels[box->class_id].id;
        ((dr_bytes *)columns[TEXT])[i] = dr_bytes_of(labels[box->class_id].name);
        ((int64_t *)columns[IS_CROWD])[i] = (box->flags & DR_BOX_CROWD) != 0;
        ((int64_t *)columns[DIFFICULT])[i++] = (box->flags & DR_BOX_DIFFICULT) != 0;
    }
}

dr_status dr_encoded_record(dr_frame *frame, const dr_encoded_image *image, const dr_label *labels, dr_buf *out,
                            dr_error *err) {
    char source_id[24];
    snprintf(source_id, sizeof source_id, "%" PRIu64, image->source_id);
    dr_bytes texts[] = {image->encoded, dr_bytes_of(image->format), dr_bytes_of(image->filename),
                        dr_bytes_of(source_id), dr_bytes_of(image->original_id)};
    int64_t size[2] = {(int64_t)frame->size[0], (int64_t)frame->size[1]};
    float to_source[4];
    dr_frame_to_source(frame, to_source);

    size_t box_count = dr_frame_kept_count(frame), column_bytes = box_count * sizeof(dr_bytes);
    uint8_t *memory = dr_buf_reset(&frame->scratch, (TO_SOURCE - XMIN) * column_bytes);
    if (!memory) return dr_fail_nomem(err);
    void *values[FIELD_COUNT] = {[HEIGHT] = &size[0], [WIDTH] = &size[1], [TO_SOURCE] = to_source};
    for (size_t i = ENCODED; i < HEIGHT; i++) values[i] = &texts[i];
    for (size_t i = XMIN; i < TO_SOURCE; i++) values[i] = memory + (i - XMIN) * column_bytes;
    fill_columns(frame, labels, values);

    dr_feature features[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        size_t count = i < XMIN ? 1 : i < TO_SOURCE ? box_count : DR_COUNT(to_source);
        features[i] = (dr_feature){dr_bytes_of(fields[i].name), fields[i].stored, count, values[i]};
    }
    return dr_record_of_example(features, dr_frame_moved(frame) ? FIELD_COUNT : TO_SOURCE, out, err);
}

/* Gives each field's values, or NULL where it has none. */
static dr_status find_values(const dr_example *example, const void *values[FIELD_COUNT], size_t *box_count,
                             dr_error *err) {
    for (size_t i = 0; i < TO_SOURCE; i++) {
        const dr_feature *feature = dr_example_find(example, fields[i].name);
        size_t count = feature ? feature->count : 0;
        /* Some writers store the id as a number. It is only a name, so it can be done without. */
        if (count && i == SOURCE_ID && feature->kind != DR_FEATURE_BYTES) count = 0;
        if (count && feature->kind != fields[i].stored)
            return dr_fail(err, DR_ERR_DATA, "%s holds %s, not %s", fields[i].name, dr_feature_kind_name(feature->kind),
                           dr_feature_kind_name(fields[i].stored));
        if (i == XMIN) *box_count = count;
        if (i > XMIN && count != *box_count && (count || i <= YMAX))
            return dr_fail(err, DR_ERR_DATA, "%s has %zu values, but %s has %zu", fields[i].name, count,
                           fields[XMIN].name, *box_count);
        values[i] = count ? feature->values : NULL;
    }
    return DR_OK;
}

static dr_bytes first_text(const dr_bytes *values) { return values ? values[0] : (dr_bytes){0}; }
static uint32_t first_side(const int64_t *values) {
    return values ? (uint32_t)DR_MIN(DR_MAX(values[0], 0), UINT32_MAX) : 0;
}

dr_status dr_encoded_view_of(const dr_example *example, dr_encoded_view *out, dr_error *err) {
    const void *values[FIELD_COUNT] = {0};
    size_t box_count = 0;
    DR_TRY(find_values(example, values, &box_count, err));
    if (!values[ENCODED])
        return dr_fail(err, DR_ERR_DATA, "it has no %s, so it is not in the Object Detection API's layout",
                       fields[ENCODED].name);
    *out = (dr_encoded_view){
        .encoded = first_text(values[ENCODED]),
        .filename = first_text(values[FILENAME]),
        .original_id = first_text(values[ORIGINAL_ID] ? values[ORIGINAL_ID] : values[SOURCE_ID]),
        .size = {first_side(values[HEIGHT]), first_side(values[WIDTH])},
        .box_count = box_count,
        .top = values[YMIN],
        .left = values[XMIN],
        .bottom = values[YMAX],
        .right = values[XMAX],
        .areas = values[AREA],
        .labels = values[LABEL],
        .crowds = values[IS_CROWD],
        .difficult = values[DIFFICULT],
        .texts = values[TEXT],
    };
    return DR_OK;
}

dr_box dr_encoded_box(const dr_encoded_view *view, size_t index) {
    bool crowd = view->crowds && view->crowds[index], difficult = view->difficult && view->difficult[index];
    return (dr_box){view->top[index],
                    view->left[index],
                    view->bottom[index],
                    view->right[index],
                    view->areas ? view->areas[index] : 0,
                    .place = (uint32_t)index + 1,
                    .flags = (crowd ? DR_BOX_CROWD : 0) | (difficult ? DR_BOX_DIFFICULT : 0)};
}
