#include "support.h"

#include <detrec/record.h>

#include "base/random.h"
#include "record/deflate.h"
#include "record/framing.h"

static const char *const three_payloads[] = {"abc", "defgh", "ij"};

static dr_path write_three(dr_compression compression, dr_buf *contents) {
    dr_path path = scratch("three.tfrecord");
    dr_writer *writer;
    assert_ok(dr_writer_open(path.text, compression, &writer, &err));
    for (size_t i = 0; i < 3; i++)
        assert_ok(dr_writer_write(writer, three_payloads[i], strlen(three_payloads[i]), &err));
    assert_ok(dr_writer_commit(writer, &err));
    dr_writer_free(writer);
    assert_ok(dr_file_load(path.text, 1000, contents, &err));
    return path;
}

/* Reads a file to its end, going on after errors. Gives each payload, or "!", with a space after it. */
static const char *read_all(dr_bytes contents, dr_buf *seen) {
    dr_reader *reader;
    dr_bytes payload;
    dr_buf_clear(seen);
    assert_ok(dr_reader_open(scratch_file("read.tfrecord", contents.data, contents.size).text, NULL, &reader, &err));
    for (dr_status st; (st = dr_reader_next(reader, &payload, &err)) != DR_END; dr_buf_puts(seen, " ")) {
        if (st != DR_OK) assert_fails(st, DR_ERR_CORRUPT, "read.tfrecord: record ");
        dr_buf_append(seen, st == DR_OK ? payload.data : (const uint8_t *)"!", st == DR_OK ? payload.size : 1);
    }
    dr_reader_free(reader);
    return dr_buf_text(seen);
}

static void framing_has_the_known_bytes(void **state) {
    (void)state;
    dr_buf contents = {0}, wanted = {0};
    assert_int_equal(dr_crc32c(0, "123456789", 9), 0xe3069283u);
    assert_int_equal(dr_crc32c(dr_crc32c(0, "1234", 4), "56789", 5), 0xe3069283u);
    write_three(DR_COMPRESSION_NONE, &contents);
    assert_memory_equal(contents.data, from_hex("0300000000000000 b099490e 616263 6e57f121", &wanted).data, 19);
    dr_buf_free(&contents), dr_buf_free(&wanted);
}

static void records_survive_each_compression(void **state) {
    (void)state;
    enum { LARGEST = 700000 };
    uint8_t *data = malloc(LARGEST);
    dr_random noise = dr_random_make(1, 0);
    for (size_t i = 0; i < LARGEST; i++) data[i] = (uint8_t)dr_random_below(&noise, i % 5000 < 2500 ? 256 : 2);
    /* The first size makes a plain file start with gzip's magic bytes. */
    const size_t sizes[] = {559903, 0, 1, LARGEST, 17, 131072, 0};
    for (dr_compression compression = DR_COMPRESSION_NONE; compression <= DR_COMPRESSION_ZLIB; compression++) {
        dr_path path = scratch("round.tfrecord");
        dr_writer *writer;
        dr_reader *reader;
        dr_bytes payload;
        assert_ok(dr_writer_open(path.text, compression, &writer, &err));
        for (size_t i = 0; i < DR_COUNT(sizes); i++) assert_ok(dr_writer_write(writer, data, sizes[i], &err));
        assert_ok(dr_writer_commit(writer, &err));
        dr_writer_free(writer);
        assert_ok(dr_reader_open(path.text, NULL, &reader, &err));
        assert_int_equal(dr_reader_compression(reader), compression);
        for (size_t i = 0, offset = 0; i < DR_COUNT(sizes); offset += sizes[i++] + 16) {
            assert_ok(dr_reader_next(reader, &payload, &err));
            assert_true(dr_bytes_equal(payload, (dr_bytes){data, sizes[i]}));
            assert_int_equal(dr_reader_offset(reader), offset);
        }
        assert_int_equal(dr_reader_next(reader, &payload, &err), DR_END);
        dr_reader_free(reader);
    }
    free(data);
}

static void concatenated_members_are_read_through(void **state) {
    (void)state;
    dr_buf member = {0}, joined = {0}, seen = {0};
    for (dr_compression compression = DR_COMPRESSION_GZIP; compression <= DR_COMPRESSION_ZLIB; compression++) {
        write_three(compression, &member);
        dr_buf_clear(&joined);
        /* Enough members that some lie across the reader's input buffers. */
        for (size_t i = 0; i < 9000; i++) dr_buf_append(&joined, member.data, member.size);
        assert_null(strchr(read_all(dr_buf_bytes(&joined), &seen), '!'));
        assert_int_equal(seen.size, 9000 * strlen("abc defgh ij "));
    }
    dr_buf_free(&member), dr_buf_free(&joined), dr_buf_free(&seen);
}

static void every_cut_is_an_error_unless_between_plain_records(void **state) {
    (void)state;
    dr_buf contents = {0}, seen = {0};
    for (dr_compression compression = DR_COMPRESSION_NONE; compression <= DR_COMPRESSION_ZLIB; compression++) {
        write_three(compression, &contents);
        for (size_t size = 1; size < contents.size; size++) {
            bool between = compression == DR_COMPRESSION_NONE && (size == 19 || size == 40);
            assert_int_equal(strchr(read_all((dr_bytes){contents.data, size}, &seen), '!') == NULL, between);
        }
    }
    dr_buf_free(&contents), dr_buf_free(&seen);
}

static void a_flipped_bit_loses_a_payload_or_the_rest(void **state) {
    (void)state;
    dr_buf contents = {0}, seen = {0};
    write_three(DR_COMPRESSION_NONE, &contents);
    for (size_t bit = (size_t)19 * 8; bit < (size_t)40 * 8; bit++) {
        contents.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_string_equal(read_all(dr_buf_bytes(&contents), &seen), bit / 8 < 31 ? "abc ! " : "abc ! ij ");
        assert_non_null(strstr(err.message, "record 1 at offset 19: corrupted"));
        contents.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    dr_buf_free(&contents), dr_buf_free(&seen);
}

/* In so short a text the hash table is small, so a compressor that hashes its own address soon shows it. */
static void compressed_bytes_do_not_depend_on_addresses(void **state) {
    (void)state;
    dr_deflater *deflaters[300];
    dr_buf first = {0}, other = {0};
    dr_bytes text = dr_bytes_of("..wxyz01wxyz23456789abcdefghijk");
    for (size_t i = 0; i < DR_COUNT(deflaters); i++) {
        dr_buf_clear(&other);
        assert_ok(dr_deflater_new(DR_COMPRESSION_GZIP, &deflaters[i], &err));
        assert_ok(dr_deflate(deflaters[i], text, true, i ? &other : &first, &err));
        assert_true(i == 0 || dr_bytes_equal(dr_buf_bytes(&first), dr_buf_bytes(&other)));
    }
    for (size_t i = 0; i < DR_COUNT(deflaters); i++) free(deflaters[i]);
    dr_buf_free(&first), dr_buf_free(&other);
}

static void strange_files_are_named(void **state) {
    (void)state;
    dr_buf seen = {0};
    uint8_t header[DR_RECORD_HEADER];
    dr_record_header((uint64_t)1 << 40, header);
    read_all((dr_bytes){header, sizeof header}, &seen);
    assert_non_null(strstr(err.message, "over the limit"));
    read_all(dr_bytes_of("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), &seen);
    assert_non_null(strstr(err.message, "Git LFS pointer"));
    dr_buf_free(&seen);
}

static void an_uncommitted_file_never_appears(void **state) {
    (void)state;
    dr_writer *writer;
    dr_path path = scratch("dropped.tfrecord");
    assert_ok(dr_writer_open(path.text, DR_COMPRESSION_NONE, &writer, &err));
    assert_ok(dr_writer_write(writer, "abc", 3, &err));
    assert_false(dr_path_exists(path.text));
    dr_writer_free(writer);
    assert_false(dr_path_exists(path.text));
}

static void options_from_other_releases(void **state) {
    (void)state;
    dr_buf contents = {0};
    dr_path path = write_three(DR_COMPRESSION_NONE, &contents);
    struct {
        dr_reader_options known;
        uint64_t later;
    } newer = {{sizeof newer}, 1};
    dr_reader *reader;
    assert_fails(dr_reader_open(path.text, &newer.known, &reader, &err), DR_ERR_ARGUMENT, "does not know");
    dr_reader_options older = {sizeof(uint64_t), .max_record_bytes = 1};
    dr_bytes payload;
    assert_ok(dr_reader_open(path.text, &older, &reader, &err));
    assert_ok(dr_reader_next(reader, &payload, &err));
    dr_reader_free(reader);
    dr_buf_free(&contents);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(framing_has_the_known_bytes),
        cmocka_unit_test(records_survive_each_compression),
        cmocka_unit_test(concatenated_members_are_read_through),
        cmocka_unit_test(every_cut_is_an_error_unless_between_plain_records),
        cmocka_unit_test(a_flipped_bit_loses_a_payload_or_the_rest),
        cmocka_unit_test(compressed_bytes_do_not_depend_on_addresses),
        cmocka_unit_test(strange_files_are_named),
        cmocka_unit_test(an_uncommitted_file_never_appears),
        cmocka_unit_test(options_from_other_releases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
