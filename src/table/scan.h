/* Looking at eight bytes of text at a time. Most fields fit one word, so their length costs no mispredicted branch. */
#pragma once

#include "base/common.h"

#define DR_EACH_BYTE(byte) (0x0101010101010101u * (uint64_t)(byte))

/* Sets the top bit of the bytes that equal `byte`. Only the lowest mark is exact, since a borrow may mark later ones.
 */
static inline uint64_t dr_mark_equal(uint64_t word, uint8_t byte) {
    word ^= DR_EACH_BYTE(byte);
    return (word - DR_EACH_BYTE(1)) & ~word & DR_EACH_BYTE(0x80);
}

/* The first line end, `a` or `b`; else `end`. */
static inline const uint8_t *dr_find_stop(const uint8_t *at, const uint8_t *end, uint8_t a, uint8_t b) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = dr_load_le64(at);
        uint64_t marks =
            dr_mark_equal(word, a) | dr_mark_equal(word, b) | dr_mark_equal(word, '\n') | dr_mark_equal(word, '\r');
        if (marks) return at + __builtin_ctzll(marks) / 8;
    }
    while (at < end && *at != a && *at != b && *at != '\n' && *at != '\r') at++;
    return at;
}
