/* Extents of polygons and turned shapes. */
#include "source/formats/shapes.h"

#include <math.h>

void dr_bounds_add(dr_bounds *extent, double x, double y) {
    dr_area *edges = &extent->edges;
    if (!extent->has_points) *edges = (dr_area){.top = y, .left = x, .bottom = y, .right = x};
    extent->has_points = true;
    edges->top = fmin(edges->top, y);
    edges->left = fmin(edges->left, x);
    edges->bottom = fmax(edges->bottom, y);
    edges->right = fmax(edges->right, x);
}

/* `combine` gives the length along an axis from what the shape's width and height each bring to it. */
static void turn(dr_box *box, double degrees, double (*combine)(double, double)) {
    double width = box->right - box->left, height = box->bottom - box->top;
    double radians = fmod(degrees, 180) * M_PI / 180;
    if (radians == 0 || width <= 0 || height <= 0 || !isfinite(width + height)) return;
    double cosine = fabs(cos(radians)), sine = fabs(sin(radians));
    double wider = combine(width * cosine, height * sine) - width;
    double taller = combine(width * sine, height * cosine) - height;
    box->top -= taller / 2;
    box->left -= wider / 2;
    box->bottom += taller / 2;
    box->right += wider / 2;
    box->flags |= DR_BOX_TURNED;
}

static double sum(double a, double b) { return a + b; }

void dr_box_turn(dr_box *box, double degrees) { turn(box, degrees, sum); }
void dr_box_turn_ellipse(dr_box *box, double degrees) { turn(box, degrees, hypot); }
