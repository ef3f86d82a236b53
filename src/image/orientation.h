/* EXIF orientation: reading it, and making an image upright. */
#pragma once

#include "image/image.h"

/* The orientation in EXIF data, which may start with "Exif\0\0". Absent or unreadable gives 1, as in viewers. */
int dr_exif_orientation(dr_bytes exif);

static inline bool dr_orientation_turns(int orientation) { return orientation >= 5; }

/* Makes an upright copy of `stored` in `memory`. */
dr_status dr_image_orient(dr_image stored, int orientation, dr_buf *memory, dr_image *out, dr_error *err);
