#include "support.h"

#include <stdio.h>

#include "base/random.h"
#include "io/output.h"

dr_error err;

void check_status(dr_status got, dr_status wanted, const char *message_part, const char *file, int line) {
    const char *message = got > DR_END ? err.message : "";
    if (got == wanted && strstr(message, message_part)) return;
    print_error("wanted status %d with \"%s\", got status %d with \"%s\"\n", wanted, message_part, got, message);
    _fail(file, line);
    abort(); /* Not reached, which analysers cannot tell. */
}

static dr_path scratch_folder;
static void remove_scratch_folder(void) { dr_remove(scratch_folder.text, NULL); }

dr_path scratch(const char *name) {
    if (!scratch_folder.text[0]) {
        const char *parent = getenv("TMPDIR");
        scratch_folder = dr_path_format("%s/detrec-test-%" PRIx64, parent ? parent : "/tmp", dr_entropy());
        assert_ok(dr_folder_make(scratch_folder.text, &err));
        assert_int_equal(atexit(remove_scratch_folder), 0);
    }
    return dr_path_join(scratch_folder.text, name);
}

dr_path scratch_file(const char *name, const void *data, size_t size) {
    dr_path path = scratch(name);
    assert_ok(dr_folder_make(dr_path_parent(path.text).text, &err));
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    if (size) assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

dr_path scratch_text(const char *name, const char *text) { return scratch_file(name, text, strlen(text)); }

dr_image noise_image(dr_buf *memory, size_t height, size_t width, uint64_t seed) {
    dr_image image;
    dr_random random = dr_random_make(seed, 0);
    assert_ok(dr_image_make(memory, height, width, &image, &err));
    for (size_t i = 0; i < memory->size; i++) memory->data[i] = (uint8_t)dr_random_next(&random);
    return image;
}

void assert_same_image(dr_image a, dr_image b) {
    assert_true(a.height == b.height && a.width == b.width);
    for (size_t y = 0; y < a.height; y++) assert_memory_equal(dr_image_row(a, y), dr_image_row(b, y), a.width * 3);
}

dr_path real_data(const char *name) {
    const char *root = getenv("DETREC_TEST_DATA");
    if (root && root[0]) return dr_path_join(root, name);
    print_message("skipped: set DETREC_TEST_DATA to test on %s\n", name);
    skip();
    abort();
}

dr_bytes from_hex(const char *hex, dr_buf *out) {
    assert_non_null(dr_buf_reset(out, 0));
    while (*(hex += strspn(hex, " "))) {
        uint8_t byte = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
        dr_buf_append(out, &byte, 1);
        hex += 2;
    }
    return dr_buf_bytes(out);
}
