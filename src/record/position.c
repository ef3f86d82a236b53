/* Reads one record at a known offset, and checks that the file still holds it there. */
#include "record/position.h"

#include <unistd.h>

#include "io/file.h"
#include "record/framing.h"

void dr_record_blame(const dr_record *record, dr_error *err) {
    if (record->path)
        dr_error_prefix(err, "%s: record %" PRIu64 " at offset %" PRIu64, record->path, record->number, record->offset);
}

static dr_status use_file(dr_fetcher *fetcher, const char *path, dr_error *err) {
    if (fetcher->path == path) return DR_OK;
    if (fetcher->path) close(fetcher->fd);
    fetcher->path = NULL;
    DR_TRY(dr_file_open(path, &fetcher->fd, NULL, err));
    fetcher->path = path;
    return DR_OK;
}

static dr_status read_framed(dr_fetcher *fetcher, const dr_record *record, dr_error *err) {
    size_t size = record->size + DR_RECORD_OVERHEAD;
    uint8_t *framed = dr_buf_reset(&fetcher->framed, size);
    if (!framed) return dr_fail_nomem(err);
    size_t got;
    DR_TRY(dr_file_read_at(fetcher->fd, record->path, record->offset, framed, size, &got, err));
    if (got < size)
        return dr_fail(err, DR_ERR_CORRUPT, "truncated: the file ends %zu bytes into a record of %zu", got, size);
    if (!dr_record_header_valid(framed) || dr_load_le64(framed) != record->size)
        return dr_fail(err, DR_ERR_CORRUPT, "corrupted header, or the file has changed since it was indexed");
    return record->check_crc ? dr_payload_check(dr_crc32c, framed + DR_RECORD_HEADER, record->size, err) : DR_OK;
}

dr_status dr_fetch(dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload, dr_error *err) {
    *payload = (dr_bytes){record->payload, record->size};
    if (record->payload) return DR_OK;
    DR_TRY(use_file(fetcher, record->path, err));
    dr_status st = read_framed(fetcher, record, err);
    if (st == DR_OK) payload->data = fetcher->framed.data + DR_RECORD_HEADER;
    return st == DR_ERR_CORRUPT ? dr_record_fail(record, st, err) : st;
}

void dr_fetcher_free(dr_fetcher *fetcher) {
    if (fetcher->path) close(fetcher->fd);
    dr_buf_free(&fetcher->framed);
    *fetcher = (dr_fetcher){0};
}
