/* Reads a frame's image from its own file, from inside another file, or from the spool. */
#include "source/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "image/codec.h"
#include "io/output.h"
#include "source/format.h"

enum { LARGE_IMAGE_BYTES = 32 << 20, LARGE_IMAGE_HEAD_BYTES = 1 << 20 };

struct dr_spool {
    int fd;
    uint64_t size;
    dr_path name; /* For messages. */
};

static dr_status open_spool(dr_source *source, dr_error *err) {
    /* /tmp is often memory, which a dataset would fill. */
    const char *folder = getenv("TMPDIR");
    if (!folder || !folder[0]) folder = dr_is_folder("/var/tmp") ? "/var/tmp" : "/tmp";
    struct dr_spool *spool = calloc(1, sizeof *spool);
    if (!spool) return dr_fail_nomem(err);
    source->spool = spool;
    spool->name = dr_path_join(folder, "detrec-images-XXXXXX");
    spool->fd = mkostemp(spool->name.text, O_CLOEXEC);
    if (spool->fd < 0) return dr_fail_errno(err, spool->name.text, "create (TMPDIR picks another folder)");
    unlink(spool->name.text);
    return DR_OK;
}

static dr_status spool_image(dr_source *source, dr_bytes image, uint64_t *offset, dr_error *err) {
    if (!source->spool) DR_TRY(open_spool(source, err));
    *offset = source->spool->size;
    source->spool->size += image.size;
    return dr_file_write(source->spool->fd, source->spool->name.text, image.data, image.size, err);
}

dr_status dr_source_embed(dr_source *source, dr_source_frame *frame, dr_bytes image, const char *file, uint64_t offset,
                          dr_error *err) {
    dr_embedded_image embedded = {
        .file = file, .offset = offset, .size = image.size, .hash = XXH3_64bits(image.data, image.size)};
    if (!file) DR_TRY(spool_image(source, image, &embedded.offset, err));
    frame->embedded = dr_arena_copy(&source->arena, &embedded, 1, sizeof embedded);
    return dr_arena_status(&source->arena, err);
}

void dr_spool_free(struct dr_spool *spool) {
    if (spool && spool->fd >= 0) close(spool->fd);
    free(spool);
}

dr_status dr_source_image_stamp(const dr_source *source, const dr_source_frame *frame, uint64_t *stamp, uint64_t *size,
                                dr_error *err) {
    *size = frame->embedded ? frame->embedded->size : 0;
    dr_status st = frame->embedded ? DR_OK : dr_file_size(dr_source_path(source, frame->image).text, size, err);
    *stamp = frame->embedded ? frame->embedded->hash : *size;
    return st == DR_ERR_NOT_FOUND ? DR_OK : st;
}

static dr_status read_range(int fd, const char *path, uint64_t offset, size_t size, dr_buf *out, dr_error *err) {
    if (!dr_buf_reset(out, size)) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", path);
    size_t got;
    DR_TRY(dr_file_read_at(fd, path, offset, out->data, size, &got, err));
    return got == size ? DR_OK : dr_fail(err, DR_ERR_IO, "%s: the file shrank while it was read", path);
}

/* Spares reading a large file whose first bytes already show too many pixels. */
static dr_status check_pixels(const dr_source *source, int fd, const char *path, dr_buf *scratch, dr_error *err) {
    dr_image_header header;
    int64_t limit = source->options.limits.image_pixels;
    DR_TRY(read_range(fd, path, 0, LARGE_IMAGE_HEAD_BYTES, scratch, err));
    if (dr_image_read_header(dr_buf_bytes(scratch), INT64_MAX, &header, NULL) != DR_OK) return DR_OK;
    return dr_image_read_header(dr_buf_bytes(scratch), limit, &header, err);
}

dr_status dr_source_read_image(const dr_source *source, const dr_source_frame *frame, size_t most, dr_buf *out,
                               dr_error *err) {
    const dr_embedded_image *embedded = frame->embedded;
    if (embedded && !embedded->file)
        return read_range(source->spool->fd, source->spool->name.text, embedded->offset, DR_MIN(embedded->size, most),
                          out, err);
    dr_path path = dr_source_path(source, embedded ? embedded->file : frame->image);
    int fd;
    uint64_t size = 0;
    dr_status st = dr_file_open(path.text, &fd, &size, err);
    if (st == DR_ERR_NOT_FOUND && !embedded) return dr_fail(err, DR_ERR_DATA, "the image is missing");
    DR_TRY(st);
    if (embedded) size = embedded->size;
    if (size > (uint64_t)source->options.limits.record_bytes)
        st = dr_fail(err, DR_ERR_DATA,
                     "an image of %" PRIu64 " bytes is over the limit of %" PRId64 " (limits.record_bytes)", size,
                     source->options.limits.record_bytes);
    if (st == DR_OK && !embedded && DR_MIN(size, most) > LARGE_IMAGE_BYTES)
        st = check_pixels(source, fd, path.text, out, err);
    if (st == DR_OK) st = read_range(fd, path.text, embedded ? embedded->offset : 0, DR_MIN(size, most), out, err);
    close(fd);
    if (st == DR_OK && embedded && out->size == size && XXH3_64bits(out->data, size) != embedded->hash)
        return dr_fail(err, DR_ERR_IO, "%s: the file changed while it was read", path.text);
    return st;
}
