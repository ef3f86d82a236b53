/* A record known by its place, so that its payload can be read later and on another thread. */
#pragma once

#include "io/pin.h"

typedef struct dr_record {
    const dr_pin *file; /* NULL for bytes that came from no file. */
    uint64_t number, offset;
    size_t size;            /* Of the payload. */
    const uint8_t *payload; /* NULL while it is unread. */
    bool check_crc;
} dr_record;

/* Puts the record's file, number and offset before the message of a failure. */
void dr_record_blame(const dr_record *record, dr_error *err);
#define dr_record_fail(record, status, err) (dr_record_blame(record, err), (status))

enum { DR_UNCHECKED_FILES = 64 };

/* Reads payloads at their places, and keeps the last file open. Start from {0}. One thread at a time. */
typedef struct dr_fetcher {
    const dr_pin *file; /* The open one. Compared by address, so pins must outlive the fetcher. */
    dr_file *opened;
    struct dr_prefetch *prefetch; /* Borrowed. If not NULL, records are taken from there where it has them. */
    dr_buf framed;
    /* Checking a file after each small record would double the system calls. A caller who sets this calls
     * dr_fetcher_check() before anybody sees what was fetched. */
    bool defers_checks;
    size_t unchecked_count;
    const dr_file *unchecked[DR_UNCHECKED_FILES];
} dr_fetcher;

/* Gives the record's payload, read and checked if it was unread. Valid until the next call. */
dr_status dr_fetch(dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload, dr_error *err);
/* The same for an unread record whose file the caller keeps open. */
dr_status dr_fetch_from(dr_fetcher *fetcher, dr_file *file, const dr_record *record, dr_bytes *payload, dr_error *err);
/* DR_ERR_CHANGED if a file that was read since the last check has been rewritten. */
dr_status dr_fetcher_check(dr_fetcher *fetcher, dr_error *err);
void dr_fetcher_free(dr_fetcher *fetcher);
