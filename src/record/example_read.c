/* The full parser of Example and SequenceExample, which takes every encoding that protobuf allows. */
#include <detrec/example.h>

#include "base/utf8.h"
#include "record/wire.h"

/* The arrays move as they grow, so a parse notes where each item starts and sets the pointers at its end. Every named
 * struct starts with its name, which lets them share the sorting and searching. */
typedef struct {
    dr_feature feature; /* For a list: its name, and its steps as the count. */
    size_t start, arrival;
} parsed_item;

typedef DR_LIST(parsed_item) parsed_items;

struct dr_example {
    parsed_items parsed_features, parsed_lists, parsed_steps;
    dr_buf values;                 /* Of all features, each run starting at a multiple of 8. */
    dr_buf features, lists, steps; /* The public structs. */
    const uint8_t *last_field;     /* For the message. */
    bool out_of_memory;
};

enum { FIRST = DR_TAG(1, DR_WIRE_LENGTH), SECOND = DR_TAG(2, DR_WIRE_LENGTH), THIRD = DR_TAG(3, DR_WIRE_LENGTH) };

dr_status dr_example_new(dr_example **out, dr_error *err) {
    *out = calloc(1, sizeof **out);
    return *out ? DR_OK : dr_fail_nomem(err);
}

static bool next_tag(dr_example *e, dr_wire *wire, uint32_t *tag) {
    e->last_field = wire->at;
    return dr_wire_tag(wire, tag);
}

static parsed_item *add_item(dr_example *e, parsed_items *items, size_t start) {
    parsed_item *item = DR_PUSH(items);
    if (item) *item = (parsed_item){.start = start, .arrival = items->count};
    e->out_of_memory |= !item;
    return item;
}

static size_t aligned_values_end(dr_example *e) {
    dr_buf_extend(&e->values, -e->values.size & 7);
    return e->values.size;
}

static bool add_values(dr_example *e, dr_feature *feature, const void *values, size_t count, size_t item_size) {
    dr_buf_append(&e->values, values, count * item_size);
    feature->count += count;
    return !e->values.failed;
}

static bool read_int(dr_example *e, dr_wire *wire, dr_feature *feature) {
    uint64_t value;
    return dr_wire_varint(wire, &value) && add_values(e, feature, &value, 1, sizeof value);
}

static bool read_run(dr_example *e, dr_wire run, dr_feature *feature) {
    dr_bytes bytes = dr_wire_bytes(run);
    if (feature->kind == DR_FEATURE_BYTES) return add_values(e, feature, &bytes, 1, sizeof bytes);
    if (feature->kind == DR_FEATURE_FLOAT)
        return bytes.size % sizeof(float) == 0 &&
               add_values(e, feature, bytes.data, bytes.size / sizeof(float), sizeof(float));
    while (run.at != run.end)
        if (!read_int(e, &run, feature)) return false;
    return true;
}

/* A BytesList, FloatList or Int64List, packed or not. */
static bool read_values(dr_example *e, dr_wire wire, dr_feature *feature) {
    bool ok = true;
    for (uint32_t tag; ok && wire.at != wire.end;) {
        dr_wire run;
        if (!next_tag(e, &wire, &tag)) return false;
        if (tag == FIRST)
            ok = dr_wire_nested(&wire, &run) && read_run(e, run, feature);
        else if (tag == DR_TAG(1, DR_WIRE_FIXED32) && feature->kind == DR_FEATURE_FLOAT)
            ok = dr_wire_take(&wire, sizeof(float), &run) && read_run(e, run, feature);
        else if (tag == DR_TAG(1, DR_WIRE_VARINT) && feature->kind == DR_FEATURE_INT64)
            ok = read_int(e, &wire, feature);
        else
            ok = dr_wire_skip(&wire, tag);
    }
    return ok;
}

/* Calls `read` for each length-delimited field up to `last_tag`, and passes over all other fields. */
typedef bool (*field_fn)(dr_example *e, uint32_t tag, dr_wire body, parsed_item *item);
static inline bool read_message(dr_example *e, dr_wire wire, uint32_t last_tag, field_fn read, parsed_item *item) {
    for (uint32_t tag; wire.at != wire.end;) {
        dr_wire body;
        if (!next_tag(e, &wire, &tag)) return false;
        bool known = tag <= last_tag && (tag & 7) == DR_WIRE_LENGTH;
        if (!known && !dr_wire_skip(&wire, tag)) return false;
        if (known && !(dr_wire_nested(&wire, &body) && read(e, tag, body, item))) return false;
    }
    return true;
}

static bool read_feature_field(dr_example *e, uint32_t tag, dr_wire body, parsed_item *item) {
    /* The field numbers are the kinds. Another kind replaces the values so far, and the same kind adds to them. */
    dr_feature_kind kind = (dr_feature_kind)(tag >> 3);
    if (kind != item->feature.kind) {
        item->feature.kind = kind;
        item->feature.count = 0;
        item->start = aligned_values_end(e);
    }
    return read_values(e, body, &item->feature);
}

static bool read_key(dr_wire body, parsed_item *item) {
    item->feature.name = dr_wire_bytes(body);
    return dr_utf8_valid(item->feature.name);
}

static bool read_feature_entry_field(dr_example *e, uint32_t tag, dr_wire body, parsed_item *item) {
    return tag == FIRST ? read_key(body, item) : read_message(e, body, THIRD, read_feature_field, item);
}

static bool read_feature_entry(dr_example *e, uint32_t tag, dr_wire body, parsed_item *unused) {
    (void)tag;
    (void)unused;
    parsed_item *item = add_item(e, &e->parsed_features, 0);
    return item && read_message(e, body, SECOND, read_feature_entry_field, item);
}

static bool read_step(dr_example *e, uint32_t tag, dr_wire body, parsed_item *list) {
    (void)tag;
    parsed_item *step = add_item(e, &e->parsed_steps, 0);
    list->feature.count++;
    return step && read_message(e, body, THIRD, read_feature_field, step);
}

static bool read_list_entry_field(dr_example *e, uint32_t tag, dr_wire body, parsed_item *list) {
    return tag == FIRST ? read_key(body, list) : read_message(e, body, FIRST, read_step, list);
}

static bool read_list_entry(dr_example *e, uint32_t tag, dr_wire body, parsed_item *unused) {
    (void)tag;
    (void)unused;
    parsed_item *list = add_item(e, &e->parsed_lists, e->parsed_steps.count);
    return list && read_message(e, body, SECOND, read_list_entry_field, list);
}

static bool read_top_field(dr_example *e, uint32_t tag, dr_wire body, parsed_item *unused) {
    return read_message(e, body, FIRST, tag == FIRST ? read_feature_entry : read_list_entry, unused);
}

static int compare_names(const void *a, const void *b) {
    const dr_bytes *x = a, *y = b;
    int order = x->size && y->size ? memcmp(x->data, y->data, DR_MIN(x->size, y->size)) : 0;
    return order ? order : DR_COMPARE(x->size, y->size);
}

static int compare_items(const void *a, const void *b) {
    int order = compare_names(a, b);
    return order ? order : DR_COMPARE(((const parsed_item *)a)->arrival, ((const parsed_item *)b)->arrival);
}

/* Of entries with one key, the last wins. */
static void sort_and_drop_repeats(parsed_items *list) {
    if (list->count > 1) qsort(list->items, list->count, sizeof *list->items, compare_items);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (i + 1 == list->count || compare_names(&list->items[i], &list->items[i + 1]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static bool publish_features(const dr_example *e, const parsed_items *parsed, dr_buf *out) {
    dr_feature *features = dr_buf_reset(out, parsed->count * sizeof *features);
    for (size_t i = 0; features && i < parsed->count; i++) {
        features[i] = parsed->items[i].feature;
        features[i].values = e->values.data + parsed->items[i].start;
    }
    return features != NULL;
}

static bool publish(dr_example *e) {
    sort_and_drop_repeats(&e->parsed_features);
    sort_and_drop_repeats(&e->parsed_lists);
    dr_feature_list *lists = dr_buf_reset(&e->lists, e->parsed_lists.count * sizeof *lists);
    if (!lists || !dr_buf_reserve(&e->values, 0) || !publish_features(e, &e->parsed_steps, &e->steps)) return false;
    for (size_t i = 0; i < e->parsed_lists.count; i++) {
        const parsed_item *list = &e->parsed_lists.items[i];
        const dr_feature *steps = (dr_feature *)e->steps.data + list->start;
        lists[i] = (dr_feature_list){.name = list->feature.name, .count = list->feature.count, .steps = steps};
    }
    return publish_features(e, &e->parsed_features, &e->features);
}

dr_status dr_example_parse(dr_example *example, dr_bytes payload, dr_error *err) {
    example->parsed_features.count = example->parsed_lists.count = example->parsed_steps.count = 0;
    example->out_of_memory = false;
    dr_buf_clear(&example->values);
    bool parsed = read_message(example, dr_wire_of(payload), SECOND, read_top_field, NULL);
    if (parsed && publish(example)) return DR_OK;
    example->features.size = example->lists.size = 0;
    if (parsed || example->out_of_memory || example->values.failed) return dr_fail_nomem(err);
    return dr_fail(err, DR_ERR_DATA, "not an Example: malformed protobuf at byte %td of the payload",
                   example->last_field - payload.data);
}

const dr_feature *dr_example_features(const dr_example *example, size_t *count) {
    *count = example->features.size / sizeof(dr_feature);
    return (const dr_feature *)example->features.data;
}

const dr_feature_list *dr_example_lists(const dr_example *example, size_t *count) {
    *count = example->lists.size / sizeof(dr_feature_list);
    return (const dr_feature_list *)example->lists.data;
}

static const void *find_named(const dr_buf *items, size_t item_size, const char *name) {
    dr_bytes key = dr_bytes_of(name);
    return items->size ? bsearch(&key, items->data, items->size / item_size, item_size, compare_names) : NULL;
}

const dr_feature *dr_example_find(const dr_example *example, const char *name) {
    return find_named(&example->features, sizeof(dr_feature), name);
}

const dr_feature_list *dr_example_find_list(const dr_example *example, const char *name) {
    return find_named(&example->lists, sizeof(dr_feature_list), name);
}

void dr_example_free(dr_example *example) {
    if (!example) return;
    free(example->parsed_features.items);
    free(example->parsed_lists.items);
    free(example->parsed_steps.items);
    dr_buf_free(&example->values);
    dr_buf_free(&example->features);
    dr_buf_free(&example->lists);
    dr_buf_free(&example->steps);
    free(example);
}
