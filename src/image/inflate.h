/* Inflates a whole zlib stream whose size is known. Each function is false unless the stream is flawless, its Adler-32
 * included, and holds exactly `size` bytes. Bytes after its end are ignored. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

/* By ISA-L. */
bool dr_inflate_any(dr_bytes stream, uint8_t *out, size_t size);
/* Faster, but only for a stream of long blocks without matches, as KITTI's are. It declines others at the first block
 * that is not of that kind. */
bool dr_inflate_literals(dr_cpu_features cpu, dr_bytes stream, uint8_t *out, size_t size);
