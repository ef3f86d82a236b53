/* Inflating a stretch of whole gzip members on many threads. Where members start can only be guessed from their magic
 * bytes, so a run of them counts only if it inflates without fault and ends exactly where the next is guessed. */
#pragma once

#include "base/buffer.h"

/* Neither depends on the number of threads, which therefore never shows in what is read. */
enum { DR_MEMBERS_INPUT_BYTES = 8 << 20, DR_MEMBER_RUN_BYTES = 128 << 10 };

typedef struct dr_member_run {
    uint64_t start, end; /* In the file. */
    bool is_valid;
    dr_buf output;
} dr_member_run;

/* Start from {.threads = n}. */
typedef struct dr_members {
    size_t threads;
    dr_buf input;   /* The caller's to fill. */
    uint64_t limit; /* Members from here on need another stretch. */
    dr_member_run runs[DR_MEMBERS_INPUT_BYTES / DR_MEMBER_RUN_BYTES];
    size_t count;
} dr_members;

/* `input` is the file's bytes from `start`, where a member begins. */
dr_status dr_members_inflate(dr_members *members, uint64_t start, bool ends_file, dr_error *err);
/* The bytes of the sound run that starts at *position, which then moves to its end. Empty if there is none. */
dr_bytes dr_members_take(const dr_members *members, uint64_t *position);
void dr_members_free(dr_members *members);
