/* A JPEG's structure, which tells its size and whether it is whole without decoding it. */
#include "image/jpeg.h"

#include "image/orientation.h"

enum { RESTART_0 = 0xd0, START_OF_IMAGE = 0xd8, END_OF_IMAGE = 0xd9, START_OF_SCAN = 0xda, EXIF_SEGMENT = 0xe1 };

typedef struct {
    uint8_t marker;
    dr_bytes body;
} segment;

static size_t load_be16(const uint8_t *p) { return (size_t)p[0] << 8 | p[1]; }

/* Finds the next segment after *at, passing over coded pixels and stray bytes. False if the file ends first. */
static bool next_segment(dr_bytes file, size_t *at, segment *out) {
    for (const uint8_t *lead; *at + 1 < file.size && (lead = memchr(file.data + *at, 0xff, file.size - *at - 1));) {
        uint8_t marker = lead[1];
        *at = (size_t)(lead - file.data) + 1;
        if (marker <= 1 || marker == 0xff || (marker >= RESTART_0 && marker <= START_OF_IMAGE)) continue;
        *out = (segment){.marker = marker};
        if (marker == END_OF_IMAGE) return true;
        ++*at;
        size_t left = file.size - *at, length = left >= 2 ? load_be16(lead + 2) : 0;
        if (length < 2 || length > left) return false;
        out->body = (dr_bytes){lead + 4, length - 2};
        *at += length;
        return true;
    }
    return false;
}

static bool recognises(dr_bytes file) { return dr_bytes_start_with(file, "\xff\xd8\xff"); }

static dr_status fail_cut(dr_bytes file, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "broken JPEG: it is cut short, at %zu bytes", file.size);
}

/* SOF0 to SOF15, whose range also holds DHT, JPG and DAC. */
static bool starts_frame(uint8_t marker) {
    return marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

static dr_status read_frame_header(segment frame, dr_image_header *header, dr_error *err) {
    if (frame.body.size < 6) return dr_fail(err, DR_ERR_DATA, "broken JPEG: its header is damaged");
    if (frame.body.data[0] != 8)
        return dr_fail(err, DR_ERR_DATA, "a %d-bit JPEG; only 8-bit ones can be decoded", frame.body.data[0]);
    if ((frame.marker & 7) > 2)
        return dr_fail(err, DR_ERR_DATA, "a lossless or hierarchical JPEG, which cannot be decoded");
    header->height = load_be16(frame.body.data + 1);
    header->width = load_be16(frame.body.data + 3);
    /* A progressive file's coefficients are all kept, two bytes for each component. */
    if ((frame.marker & 3) == 2) header->working_bytes = 2u * DR_MIN(frame.body.data[5], 4);
    return DR_OK;
}

static dr_status read_header(dr_bytes file, dr_image_header *header, dr_error *err) {
    segment part;
    for (size_t at = 0; next_segment(file, &at, &part);) {
        if (part.marker == START_OF_SCAN) return DR_OK;
        if (part.marker == END_OF_IMAGE) return dr_fail(err, DR_ERR_DATA, "broken JPEG: it has no pixel data");
        if (starts_frame(part.marker)) DR_TRY(read_frame_header(part, header, err));
        if (part.marker == EXIF_SEGMENT && header->orientation == 1)
            header->orientation = dr_exif_orientation(part.body);
    }
    return fail_cut(file, err);
}

static dr_status check_whole(dr_bytes file, dr_error *err) {
    segment part;
    for (size_t at = 0; next_segment(file, &at, &part);)
        if (part.marker == END_OF_IMAGE) return DR_OK;
    return fail_cut(file, err);
}

const dr_codec dr_jpeg_codec = {.name = "jpeg",
                                .recognises = recognises,
                                .read_header = read_header,
                                .decode = dr_libjpeg_decode,
                                .check_whole = check_whole,
                                .encode = dr_libjpeg_encode};
