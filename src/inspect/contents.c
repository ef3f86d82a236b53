#include "inspect/contents.h"

#include "base/utf8.h"

static const dr_field *raw_field(dr_schema schema, const char *name, dr_dtype dtype, size_t rank, int64_t last) {
    const dr_field *field = dr_schema_find(schema, dr_bytes_of(name));
    return field && dr_field_is_raw(field) && field->dtype == dtype && field->rank == rank &&
                   field->shape[rank - 1] == last
               ? field
               : NULL;
}

static bool may_have_layout(const dr_store *store, const char *layout) {
    return !store->manifest.layout || dr_streq(store->manifest.layout, layout);
}

dr_tensor_fields dr_tensor_fields_of(const dr_store *store) {
    dr_tensor_fields fields = {raw_field(store->schema, "image", DR_UINT8, 3, 3),
                               raw_field(store->schema, "bboxes", DR_FLOAT32, 2, DR_BOX_ROW)};
    return fields.image && fields.boxes && may_have_layout(store, "tensors") ? fields : (dr_tensor_fields){0};
}

static dr_bytes only_string(const dr_feature *feature) {
    bool is_one = feature && feature->kind == DR_FEATURE_BYTES && feature->count == 1;
    return is_one ? *(const dr_bytes *)feature->values : (dr_bytes){0};
}

dr_bytes dr_single_string(const dr_example *example, const char *name) {
    return only_string(dr_example_find(example, name));
}

bool dr_stored_row(dr_bytes rows, size_t index, float row[DR_BOX_ROW]) {
    memcpy(row, rows.data + index * DR_BOX_ROW * sizeof *row, DR_BOX_ROW * sizeof *row);
    return row[0] != 0 || row[1] != 0 || row[2] != 0 || row[3] != 0 || row[4] != 0;
}

static bool has_boxes(const dr_example *example) {
    static const char *const keys[] = {"image/object/bbox/xmin", "image/object/bbox/xmax", "image/object/bbox/ymin",
                                       "image/object/bbox/ymax"};
    for (size_t i = 0; i < DR_COUNT(keys); i++)
        if (dr_example_find(example, keys[i])) return true;
    return false;
}

/* TFDS and others keep a PNG or JPEG file under `image`, where raw pixels are just as common. */
static dr_bytes lone_image(const dr_example *example) {
    dr_bytes image = dr_single_string(example, "image/encoded");
    if (image.data) return image;
    image = dr_single_string(example, "image");
    bool is_file = dr_bytes_start_with(image, "\x89PNG\r\n") ||
                   (dr_bytes_start_with(image, "\xff\xd8\xff") && memmem(image.data, DR_MIN(image.size, 10), "IF", 2));
    return is_file ? image : (dr_bytes){0};
}

size_t dr_encoded_frame_count(const dr_store *store, const dr_example *example) {
    if (!may_have_layout(store, "encoded")) return 0;
    const dr_feature_list *images = dr_example_find_list(example, "image/encoded");
    return images ? images->count : has_boxes(example) || lone_image(example).data;
}

static uint32_t stated_side(const dr_example *example, const char *name) {
    const dr_feature *side = dr_example_find(example, name);
    int64_t length = side && side->kind == DR_FEATURE_INT64 && side->count == 1 ? *(const int64_t *)side->values : 0;
    return (uint32_t)DR_MIN(DR_MAX(length, 0), UINT32_MAX);
}

/* A SequenceExample keeps a step's boxes under the keys of MediaSequence. */
static dr_status add_regions(const dr_example *example, size_t step, dr_encoded_view *out, dr_error *err) {
    enum { EDGES = 4 };
    static const dr_field lists[] = {
        {"region/bbox/ymin", DR_FEATURE_FLOAT},   {"region/bbox/xmin", DR_FEATURE_FLOAT},
        {"region/bbox/ymax", DR_FEATURE_FLOAT},   {"region/bbox/xmax", DR_FEATURE_FLOAT},
        {"region/label/index", DR_FEATURE_INT64}, {"region/label/string", DR_FEATURE_BYTES}};
    const void *values[DR_COUNT(lists)] = {0};
    for (size_t i = 0; i < DR_COUNT(lists); i++) {
        const dr_feature_list *list = dr_example_find_list(example, lists[i].name);
        size_t count = list && step < list->count ? list->steps[step].count : 0;
        if (count && list->steps[step].kind != lists[i].stored)
            return dr_fail(err, DR_ERR_DATA, "%s holds %s, not %s", lists[i].name,
                           dr_feature_kind_name(list->steps[step].kind), dr_feature_kind_name(lists[i].stored));
        if (i == 0) out->box_count = count;
        /* Regions may be points, which have labels and no edges. */
        if (count != out->box_count && (i < EDGES || (count && out->box_count)))
            return dr_fail(err, DR_ERR_DATA, "%s has %zu values, but %s has %zu", lists[i].name, count, lists[0].name,
                           out->box_count);
        if (count) values[i] = list->steps[step].values;
    }
    out->top = values[0], out->left = values[1], out->bottom = values[2], out->right = values[3];
    out->labels = values[EDGES], out->texts = values[EDGES + 1];
    return DR_OK;
}

dr_status dr_encoded_frame(const dr_example *example, size_t index, dr_encoded_view *out, dr_error *err) {
    const dr_feature_list *images = dr_example_find_list(example, "image/encoded");
    *out = (dr_encoded_view){images ? only_string(&images->steps[index]) : lone_image(example),
                             .size = {stated_side(example, "image/height"), stated_side(example, "image/width")}};
    dr_encoded_view whole = *out;
    if (images) DR_TRY(add_regions(example, index, &whole, err));
    if (!images && has_boxes(example)) DR_TRY(dr_encoded_view_of(example, &whole, err));
    *out = whole;
    return DR_OK;
}

const char *dr_box_own_name(const dr_encoded_view *view, size_t box, dr_buf *name) {
    enum { LONGEST_NAME = 1000 };
    dr_bytes text = view->texts ? view->texts[box] : (dr_bytes){0};
    text.size = DR_MIN(text.size, LONGEST_NAME);
    dr_buf_clear(name);
    if (!text.size && view->labels)
        dr_buf_printf(name, "%" PRId64, view->labels[box]);
    else if (!text.size)
        dr_buf_puts(name, "(no class)");
    else if (memchr(text.data, 0, text.size) || !dr_utf8_valid(text))
        dr_buf_printable(name, text);
    else
        dr_buf_append(name, text.data, text.size);
    return dr_buf_text(name);
}
