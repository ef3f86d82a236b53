/* Masks, key points and corners over a picture. */
#pragma once

#include "inspect/frame_view.h"

/* `scale` takes the shapes' pixels to the picture's. `mask` is working memory. */
dr_status dr_overlay_shapes(dr_image picture, const dr_shape *first, dr_point scale, uint32_t class_number,
                            dr_mask *mask, dr_error *err);
/* Those of all the view's objects. */
dr_status dr_overlay_view_shapes(dr_image picture, const dr_frame_view *view, dr_error *err);
