#ifndef DETREC_TESTS_SUPPORT_H
#define DETREC_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "image/image.h"
#include "io/file.h"

/* The error that the two macros below look at. */
extern dr_error err;

#define assert_ok(call) check_status((call), DR_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, message_part) check_status((call), status, message_part, __FILE__, __LINE__)
void check_status(dr_status got, dr_status wanted, const char *message_part, const char *file, int line);

/* A path in a folder that is removed when the program ends. */
dr_path scratch(const char *name);
/* Writes a scratch file and gives its path. */
dr_path scratch_file(const char *name, const void *data, size_t size);
dr_path scratch_text(const char *name, const char *text);

dr_image noise_image(dr_buf *memory, size_t height, size_t width, uint64_t seed);
void assert_same_image(dr_image a, dr_image b);

/* A path under DETREC_TEST_DATA, which holds data/ and golden/. Without that the test is skipped, and says so. */
dr_path real_data(const char *name);

/* Decodes hexadecimal text, in which spaces are ignored, into `out`. */
dr_bytes from_hex(const char *hex, dr_buf *out);

#endif
