/* The literal-only inflate. Whatever it accepts, its portable twin and ISA-L accept too, with the same bytes. */
#include "support.h"

#include <isa-l/igzip_lib.h>

#include "image/inflate.h"

/* The buffers have exactly their size, so that the sanitizer sees any step outside. */
static void compare(dr_bytes given, size_t size) {
    uint8_t *copy = malloc(given.size), *fast = malloc(size), *portable = malloc(size), *reference = malloc(size);
    CHECK(copy && fast && portable && reference);
    dr_bytes stream = {memcpy(copy, given.data, given.size), given.size};
    bool accepted = dr_inflate_literals(dr_cpu_detect(), stream, fast, size);
    CHECK(accepted == dr_inflate_literals((dr_cpu_features){0}, stream, portable, size));
    if (accepted) {
        CHECK(dr_inflate_any(stream, reference, size));
        CHECK(memcmp(fast, reference, size) == 0 && memcmp(portable, reference, size) == 0);
    }
    free(copy);
    free(fast);
    free(portable);
    free(reference);
}

/* The input is a zlib stream. Its size and checksum are taken from what ISA-L makes of it, or few would be accepted. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t plain[1 << 19];
    static struct inflate_state state;
    if (size < 2) return 0;
    isal_inflate_init(&state);
    state.next_in = (uint8_t *)data + 2;
    state.avail_in = (uint32_t)size - 2;
    state.next_out = plain;
    state.avail_out = sizeof plain;
    bool whole = isal_inflate_stateless(&state) == ISAL_DECOMP_OK;
    size_t plain_size = (size_t)(state.next_out - plain);
    uint32_t adler = __builtin_bswap32(isal_adler32(1, plain, plain_size));
    dr_buf mended = {0};
    dr_buf_append(&mended, data, whole ? size - state.avail_in : size);
    dr_buf_append(&mended, &adler, sizeof adler);
    compare(dr_buf_bytes(&mended), DR_MAX(plain_size, 1));
    compare((dr_bytes){data, size}, 1 + plain_size * data[size - 1] / 128);
    dr_buf_free(&mended);
    return 0;
}
