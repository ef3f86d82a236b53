/* Protobufs carry no type, so this goes by the shape of the outermost fields. */
#include "record/other_message.h"

#include "record/wire.h"

enum { FIRST = DR_TAG(1, DR_WIRE_LENGTH), SECOND = DR_TAG(2, DR_WIRE_LENGTH) };

/* An Example opens with its map, the map's first entry and that entry's key. The lengths are not trusted. */
static bool opens_as_example(dr_wire wire) {
    for (int depth = 0; depth < 3; depth++) {
        uint32_t tag;
        uint64_t length;
        if (!dr_wire_tag(&wire, &tag) || !dr_wire_varint(&wire, &length)) return false;
        if (tag != FIRST && (depth > 0 || tag != SECOND)) return false;
    }
    return true;
}

bool dr_is_other_message(dr_bytes payload, const dr_example *parsed) {
    if (parsed) {
        size_t feature_count, list_count;
        dr_example_features(parsed, &feature_count);
        dr_example_lists(parsed, &list_count);
        if (feature_count || list_count) return false;
    }
    bool has_other_fields = false;
    for (dr_wire wire = dr_wire_of(payload); dr_wire_left(&wire);) {
        uint32_t tag;
        if (!dr_wire_tag(&wire, &tag) || !dr_wire_skip(&wire, tag)) return false;
        has_other_fields |= tag != FIRST && tag != SECOND;
    }
    return has_other_fields || (!parsed && !opens_as_example(dr_wire_of(payload)));
}
