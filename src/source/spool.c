/* The file is made when it is first needed. */
#include "source/spool.h"

#include <unistd.h>

#include "io/disk.h"
#include "io/output.h"

static dr_status write_out(dr_spool *spool, dr_bytes bytes, dr_error *err) {
    spool->written += bytes.size;
    return bytes.size ? dr_file_write(spool->fd, spool->name.text, bytes.data, bytes.size, err) : DR_OK;
}

dr_status dr_spool_add(dr_spool *spool, dr_bytes bytes, dr_error *err) {
    if (spool->held.size + bytes.size <= spool->most_held) {
        dr_buf_append(&spool->held, bytes.data, bytes.size);
        return dr_buf_status(&spool->held, err);
    }
    if (!spool->has_file) DR_TRY(dr_scratch_file_open(&spool->fd, &spool->name, err));
    spool->has_file = true;
    DR_TRY(write_out(spool, dr_buf_bytes(&spool->held), err));
    dr_buf_clear(&spool->held);
    return write_out(spool, bytes, err);
}

dr_status dr_spool_read(const dr_spool *spool, uint64_t offset, size_t size, dr_buf *out, dr_error *err) {
    uint8_t *to = dr_buf_extend(out, size);
    size_t got;
    if (!to) return dr_fail_nomem(err);
    if (size == 0) return DR_OK;
    if (offset >= spool->written) {
        memcpy(to, spool->held.data + (offset - spool->written), size);
        return DR_OK;
    }
    DR_TRY(dr_disk_read_at(spool->fd, spool->name.text, offset, to, size, &got, err));
    return got == size ? DR_OK : dr_fail(err, DR_ERR_IO, "%s: it is cut short", spool->name.text);
}

void dr_spool_free(dr_spool *spool) {
    if (spool->has_file) close(spool->fd);
    dr_buf_free(&spool->held);
}
