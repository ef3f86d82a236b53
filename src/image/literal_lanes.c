/* Runs the lanes interleaved, then joins each one's literals to those that are known to be right. */
#include "image/literal_lanes.h"

enum {
    LOOKUP_MASK = (1 << DR_LOOKUP_BITS) - 1,
    LOOKUPS_PER_LOAD = 56 / DR_LOOKUP_BITS,
    OVERRUN_BITS = 192, /* A lane reads no further than this past its end. */
    LEAST_LANE_BITS = 128,
    MOST_BITS_TO_MEET = 512, /* Codes of nearly one length may never fall into step. */
};

#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

typedef struct {
    size_t start, position, end;
    uint8_t *literals, *out;
} lane;

static unsigned symbol_at(const dr_inflater *inflater, size_t position) {
    uint64_t bits = dr_peek_bits(inflater->stream, position);
    dr_lookup found = inflater->code.table[bits & LOOKUP_MASK];
    return found.whole ? found.literals[0] : dr_huffman_search(&inflater->code.huffman, bits, 1);
}

/* Runs until a lane reaches its end, or the first finds something other than a literal. Any other lane waits there. */
INLINE void run_lanes(const dr_inflater *inflater, lane *lanes, int count) {
    const dr_literal_code *code = &inflater->code;
    const uint8_t *stream = inflater->stream.data;
    uint8_t *out[DR_LANES];
    uint64_t bits[DR_LANES];
    UNROLLED for (int i = 0; i < count; i++) out[i] = lanes[i].out;
    for (bool done = false; !done;) {
        UNROLLED for (int i = 0; i < count; i++) {
            size_t position = lanes[i].position;
            bits[i] = dr_load_le64(stream + position / 8) >> position % 8;
            if (__builtin_expect(!code->table[bits[i] & LOOKUP_MASK].sizes, 0)) {
                unsigned symbol = dr_huffman_search(&code->huffman, bits[i], 1);
                if (symbol < DR_END_OF_BLOCK) {
                    *out[i]++ = (uint8_t)symbol;
                    position += code->huffman.lengths[symbol];
                    lanes[i].position = position;
                    bits[i] = dr_load_le64(stream + position / 8) >> position % 8;
                } else if (i == 0) {
                    done = true;
                }
            }
            bits[i] |= 1ULL << 63; /* A sentinel: the zeros above it will count the bits that were used. */
        }
        /* An empty lookup moves nothing, so a long code needs no branch here: it waits for the next load. */
        UNROLLED for (int step = 0; step < LOOKUPS_PER_LOAD; step++) {
            UNROLLED for (int i = 0; i < count; i++) {
                const dr_lookup *found = &code->table[bits[i] & LOOKUP_MASK];
                size_t sizes = found->sizes;
                memcpy(out[i], found, sizeof *found);
                bits[i] >>= sizes % DR_ONE_LITERAL;
                out[i] += sizes / DR_ONE_LITERAL;
            }
        }
        UNROLLED for (int i = 0; i < count; i++) {
            lanes[i].position += (size_t)__builtin_clzll(bits[i]);
            if (lanes[i].position >= lanes[i].end) done = true;
        }
    }
    UNROLLED for (int i = 0; i < count; i++) lanes[i].out = out[i];
}

/* The lanes go together for as long as they can. Then each but the last goes on alone, to where the next one began. */
INLINE void run_all(const dr_inflater *inflater, lane *lanes) {
    run_lanes(inflater, lanes, DR_LANES);
    for (int i = 0; i < DR_LANES - 1; i++) {
        if (lanes[i].position < lanes[i].end) run_lanes(inflater, &lanes[i], 1);
        if (lanes[i].position < lanes[i].end) break;
    }
}

#if DR_ARCH_X86_64
/* Every CPU with BMI2 has LZCNT. */
__attribute__((target("bmi,bmi2,lzcnt"))) static void run_all_bmi2(const dr_inflater *inflater, lane *lanes) {
    run_all(inflater, lanes);
}
#endif

static void run_all_portable(const dr_inflater *inflater, lane *lanes) { run_all(inflater, lanes); }

static bool take_literal(dr_inflater *inflater) {
    unsigned symbol = symbol_at(inflater, inflater->position);
    if (symbol >= DR_END_OF_BLOCK || inflater->out == inflater->out_end) return false;
    *inflater->out++ = (uint8_t)symbol;
    inflater->position += inflater->code.huffman.lengths[symbol];
    return true;
}

/* Retraces the lane's first literals beside the true decoding until both stand at one position, and takes the rest. */
static bool join(dr_inflater *inflater, const lane *next) {
    const uint8_t *literal = next->literals;
    for (size_t position = next->start; position != inflater->position;) {
        if (position > inflater->position) {
            if (!take_literal(inflater)) return false;
        } else {
            if (literal == next->out || position > next->start + MOST_BITS_TO_MEET) return false;
            position += inflater->code.huffman.lengths[*literal++];
        }
    }
    size_t count = (size_t)(next->out - literal);
    if (count > (size_t)(inflater->out_end - inflater->out)) return false;
    memcpy(inflater->out, literal, count);
    inflater->out += count;
    inflater->position = next->position;
    return true;
}

static void decode_in_lanes(dr_inflater *inflater, size_t lane_bits) {
    lane lanes[DR_LANES];
    for (size_t i = 0; i < DR_LANES; i++) {
        size_t start = inflater->position + i * lane_bits;
        uint8_t *out = inflater->lane_literals[i];
        lanes[i] = (lane){.start = start, .position = start, .end = start + lane_bits, .literals = out, .out = out};
    }
    void (*run)(const dr_inflater *, lane *) = DR_IF_AVX2(inflater->cpu, run_all_bmi2, run_all_portable);
    run(inflater, lanes);
    for (size_t i = 0; i < DR_LANES; i++)
        if (!join(inflater, &lanes[i])) break;
}

/* A code of n bits stands for about one symbol in 2^n. */
static size_t likely_bits(const dr_huffman *code, size_t literals) {
    uint64_t sum = 0;
    for (unsigned length = 1; length <= DR_HUFFMAN_LONGEST; length++)
        sum += (uint64_t)length * (code->limit[length] - code->limit[length - 1]);
    return (size_t)(sum * literals >> DR_HUFFMAN_LONGEST);
}

bool dr_inflate_block_literals(dr_inflater *inflater, size_t expected) {
    const uint8_t *first = inflater->out;
    size_t stream_bits = inflater->stream.size * 8;
    while (inflater->position < stream_bits && take_literal(inflater)) {
        if (inflater->position + OVERRUN_BITS + (size_t)DR_LANES * LEAST_LANE_BITS > stream_bits) continue;
        size_t done = (size_t)(inflater->out - first), to_come = done <= expected ? expected - done : done;
        size_t bits =
            DR_MIN(likely_bits(&inflater->code.huffman, to_come), stream_bits - inflater->position - OVERRUN_BITS);
        const uint8_t *before = inflater->out;
        decode_in_lanes(inflater, DR_MAX(LEAST_LANE_BITS, DR_MIN(bits / DR_LANES, DR_LANE_BITS)));
        if (inflater->out == before) break; /* The block has ended, or holds more than the output does. */
    }
    if (symbol_at(inflater, inflater->position) != DR_END_OF_BLOCK) return false;
    inflater->position += inflater->code.huffman.lengths[DR_END_OF_BLOCK];
    return true;
}
