/* Writes the one form that TensorFlow's own parser takes: packed numbers, and the key before the value. */
#include <detrec/example.h>

#include "record/wire.h"

static size_t varint_size(uint64_t value) { return (size_t)(70 - __builtin_clzll(value | 1)) / 7; }

/* A length-delimited field with a one-byte tag. */
static size_t field_size(size_t body_size) { return 1 + varint_size(body_size) + body_size; }

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static uint8_t *put_field_start(uint8_t *out, unsigned field, size_t body_size) {
    *out++ = (uint8_t)DR_TAG(field, DR_WIRE_LENGTH);
    return put_varint(out, body_size);
}

static uint8_t *put_first_field(uint8_t *out, dr_bytes body) {
    out = put_field_start(out, 1, body.size);
    if (body.size) memcpy(out, body.data, body.size);
    return out + body.size;
}

/* The bodies of a map entry's nested messages, from the inside out. */
typedef struct {
    size_t packed, list, feature, entry;
} entry_sizes;

static entry_sizes measure(const dr_feature *feature) {
    entry_sizes sizes = {0};
    if (feature->kind == DR_FEATURE_BYTES)
        for (size_t i = 0; i < feature->count; i++)
            sizes.list += field_size(((const dr_bytes *)feature->values)[i].size);
    if (feature->kind == DR_FEATURE_INT64)
        for (size_t i = 0; i < feature->count; i++) sizes.packed += varint_size(((const uint64_t *)feature->values)[i]);
    if (feature->kind == DR_FEATURE_FLOAT) sizes.packed = feature->count * sizeof(float);
    if (sizes.packed) sizes.list = field_size(sizes.packed);
    if (feature->kind != DR_FEATURE_NONE) sizes.feature = field_size(sizes.list);
    sizes.entry = field_size(feature->name.size) + field_size(sizes.feature);
    return sizes;
}

static uint8_t *put_entry(uint8_t *out, const dr_feature *feature) {
    entry_sizes sizes = measure(feature);
    out = put_field_start(out, 1, sizes.entry);
    out = put_first_field(out, feature->name);
    out = put_field_start(out, 2, sizes.feature);
    if (feature->kind != DR_FEATURE_NONE) out = put_field_start(out, feature->kind, sizes.list);
    if (sizes.list == 0) return out;
    if (feature->kind == DR_FEATURE_FLOAT) return put_first_field(out, (dr_bytes){feature->values, sizes.packed});
    if (feature->kind == DR_FEATURE_INT64) out = put_field_start(out, 1, sizes.packed);
    for (size_t i = 0; i < feature->count; i++)
        out = feature->kind == DR_FEATURE_INT64 ? put_varint(out, ((const uint64_t *)feature->values)[i])
                                                : put_first_field(out, ((const dr_bytes *)feature->values)[i]);
    return out;
}

static size_t features_size(const dr_feature *features, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += field_size(measure(&features[i]).entry);
    return size;
}

size_t dr_example_size(const dr_feature *features, size_t count) { return field_size(features_size(features, count)); }

void dr_example_encode(const dr_feature *features, size_t count, uint8_t *out) {
    out = put_field_start(out, 1, features_size(features, count));
    for (size_t i = 0; i < count; i++) out = put_entry(out, &features[i]);
}
