/* The tables of keys, and the one reader and the one writer that go by them. */
#include "store/encoded_layout.h"

#include <stdio.h>

#include "image/codec.h"
#include "io/path.h"
#include "record/framing.h"

typedef enum {
    IMAGE,
    FORMAT,
    FILENAME,
    SOURCE_ID,
    ORIGINAL_ID,
    HEIGHT,
    WIDTH,
    LEFT,
    RIGHT,
    TOP,
    BOTTOM,
    AREA,
    LABEL,
    TEXT,
    CROWD,
    DIFFICULT,
    TO_SOURCE,
    FRAME_ID,
    EDGES, /* All four in one list: top, left, bottom, right. We never write it. */
    KEY_COUNT
} key;

#define ONE_STRING(key) {.name = (key), .stored = DR_FEATURE_BYTES, .dtype = DR_BYTES}
#define ONE_INT(key) {.name = (key), .stored = DR_FEATURE_INT64, .dtype = DR_INT64}

/* In the order in which records and detrec.json have them. What only some records hold is a list. */
static const dr_field fields[KEY_COUNT] = {
    [IMAGE] = ONE_STRING(DR_ENCODED_IMAGE_KEY),
    [FORMAT] = ONE_STRING("image/format"),
    [FILENAME] = ONE_STRING("image/filename"),
    [SOURCE_ID] = ONE_STRING("image/source_id"),
    [ORIGINAL_ID] = ONE_STRING("image/original_id"),
    [HEIGHT] = ONE_INT("image/height"),
    [WIDTH] = ONE_INT("image/width"),
    [LEFT] = DR_FLOATS("image/object/bbox/xmin"),
    [RIGHT] = DR_FLOATS("image/object/bbox/xmax"),
    [TOP] = DR_FLOATS("image/object/bbox/ymin"),
    [BOTTOM] = DR_FLOATS("image/object/bbox/ymax"),
    [AREA] = DR_FLOATS("image/object/area"),
    [LABEL] = DR_INTS("image/object/class/label"),
    [TEXT] = DR_STRINGS("image/object/class/text"),
    [CROWD] = DR_INTS("image/object/is_crowd"),
    [DIFFICULT] = DR_INTS("image/object/difficult"),
    [TO_SOURCE] = DR_FLOATS("image/to_source"),
    [FRAME_ID] = DR_STRINGS("image/frame_id"),
    [EDGES] = DR_FLOATS(NULL),
};

static const char *const own_names[KEY_COUNT];
static const char *const slim_names[KEY_COUNT] = {
    [LABEL] = "image/object/bbox/label",
    [TEXT] = "image/object/bbox/label_text",
    [DIFFICULT] = "image/object/bbox/difficult",
};
static const char *const tfds_names[KEY_COUNT] = {
    [IMAGE] = "image",
    [ORIGINAL_ID] = "image/id",
    [EDGES] = "objects/bbox",
    [AREA] = "objects/area",
    [LABEL] = "objects/label",
    [CROWD] = "objects/is_crowd",
    [DIFFICULT] = "objects/is_difficult",
};
static const char *const media_sequence_names[KEY_COUNT] = {
    [LEFT] = "region/bbox/xmin",   [RIGHT] = "region/bbox/xmax",   [TOP] = "region/bbox/ymin",
    [BOTTOM] = "region/bbox/ymax", [LABEL] = "region/label/index", [TEXT] = "region/label/string",
};

const dr_encoded_keys dr_object_detection_keys = {.names = own_names, .first_label = 1};
const dr_encoded_keys dr_tfds_keys = {.names = tfds_names, .class_file = "objects-label.labels.txt"};
static const dr_encoded_keys slim_keys = {.names = slim_names, .first_label = 1, .class_file = "labels.txt"};
static const dr_encoded_keys media_sequence_keys = {.names = media_sequence_names, .first_label = 1, .has_steps = true};

static const char *name_of(const dr_encoded_keys *keys, key which) {
    return keys->names[which] ? keys->names[which] : fields[which].name;
}

static bool has(const dr_example *example, const dr_encoded_keys *keys, key which) {
    return dr_example_find(example, name_of(keys, which)) != NULL;
}

const dr_encoded_keys *dr_encoded_keys_of(const dr_example *example) {
    const dr_encoded_keys *own = &dr_object_detection_keys;
    if (dr_example_find_list(example, DR_ENCODED_IMAGE_KEY)) return &media_sequence_keys;
    if (has(example, own, IMAGE) || has(example, own, LEFT)) {
        if (has(example, own, LABEL) || has(example, own, TEXT)) return own;
        return has(example, &slim_keys, LABEL) || has(example, &slim_keys, TEXT) ? &slim_keys : own;
    }
    return has(example, &dr_tfds_keys, IMAGE) && has(example, &dr_tfds_keys, EDGES) ? &dr_tfds_keys : NULL;
}

/* Raw pixels are just as common under that key. */
bool dr_holds_lone_image(const dr_example *example) {
    dr_bytes image = dr_single_string(example, tfds_names[IMAGE]);
    bool is_jpeg = dr_bytes_start_with(image, "\xff\xd8\xff") && memmem(image.data, DR_MIN(image.size, 10), "IF", 2);
    return is_jpeg || dr_bytes_start_with(image, "\x89PNG\r\n");
}

size_t dr_encoded_step_count(const dr_example *example) {
    return dr_example_find_list(example, DR_ENCODED_IMAGE_KEY)->count;
}

bool dr_encoded_reads(const dr_encoded_keys *keys, dr_bytes name) {
    for (key which = 0; which < KEY_COUNT; which++)
        if (name_of(keys, which) && dr_bytes_equal(name, dr_bytes_of(name_of(keys, which)))) return true;
    return false;
}

/* ---- Ids */

static dr_bytes last_part(dr_bytes path) {
    const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? (dr_bytes){slash + 1, path.size - (size_t)(slash + 1 - path.data)} : path;
}

/* The image's name without folder and ending. Where our `original_id` ends in that, it has the folders that tell
 * frames of one name apart; and a name without an image's ending is an id that the caller gave. */
static dr_bytes implied_id(dr_bytes filename, dr_bytes original_id) {
    if (!filename.data) return filename;
    dr_bytes name = last_part(filename), tail = last_part(original_id);
    const uint8_t *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    dr_bytes stem = {name.data, dot ? (size_t)(dot - name.data) : name.size};
    if (tail.size && dr_bytes_equal(tail, stem)) return original_id;
    if (!dot || !dr_bytes_equal(tail, name)) return stem;
    dr_path ending = dr_path_format("x%.*s", (int)DR_MIN(name.size - stem.size, 16), (const char *)dot);
    return dr_is_image_name(ending.text) ? stem : original_id;
}

bool dr_encoded_states_id(const char *filename, const char *original_id, const char *frame_id) {
    return !dr_bytes_equal(implied_id(dr_bytes_of(filename), dr_bytes_of(original_id)), dr_bytes_of(frame_id));
}

/* ---- Reading */

/* A feature without values where the record has none. */
static dr_feature find(const dr_encoded_keys *keys, const dr_example *example, key which, size_t step) {
    const char *name = name_of(keys, which);
    const dr_feature_list *list = name && keys->has_steps ? dr_example_find_list(example, name) : NULL;
    if (list) return step < list->count ? list->steps[step] : (dr_feature){0};
    const dr_feature *feature = name ? dr_example_find(example, name) : NULL;
    return feature ? *feature : (dr_feature){0};
}

static uint64_t length_bit(size_t length) { return (uint64_t)1 << length % 64; }

/* A bit for the length of each feature's name. Small records lack most keys, and this saves searching for those. */
static uint64_t name_lengths(const dr_example *example) {
    size_t count;
    uint64_t lengths = 0;
    const dr_feature *features = dr_example_features(example, &count);
    for (size_t i = 0; i < count; i++) lengths |= length_bit(features[i].name.size);
    return lengths;
}

static dr_status find_all(const dr_encoded_keys *keys, const dr_example *example, size_t step,
                          dr_feature found[KEY_COUNT], dr_error *err) {
    uint64_t lengths = keys->has_steps ? UINT64_MAX : name_lengths(example);
    for (key which = 0; which < KEY_COUNT; which++) {
        const char *name = name_of(keys, which);
        found[which] = (dr_feature){0};
        if (!name || !(lengths & length_bit(strlen(name)))) continue;
        dr_feature feature = find(keys, example, which, step);
        bool is_right = feature.count == 0 || feature.kind == fields[which].stored ||
                        (feature.kind == DR_FEATURE_INT64 && (which == ORIGINAL_ID || which == AREA));
        /* Other writers store numbers under these names, and a frame can do without them. */
        if (!is_right && which != SOURCE_ID && which != FRAME_ID && which != TO_SOURCE)
            return dr_fail(err, DR_ERR_DATA, "%s holds %s, not %s", name_of(keys, which),
                           dr_feature_kind_name(feature.kind), dr_feature_kind_name(fields[which].stored));
        found[which] = is_right ? feature : (dr_feature){0};
    }
    return DR_OK;
}

static dr_status count_boxes(const dr_encoded_keys *keys, const dr_feature found[KEY_COUNT], size_t *out,
                             dr_error *err) {
    static const key edges[] = {RIGHT, TOP, BOTTOM}, optional[] = {AREA, LABEL, TEXT, CROWD, DIFFICULT};
    key leader = keys->names[EDGES] ? EDGES : LEFT, odd = leader;
    size_t count = leader == EDGES ? found[EDGES].count / 4 : found[LEFT].count;
    if (found[EDGES].count % 4)
        return dr_fail(err, DR_ERR_DATA, "%s has %zu values, where a box takes 4", name_of(keys, EDGES),
                       found[EDGES].count);
    /* A sequence's regions may be points, which have labels and no edges. */
    for (size_t i = DR_COUNT(optional); i-- > 0 && (count || !keys->has_steps);)
        if (found[optional[i]].count && found[optional[i]].count != count) odd = optional[i];
    for (size_t i = DR_COUNT(edges); i-- > 0 && leader == LEFT;)
        if (found[edges[i]].count != count) odd = edges[i];
    if (odd != leader)
        return dr_fail(err, DR_ERR_DATA, "%s has %zu values, but %s has %zu%s", name_of(keys, odd), found[odd].count,
                       name_of(keys, leader), count, leader == EDGES ? " boxes" : "");
    *out = count;
    return DR_OK;
}

/* These give 0, or nothing, where the feature is absent. */
static int64_t int_at(dr_feature feature, size_t i) { return feature.count ? ((const int64_t *)feature.values)[i] : 0; }

static float float_at(dr_feature feature, size_t i) {
    return feature.count && feature.kind == DR_FEATURE_FLOAT ? ((const float *)feature.values)[i]
                                                             : (float)int_at(feature, i);
}

static dr_bytes string_at(dr_feature feature, size_t i) {
    return feature.count ? ((const dr_bytes *)feature.values)[i] : (dr_bytes){0};
}

static dr_box box_at(const dr_feature found[KEY_COUNT], size_t i) {
    bool is_packed = found[EDGES].count > 0;
    return (dr_box){.top = is_packed ? float_at(found[EDGES], 4 * i) : float_at(found[TOP], i),
                    .left = is_packed ? float_at(found[EDGES], 4 * i + 1) : float_at(found[LEFT], i),
                    .bottom = is_packed ? float_at(found[EDGES], 4 * i + 2) : float_at(found[BOTTOM], i),
                    .right = is_packed ? float_at(found[EDGES], 4 * i + 3) : float_at(found[RIGHT], i),
                    .area = float_at(found[AREA], i),
                    .place = (uint32_t)i + 1,
                    .flags = (int_at(found[CROWD], i) ? DR_BOX_CROWD : 0) |
                             (int_at(found[DIFFICULT], i) ? DR_BOX_DIFFICULT : 0)};
}

static void read_names(const dr_feature found[KEY_COUNT], dr_frame_record *out) {
    out->filename = string_at(found[FILENAME], 0);
    if (found[ORIGINAL_ID].count && found[ORIGINAL_ID].kind == DR_FEATURE_INT64) {
        snprintf(out->id_digits, sizeof out->id_digits, "%" PRId64, int_at(found[ORIGINAL_ID], 0));
        out->original_id = dr_bytes_of(out->id_digits);
    } else {
        out->original_id = string_at(found[ORIGINAL_ID], 0);
    }
    out->id = found[FRAME_ID].count ? string_at(found[FRAME_ID], 0) : implied_id(out->filename, out->original_id);
    if (!found[ORIGINAL_ID].count) out->original_id = string_at(found[SOURCE_ID], 0);
    if (!out->id.size) out->id = out->original_id;
}

dr_status dr_encoded_read(const dr_encoded_keys *keys, const dr_example *example, size_t step, const dr_limits *limits,
                          dr_frame_record *out, dr_error *err) {
    dr_feature found[KEY_COUNT];
    DR_TRY(find_all(keys, example, step, found, err));
    read_names(found, out);
    out->image = string_at(found[IMAGE], 0);
    out->format = string_at(found[FORMAT], 0);
    out->size[0] = (uint32_t)DR_MIN(DR_MAX(int_at(found[HEIGHT], 0), 0), UINT32_MAX);
    out->size[1] = (uint32_t)DR_MIN(DR_MAX(int_at(found[WIDTH], 0), 0), UINT32_MAX);
    out->has_text_list = found[TEXT].name.data != NULL;
    out->has_to_source = found[TO_SOURCE].count == DR_COUNT(out->to_source);
    if (out->has_to_source) memcpy(out->to_source, found[TO_SOURCE].values, sizeof out->to_source);
    DR_TRY(count_boxes(keys, found, &out->stated_boxes, err));
    if (!found[IMAGE].count && !keys->has_steps) return dr_fail(err, DR_ERR_DATA, "it has no %s", name_of(keys, IMAGE));
    for (size_t i = 0; i < out->stated_boxes; i++) {
        dr_stated_class stated = {
            .text = string_at(found[TEXT], i), .has_label = found[LABEL].count > 0, .label = int_at(found[LABEL], i)};
        DR_TRY(dr_frame_record_add(out, box_at(found, i), stated, limits, err));
    }
    return DR_OK;
}

/* ---- Writing */

dr_schema dr_encoded_schema(bool with_stated_ids, const dr_shape_layout *shapes, dr_arena *arena) {
    dr_field *all = dr_arena_alloc(arena, KEY_COUNT + DR_MOST_SHAPE_FEATURES, sizeof *all);
    if (!all) return (dr_schema){0};
    size_t count = with_stated_ids ? FRAME_ID + 1 : FRAME_ID;
    memcpy(all, fields, count * sizeof *all);
    for (size_t i = 0; i < DR_MOST_SHAPE_FEATURES; i++)
        if (shapes->fields[i].name) all[count++] = shapes->fields[i];
    return (dr_schema){.fields = all, .count = count};
}

static void fill_columns(const dr_frame *frame, const dr_label *labels, void *const columns[KEY_COUNT]) {
    bool moved = dr_frame_moved(frame);
    size_t i = 0;
    DR_EACH_KEPT(box, frame) {
        double box_area = dr_box_area(box) * (double)frame->size[0] * (double)frame->size[1];
        ((float *)columns[LEFT])[i] = (float)box->left;
        ((float *)columns[RIGHT])[i] = (float)box->right;
        ((float *)columns[TOP])[i] = (float)box->top;
        ((float *)columns[BOTTOM])[i] = (float)box->bottom;
        ((float *)columns[AREA])[i] = box->area > 0 && !moved ? box->area : (float)box_area;
        ((int64_t *)columns[LABEL])[i] = labels[box->class_id].id;
        ((dr_bytes *)columns[TEXT])[i] = dr_bytes_of(labels[box->class_id].name);
        ((int64_t *)columns[CROWD])[i] = (box->flags & DR_BOX_CROWD) != 0;
        ((int64_t *)columns[DIFFICULT])[i] = (box->flags & DR_BOX_DIFFICULT) != 0;
        i++;
    }
}

static dr_feature feature_of(key which, size_t count, const void *values) {
    return (dr_feature){
        .name = dr_bytes_of(fields[which].name), .kind = fields[which].stored, .count = count, .values = values};
}

dr_status dr_encoded_record(dr_frame *frame, const dr_encoded_image *image, const dr_label *labels, dr_buf *out,
                            dr_error *err) {
    static const key of_boxes[] = {LEFT, RIGHT, TOP, BOTTOM, AREA, LABEL, TEXT, CROWD, DIFFICULT};
    char source_id[24];
    snprintf(source_id, sizeof source_id, "%" PRIu64, image->source_id);
    const dr_bytes strings[KEY_COUNT] = {[IMAGE] = image->encoded,
                                         [FORMAT] = dr_bytes_of(image->format),
                                         [FILENAME] = dr_bytes_of(image->filename),
                                         [SOURCE_ID] = dr_bytes_of(source_id),
                                         [ORIGINAL_ID] = dr_bytes_of(image->original_id),
                                         [FRAME_ID] = dr_bytes_of(image->frame_id)};
    const int64_t size[2] = {(int64_t)frame->size[0], (int64_t)frame->size[1]};
    dr_feature features[KEY_COUNT + DR_MOST_SHAPE_FEATURES];
    size_t count = 0;
    for (key which = IMAGE; which <= ORIGINAL_ID; which++) features[count++] = feature_of(which, 1, &strings[which]);
    features[count++] = feature_of(HEIGHT, 1, &size[0]);
    features[count++] = feature_of(WIDTH, 1, &size[1]);

    size_t box_count = dr_frame_kept_count(frame), column_bytes = box_count * sizeof(dr_bytes);
    uint8_t *memory = dr_buf_reset(&frame->scratch, DR_COUNT(of_boxes) * column_bytes);
    if (!memory) return dr_fail_nomem(err);
    void *columns[KEY_COUNT] = {0};
    for (size_t i = 0; i < DR_COUNT(of_boxes); i++) {
        columns[of_boxes[i]] = memory + i * column_bytes;
        features[count++] = feature_of(of_boxes[i], box_count, columns[of_boxes[i]]);
    }
    fill_columns(frame, labels, columns);

    if (image->to_source) features[count++] = feature_of(TO_SOURCE, 4, image->to_source);
    if (dr_encoded_states_id(image->filename, image->original_id, image->frame_id))
        features[count++] = feature_of(FRAME_ID, 1, &strings[FRAME_ID]);
    for (size_t i = 0; i < image->shapes->count; i++) features[count++] = image->shapes->features[i];
    return dr_record_of_example(features, count, out, err);
}
