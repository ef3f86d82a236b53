/* Finds the likeliest cause of damage in a record file, for the message. */
#pragma once

#include "base/error.h"

#define DR_CONVERTED "line ends were converted in transit"
#define DR_COPY_AS_BINARY "; copy the file again as binary"

/* What is known of the bytes from where a record should start up to the next good header. */
typedef struct dr_damage {
    uint64_t offset, size;
    uint8_t head[256]; /* The bytes at `offset`, which may go on past the damage. */
    size_t head_size;
    bool ends_file;
    uint64_t crlf_count, trailing_zeros;
} dr_damage;

/* The cause if these bytes are a Git LFS pointer or a web page, saved in the place of a download; else NULL. */
const char *dr_wrong_file_cause(dr_bytes head);
/* Whether bytes that should look random have several LFs, each after a CR. */
bool dr_has_only_crlf(dr_bytes compressed);
/* Puts the likeliest cause into `cause`. */
void dr_damage_explain(const dr_damage *damage, uint64_t max_record_bytes, dr_error *cause);
