/* Reads a frame's image from its own file, from inside another file, or from the spool. */
#include <xxhash.h>

#include "image/codec.h"
#include "io/pin.h"
#include "source/format.h"

enum { LARGE_IMAGE_BYTES = 32 << 20, LARGE_IMAGE_HEAD_BYTES = 1 << 20 };

dr_status dr_source_embed(dr_source *source, dr_source_frame *frame, dr_bytes image, const char *file, uint64_t offset,
                          dr_error *err) {
    dr_embedded_image embedded = {
        .file = file, .offset = offset, .size = image.size, .hash = XXH3_64bits(image.data, image.size)};
    if (!file) {
        embedded.offset = dr_spool_size(&source->image_spool);
        DR_TRY(dr_spool_add(&source->image_spool, image, err));
    }
    frame->embedded = dr_arena_copy(&source->arena, &embedded, 1, sizeof embedded);
    return dr_arena_status(&source->arena, err);
}

static dr_path absolute_path(const dr_source *source, const char *name) {
    return dr_path_join(source->directory, dr_source_path(source, name).text);
}

static dr_image_version version_of(dr_stamp stamp) {
    return (dr_image_version){
        .written = (uint32_t)XXH3_64bits_withSeed(&stamp.size, sizeof stamp.size, stamp.modified) | 1,
        .inode = (uint16_t)XXH3_64bits(&stamp.inode, sizeof stamp.inode),
        .status_changed = (uint16_t)XXH3_64bits(&stamp.status_changed, sizeof stamp.status_changed)};
}

/* For the rule of pins. */
static dr_stamp as_stamp(dr_image_version version) {
    return (dr_stamp){.modified = version.written, .inode = version.inode, .status_changed = version.status_changed};
}

dr_status dr_source_image_stamp(const dr_source *source, const dr_source_frame *frame, dr_image_stamp *out,
                                dr_error *err) {
    *out = (dr_image_stamp){0};
    if (frame->embedded) {
        *out = (dr_image_stamp){.size = frame->embedded->size, .content = frame->embedded->hash};
        return DR_OK;
    }
    dr_path path = dr_source_path(source, frame->image);
    dr_path_info info;
    dr_status st = dr_file_stat(path.text, &info, err);
    if (st != DR_OK) return st == DR_ERR_NOT_FOUND ? DR_OK : st;
    *out = (dr_image_stamp){.size = info.stamp.size, .content = info.stamp.size, .version = version_of(info.stamp)};
    return DR_OK;
}

static dr_status fail_changed(const char *path, const char *how, dr_error *err) {
    return dr_fail(err, DR_ERR_CHANGED, "%s: the file has %s since the dataset was opened", path, how);
}

static dr_status read_range(dr_file *file, const char *path, uint64_t offset, size_t size, dr_buf *out, dr_error *err) {
    if (!dr_buf_reset(out, size)) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", path);
    size_t got;
    DR_TRY(dr_file_read_at(file, offset, out->data, size, &got, err));
    return got == size ? DR_OK : fail_changed(path, "changed", err);
}

/* Spares reading a large file whose first bytes already show too many pixels. */
static dr_status check_pixels(const dr_source *source, dr_file *file, const char *path, dr_buf *scratch,
                              dr_error *err) {
    dr_image_header header;
    int64_t limit = source->options.limits.image_pixels;
    DR_TRY(read_range(file, path, 0, LARGE_IMAGE_HEAD_BYTES, scratch, err));
    if (dr_image_read_header(dr_buf_bytes(scratch), INT64_MAX, &header, NULL) != DR_OK) return DR_OK;
    return dr_image_read_header(dr_buf_bytes(scratch), limit, &header, err);
}

static dr_status read_embedded(const dr_embedded_image *embedded, dr_file *file, const char *path, size_t most,
                               dr_buf *out, dr_error *err) {
    DR_TRY(read_range(file, path, embedded->offset, DR_MIN(embedded->size, most), out, err));
    bool is_other = out->size == embedded->size && XXH3_64bits(out->data, out->size) != embedded->hash;
    return is_other ? fail_changed(path, "changed", err) : DR_OK;
}

static dr_status read_own_file(const dr_source *source, dr_file *file, const char *path, size_t most, dr_buf *out,
                               dr_error *err) {
    uint64_t size = dr_file_length(file);
    if (size > (uint64_t)source->options.limits.record_bytes)
        return dr_fail(err, DR_ERR_DATA,
                       "an image of %" PRIu64 " bytes is over the limit of %" PRId64 " (limits.record_bytes)", size,
                       source->options.limits.record_bytes);
    if (DR_MIN(size, most) > LARGE_IMAGE_BYTES) DR_TRY(check_pixels(source, file, path, out, err));
    return read_range(file, path, 0, DR_MIN(size, most), out, err);
}

/* Comes after the read, so that it also covers a file that was rewritten during it. */
static dr_status check_version(dr_file *file, const char *path, dr_image_version version, dr_error *err) {
    dr_stamp now;
    DR_TRY(dr_file_stamp_now(file, &now, err));
    if (dr_stamps_agree(as_stamp(version), as_stamp(version_of(now)))) return DR_OK;
    return fail_changed(path, version.written ? "changed" : "appeared", err);
}

dr_status dr_source_read_image(const dr_source *source, const dr_source_frame *frame, dr_image_version version,
                               size_t most, dr_buf *out, dr_error *err) {
    const dr_embedded_image *embedded = frame->embedded;
    if (embedded && !embedded->file) {
        dr_buf_clear(out);
        return dr_spool_read(&source->image_spool, embedded->offset, DR_MIN(embedded->size, most), out, err);
    }
    dr_path path = absolute_path(source, embedded ? embedded->file : frame->image);
    dr_file *file;
    dr_status st = dr_file_open(path.text, &file, err);
    if (st == DR_ERR_NOT_FOUND)
        return embedded || version.written ? fail_changed(path.text, "gone missing", err)
                                           : dr_fail(err, DR_ERR_DATA, "the image is missing");
    DR_TRY(st);
    st = embedded ? read_embedded(embedded, file, path.text, most, out, err)
                  : read_own_file(source, file, path.text, most, out, err);
    dr_status unchanged = embedded ? DR_OK : check_version(file, path.text, version, err);
    dr_file_close(file);
    return unchanged == DR_OK ? st : unchanged;
}
