/* Numbers to and from text, the same in every locale. */
#pragma once

#include "base/buffer.h"

/* The whole text as a decimal integer with an optional sign. */
bool dr_parse_int(const char *text, int64_t *out);
/* The whole text as a finite decimal number, correctly rounded. NaN, infinity and hexadecimal are refused. */
bool dr_parse_finite(const char *text, double *out);
/* The whole text in any form that strtod() takes. With `single`, the result is the nearest float32. */
bool dr_parse_c_real(const char *text, bool single, double *out);

/* An integer, or a number such as 256.0 from a program that holds every number as a float. */
bool dr_parse_whole(const char *text, int64_t *out);

/* Appends the fewest digits that read back as the same double or, with `single`, the same float32. */
void dr_buf_real(dr_buf *buf, double value, bool single);

/* Appends a finite number below 1e9, rounded to at most 9 decimals, without zeros at its end. */
void dr_buf_decimal(dr_buf *buf, double value, unsigned decimals);
/* Appends a size such as "22.9 MB". */
void dr_buf_byte_size(dr_buf *buf, uint64_t bytes);
