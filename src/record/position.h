/* A record known by its place, so that its payload can be read later and on another thread. */
#pragma once

#include "base/buffer.h"

typedef struct dr_record {
    const char *path; /* NULL for bytes that came from no file. */
    uint64_t number, offset;
    size_t size;            /* Of the payload. */
    const uint8_t *payload; /* NULL while it is unread. */
    bool check_crc;
} dr_record;

/* Puts the record's file, number and offset before the message of a failure. */
void dr_record_blame(const dr_record *record, dr_error *err);
#define dr_record_fail(record, status, err) (dr_record_blame(record, err), (status))

/* Reads payloads at their places, and keeps the last file open. Start from {0}. One thread at a time. */
typedef struct dr_fetcher {
    const char *path; /* Of the open file. Compared by address, so paths must outlive the fetcher. */
    int fd;
    dr_buf framed;
} dr_fetcher;

/* Gives the record's payload, read and checked if it was unread. Valid until the next call. */
dr_status dr_fetch(dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload, dr_error *err);
void dr_fetcher_free(dr_fetcher *fetcher);
