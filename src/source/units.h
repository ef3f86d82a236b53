/* Tells boxes in pixels from boxes in fractions of their image, for the formats that should have pixels. */
#pragma once

#include "source/source.h"

/* Whether the box is too large to be in fractions. */
bool dr_box_is_in_pixels(const dr_box *box);

/* Where most of a split's boxes look like fractions, its frames are marked so; where only some do, they stay pixels.
 * Either gives a warning. Frames that are in fractions already are left alone. */
dr_status dr_split_settle_units(dr_source *source, dr_source_split *split, dr_error *err);
