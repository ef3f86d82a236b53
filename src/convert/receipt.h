/* A receipt says that a shard is finished: JSON with its fingerprint and counts. Its notes lie beside it. */
#pragma once

#include "convert/plan/plan.h"
#include "frame/counts.h"

#define DR_RECEIPT_FOLDER "receipts"

/* Start from {0}. */
typedef struct dr_receipt {
    uint64_t bytes;       /* Of the shard. One with no records has no file. */
    uint64_t notes_bytes; /* The same. */
    dr_counts counts;
    /* Set by dr_receipt_load(). */
    bool valid;
    const char *problem; /* Why one that could be read is not valid; else NULL. */
} dr_receipt;

dr_path dr_receipt_path(const char *work, const dr_shard_plan *shard);
dr_path dr_receipt_notes_path(const char *work, const dr_shard_plan *shard);
dr_status dr_receipt_save(const char *work, const dr_shard_plan *shard, const dr_receipt *receipt, dr_error *err);
/* The receipt is valid if this build of detrec wrote it for this very shard, and the shard, its index and its notes are
 * still there. A missing or damaged one is no error. */
dr_status dr_receipt_load(const dr_plan *plan, const char *work, const dr_shard_plan *shard, dr_receipt *receipt,
                          dr_error *err);
void dr_receipt_clear(dr_receipt *receipt);
void dr_receipt_free(dr_receipt *receipt);

/* `on_error` is in no fingerprint, so that a failed build can resume with `skip`. This detects the reverse: output that
 * skipped bad frames, when the plan now says `fail`. */
static inline bool dr_skipped_against_plan(const dr_plan *plan, const dr_counts *counts) {
    return !plan->settings.skip_bad_frames &&
           dr_counts_get(counts, DR_FRAMES_DROPPED, dr_drop_name(DR_DROP_BAD_FRAME)) > 0;
}
