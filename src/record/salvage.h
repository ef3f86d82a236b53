/* Reading a record file to its end whatever has happened to it, in time that is linear in its size. */
#pragma once

#include "base/ordered.h"
#include "record/framing.h"
#include "record/position.h"
#include "record/window.h"

/* A record, or the damage from where one should start up to the next good header, which counts as one record. */
typedef struct dr_piece {
    dr_record record;
    uint64_t end;       /* Damage to the compression alone has no length, and takes no record number. */
    const char *damage; /* Its cause, or NULL. */
    bool end_unknown;   /* The rest of the file could not be inflated. */
} dr_piece;

typedef struct dr_salvage {
    /* The caller's to set before opening. */
    uint64_t max_record_bytes;
    size_t unread_from; /* As for dr_reader_locate(). Such a payload may yet fail its checksum. */
    dr_poll poll;

    const dr_pin *file;
    dr_window window;
    dr_crc_fn crc;
    uint64_t number, offset;
    uint64_t wasted; /* Bytes of false starts that were checksummed. */
    dr_error cause;
} dr_salvage;

/* Finds the compression even if the file's start is damaged. `file` must outlive the pieces. End with
 * dr_salvage_close() whatever this gives. */
dr_status dr_salvage_open(dr_salvage *salvage, const dr_pin *file, dr_error *err);
/* Gives the next piece, whose payload and cause are valid until the next call, or DR_END. */
dr_status dr_salvage_next(dr_salvage *salvage, dr_piece *piece, dr_error *err);
/* How many of the file's own bytes have been read. */
uint64_t dr_salvage_position(const dr_salvage *salvage);
static inline void dr_salvage_close(dr_salvage *salvage) { dr_window_close(&salvage->window); }
