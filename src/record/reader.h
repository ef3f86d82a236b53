/* What the library itself needs of a dr_reader, beyond the public calls. */
#pragma once

#include <detrec/record.h>

#include "record/position.h"

/* From this size on, a separate read for a payload costs little, so it pays to pass its position around instead. */
enum { DR_LARGE_RECORD = 4096 };

dr_status dr_reader_open_pinned(const dr_pin *file, const dr_reader_options *options, dr_reader **out, dr_error *err);
/* The file as it was opened. The pin lives as long as the reader. */
const dr_pin *dr_reader_file(const dr_reader *reader);
/* As dr_reader_next(), but where the file can be read at any offset, a payload of `unread_from` bytes or more is left
 * unread and unchecked. The record has the reader's pin. */
dr_status dr_reader_locate(dr_reader *reader, size_t unread_from, dr_record *record, dr_error *err);
/* After a failure: whether it cost the rest of the file, and not just one payload. */
bool dr_reader_ended(const dr_reader *reader);
/* How many of the file's own bytes have been read, for showing progress. */
uint64_t dr_reader_position(const dr_reader *reader);

/* From a file's first bytes. */
dr_compression dr_detect_compression(dr_bytes head);
