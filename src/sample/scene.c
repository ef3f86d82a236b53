/* Paints houses, trees, a road and five classes of object out of rectangles, discs and rings. */
#include "sample/scene.h"

#include <math.h>

enum { HORIZON = 175 };

typedef struct {
    uint8_t rgb[3];
} colour;

/* The pixels that have been painted. `bottom` and `right` lie just outside. */
typedef struct {
    size_t top, left, bottom, right;
} extent;

typedef enum { BLOCK, DISC, RING } shape;
typedef enum { BODY, TRIM, GLASS, TYRE, SKIN, PAINT_COUNT } paint;

/* Edges are fractions of the object's box. */
typedef struct {
    shape shape;
    paint paint;
    double top, left, bottom, right;
} part;

/* Outline, proportions and colour all differ between classes, so that a small model can learn them quickly. */
static const struct object_kind {
    const char *name;
    double share, height_metres, width_metres;
    colour body, trim;
    part parts[8]; /* Ends with an empty one. */
} kinds[] = {
    {.name = "Car",
     .share = 0.34,
     .height_metres = 1.5,
     .width_metres = 3.9,
     .body = {{205, 40, 40}},
     .trim = {{250, 230, 120}},
     .parts = {{BLOCK, BODY, 0, .22, .45, .74},
               {BLOCK, BODY, .4, 0, .84, 1},
               {BLOCK, GLASS, .08, .26, .38, .46},
               {BLOCK, GLASS, .08, .5, .38, .7},
               {BLOCK, TRIM, .48, .94, .6, 1},
               {DISC, TYRE, .6, .12, 1, .28},
               {DISC, TYRE, .6, .7, 1, .86}}},
    {.name = "Van",
     .share = 0.18,
     .height_metres = 2.2,
     .width_metres = 4.0,
     .body = {{235, 235, 240}},
     .trim = {{40, 90, 200}},
     .parts = {{BLOCK, BODY, 0, 0, .86, .86},
               {BLOCK, BODY, .42, .8, .86, 1},
               {BLOCK, GLASS, .1, .62, .4, .82},
               {BLOCK, TRIM, .5, 0, .62, 1},
               {DISC, TYRE, .7, .1, 1, .27},
               {DISC, TYRE, .7, .72, 1, .89}}},
    {.name = "Truck",
     .share = 0.08,
     .height_metres = 3.0,
     .width_metres = 6.2,
     .body = {{240, 150, 30}},
     .trim = {{90, 60, 130}},
     .parts = {{BLOCK, BODY, 0, 0, .8, .74},
               {BLOCK, TRIM, .3, .76, .86, 1},
               {BLOCK, GLASS, .36, .86, .55, .98},
               {DISC, TYRE, .74, .06, 1, .19},
               {DISC, TYRE, .74, .21, 1, .34},
               {DISC, TYRE, .74, .81, 1, .94}}},
    {.name = "Pedestrian",
     .share = 0.22,
     .height_metres = 1.8,
     .width_metres = 0.7,
     .body = {{40, 190, 70}},
     .trim = {{30, 40, 120}},
     .parts = {{DISC, SKIN, 0, .28, .17, .72},
               {BLOCK, BODY, .16, .2, .56, .8},
               {BLOCK, BODY, .18, 0, .48, 1},
               {BLOCK, TRIM, .55, .2, 1, .45},
               {BLOCK, TRIM, .55, .55, 1, .8}}},
    {.name = "Cyclist",
     .share = 0.18,
     .height_metres = 1.8,
     .width_metres = 1.8,
     .body = {{225, 60, 215}},
     .trim = {{40, 220, 230}},
     .parts = {{RING, TYRE, .58, 0, 1, .42},
               {RING, TYRE, .58, .58, 1, 1},
               {BLOCK, TRIM, .6, .2, .68, .8},
               {BLOCK, BODY, .15, .36, .76, .56},
               {BLOCK, BODY, .28, .5, .35, .78},
               {DISC, SKIN, 0, .39, .17, .56}}},
};

static colour vary(colour base, double spread, dr_random *random) {
    double common = dr_random_between(random, -spread, spread);
    for (int c = 0; c < 3; c++)
        base.rgb[c] =
            (uint8_t)fmin(fmax(base.rgb[c] + common + dr_random_between(random, -spread, spread) / 2, 0), 255);
    return base;
}

/* Paints the pixels whose centres lie in the shape, and widens `painted`, unless it is NULL, to hold them. */
static void fill(dr_image image, shape form, double top, double left, double bottom, double right, colour ink,
                 extent *painted) {
    long y_end = lround(fmin(bottom, (double)image.height)), x_end = lround(fmin(right, (double)image.width));
    for (long y = lround(fmax(top, 0)); y < y_end; y++) {
        for (long x = lround(fmax(left, 0)); x < x_end; x++) {
            double down = ((double)(2 * y + 1) - top - bottom) / (bottom - top);
            double across = ((double)(2 * x + 1) - left - right) / (right - left);
            double radius_squared = down * down + across * across;
            if (form != BLOCK && (radius_squared > 1 || (form == RING && radius_squared < 0.45))) continue;
            memcpy(dr_image_row(image, (size_t)y) + x * 3, ink.rgb, 3);
            if (!painted) continue;
            painted->top = DR_MIN(painted->top, (size_t)y);
            painted->left = DR_MIN(painted->left, (size_t)x);
            painted->bottom = DR_MAX(painted->bottom, (size_t)y + 1);
            painted->right = DR_MAX(painted->right, (size_t)x + 1);
        }
    }
}

static void fill_rows(dr_image image, int top, int bottom, colour ink, double darkening) {
    for (int y = top; y < bottom; y++) {
        colour row = ink;
        for (int c = 0; c < 3; c++)
            row.rgb[c] = (uint8_t)(ink.rgb[c] * (1 - darkening * (bottom - y) / (bottom - top)));
        for (size_t x = 0; x < image.width; x++) memcpy(dr_image_row(image, (size_t)y) + x * 3, row.rgb, 3);
    }
}

static void paint_house(dr_image image, int left, int width, dr_random *random) {
    int top = 20 + (int)dr_random_below(random, 95);
    colour wall = vary((colour){{160, 148, 135}}, 30, random), window = vary((colour){{90, 100, 112}}, 15, random);
    fill(image, BLOCK, top, left, HORIZON, left + width, wall, NULL);
    for (int y = top + 10; y + 28 < HORIZON; y += 26)
        for (int x = left + 9; x + 20 < left + width; x += 22) fill(image, BLOCK, y, x, y + 15, x + 12, window, NULL);
}

static void paint_tree(dr_image image, int left, int width, dr_random *random) {
    double middle = left + width / 2.0, top = dr_random_between(random, 55, 100);
    fill(image, BLOCK, top + 30, middle - 4, HORIZON, middle + 4, (colour){{92, 72, 55}}, NULL);
    fill(image, DISC, top, middle - 32, top + 58, middle + 32, vary((colour){{78, 108, 70}}, 14, random), NULL);
}

void dr_scene_paint_street(dr_image image, dr_random *random) {
    fill_rows(image, 0, HORIZON, vary((colour){{190, 210, 230}}, 16, random), 0.2);
    fill_rows(image, HORIZON, HORIZON + 22, vary((colour){{165, 162, 155}}, 10, random), 0.1);
    fill_rows(image, HORIZON + 22, DR_SCENE_HEIGHT, vary((colour){{104, 104, 108}}, 12, random), 0.15);
    for (int left = -(int)dr_random_below(random, 60), width; left < DR_SCENE_WIDTH; left += width + 6) {
        width = 70 + (int)dr_random_below(random, 110);
        if (dr_random_below(random, 4))
            paint_house(image, left, width, random);
        else
            paint_tree(image, left, width, random);
    }
    for (int lane = 1; lane <= 2; lane++)
        for (int left = -(int)dr_random_below(random, 90); left < DR_SCENE_WIDTH; left += 80 * lane)
            fill(image, BLOCK, 180 + 62 * lane, left, 181 + 64 * lane, left + 40 * lane, (colour){{205, 205, 195}},
                 NULL);
}

static const struct object_kind *pick_kind(dr_random *random) {
    double left = dr_random_between(random, 0, 1);
    for (size_t i = 0; i + 1 < DR_COUNT(kinds); i++) {
        left -= kinds[i].share;
        if (left <= 0) return &kinds[i];
    }
    return &kinds[DR_COUNT(kinds) - 1];
}

static bool is_free(double top, double left, double bottom, double right, const dr_scene_object *objects,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        dr_rect box = objects[i].box;
        if (top - 2 < (double)(box.top + box.height) && bottom + 2 > (double)box.top &&
            left - 2 < (double)(box.left + box.width) && right + 2 > (double)box.left)
            return false;
    }
    return true;
}

static dr_rect paint_object(dr_image image, const struct object_kind *kind, double top, double left, double height,
                            double width, dr_random *random) {
    colour paints[PAINT_COUNT] = {[GLASS] = {{45, 65, 85}}, [TYRE] = {{18, 18, 20}}, [SKIN] = {{225, 175, 140}}};
    paints[BODY] = vary(kind->body, 22, random);
    paints[TRIM] = vary(kind->trim, 18, random);
    bool mirrored = dr_random_below(random, 2);
    extent ink = {.top = SIZE_MAX, .left = SIZE_MAX};
    for (const part *p = kind->parts; p->bottom > 0; p++)
        fill(image, p->shape, top + p->top * height, left + (mirrored ? 1 - p->right : p->left) * width,
             top + p->bottom * height, left + (mirrored ? 1 - p->left : p->right) * width, paints[p->paint], &ink);
    return (dr_rect){.top = ink.top, .left = ink.left, .height = ink.bottom - ink.top, .width = ink.right - ink.left};
}

size_t dr_scene_paint_objects(dr_image image, dr_random *random, dr_scene_object objects[DR_SCENE_MAX_OBJECTS]) {
    size_t count = 0;
    for (uint64_t tries = 3 + dr_random_below(random, DR_SCENE_MAX_OBJECTS - 2); tries > 0; tries--) {
        const struct object_kind *kind = pick_kind(random);
        /* The lower in the picture, the nearer and larger. */
        double bottom = dr_random_between(random, HORIZON + 25, DR_SCENE_HEIGHT - 3);
        double pixels_per_metre = 12 + (bottom - HORIZON) * 0.26;
        double height = kind->height_metres * pixels_per_metre * dr_random_between(random, 0.9, 1.1);
        double width = kind->width_metres * pixels_per_metre * dr_random_between(random, 0.85, 1.1);
        double left = dr_random_between(random, 2, DR_SCENE_WIDTH - 2 - width);
        if (!is_free(bottom - height, left, bottom, left + width, objects, count)) continue;
        dr_rect box = paint_object(image, kind, bottom - height, left, height, width, random);
        objects[count++] = (dr_scene_object){.class_name = kind->name, .box = box};
    }
    return count;
}
