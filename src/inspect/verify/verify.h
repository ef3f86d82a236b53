/* What the files of verify share. */
#pragma once

#include "frameset/stored_frame.h"
#include "inspect/inputs.h"
#include "inspect/verify/faults.h"

/* What is counted on the way. Those from DR_SEEN_FIRST_NOTE on become notes in the report. */
typedef enum dr_seen {
    DR_SEEN_RECORDS, /* With good checksums. */
    DR_SEEN_IMAGES,
    DR_SEEN_BOXES,
    DR_SEEN_COLLISIONS,
    DR_SEEN_TURNED,      /* Images with an EXIF orientation. */
    DR_SEEN_UNCOUNTABLE, /* Faults after which the accounts cannot be expected to add up. */
    DR_SEEN_FIRST_NOTE,
    DR_SEEN_EMPTY_FILES = DR_SEEN_FIRST_NOTE,
    DR_SEEN_NOT_EXAMPLES,
    DR_SEEN_OTHER_MESSAGES,
    DR_SEEN_NO_PICTURE,
    DR_SEEN_OTHER_FORMATS,

    DR_SEEN_UNMAPPED_BOXES,
    DR_SEEN_NO_ANCHORS,
    DR_SEEN_PADDING_AS_OBJECT,
    DR_SEEN_COUNT
} dr_seen;

/* One call. */
typedef struct dr_verify_job {
    dr_watch watch;
    dr_frameset *set;
    struct dr_verification *runs; /* One for each part. */
    dr_verify_faults faults;
} dr_verify_job;

/* The check of one part. */
typedef struct dr_verification {
    dr_verify_job *job;
    /* These are fixed before any record is read. */
    const dr_frameset_part *part;
    const dr_store *store;
    dr_frame_options frame; /* Has targets only if the maps can be made afresh; */
    const dr_field *maps;   /* these are then their fields. */
    dr_arena arena;

    uint64_t bytes, seen[DR_SEEN_COUNT];
    uint64_t *by_class; /* Boxes, for each of the set's classes. */
} dr_verification;

/* One thread's memory and counts. */
typedef struct dr_checker {
    const dr_verification *run;
    dr_stored_frame stored;
    dr_frame frame; /* For making target maps. */
    uint64_t seen[DR_SEEN_COUNT], *by_class;
    /* The record at hand, and where its faults go. */
    const dr_record *record;
    dr_verify_faults *faults;
} dr_checker;

#define DR_FAULT(checker, kind, ...) dr_verify_fault_at((checker)->faults, kind, (checker)->record, __VA_ARGS__)

/* Bad content is a fault in all of these; they fail for want of memory, and where a file cannot be read. */

/* sidecars.c: the sidecars against each other, before the shards, and against what those held, after them. */
dr_status dr_verify_sidecars(dr_verification *run, dr_error *err);
dr_status dr_verify_accounts(dr_verification *run, dr_error *err);
/* shards.c and unwritten.c: the pass over a part's records, with a checker for each thread. */
dr_status dr_verify_shards(dr_verification *run, dr_checker *checkers, dr_error *err);
dr_status dr_verify_unwritten(dr_verification *run, dr_checker *checkers, dr_error *err);

/* shard_list.c: one file against its index and its entry in detrec.json. */
typedef struct dr_shard_check {
    dr_record next; /* The place after the last piece. */
    dr_buf index;
    const char *index_rest; /* NULL when there is nothing more to compare. */
    uint64_t damaged;
} dr_shard_check;
dr_status dr_shard_check_start(dr_shard_check *check, dr_verification *run, size_t file, dr_compression compression,
                               dr_error *err);
void dr_shard_check_piece(dr_shard_check *check, dr_verification *run, uint64_t end, bool is_damage);
void dr_shard_check_finish(dr_shard_check *check, dr_verification *run, size_t file, uint64_t size,
                           dr_compression compression);

/* record.c. A file that does not hold Examples may hold any bytes, unless its part holds frames. */
dr_status dr_verify_record(dr_checker *checker, const dr_record *record, bool holds_examples, dr_error *err);

/* tensors.c. The target maps are checked only if `has_sound_boxes`. */
dr_status dr_verify_tensors(dr_checker *checker, bool has_sound_boxes, dr_error *err);

/* write.c */
void dr_verify_write(const dr_verify_job *job, dr_style style, dr_buf *out);
