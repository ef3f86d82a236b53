/* The options and the progress of a long pass over records. */
#ifndef DR_INSPECT_WATCH_H
#define DR_INSPECT_WATCH_H

#include <stdatomic.h>

#include <detrec/verify.h>

#include "base/file.h"
#include "base/ordered.h"

typedef struct dr_watch {
    dr_check_options options; /* With the defaults filled in. */
    uint64_t total;
    atomic_uint_fast64_t done; /* Any thread may set this. */
} dr_watch;

dr_status dr_watch_start(dr_watch *watch, const dr_check_options *options, dr_error *err);
/* Makes the total that of these files. One that is missing counts as empty. */
void dr_watch_expect(dr_watch *watch, dr_listing files);
/* Shows the progress and asks whether to go on. For the calling thread only. */
dr_poll dr_watch_poll(dr_watch *watch);
/* Sets `done`, and polls if it has moved. */
dr_status dr_watch_advance(dr_watch *watch, uint64_t done, dr_error *err);
/* DR_ERR_CORRUPT if the files gave fewer bytes than were expected, since one has then shrunk before it was opened. */
dr_status dr_watch_finish(dr_watch *watch, const char *path, uint64_t done, dr_error *err);

/* Hands the text over, or frees it if `report` is NULL. */
dr_status dr_report_give(dr_buf *text, char **report, dr_error *err);
/* Appends such as "1 record" or "2 records". */
void dr_buf_counted(dr_buf *out, uint64_t count, const char *noun);

#endif
