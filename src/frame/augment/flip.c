/* Mirrors a frame from left to right. */
#include "frame/augment/augment.h"

static void mirror_row(uint8_t *left, size_t width) {
    for (uint8_t *right = left + (width - 1) * 3; left < right; left += 3, right -= 3) {
        uint8_t kept[3];
        memcpy(kept, left, 3);
        memcpy(left, right, 3);
        memcpy(right, kept, 3);
    }
}

void dr_frame_flip(dr_frame *frame) {
    for (size_t y = 0; y < frame->image.height; y++) mirror_row(dr_image_row(frame->image, y), frame->image.width);
    DR_EACH_KEPT(box, frame) {
        double left = box->left;
        box->left = 1 - box->right;
        box->right = 1 - left;
    }
}
