/* Protobuf's wire format. Each read moves the cursor on, and gives false for malformed input. */
#pragma once

#include "base/common.h"

typedef struct dr_wire {
    const uint8_t *at, *end;
} dr_wire;

enum { DR_WIRE_VARINT, DR_WIRE_FIXED64, DR_WIRE_LENGTH, DR_WIRE_GROUP, DR_WIRE_GROUP_END, DR_WIRE_FIXED32 };
#define DR_TAG(field, wire_type) ((uint32_t)(field) << 3 | (wire_type))

static inline dr_wire dr_wire_of(dr_bytes bytes) {
    return (dr_wire){.at = bytes.data, .end = bytes.size ? bytes.data + bytes.size : bytes.data};
}
static inline size_t dr_wire_left(const dr_wire *wire) { return (size_t)(wire->end - wire->at); }
static inline dr_bytes dr_wire_bytes(dr_wire wire) { return (dr_bytes){wire.at, dr_wire_left(&wire)}; }

static inline bool dr_wire_varint(dr_wire *wire, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 70 && wire->at != wire->end; shift += 7) {
        uint8_t byte = *wire->at++;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static inline bool dr_wire_tag(dr_wire *wire, uint32_t *tag) {
    uint64_t value;
    bool valid = dr_wire_varint(wire, &value) && value >> 3 != 0 && value <= UINT32_MAX;
    *tag = (uint32_t)value;
    return valid;
}

static inline bool dr_wire_take(dr_wire *wire, uint64_t size, dr_wire *taken) {
    if (size > dr_wire_left(wire)) return false;
    *taken = (dr_wire){.at = wire->at, .end = wire->at + size};
    wire->at += size;
    return true;
}

/* The body of a length-delimited field. */
static inline bool dr_wire_nested(dr_wire *wire, dr_wire *body) {
    uint64_t size;
    return dr_wire_varint(wire, &size) && dr_wire_take(wire, size, body);
}

/* Passes over the field whose tag was just read. */
bool dr_wire_skip(dr_wire *wire, uint32_t tag);
