/* Outlines are most of a large dataset's labels, so a box only says where its shapes lie in the spool. Their
 * size stands before them. */
#include "source/source.h"

enum { MOST_HELD_BYTES = 16 << 20, UNIT = sizeof(uint64_t) };

dr_status dr_source_spool_shapes(dr_source *source, dr_box *box, dr_bytes shapes, dr_error *err) {
    dr_spool *spool = &source->shape_spool;
    uint8_t size[UNIT];
    uint64_t place = dr_spool_size(spool) / UNIT + 1;
    box->shapes = 0;
    if (shapes.size == 0) return DR_OK;
    if (place > UINT32_MAX)
        return dr_fail(err, DR_ERR_DATA, "%s: its shapes take more than the limit of 32 GiB", source->root);
    box->shapes = (uint32_t)place;
    spool->most_held = MOST_HELD_BYTES;
    dr_store_le64(size, shapes.size);
    DR_TRY(dr_spool_add(spool, (dr_bytes){size, sizeof size}, err));
    return dr_spool_add(spool, shapes, err);
}

dr_status dr_source_read_shapes(const dr_source *source, const dr_box *box, dr_buf *out, dr_error *err) {
    uint64_t offset = (uint64_t)box->shapes * UNIT;
    if (!box->shapes) return DR_OK;
    DR_TRY(dr_spool_read(&source->shape_spool, offset - UNIT, UNIT, out, err));
    out->size -= UNIT;
    return dr_spool_read(&source->shape_spool, offset, dr_load_le64(out->data + out->size), out, err);
}
