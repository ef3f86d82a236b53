/* Clips boxes. */
#include "frame/box.h"

#include <math.h>

bool dr_box_clip(dr_box *box, dr_area bounds, dr_repair repair) {
    /* Label files round their numbers, which leaves overhangs that nobody meant. */
    const double negligible = 0.01;
    double top = fmax(box->top, bounds.top), bottom = fmin(box->bottom, bounds.bottom);
    double left = fmax(box->left, bounds.left), right = fmin(box->right, bounds.right);
    if (bottom <= top || right <= left) return false;
    if (fmax(fmax(top - box->top, box->bottom - bottom), fmax(left - box->left, box->right - right)) >= negligible)
        box->repairs |= 1 << repair;
    box->top = top;
    box->left = left;
    box->bottom = bottom;
    box->right = right;
    return true;
}
