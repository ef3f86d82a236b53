/* Images that are not files of their own. The plan needs to read them in any order, so those that come from a stream
 * are spooled to a temporary file, which has no name and ends with the process. */
#pragma once

#include "source/source.h"

typedef struct dr_embedded_image {
    const char *file; /* Under the source's root; NULL for the spool. */
    uint64_t offset, size, hash;
} dr_embedded_image;

/* Gives the frame an image that lies at `offset` in `file`, or, with a NULL file, a spooled copy of `image`. */
dr_status dr_source_embed(dr_source *source, dr_source_frame *frame, dr_bytes image, const char *file, uint64_t offset,
                          dr_error *err);
void dr_spool_free(struct dr_spool *spool); /* Accepts NULL. */
