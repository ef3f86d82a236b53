/* Brings the shapes of a planned frame from the spool into the pixels of its picture. */
#pragma once

#include "convert/plan/plan.h"

/* How a frame's labels relate to its picture. Pairs are (height, width). */
typedef struct dr_label_units {
    size_t measured_on[2]; /* The size that the labels were made for. */
    double scale[2];       /* From that to the picture. */
    bool in_fractions;
} dr_label_units;

/* Puts the shapes into `memory`, and gives them to the frame, whose boxes are in pixels already. DR_ERR_DATA has the
 * cause, and *place the object's. In a survey, that is of the first object that has lost its shapes, and the frame is
 * whole otherwise. */
dr_status dr_frame_take_shapes(dr_frame *frame, const dr_dataset_plan *dataset, dr_label_units units, dr_buf *memory,
                               uint32_t *place, dr_error *err);
