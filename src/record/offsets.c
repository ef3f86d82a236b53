/* Takes the records' offsets from an index file that fits the shard, or else from the shard's own headers. */
#include "record/offsets.h"

#include "io/file.h"
#include "record/framing.h"
#include "record/index.h"

static bool add_end(dr_offsets *offsets, uint64_t end) {
    uint64_t *slot = DR_PUSH(&offsets->ends);
    if (slot) *slot = end;
    return slot != NULL;
}

static bool parse_index(const char *text, uint64_t file_size, uint64_t max_record_bytes, dr_offsets *out) {
    uint64_t end = 0, offset, size;
    for (dr_status st; (st = dr_index_next(&text, &offset, &size)) != DR_END;) {
        if (st != DR_OK || offset != end || size < DR_RECORD_OVERHEAD || size > file_size - end) return false;
        end += size;
        if (size - DR_RECORD_OVERHEAD > max_record_bytes || !add_end(out, end)) return false;
    }
    return end == file_size;
}

bool dr_offsets_load(const char *shard_path, uint64_t max_record_bytes, dr_offsets *out) {
    dr_buf text = {0};
    uint64_t size = 0;
    /* A line of the index is under three times as long as the smallest record. */
    bool fits = dr_file_size(shard_path, &size, NULL) == DR_OK &&
                dr_file_load(dr_index_path(shard_path).text, 3 * size, &text, NULL) == DR_OK &&
                parse_index(dr_buf_text(&text), size, max_record_bytes, out);
    dr_buf_free(&text);
    if (!fits) out->ends.count = 0;
    return fits;
}

dr_status dr_offsets_scan(dr_reader *reader, size_t count, dr_offsets *offsets, dr_error *err) {
    for (size_t i = 0; i < count; i++) {
        dr_record record;
        dr_status st = dr_reader_locate(reader, 0, &record, err);
        /* A bad payload keeps its place, and is reported to whoever reads it. */
        if (st != DR_OK && dr_reader_ended(reader)) return st;
        if (!add_end(offsets, record.offset + record.size + DR_RECORD_OVERHEAD)) return dr_fail_nomem(err);
    }
    return DR_OK;
}

dr_record dr_offsets_record(const dr_offsets *offsets, const dr_pin *file, uint64_t number) {
    uint64_t start = number ? offsets->ends.items[number - 1] : 0;
    size_t size = offsets->ends.items[number] - start - DR_RECORD_OVERHEAD;
    return (dr_record){.file = file, .number = number, .offset = start, .size = size};
}
