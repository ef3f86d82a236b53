/* TIFF through libtiff, which only decompresses here. Its own conversion to RGBA multiplies by alpha, and passes over
 * damage. */
#include "image/codec.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <math.h>
#include <stdio.h>
#include <tiffio.h>

typedef struct {
    TIFF *tiff;
    dr_bytes file;
    uint64_t position;
    uint64_t allowance; /* Bytes that libtiff may still read. */
    bool is_decoding, is_cut, is_out_of_memory;
    char complaint[200]; /* libtiff's first. */

    uint32_t height, width;
    uint32_t piece_height, piece_width; /* Of a strip or a tile. */
    uint16_t bits, bands, colour_bands, photometric, compression, orientation;
    bool has_planes; /* Each band has pieces of its own. */
    uint16_t *palette[3];
} tiff_reader;

static bool recognises(dr_bytes file) {
    static const char *const marks[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"}; /* The last two are BigTIFF. */
    for (size_t i = 0; file.size >= 4 && i < DR_COUNT(marks); i++)
        if (memcmp(file.data, marks[i], 4) == 0) return true;
    return false;
}

/* ---- What libtiff calls */

static tmsize_t on_read(thandle_t handle, void *out, tmsize_t wanted) {
    tiff_reader *r = handle;
    if (r->position > r->file.size || (uint64_t)wanted > r->file.size - r->position) r->is_cut = true;
    if (r->is_cut || (uint64_t)wanted > r->allowance) return 0;
    memcpy(out, r->file.data + r->position, (size_t)wanted);
    r->position += (uint64_t)wanted;
    r->allowance -= (uint64_t)wanted;
    return wanted;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    tiff_reader *r = handle;
    if (whence == SEEK_CUR) offset += r->position;
    if (whence == SEEK_END) offset += r->file.size;
    r->position = offset;
    return offset;
}

static toff_t on_size(thandle_t handle) { return ((tiff_reader *)handle)->file.size; }

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

/* Both handlers give 1, which keeps the message from libtiff's global handlers. Those print. */
DR_PRINTF(4, 0) static int on_error(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    (void)tiff, (void)module;
    tiff_reader *r = context;
    r->is_out_of_memory |= errno == ENOMEM;
    if (!r->complaint[0]) vsnprintf(r->complaint, sizeof r->complaint, format, values);
    return 1;
}

/* Warnings about tags do no harm. The JPEG and fax decoders, though, only warn when they make pixels up. */
DR_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    static const char *const harmless[] = {"Old-style LZW", "not terminated with EOI", "progressive mode",
                                           "size exceeds expected"};
    for (size_t i = 0; i < DR_COUNT(harmless); i++)
        if (strstr(format, harmless[i])) return 1;
    return ((tiff_reader *)context)->is_decoding ? on_error(tiff, context, module, format, values) : 1;
}

/* ---- The tags */

static dr_status fail_broken(const tiff_reader *r, dr_error *err) {
    if (r->is_out_of_memory) return dr_fail_nomem(err);
    if (r->is_cut) return dr_fail(err, DR_ERR_DATA, "broken TIFF: it is cut short");
    return dr_fail(err, DR_ERR_DATA, "broken TIFF: %s", r->complaint[0] ? r->complaint : "it is damaged");
}

#define fail_kind(err, format, ...)                                                                                    \
    dr_fail(err, DR_ERR_DATA, "a TIFF " format ", which is not read; convert it to 8-bit RGB", __VA_ARGS__)

static uint16_t short_tag(const tiff_reader *r, uint32_t tag, uint16_t usual) {
    TIFFGetField(r->tiff, tag, &usual);
    return usual;
}

static uint32_t long_tag(const tiff_reader *r, uint32_t tag, uint32_t usual) {
    TIFFGetField(r->tiff, tag, &usual);
    return usual;
}

static dr_status read_colour_model(tiff_reader *r, dr_error *err) {
    r->photometric = short_tag(r, TIFFTAG_PHOTOMETRIC, r->bands < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (r->photometric == PHOTOMETRIC_YCBCR && r->compression == COMPRESSION_JPEG && !r->has_planes) {
        TIFFSetField(r->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        r->photometric = PHOTOMETRIC_RGB;
    }
    r->colour_bands = 1;
    switch (r->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: return DR_OK;
    case PHOTOMETRIC_PALETTE:
        if (TIFFGetField(r->tiff, TIFFTAG_COLORMAP, &r->palette[0], &r->palette[1], &r->palette[2])) return DR_OK;
        return fail_broken(r, err);
    case PHOTOMETRIC_RGB: r->colour_bands = 3; return DR_OK;
    case PHOTOMETRIC_SEPARATED:
        r->colour_bands = 4;
        if (short_tag(r, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) return DR_OK;
        return fail_kind(err, "in %s", "inks other than CMYK");
    case PHOTOMETRIC_YCBCR: return fail_kind(err, "in %s", "plain or old-style JPEG YCbCr");
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB: return fail_kind(err, "in %s", "Lab colours");
    default: return fail_kind(err, "of photometric interpretation %d", r->photometric);
    }
}

/* One more band may follow the colours. After grey it must be alpha, or the picture would be just one of two bands. */
static dr_status check_bands(const tiff_reader *r, dr_error *err) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(r->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    bool has_alpha = count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
    int most = r->colour_bands + (has_alpha || r->colour_bands > 1);
    return r->bands >= r->colour_bands && r->bands <= most ? DR_OK : fail_kind(err, "of %d bands", r->bands);
}

static dr_status read_samples(tiff_reader *r, dr_error *err) {
    r->bits = short_tag(r, TIFFTAG_BITSPERSAMPLE, 1);
    r->bands = short_tag(r, TIFFTAG_SAMPLESPERPIXEL, 1);
    r->compression = short_tag(r, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    r->has_planes = short_tag(r, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
    uint16_t format = short_tag(r, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_IEEEFP) return fail_kind(err, "of %d-bit floats", r->bits);
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return fail_kind(err, "of %s samples", format == SAMPLEFORMAT_INT ? "signed" : "complex");
    if (r->bits == 0 || 16 % r->bits != 0) return fail_kind(err, "of %d-bit samples", r->bits);
    if (!TIFFIsCODECConfigured(r->compression)) return fail_kind(err, "in compression %d", r->compression);
    DR_TRY(read_colour_model(r, err));
    return check_bands(r, err);
}

static dr_status read_pieces(tiff_reader *r, dr_error *err) {
    bool is_tiled = TIFFIsTiled(r->tiff);
    r->piece_width = is_tiled ? long_tag(r, TIFFTAG_TILEWIDTH, 0) : r->width;
    r->piece_height =
        is_tiled ? long_tag(r, TIFFTAG_TILELENGTH, 0) : DR_MIN(long_tag(r, TIFFTAG_ROWSPERSTRIP, r->height), r->height);
    if (r->piece_width == 0 || r->piece_height == 0) return fail_broken(r, err);
    /* Tiles are decoded whole, so their overhang would be a way round the pixel limit. */
    enum { LARGE_TILE_PIXELS = 4096 * 4096 };
    double covered = ceil((double)r->width / r->piece_width) * r->piece_width *
                     ceil((double)r->height / r->piece_height) * r->piece_height;
    if (covered <= 4.0 * r->width * r->height + LARGE_TILE_PIXELS) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "broken TIFF: its tiles of %" PRIu32 "x%" PRIu32 " are far larger than the image",
                   r->piece_width, r->piece_height);
}

/* The caller ends with close_tiff(), whatever the result. */
static dr_status open_tiff(tiff_reader *r, dr_bytes file, dr_error *err) {
    /* Thousands of tags can point at the same bytes, and libtiff would keep a copy for each. */
    *r = (tiff_reader){.file = file, .allowance = 4 * (uint64_t)file.size};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return dr_fail_nomem(err);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, r);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, r);
    errno = 0;
    /* Nothing is written in mode "r". Without a mapping, every read passes on_read(). */
    r->tiff = TIFFClientOpenExt("TIFF", "rm", r, on_read, on_read, on_seek, on_close, on_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    /* libtiff does without a tag that it cannot read, even a palette. */
    if (!r->tiff || r->is_cut || r->is_out_of_memory) return fail_broken(r, err);
    r->complaint[0] = 0;
    if (long_tag(r, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE)
        return fail_kind(err, "that starts with %s", "a preview, as DNG and other raw files do");
    r->height = long_tag(r, TIFFTAG_IMAGELENGTH, 0);
    r->width = long_tag(r, TIFFTAG_IMAGEWIDTH, 0);
    r->orientation = short_tag(r, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    DR_TRY(read_samples(r, err));
    return read_pieces(r, err);
}

static void close_tiff(tiff_reader *r) {
    if (r->tiff) TIFFClose(r->tiff);
}

/* Overviews and masks may follow the image. Further pages are slices or bands, and no label says which is meant. */
static dr_status check_pages(tiff_reader *r, dr_error *err) {
    if (TIFFLastDirectory(r->tiff)) return DR_OK;
    if (!TIFFReadDirectory(r->tiff)) return fail_broken(r, err);
    if (long_tag(r, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "a TIFF of several pages, which is not one image");
}

static dr_status read_header(dr_bytes file, dr_image_header *header, dr_error *err) {
    tiff_reader r;
    dr_status st = open_tiff(&r, file, err);
    if (st == DR_OK) st = check_pages(&r, err);
    close_tiff(&r);
    DR_TRY(st);
    header->height = r.height;
    header->width = r.width;
    header->orientation = r.orientation;
    /* A piece is held twice: as it is stored, and decompressed. */
    double piece_bytes = (double)r.piece_height * r.piece_width * r.bands * r.bits / 8;
    header->working_bytes = (unsigned)ceil(2 * piece_bytes / fmax((double)r.height * r.width, 1));
    return DR_OK;
}

/* ---- The pixels */

static unsigned sample_at(const uint8_t *row, size_t index, unsigned bits) {
    if (bits == 16) return ((const uint16_t *)row)[index];
    size_t bit = index * bits;
    return row[bit / 8] >> (8 - bits - bit % 8) & ((1u << bits) - 1);
}

/* A pixel's bands come in order, so black finds the other inks in place. */
static void put_sample(const tiff_reader *r, unsigned band, unsigned sample, uint8_t *pixel) {
    unsigned level = r->bits >= 8 ? sample >> (r->bits - 8) : sample * 255 / ((1u << r->bits) - 1);
    switch (r->photometric) {
    case PHOTOMETRIC_RGB: pixel[band] = (uint8_t)level; break;
    case PHOTOMETRIC_MINISBLACK: memset(pixel, (int)level, 3); break;
    case PHOTOMETRIC_MINISWHITE: memset(pixel, (int)(255 - level), 3); break;
    case PHOTOMETRIC_PALETTE:
        for (int c = 0; c < 3; c++) pixel[c] = (uint8_t)(r->palette[c][sample] >> 8);
        break;
    default:
        if (band < 3) pixel[band] = (uint8_t)(255 - level);
        for (int c = 0; band == 3 && c < 3; c++) pixel[c] = (uint8_t)((pixel[c] * (255 - level) + 127) / 255);
    }
}

static void convert_row(const tiff_reader *r, unsigned plane, const uint8_t *row, size_t width, uint8_t *out) {
    if (r->has_planes) {
        for (size_t x = 0; x < width; x++) put_sample(r, plane, sample_at(row, x, r->bits), out + x * 3);
    } else if (r->photometric == PHOTOMETRIC_RGB && r->bits == 8) {
        for (size_t x = 0; x < width; x++) memcpy(out + x * 3, row + x * r->bands, 3);
    } else {
        for (size_t x = 0; x < width; x++)
            for (unsigned band = 0; band < r->colour_bands; band++)
                put_sample(r, band, sample_at(row, x * r->bands + band, r->bits), out + x * 3);
    }
}

/* Old programs wrote palettes of 8 bits, where the format has 16. */
static void widen_palette(const tiff_reader *r) {
    size_t count = (size_t)1 << r->bits;
    for (size_t i = 0; i < count * 3; i++)
        if (r->palette[i % 3][i / 3] > UINT8_MAX) return;
    for (size_t i = 0; i < count * 3; i++) r->palette[i % 3][i / 3] <<= 8;
}

/* libtiff stops when it has enough bytes, so it misses the checksum if damage makes a zlib stream longer. */
static dr_status check_zlib(const tiff_reader *r, uint32_t number, size_t whole_bytes, dr_buf *memory, dr_error *err) {
    enum { OUTPUT_BYTES = 1 << 16 };
    if (r->compression != COMPRESSION_ADOBE_DEFLATE && r->compression != COMPRESSION_DEFLATE) return DR_OK;
    if (short_tag(r, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB) return DR_OK; /* Bits in reverse. */
    struct inflate_state *inflater = dr_buf_reset(memory, sizeof *inflater + OUTPUT_BYTES);
    if (!inflater) return dr_fail_nomem(err);
    dr_bytes stored = dr_bytes_after(r->file, DR_MIN(TIFFGetStrileOffset(r->tiff, number), r->file.size));
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_ZLIB;
    inflater->next_in = (uint8_t *)stored.data;
    inflater->avail_in = (uint32_t)DR_MIN(stored.size, UINT32_MAX);
    for (size_t done = 0; done <= whole_bytes; done += OUTPUT_BYTES) {
        inflater->next_out = (uint8_t *)(inflater + 1);
        inflater->avail_out = OUTPUT_BYTES;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK) break;
        if (inflater->block_state == ISAL_BLOCK_FINISH) return DR_OK;
    }
    return dr_fail(err, DR_ERR_DATA, "broken TIFF: its compressed data fails its checksum");
}

static dr_status decode_piece(tiff_reader *r, uint32_t number, unsigned plane, dr_buf *memory, dr_image out,
                              dr_error *err) {
    bool is_tiled = TIFFIsTiled(r->tiff);
    size_t row_bytes = ((size_t)r->piece_width * (r->has_planes ? 1 : r->bands) * r->bits + 7) / 8;
    size_t size = row_bytes * (is_tiled ? r->piece_height : out.height);
    /* For a missing piece that is not compressed, libtiff would give whatever lies at its offset. */
    if (TIFFGetStrileByteCount(r->tiff, number) < (r->compression == COMPRESSION_NONE ? size : 1))
        return dr_fail(err, DR_ERR_DATA, "broken TIFF: %s %" PRIu32 " is missing or cut short",
                       is_tiled ? "tile" : "strip", number);
    uint8_t *piece = dr_buf_reset(memory, size);
    if (!piece) return dr_fail_nomem(err);
    memset(piece, 0, size); /* Whatever a decoder leaves out must not come from an earlier picture. */
    tmsize_t got = is_tiled ? TIFFReadEncodedTile(r->tiff, number, piece, (tmsize_t)size)
                            : TIFFReadEncodedStrip(r->tiff, number, piece, (tmsize_t)size);
    if (got != (tmsize_t)size || r->complaint[0]) return fail_broken(r, err);
    for (size_t y = 0; y < out.height; y++)
        convert_row(r, plane, piece + y * row_bytes, out.width, dr_image_row(out, y));
    return check_zlib(r, number, row_bytes * r->piece_height, memory, err);
}

static dr_status decode_pieces(tiff_reader *r, dr_loan *memory, dr_image *out, dr_error *err) {
    DR_TRY(dr_image_make(&memory->pixels, r->height, r->width, out, err));
    if (r->palette[0]) widen_palette(r);
    r->is_decoding = true;
    r->allowance = UINT64_MAX;
    uint32_t number = 0;
    for (unsigned plane = 0; plane < (r->has_planes ? r->colour_bands : 1); plane++) {
        for (size_t top = 0; top < r->height; top += r->piece_height) {
            for (size_t left = 0; left < r->width; left += r->piece_width) {
                dr_rect part = {.top = top,
                                .left = left,
                                .height = DR_MIN(r->piece_height, r->height - top),
                                .width = DR_MIN(r->piece_width, r->width - left)};
                DR_TRY(decode_piece(r, number++, plane, &memory->scratch, dr_image_part(*out, part), err));
            }
        }
    }
    return DR_OK;
}

static dr_status decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                        dr_error *err) {
    (void)header;
    tiff_reader r;
    dr_status st = open_tiff(&r, file, err);
    if (st == DR_OK) st = decode_pieces(&r, decoder->memory, out, err);
    close_tiff(&r);
    return st;
}

const dr_codec dr_tiff_codec = {.name = "tiff", .recognises = recognises, .read_header = read_header, .decode = decode};
