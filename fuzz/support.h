/* What the fuzz targets share. */
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include <detrec/detrec.h>

#include "base/buffer.h"
#include "io/path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *what);
#define CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Pass this to every call. */
extern dr_error fuzz_error;
/* Whether a call gave DR_OK. A failure must have left its status and a printable message in fuzz_error. */
bool fuzz_ok(dr_status status);

/* Takes the first byte off the input, to choose settings with; 0 if there is none. */
uint8_t fuzz_take_byte(dr_bytes *input);
/* Takes off all before the first "\n--\n", or else everything. That way one input stands for several files. */
dr_bytes fuzz_take_part(dr_bytes *input);

/* A place in this process's scratch folder. */
dr_path fuzz_path(const char *name);
/* Writes a file there, with its folders. */
dr_path fuzz_write(const char *name, dr_bytes contents);
void fuzz_remove(const char *name);
/* Writes the next part of the input to each of the files, which end with NULL. An empty part removes its file. */
void fuzz_write_parts(dr_bytes input, const char *const *names);
/* Labels may name any path. While this is on, the library can open only what is in the scratch folder. */
void fuzz_confine(bool on);

/* Writes a small picture, 12 wide and 8 high, to each of the files, unless it is there. */
void fuzz_write_images(const char *const *names);
/* Reads the dataset in the scratch folder "data". Some inputs are also built, and the result checked. */
void fuzz_source(const char *format, dr_bytes input);

/* Reads up to `most` elements, failed ones included, and gives a hash of all that came. Frees the dataset. */
uint64_t fuzz_drain(dr_dataset *dataset, size_t most);
/* The same for what is left of a pass. */
uint64_t fuzz_drain_pass(dr_iterator *iterator, size_t most);
/* Reads every byte of the element. */
uint64_t fuzz_hash(const dr_element *element, uint64_t seed);

/* Appends a record with both checksums right. */
void fuzz_append_record(dr_buf *file, dr_bytes payload);
/* Appends one gzip or zlib member. */
void fuzz_append_compressed(dr_buf *file, dr_bytes plain, dr_compression compression);
/* Makes a PNG with all checksums right from: a byte each of width, height, bit depth, colour type and interlace; a
 * byte for the size of IDAT chunks (0: `input` holds a zlib stream, not rows); and then the filtered rows. */
void fuzz_make_png(dr_bytes input, dr_buf *file);
/* Puts right the checksum of each whole chunk. */
void fuzz_mend_png(dr_buf *file);

#endif
