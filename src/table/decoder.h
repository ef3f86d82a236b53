/* A text file's bytes in order: through gzip, without a byte order mark, and turned into UTF-8. */
#pragma once

#include <iconv.h>

#include "record/stream.h"

typedef struct dr_text_decoder {
    dr_stream *stream;
    dr_buf pending; /* Read, and not yet handed on. */
    bool converts;
    iconv_t converter;
    char encoding[64];
} dr_text_decoder;

/* With `encoding` NULL, bytes pass as they are unless a mark says UTF-16 or UTF-32. Close it after a failure too. */
dr_status dr_text_decoder_open(dr_text_decoder *decoder, const dr_pin *file, dr_compression compression,
                               const char *encoding, dr_error *err);
/* Appends at least one byte, or gives DR_END. All text before a fault comes first, and the fault then stays. */
dr_status dr_text_decoder_read(dr_text_decoder *decoder, dr_buf *out, dr_error *err);
void dr_text_decoder_close(dr_text_decoder *decoder);
