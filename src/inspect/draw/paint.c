/* Draws filled rectangles, outlines and text labels, and picks a colour for each class. */
#include "inspect/draw/paint.h"

uint32_t dr_class_colour(uint32_t number) {
    static const uint32_t first[] = {0xff5d5d, 0x2fb7ff, 0xffc928, 0x3ddc84, 0xc58bff, 0xff922e, 0x26e0d4,
                                     0xff7ac8, 0xb4e33d, 0x5c7cfa, 0xd9a679, 0xb8c7d9, 0xe03fd8, 0x14a86c,
                                     0xfff59d, 0xd2691e, 0x8f5bff, 0xffc9d6, 0x1aa3bd, 0xa5f3fc};
    if (number < DR_COUNT(first)) return first[number];
    /* Neighbouring classes differ in hue by about the golden angle, and also in brightness. */
    int hue = (int)(number % 360) * 137 % 360, high = 255 - 35 * (int)(number % 3), low = 30 + 45 * (int)(number % 2);
    uint32_t colour = 0;
    for (int peak = 0; peak < 360; peak += 120) {
        int distance = abs((hue - peak + 540) % 360 - 180);
        colour = colour << 8 | (uint32_t)(low + (high - low) * DR_MIN(DR_MAX(120 - distance, 0), 60) / 60);
    }
    return colour;
}

void dr_paint_fill(dr_image image, dr_patch patch, uint32_t colour, int opacity) {
    int bottom = DR_MIN(patch.bottom, (int)image.height), right = DR_MIN(patch.right, (int)image.width);
    for (int y = DR_MAX(patch.top, 0); y < bottom; y++)
        for (int x = DR_MAX(patch.left, 0); x < right; x++) {
            uint8_t *pixel = dr_image_row(image, (size_t)y) + (size_t)x * 3;
            for (int i = 0; i < 3; i++) {
                int paint = (int)(colour >> (16 - 8 * i) & 255);
                pixel[i] = (uint8_t)((pixel[i] * (DR_OPAQUE - opacity) + paint * opacity) / DR_OPAQUE);
            }
        }
}

void dr_paint_outline(dr_image image, dr_patch p, int thickness, uint32_t colour) {
    int down = DR_MIN(thickness, p.bottom - p.top), across = DR_MIN(thickness, p.right - p.left);
    dr_patch top = p, bottom = p, left = p, right = p;
    top.bottom = p.top + down;
    bottom.top = p.bottom - down;
    left.right = p.left + across;
    right.left = p.right - across;
    dr_paint_fill(image, top, colour, DR_OPAQUE);
    dr_paint_fill(image, bottom, colour, DR_OPAQUE);
    dr_paint_fill(image, left, colour, DR_OPAQUE);
    dr_paint_fill(image, right, colour, DR_OPAQUE);
}

static void dash_at(dr_image image, int y, int x) {
    dr_patch pixel = {.top = y, .left = x, .bottom = y + 1, .right = x + 1};
    dr_paint_fill(image, pixel, (y + x) & 4 ? DR_WHITE : DR_BLACK, DR_OPAQUE);
}

void dr_paint_dashes(dr_image image, dr_patch p) {
    for (int x = p.left; x < p.right; x++) {
        dash_at(image, p.top, x);
        dash_at(image, p.bottom - 1, x);
    }
    for (int y = p.top; y < p.bottom; y++) {
        dash_at(image, y, p.left);
        dash_at(image, y, p.right - 1);
    }
}

int dr_tag_width(const char *text, int scale) {
    int width = 3;
    for (; *text; text++) width += dr_glyph_of((uint8_t)*text).width + 1;
    return width * scale;
}

void dr_paint_tag(dr_image image, int top, int left, const char *text, int scale, uint32_t background) {
    uint32_t brightness = 3 * (background >> 16) + 6 * (background >> 8 & 255) + (background & 255);
    uint32_t ink = brightness > 1150 ? DR_BLACK : DR_WHITE;
    dr_patch tag = {
        .top = top, .left = left, .bottom = top + dr_tag_height(scale), .right = left + dr_tag_width(text, scale)};
    dr_paint_fill(image, tag, background, DR_OPAQUE);
    top += (3 * scale + 1) / 2;
    left += 2 * scale;
    for (; *text; text++) {
        dr_glyph glyph = dr_glyph_of((uint8_t)*text);
        for (int row = 0; row < DR_GLYPH_HEIGHT; row++)
            for (int column = 0; column < glyph.width; column++) {
                int y = top + row * scale, x = left + column * scale;
                dr_patch dot = {.top = y, .left = x, .bottom = y + scale, .right = x + scale};
                if (glyph.rows[row] >> column & 1) dr_paint_fill(image, dot, ink, DR_OPAQUE);
            }
        left += (glyph.width + 1) * scale;
    }
}
