/* One pass over an Example, which gives up at the first field that is not in the usual order and form. */
#include "record/example_pick.h"

#include "base/utf8.h"
#include "record/wire.h"

/* A length-delimited field with this one-byte tag. */
static inline bool take_field(dr_wire *wire, unsigned field, dr_wire *body) {
    if (dr_wire_left(wire) < 2 || wire->at[0] != DR_TAG(field, DR_WIRE_LENGTH)) return false;
    uint8_t size = wire->at[1];
    wire->at += size < 0x80 ? 2 : 1;
    return size < 0x80 ? dr_wire_take(wire, size, body) : dr_wire_nested(wire, body);
}

static inline bool take_last_field(dr_wire wire, unsigned field, dr_wire *body) {
    return take_field(&wire, field, body) && wire.at == wire.end;
}

/* Values that were handed out must not move, so the buffer grows only for the next message. */
static inline bool has_room(dr_buf *values, size_t size) {
    if (size <= values->capacity - values->size) return true;
    dr_buf_reserve(values, size + values->size);
    return false;
}

static inline bool read_list(dr_buf *values, dr_wire list, dr_feature *feature) {
    dr_wire run = list;
    size_t count = 0;
    feature->values = values->data + values->size;
    if (feature->kind == DR_FEATURE_BYTES) {
        for (; list.at != list.end; count++) {
            if (!take_field(&list, 1, &run) || !has_room(values, sizeof(dr_bytes))) return false;
            *(dr_bytes *)(values->data + values->size) = dr_wire_bytes(run);
            values->size += sizeof(dr_bytes);
        }
    } else if (list.at != list.end && !take_last_field(list, 1, &run)) {
        return false;
    } else if (feature->kind == DR_FEATURE_FLOAT) {
        if (dr_wire_left(&run) % sizeof(float)) return false;
        feature->values = run.at;
        count = dr_wire_left(&run) / sizeof(float);
    } else {
        if (!has_room(values, dr_wire_left(&run) * sizeof(uint64_t))) return false;
        uint64_t *numbers = (uint64_t *)(values->data + values->size);
        for (uint64_t number; run.at != run.end; numbers[count++] = number)
            if (!dr_wire_varint(&run, &number)) return false;
        values->size += count * sizeof(uint64_t);
    }
    feature->count = count;
    return true;
}

/* Names are too short to be worth a call of memcmp(). */
static inline bool same_name(dr_bytes a, dr_bytes b) {
    if (a.size != b.size) return false;
    uint64_t difference = 0;
    size_t at = 0;
    for (; at + 8 <= a.size; at += 8) difference |= dr_load_le64(a.data + at) ^ dr_load_le64(b.data + at);
    for (; at < a.size; at++) difference |= a.data[at] ^ b.data[at];
    return difference == 0;
}

static inline dr_feature *find(dr_picker *picker, size_t entry, dr_bytes name) {
    uint32_t *last = &picker->last_index[entry % DR_PICK_REMEMBERED];
    if (*last < picker->count && same_name(picker->features[*last].name, name)) return &picker->features[*last];
    int64_t number = dr_names_find_bytes(picker->numbers, name);
    if (number < 0) return NULL;
    *last = (uint32_t)number;
    return &picker->features[number];
}

bool dr_example_pick(dr_picker *picker, dr_bytes payload) {
    enum { FIRST_VALUES_BYTES = 4096 };
    dr_wire entries, entry, key, value, list;
    dr_feature other;
    dr_buf_clear(&picker->values);
    picker->saw_others = false;
    if (!picker->values.data && !dr_buf_reserve(&picker->values, FIRST_VALUES_BYTES)) return false;
    for (size_t i = 0; i < picker->count; i++) {
        picker->features[i].kind = DR_FEATURE_NONE;
        picker->features[i].count = 0;
    }
    if (!take_last_field(dr_wire_of(payload), 1, &entries)) return false;
    for (size_t i = 0; entries.at != entries.end; i++) {
        if (!take_field(&entries, 1, &entry) || !take_field(&entry, 1, &key) || !take_last_field(entry, 2, &value))
            return false;
        unsigned kind = value.at == value.end ? 0 : *value.at >> 3;
        if (kind < DR_FEATURE_BYTES || kind > DR_FEATURE_INT64 || !take_last_field(value, kind, &list)) return false;
        dr_feature *feature = find(picker, i, dr_wire_bytes(key));
        if (!feature) {
            /* It is read all the same, so that what is malformed does not depend on what is asked for. */
            if (!dr_utf8_valid(dr_wire_bytes(key))) return false;
            picker->saw_others = true;
            feature = &other;
        }
        feature->kind = (dr_feature_kind)kind;
        if (!read_list(&picker->values, list, feature)) return false;
    }
    return true;
}
