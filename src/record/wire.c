/* Skips a field of any wire type, nested groups included. */
#include "record/wire.h"

/* The depth at which the protobuf library gives up. */
enum { MAX_GROUP_DEPTH = 100 };

static bool skip_field(dr_wire *wire, uint32_t tag, int depth) {
    uint64_t number;
    dr_wire body;
    switch (tag & 7) {
    case DR_WIRE_VARINT: return dr_wire_varint(wire, &number);
    case DR_WIRE_FIXED64: return dr_wire_take(wire, 8, &body);
    case DR_WIRE_LENGTH: return dr_wire_nested(wire, &body);
    case DR_WIRE_FIXED32: return dr_wire_take(wire, 4, &body);
    case DR_WIRE_GROUP:
        for (uint32_t inner; depth < MAX_GROUP_DEPTH && dr_wire_tag(wire, &inner);) {
            if (inner == DR_TAG(tag >> 3, DR_WIRE_GROUP_END)) return true;
            if (!skip_field(wire, inner, depth + 1)) break;
        }
        return false;
    default: return false;
    }
}

bool dr_wire_skip(dr_wire *wire, uint32_t tag) { return skip_field(wire, tag, 0); }
