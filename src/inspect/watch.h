/* The options and the progress of a call that passes over records. */
#pragma once

#include <stdatomic.h>

#include <detrec/record.h>
#include <detrec/verify.h>

#include "base/ordered.h"
#include "io/pin.h"

typedef struct dr_watch {
    dr_records_options options; /* With the defaults filled in. */
    uint64_t planned, behind;   /* The bytes of all passes, and of those before this one. */
    uint64_t total;             /* Of this pass. */
    atomic_uint_fast64_t done;  /* Any thread may set this. */
} dr_watch;

dr_status dr_watch_start(dr_watch *watch, const dr_records_options *options, dr_error *err);
/* For a call of several passes: announces one over these files. A file that is missing counts as empty. */
void dr_watch_plan(dr_watch *watch, const dr_pin *files, size_t count);
/* Starts a pass. */
void dr_watch_expect(dr_watch *watch, const dr_pin *files, size_t count);
/* Shows the progress and asks whether to go on. For the calling thread only. */
dr_poll dr_watch_poll(dr_watch *watch);
/* Sets `done`, and polls if it has moved. */
dr_status dr_watch_advance(dr_watch *watch, uint64_t done, dr_error *err);

/* Opens a file within the limit on records. It frees the reader that *reader holds, if any. */
dr_status dr_watch_open(const dr_watch *watch, const dr_pin *file, dr_reader **reader, dr_error *err);
