/* Drawing on RGB pixels. Everything is clipped to the image. Colours are 0xRRGGBB. */
#pragma once

#include "image/image.h"
#include "inspect/draw/font.h"

enum { DR_BLACK = 0x000000, DR_WHITE = 0xffffff, DR_OPAQUE = 256 };

/* Unlike a dr_rect, it may lie partly outside. The far edges are not part of it. */
typedef struct dr_patch {
    int top, left, bottom, right;
} dr_patch;

uint32_t dr_class_colour(uint32_t number);

/* `opacity` goes up to DR_OPAQUE. */
void dr_paint_fill(dr_image image, dr_patch patch, uint32_t colour, int opacity);
/* The line lies inside the patch. */
void dr_paint_outline(dr_image image, dr_patch patch, int thickness, uint32_t colour);
/* Black and white by turns, which shows on any picture. */
void dr_paint_dashes(dr_image image, dr_patch patch);

/* A tag is text on a solid background. `scale` is the side of a font pixel. */
static inline int dr_tag_height(int scale) { return (DR_GLYPH_HEIGHT + 2) * scale; }
int dr_tag_width(const char *text, int scale);
void dr_paint_tag(dr_image image, int top, int left, const char *text, int scale, uint32_t background);
