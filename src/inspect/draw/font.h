/* A small proportional bitmap font for ASCII. */
#pragma once

#include "base/common.h"

enum { DR_GLYPH_HEIGHT = 9 };

typedef struct dr_glyph {
    uint8_t rows[DR_GLYPH_HEIGHT]; /* Bit 0 is the leftmost pixel. */
    int width;
} dr_glyph;

static inline bool dr_font_has(uint8_t character) { return character >= ' ' && character <= '~'; }
/* A question mark for what the font lacks. */
dr_glyph dr_glyph_of(uint8_t character);
/* Whether it has every character, and the text would show at all. */
bool dr_font_can_write(dr_bytes text);
