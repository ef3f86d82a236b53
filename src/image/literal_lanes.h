/* Decodes the literals of one deflate block at several places at once.
 *
 * Each lookup must wait for the one before it, which leaves most of a core idle. So further lanes start at guessed
 * positions, most likely in the middle of a code. A prefix code soon falls into step by itself, and a lane's literals
 * count only from a position where the true decoding is seen to meet it. */
#pragma once

#include "base/cpu.h"
#include "image/huffman.h"

enum { DR_LANES = 5, DR_LANE_BITS = 24000 };

typedef struct dr_inflater {
    dr_literal_code code; /* First, which spares each lookup an addition. */
    dr_cpu_features cpu;
    dr_bytes stream;
    size_t position; /* In bits. It may pass the end, where the stream reads as zeros. */
    uint8_t *out, *out_end;
    uint8_t lane_literals[DR_LANES][DR_LANE_BITS + 128]; /* A literal takes a bit or more, and a lane may overrun. */
} dr_inflater;

/* Decodes up to the end of the block, and passes it. False at a match, or if the output is full. `expected` is a guess
 * at the number of literals, and changes only the speed. */
bool dr_inflate_block_literals(dr_inflater *inflater, size_t expected);
