/* Every way to flip one bit of a small shard, or to cut it. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include <detrec/detrec.h>

#include "base/limits.h"
#include "record/deflate.h"
#include "record/salvage.h"

enum { RECORDS = 3, GZIP_HEADER = 10, GZIP_TRAILER = 8 };

/* A built folder's one shard, which the tests change in place. */
typedef struct {
    dr_path folder, file;
    int fd;
    dr_buf bytes, payloads[RECORDS];
    size_t starts[RECORDS + 1]; /* In the file: of the records, or of their gzip members. */
} shard;

static dr_status next_frame(void *context, dr_input_frame *frame, dr_error *error) {
    (void)error;
    static uint8_t pixels[2 * 2 * 3];
    static const dr_input_box box = {0, 0, 1, 2, "cat"};
    size_t *supplied = context;
    if (*supplied == RECORDS) return DR_END;
    memset(pixels, (int)++*supplied, sizeof pixels);
    *frame = (dr_input_frame){.pixels = pixels, .height = 2, .width = 2, .boxes = &box, .box_count = 1};
    return DR_OK;
}

static void build(shard *s, const char *name, const char *compression) {
    dr_config *config;
    dr_reader *reader;
    size_t supplied = 0;
    dr_build_options options = {sizeof options, 1, .context = &supplied, .next_frame = next_frame};
    dr_path text = dr_path_format("{layout: tensors, size: [2, 2], max_boxes: 1, compression: %s}", compression);
    assert_ok(dr_config_new(&config, &err));
    assert_ok(dr_config_parse(config, text.text, &err));
    assert_ok(dr_config_set_output(config, scratch(name).text, &err));
    assert_ok(dr_build(config, &options, DR_STYLE_TEXT, NULL, &err));
    dr_config_free(config);

    dr_store *store;
    *s = (shard){dr_path_join(scratch(name).text, "frames_train")};
    assert_ok(dr_store_open(s->folder.text, &store, &err));
    s->file = dr_path_format("%s", dr_store_files(store, &(size_t){0})[0]);
    dr_store_free(store);
    assert_ok(dr_file_load(s->file.text, 1 << 20, &s->bytes, &err));
    assert_ok(dr_reader_open(s->file.text, NULL, &reader, &err));
    for (size_t i = 0; i < RECORDS; i++) {
        dr_bytes payload;
        assert_ok(dr_reader_next(reader, &payload, &err));
        dr_buf_append(&s->payloads[i], payload.data, payload.size);
        s->starts[i] = dr_reader_offset(reader);
        if (i == 0 || dr_reader_compression(reader) == DR_COMPRESSION_NONE) continue;
        size_t from = s->starts[i - 1] + 1;
        const uint8_t *member = memmem(s->bytes.data + from, s->bytes.size - from, s->bytes.data, GZIP_HEADER);
        assert_non_null(member);
        s->starts[i] = (size_t)(member - s->bytes.data);
    }
    s->starts[RECORDS] = s->bytes.size;
    dr_reader_free(reader);
    s->fd = open(s->file.text, O_WRONLY);
    assert_true(s->fd >= 0);
}

static void release(shard *s) {
    close(s->fd);
    dr_buf_free(&s->bytes);
    for (size_t i = 0; i < RECORDS; i++) dr_buf_free(&s->payloads[i]);
}

static void set_byte(const shard *s, size_t at, uint8_t flipped_bits) {
    assert_int_equal(pwrite(s->fd, &(uint8_t){s->bytes.data[at] ^ flipped_bits}, 1, (off_t)at), 1);
}

static size_t record_at(const shard *s, size_t at) {
    size_t record = 0;
    while (s->starts[record + 1] <= at) record++;
    return record;
}

/* If there is a fault and `place` is given, the first is there. */
static uint64_t faults_of(const shard *s, const char *place) {
    uint64_t faults;
    char *report;
    dr_records_options options = {sizeof options, .threads = 1};
    assert_ok(dr_records_verify(s->folder.text, &options, DR_STYLE_TEXT, &report, &faults, &err));
    if (faults && place) assert_true(dr_bytes_start_with(dr_bytes_of(report + strlen(s->file.text)), place));
    dr_free(report);
    return faults;
}

/* Adds a payload to a set of records, a bit for each. It must be one of the shard's, later than those in the set. */
static unsigned add_to_set(const shard *s, unsigned set, dr_bytes payload) {
    size_t i = 0;
    while (i < RECORDS && !dr_bytes_equal(payload, dr_buf_bytes(&s->payloads[i]))) i++;
    assert_true(i < RECORDS && 1u << i > set);
    return set | 1u << i;
}

/* What repair would copy, without the syncs that writing costs. */
static unsigned salvaged(const shard *s) {
    dr_salvage salvage = {(uint64_t)DR_DEFAULT_LIMITS.record_bytes, SIZE_MAX};
    dr_piece piece;
    dr_status st;
    unsigned set = 0;
    dr_pin file = dr_unpinned(s->file.text);
    assert_ok(dr_salvage_open(&salvage, &file, &err));
    while ((st = dr_salvage_next(&salvage, &piece, &err)) == DR_OK)
        if (!piece.damage) set = add_to_set(s, set, (dr_bytes){piece.record.payload, piece.record.size});
    assert_int_equal(st, DR_END);
    dr_salvage_close(&salvage);
    return set;
}

static unsigned repaired(const shard *s) {
    dr_path output = scratch("repaired.tfrecord");
    dr_records_options options = {sizeof options, .force = 1};
    dr_status st = dr_records_repair(s->file.text, output.text, &options, DR_STYLE_TEXT, NULL, &err);
    if (st != DR_OK) return assert_fails(st, DR_ERR_CORRUPT, "has no intact record"), 0;
    dr_reader *reader;
    dr_bytes payload;
    unsigned set = 0;
    assert_ok(dr_reader_open(output.text, NULL, &reader, &err));
    while ((st = dr_reader_next(reader, &payload, &err)) == DR_OK) set = add_to_set(s, set, payload);
    assert_int_equal(st, DR_END);
    dr_reader_free(reader);
    return set;
}

/* The whole of repair runs on every case with DETREC_TEST_ALL set, and otherwise on a share of them. */
static unsigned saved(const shard *s, size_t case_number) {
    return case_number % 101 == 0 || getenv("DETREC_TEST_ALL") ? repaired(s) : salvaged(s);
}

static const unsigned all_records = (1u << RECORDS) - 1;

static void every_flipped_bit_is_one_fault_and_costs_one_record(void **state) {
    (void)state;
    shard s;
    build(&s, "plain", "none");
    assert_int_equal(faults_of(&s, NULL), 0);
    for (size_t bit = 0; bit < 8 * s.bytes.size; bit++) {
        size_t hit = record_at(&s, bit / 8);
        set_byte(&s, bit / 8, 1 << bit % 8);
        assert_int_equal(faults_of(&s, dr_path_format(": record %zu at offset %zu:", hit, s.starts[hit]).text), 1);
        assert_int_equal(saved(&s, bit), all_records & ~(1u << hit));
        set_byte(&s, bit / 8, 0);
    }
    release(&s);
}

/* Gzip has no checksum over a member's time, system and text flag, nor over bits that the inflater has no use for. */
static void a_flipped_bit_in_gzip_is_a_fault_or_changes_no_record(void **state) {
    (void)state;
    shard s;
    size_t idle_in_headers = 0, idle_elsewhere = 0;
    build(&s, "gzip", "gzip");
    assert_int_equal(faults_of(&s, NULL), 0);
    for (size_t bit = 0; bit < 8 * s.bytes.size; bit++) {
        size_t at = bit / 8, hit = record_at(&s, at), within = at - s.starts[hit];
        set_byte(&s, at, 1 << bit % 8);
        bool caught = faults_of(&s, NULL) > 0;
        assert_int_equal(saved(&s, bit) | (caught ? 1u << hit : 0), all_records);
        if (within < 3 || at >= s.starts[hit + 1] - GZIP_TRAILER) assert_true(caught);
        *(within < GZIP_HEADER ? &idle_in_headers : &idle_elsewhere) += !caught;
        set_byte(&s, at, 0);
    }
    print_message("of %zu flips, these change nothing: %zu in gzip headers, %zu in deflate streams\n", 8 * s.bytes.size,
                  idle_in_headers, idle_elsewhere);
    release(&s);
}

static void every_cut_is_a_fault_and_spares_the_records_before_it(void **state) {
    (void)state;
    for (size_t gzip = 0; gzip < 2; gzip++) {
        shard s;
        build(&s, gzip ? "cut-gzip" : "cut", gzip ? "gzip" : "none");
        for (size_t size = s.bytes.size; size-- > 0;) {
            unsigned hit = 1u << record_at(&s, size);
            assert_int_equal(ftruncate(s.fd, (off_t)size), 0);
            assert_true(faults_of(&s, NULL) > 0);
            /* A member that lacks only its trailer still gives its record. */
            assert_int_equal(saved(&s, size) & ~(gzip ? hit : 0), hit - 1);
        }
        release(&s);
    }
}

static void append_record(dr_buf *file, dr_bytes payload) {
    dr_record_header(payload.size, dr_buf_extend(file, DR_RECORD_HEADER));
    dr_buf_append(file, payload.data, payload.size);
    dr_record_footer(payload, dr_buf_extend(file, DR_RECORD_FOOTER));
}

/* Counts the intact records, which must all be "kept", and leaves the salvage closed with its counters. */
static size_t count_kept(dr_salvage *salvage, const dr_buf *file) {
    dr_path path = scratch_file("odd.tfrecord", file->data, file->size);
    dr_piece piece;
    size_t count = 0;
    *salvage = (dr_salvage){1 << 30, SIZE_MAX};
    dr_pin pin = dr_unpinned(path.text);
    assert_ok(dr_salvage_open(salvage, &pin, &err));
    while (dr_salvage_next(salvage, &piece, &err) == DR_OK)
        if (!piece.damage && ++count) assert_memory_equal(piece.record.payload, "kept", 4);
    dr_salvage_close(salvage);
    return count;
}

static void records_inside_a_damaged_payload_are_not_the_files_own(void **state) {
    (void)state;
    dr_buf inner = {0}, file = {0};
    dr_salvage salvage;
    append_record(&inner, dr_bytes_of("ghost"));
    append_record(&file, dr_buf_bytes(&inner));
    append_record(&file, dr_bytes_of("kept"));
    for (size_t at = 0; at < inner.size + DR_RECORD_OVERHEAD; at++) {
        file.data[at] ^= 4;
        assert_int_equal(count_kept(&salvage, &file), 1);
        file.data[at] ^= 4;
    }
    dr_buf_free(&inner), dr_buf_free(&file);
}

static void overlapping_false_starts_cost_linear_work(void **state) {
    (void)state;
    enum { HEADERS = 20000 };
    dr_buf file = {0};
    dr_salvage salvage;
    for (size_t i = 0; i < HEADERS; i++) dr_record_header(HEADERS * 6 + 1, dr_buf_extend(&file, DR_RECORD_HEADER));
    append_record(&file, dr_bytes_of("kept"));
    assert_int_equal(count_kept(&salvage, &file), 1);
    assert_true(salvage.wasted < 10 * file.size);

    /* Each of these starts a member whose name goes on to the end of them all. */
    dr_deflater *deflater;
    dr_buf record = {0};
    dr_buf_clear(&file);
    for (size_t i = 0; i < HEADERS; i++) dr_buf_puts(&file, "\x1f\x8b\x08\x08");
    dr_buf_append(&file, "\0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", 20);
    append_record(&record, dr_bytes_of("kept"));
    assert_ok(dr_deflater_new(DR_COMPRESSION_GZIP, &deflater, &err));
    assert_ok(dr_deflate(deflater, dr_buf_bytes(&record), true, &file, &err));
    assert_int_equal(count_kept(&salvage, &file), 1);
    free(deflater);
    dr_buf_free(&record), dr_buf_free(&file);
}

typedef struct {
    dr_path path;
    size_t size;
} shrinking;

static void shrink_once_under_way(void *context, uint64_t done, uint64_t total) {
    (void)total;
    const shrinking *file = context;
    if (done) assert_int_equal(truncate(file->path.text, (off_t)file->size), 0);
}

static dr_status run_job(size_t job, const char *path, const dr_records_options *options) {
    switch (job) {
    case 0: return dr_records_verify(path, options, DR_STYLE_TEXT, NULL, NULL, &err);
    case 1: return dr_records_describe(path, options, DR_STYLE_TEXT, NULL, &err);
    case 2: return dr_records_index(path, options, DR_STYLE_TEXT, NULL, &err);
    default: return dr_records_repair(path, scratch("never.tfrecord").text, options, DR_STYLE_TEXT, NULL, &err);
    }
}

static void a_file_that_shrinks_to_a_records_end_is_an_error(void **state) {
    (void)state;
    static uint8_t zeros[50000];
    dr_buf record = {0}, bytes = {0};
    for (size_t size = 500; size <= sizeof zeros; size *= 100) {
        dr_feature feature = {dr_bytes_of("data"), DR_FEATURE_BYTES, 1, &(dr_bytes){zeros, size}};
        assert_ok(dr_record_of_example(&feature, 1, &record, &err));
        for (dr_buf_clear(&bytes); bytes.size < 2 << 20;) dr_buf_append(&bytes, record.data, record.size);
        for (size_t job = 0; job < 4; job++) {
            shrinking file = {scratch_file("long.tfrecord", bytes.data, bytes.size), bytes.size - 3 * record.size};
            dr_records_options options = {sizeof options, .threads = 1, .context = &file,
                                          .on_progress = shrink_once_under_way};
            assert_fails(run_job(job, file.path.text, &options), DR_ERR_CHANGED, "has changed");
        }
    }
    assert_false(dr_path_exists(scratch("never.tfrecord").text) || dr_path_exists(scratch("index/long.idx").text));
    dr_buf_free(&record), dr_buf_free(&bytes);
}

static void more_paths_are_checked_and_older_options_have_none(void **state) {
    (void)state;
    dr_path empty = scratch_file("empty.tfrecord", "", 0);
    dr_records_options options = {.struct_size = sizeof options, .more_path_count = 1};
    assert_fails(dr_records_describe(empty.text, &options, DR_STYLE_TEXT, NULL, &err), DR_ERR_ARGUMENT,
                 "more_paths is NULL");
    options.more_paths = (const char *[]){NULL};
    assert_fails(dr_records_describe(empty.text, &options, DR_STYLE_TEXT, NULL, &err), DR_ERR_ARGUMENT,
                 "more_paths[0]");
    options.struct_size = offsetof(dr_records_options, split);
    assert_ok(dr_records_describe(empty.text, &options, DR_STYLE_TEXT, NULL, &err));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flipped_bit_is_one_fault_and_costs_one_record),
        cmocka_unit_test(a_flipped_bit_in_gzip_is_a_fault_or_changes_no_record),
        cmocka_unit_test(every_cut_is_a_fault_and_spares_the_records_before_it),
        cmocka_unit_test(records_inside_a_damaged_payload_are_not_the_files_own),
        cmocka_unit_test(overlapping_false_starts_cost_linear_work),
        cmocka_unit_test(a_file_that_shrinks_to_a_records_end_is_an_error),
        cmocka_unit_test(more_paths_are_checked_and_older_options_have_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
