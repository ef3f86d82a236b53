/* TFRecord framing, gzip, zlib and index files. The input is a byte of choices, a file, and its index. */
#include "support.h"

#include "record/framing.h"
#include "record/offsets.h"

enum { MEND = 1, PACK = 2, ZLIB = 4, TWO_MEMBERS = 8, MOST_RECORD_BYTES = 1 << 16 };

static const dr_reader_options options = {sizeof options, MOST_RECORD_BYTES};

static void mend_checksums(dr_buf *file) {
    for (size_t at = 0; file->size - at >= DR_RECORD_HEADER;) {
        uint64_t size = dr_load_le64(file->data + at);
        dr_record_header(size, file->data + at);
        at += DR_RECORD_HEADER;
        if (size > file->size || size + DR_RECORD_FOOTER > file->size - at) return;
        dr_record_footer((dr_bytes){file->data + at, size}, file->data + at + size);
        at += size + DR_RECORD_FOOTER;
    }
}

/* Frames the good records again into `out`, and tells whether there was no damage. */
static bool read_records(const char *path, dr_buf *out, dr_compression *compression) {
    dr_reader *reader;
    CHECK(fuzz_ok(dr_reader_open(path, &options, &reader, &fuzz_error)));
    bool whole = true;
    dr_bytes payload;
    for (dr_status st; (st = dr_reader_next(reader, &payload, &fuzz_error)) != DR_END; whole &= st == DR_OK) {
        CHECK(payload.size <= MOST_RECORD_BYTES && (!whole || dr_reader_offset(reader) == out->size));
        if (fuzz_ok(st)) fuzz_append_record(out, payload);
    }
    *compression = dr_reader_compression(reader);
    dr_reader_free(reader);
    return whole;
}

static void fetch_records(const char *path, const dr_offsets *offsets, dr_buf *out) {
    dr_fetcher fetcher = {0};
    dr_pin file = dr_unpinned(path);
    for (size_t i = 0; i < offsets->ends.count; i++) {
        dr_record record = dr_offsets_record(offsets, &file, i);
        dr_bytes payload;
        record.check_crc = true;
        if (fuzz_ok(dr_fetch(&fetcher, &record, &payload, &fuzz_error))) fuzz_append_record(out, payload);
    }
    dr_fetcher_free(&fetcher);
}

static void check_random_access(const char *path, dr_bytes file, dr_bytes in_order) {
    dr_reader *reader;
    dr_offsets scanned = {0}, loaded = {0};
    dr_buf fetched = {0};
    CHECK(fuzz_ok(dr_reader_open(path, &options, &reader, &fuzz_error)));
    fuzz_ok(dr_offsets_scan(reader, SIZE_MAX, &scanned, &fuzz_error));
    fetch_records(path, &scanned, &fetched);
    CHECK(dr_bytes_equal(dr_buf_bytes(&fetched), in_order));
    if (dr_offsets_load(path, MOST_RECORD_BYTES, &loaded)) {
        CHECK((loaded.ends.count ? loaded.ends.items[loaded.ends.count - 1] : 0) == file.size);
        fetch_records(path, &loaded, &fetched);
    }
    dr_reader_free(reader);
    dr_buf_free(&fetched);
    free(scanned.ends.items);
    free(loaded.ends.items);
}

static void check_compressed(dr_bytes plain, uint8_t choices, bool whole, dr_bytes expected) {
    dr_compression compression = choices & ZLIB ? DR_COMPRESSION_ZLIB : DR_COMPRESSION_GZIP, found;
    dr_buf file = {0}, records = {0};
    size_t first = choices & TWO_MEMBERS ? plain.size / 3 : 0;
    fuzz_append_compressed(&file, (dr_bytes){plain.data, first}, compression);
    fuzz_append_compressed(&file, (dr_bytes){plain.data + first, plain.size - first}, compression);
    CHECK(read_records(fuzz_write("packed", dr_buf_bytes(&file)).text, &records, &found) == whole);
    CHECK(found == compression && dr_bytes_equal(dr_buf_bytes(&records), expected));
    dr_buf_free(&file);
    dr_buf_free(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    uint8_t choices = fuzz_take_byte(&input);
    dr_bytes part = fuzz_take_part(&input);
    dr_buf file = {0}, records = {0};
    dr_buf_append(&file, part.data, part.size);
    if (choices & MEND) mend_checksums(&file);
    dr_path path = fuzz_write("a.tfrecord", dr_buf_bytes(&file));
    fuzz_write("index/a.idx", input);
    dr_compression compression;
    bool whole = read_records(path.text, &records, &compression);
    if (compression == DR_COMPRESSION_NONE) {
        CHECK(whole == dr_bytes_equal(dr_buf_bytes(&records), dr_buf_bytes(&file)));
        check_random_access(path.text, dr_buf_bytes(&file), dr_buf_bytes(&records));
        if (choices & PACK) check_compressed(dr_buf_bytes(&file), choices, whole, dr_buf_bytes(&records));
    }
    dr_buf_free(&file);
    dr_buf_free(&records);
    return 0;
}
