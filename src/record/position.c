/* Reads one record at a known offset, and checks that the file still holds it there. */
#include "record/position.h"

#include "record/framing.h"
#include "record/prefetch.h"

void dr_record_blame(const dr_record *record, dr_error *err) {
    if (record->file)
        dr_error_prefix(err, "%s: record %" PRIu64 " at offset %" PRIu64, record->file->name, record->number,
                        record->offset);
}

dr_status dr_fetcher_check(dr_fetcher *fetcher, dr_error *err) {
    size_t count = fetcher->unchecked_count;
    fetcher->unchecked_count = 0;
    for (size_t i = 0; i < count; i++) DR_TRY(dr_file_check(fetcher->unchecked[i], err));
    return DR_OK;
}

static dr_status check_later(dr_fetcher *fetcher, const dr_file *file, dr_error *err) {
    for (size_t i = 0; i < fetcher->unchecked_count; i++)
        if (fetcher->unchecked[i] == file) return DR_OK;
    if (fetcher->unchecked_count == DR_UNCHECKED_FILES) DR_TRY(dr_fetcher_check(fetcher, err));
    fetcher->unchecked[fetcher->unchecked_count++] = file;
    return DR_OK;
}

static dr_status use_file(dr_fetcher *fetcher, const dr_pin *file, dr_error *err) {
    if (fetcher->file == file) return DR_OK;
    DR_TRY(dr_fetcher_check(fetcher, err));
    dr_file_close(fetcher->opened);
    fetcher->file = NULL;
    DR_TRY(dr_pin_open(file, &fetcher->opened, err));
    fetcher->file = file;
    return DR_OK;
}

static dr_status read_framed(dr_fetcher *fetcher, dr_file *file, const dr_record *record, dr_error *err) {
    size_t size = record->size + DR_RECORD_OVERHEAD, got = size;
    uint8_t *framed = dr_buf_reset(&fetcher->framed, size);
    if (!framed) return dr_fail_nomem(err);
    dr_status st = fetcher->prefetch ? dr_prefetch_take(fetcher->prefetch, record, framed, err) : DR_END;
    DR_TRY(st == DR_END ? dr_file_read_at(file, record->offset, framed, size, &got, err) : st);
    if (got < size)
        return dr_fail(err, DR_ERR_CORRUPT, "truncated: the file ends %zu bytes into a record of %zu", got, size);
    if (!dr_record_header_valid(framed) || dr_load_le64(framed) != record->size)
        return dr_fail(err, DR_ERR_CORRUPT, "corrupted header, or the index is that of another file");
    return record->check_crc ? dr_payload_check(dr_crc32c, framed + DR_RECORD_HEADER, record->size, err) : DR_OK;
}

dr_status dr_fetch_from(dr_fetcher *fetcher, dr_file *file, const dr_record *record, dr_bytes *payload, dr_error *err) {
    dr_status st = read_framed(fetcher, file, record, err);
    /* What looks like damage may be a new file. */
    DR_TRY(st == DR_OK && fetcher->defers_checks ? check_later(fetcher, file, err) : dr_file_check(file, err));
    if (st == DR_OK) *payload = (dr_bytes){.data = fetcher->framed.data + DR_RECORD_HEADER, .size = record->size};
    return st == DR_ERR_CORRUPT ? dr_record_fail(record, st, err) : st;
}

dr_status dr_fetch(dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload, dr_error *err) {
    *payload = (dr_bytes){.data = record->payload, .size = record->size};
    if (record->payload) return DR_OK;
    DR_TRY(use_file(fetcher, record->file, err));
    return dr_fetch_from(fetcher, fetcher->opened, record, payload, err);
}

void dr_fetcher_free(dr_fetcher *fetcher) {
    dr_file_close(fetcher->opened);
    dr_buf_free(&fetcher->framed);
    *fetcher = (dr_fetcher){0};
}
