/* Progress on stderr: a bar on a terminal, and a few plain lines in a log. */
#ifndef DETREC_CLI_PROGRESS_H
#define DETREC_CLI_PROGRESS_H

#include "cli.h"

/* Start from {0}. */
typedef struct cli_progress {
    const char *unit; /* NULL for frames. */
    char name[256];
    uint64_t first_done, last_done;
    double started, last_shown;
    bool on_screen;
} cli_progress;

void cli_progress_show(cli_progress *progress, const char *name, uint64_t done, uint64_t total);
/* For work whose end is not known. Only a terminal shows it. */
void cli_progress_wait(cli_progress *progress, const char *activity);
/* Takes the bar off the screen, so that something else can be written. */
void cli_progress_clear(cli_progress *progress);

#endif
