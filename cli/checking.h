/* What info, verify, index and repair share: their options, progress and Ctrl-C. */
#ifndef DETREC_CLI_CHECKING_H
#define DETREC_CLI_CHECKING_H

#include <detrec/verify.h>

#include "progress.h"

#define CLI_RECORD_LIMIT_FLAG {"--max-record-bytes", "N", "the longest record (default: 1 GiB)"}
#define CLI_LABEL_MAP_FLAG {"--label-map", "FILE", "for other tools' records (default: the .pbtxt beside them)"}

typedef struct cli_check {
    dr_check_options options;
    const char *name; /* NULL when quiet. */
    cli_progress progress;
    char *report;
} cli_check;

/* Fills the options from whichever of their flags were given. */
dr_status cli_check_start(cli_check *check, const cli_arguments *arguments, dr_error *err);
/* Clears the progress, and ends the process by its signal if the work was interrupted. Gives `status` back. */
dr_status cli_check_finish(cli_check *check, dr_status status);

#endif
