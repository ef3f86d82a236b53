/* Cuts the input into runs at gzip's magic bytes, and inflates each run into a buffer of its own. */
#include "record/members.h"

#include <isa-l/igzip_lib.h>

#include "base/ordered.h"

/* A run that inflates to more than this many times its size is left to the stream, which needs no room for it. */
enum { MOST_GROWTH = 16, OUTPUT_PIECE_BYTES = 128 << 10 };

static bool inflate_member(struct inflate_state *inflater, dr_bytes *input, size_t most, dr_buf *out) {
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP;
    inflater->next_in = (uint8_t *)input->data;
    inflater->avail_in = (uint32_t)input->size;
    while (inflater->block_state != ISAL_BLOCK_FINISH) {
        if (out->size > most || !dr_buf_reserve(out, OUTPUT_PIECE_BYTES)) return false;
        inflater->next_out = out->data + out->size;
        inflater->avail_out = OUTPUT_PIECE_BYTES;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK) return false;
        out->size += OUTPUT_PIECE_BYTES - inflater->avail_out;
        if (inflater->avail_out == OUTPUT_PIECE_BYTES && inflater->block_state != ISAL_BLOCK_FINISH) return false;
    }
    /* ISA-L reads a little past a member's end. */
    size_t used = (size_t)(inflater->next_in - input->data) - (size_t)inflater->read_in_length / 8;
    *input = dr_bytes_after(*input, used);
    return true;
}

static dr_status inflate_run(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    (void)slot;
    dr_members *members = context;
    dr_member_run *run = &members->runs[index];
    dr_bytes input = {members->input.data + (run->start - members->runs[0].start), run->end - run->start};
    struct inflate_state *inflater = calloc(1, sizeof *inflater);
    if (!inflater) return dr_fail_nomem(err);
    /* Room that an unusual run has left is given back, or every buffer would grow to the largest. */
    size_t most = MOST_GROWTH * input.size;
    if (run->output.capacity / 2 > most) dr_buf_free(&run->output);
    dr_buf_clear(&run->output);
    run->is_valid = true;
    while (input.size && run->is_valid) run->is_valid = inflate_member(inflater, &input, most, &run->output);
    free(inflater);
    return dr_buf_status(&run->output, err);
}

dr_status dr_members_inflate(dr_members *members, uint64_t start, bool ends_file, dr_error *err) {
    dr_bytes input = dr_buf_bytes(&members->input);
    size_t at = 0;
    for (members->count = 0; at < input.size; members->count++) {
        size_t from = DR_MIN(at + DR_MEMBER_RUN_BYTES, input.size);
        const uint8_t *next = memmem(input.data + from, input.size - from, "\x1f\x8b\x08\0", 4);
        if (!next && !ends_file) break;
        members->runs[members->count].start = start + at;
        at = next ? (size_t)(next - input.data) : input.size;
        members->runs[members->count].end = start + at;
    }
    members->limit = start + (at ? at : input.size);
    for (size_t i = members->count; i < DR_COUNT(members->runs); i++) dr_buf_free(&members->runs[i].output);
    dr_ordered_job job = {
        .count = members->count, .threads = members->threads, .make = inflate_run, .context = members};
    return dr_ordered_run(&job, err);
}

dr_bytes dr_members_take(const dr_members *members, uint64_t *position) {
    for (const dr_member_run *run = members->runs; run < members->runs + members->count; run++) {
        if (run->start != *position || !run->is_valid || !run->output.size) continue;
        *position = run->end;
        return dr_buf_bytes(&run->output);
    }
    return (dr_bytes){0};
}

void dr_members_free(dr_members *members) {
    for (size_t i = 0; i < DR_COUNT(members->runs); i++) dr_buf_free(&members->runs[i].output);
    dr_buf_free(&members->input);
}
