/* Finds the orientation tag in EXIF's TIFF structure, and rotates or mirrors pixels to match. */
#include "image/orientation.h"

/* Gives 0 for a number outside the data. */
static size_t tiff_number(dr_bytes tiff, size_t at, size_t length) {
    if (at > tiff.size || length > tiff.size - at) return 0;
    size_t value = 0;
    for (size_t i = 0; i < length; i++) value = value << 8 | tiff.data[at + (tiff.data[0] == 'M' ? i : length - 1 - i)];
    return value;
}

int dr_exif_orientation(dr_bytes exif) {
    enum { PREFIX_BYTES = 6, TIFF_MAGIC = 42, ORIENTATION_TAG = 0x112, TYPE_LONG = 4, ENTRY_BYTES = 12 };
    if (exif.size >= PREFIX_BYTES && dr_bytes_start_with(exif, "Exif")) exif = dr_bytes_after(exif, PREFIX_BYTES);
    if (tiff_number(exif, 2, 2) != TIFF_MAGIC) return 1;
    size_t directory = tiff_number(exif, 4, 4), count = tiff_number(exif, directory, 2);
    for (size_t entry = directory + 2; count > 0; count--, entry += ENTRY_BYTES) {
        if (tiff_number(exif, entry, 2) != ORIENTATION_TAG) continue;
        size_t value = tiff_number(exif, entry + 8, tiff_number(exif, entry + 2, 2) == TYPE_LONG ? 4 : 2);
        return value >= 1 && value <= 8 ? (int)value : 1;
    }
    return 1;
}

dr_status dr_image_orient(dr_image stored, int orientation, dr_buf *memory, dr_image *out, dr_error *err) {
    bool turned = dr_orientation_turns(orientation);
    bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    DR_TRY(
        dr_image_make(memory, turned ? stored.width : stored.height, turned ? stored.height : stored.width, out, err));
    const uint8_t *corner =
        dr_image_row(stored, from_bottom ? stored.height - 1 : 0) + (from_right ? stored.width - 1 : 0) * 3;
    ptrdiff_t across = from_right ? -3 : 3, down = (from_bottom ? -1 : 1) * (ptrdiff_t)stored.stride;
    ptrdiff_t x_step = turned ? down : across, y_step = turned ? across : down;
    enum { STRIP_WIDTH = 64 }; /* In strips, a rotation reads each cache line once. */
    for (size_t strip = 0; strip < out->width; strip += STRIP_WIDTH)
        for (size_t y = 0; y < out->height; y++)
            for (size_t x = strip; x < DR_MIN(strip + STRIP_WIDTH, out->width); x++)
                memcpy(dr_image_row(*out, y) + x * 3, corner + (ptrdiff_t)y * y_step + (ptrdiff_t)x * x_step, 3);
    return DR_OK;
}
