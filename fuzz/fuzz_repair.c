/* Verify and repair, which must agree. The input is the parts of a file, each after two bytes of choices: a part may be
 * framed as a record, become a gzip member, and have a bit flipped. */
#include "support.h"

#include "text/json_read.h"

enum { FRAME = 1, PACK = 2, FLIP = 4, MOST_RECORD_BYTES = 1 << 16 };

static const dr_records_options options = {sizeof options, MOST_RECORD_BYTES, 1 << 16, 1, .force = 1};

static void assemble(dr_bytes input, dr_buf *file) {
    dr_buf record = {0};
    while (input.size) {
        uint8_t choices = fuzz_take_byte(&input), place = fuzz_take_byte(&input);
        dr_bytes part = fuzz_take_part(&input);
        size_t start = file->size;
        dr_buf_clear(&record);
        if (choices & FRAME) fuzz_append_record(&record, part), part = dr_buf_bytes(&record);
        if (choices & PACK)
            fuzz_append_compressed(file, part, DR_COMPRESSION_GZIP);
        else
            dr_buf_append(file, part.data, part.size);
        if (choices & FLIP && file->size > start)
            file->data[start + place % (file->size - start)] ^= 1 << (choices >> 5);
    }
    dr_buf_free(&record);
}

static uint64_t records_in(char *report) {
    dr_arena arena = {0};
    dr_value *document;
    uint64_t records;
    CHECK(fuzz_ok(dr_json_parse(dr_bytes_of(report), "report", &arena, &document, &fuzz_error)));
    CHECK(fuzz_ok(dr_value_member_count(document, "records", &records, &fuzz_error)));
    dr_arena_free(&arena);
    dr_free(report);
    return records;
}

/* Counts the records before the first damage, and tells whether there is none. */
static bool read_records(const char *path, uint64_t *count) {
    dr_reader *reader;
    dr_bytes payload;
    dr_status st;
    CHECK(fuzz_ok(dr_reader_open(path, &(dr_reader_options){sizeof(dr_reader_options), MOST_RECORD_BYTES}, &reader,
                                 &fuzz_error)));
    for (*count = 0; (st = dr_reader_next(reader, &payload, &fuzz_error)) == DR_OK;) ++*count;
    dr_reader_free(reader);
    return st == DR_END;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_buf file = {0};
    assemble((dr_bytes){data, size}, &file);
    dr_path path = fuzz_write("a.tfrecord", dr_buf_bytes(&file)), copy = fuzz_path("b.tfrecord");
    dr_buf_free(&file);

    char *report;
    uint64_t faults, readable, copied;
    bool whole = read_records(path.text, &readable);
    CHECK(fuzz_ok(dr_records_verify(path.text, &options, DR_STYLE_JSON, &report, &faults, &fuzz_error)));
    uint64_t intact = records_in(report);
    CHECK(whole ? intact == readable : intact >= readable && faults > 0);
    fuzz_ok(dr_records_describe(path.text, &options, DR_STYLE_TEXT, NULL, &fuzz_error));

    bool saved = fuzz_ok(dr_records_repair(path.text, copy.text, &options, DR_STYLE_JSON, &report, &fuzz_error));
    CHECK(saved == (intact > 0));
    if (saved) CHECK(records_in(report) == intact && read_records(copy.text, &copied) && copied == intact);
    return 0;
}
