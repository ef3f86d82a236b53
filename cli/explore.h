/* What show, report and anchors share. */
#ifndef DETREC_CLI_EXPLORE_H
#define DETREC_CLI_EXPLORE_H

#include <detrec/explore.h>

#include "progress.h"

#define CLI_EXPLORE_HELP CLI_PATH_HELP "\nIt may also be a folder whose subfolders or files are splits."
#define CLI_CLASS_NAMES_FLAG {"--label-map", "FILE", "class names (default: the .pbtxt beside the records)"}
#define CLI_SIZE_FLAG {"--size", "HxW", "the model's input (default: the stored size, else 640x640)"}
#define CLI_FIT_FLAG {"--fit", "NAME", "letterbox, crop or stretch (default: the build's, else letterbox)"}

/* Start from {arguments}. */
typedef struct cli_exploring {
    const cli_arguments *arguments;
    cli_progress progress;
} cli_exploring;

void cli_explore_progress(void *exploring, uint64_t done, uint64_t total);
bool cli_explore_stopped(void *exploring);
/* The first members of any of the three option structs. */
#define CLI_EXPLORE_OPTIONS(options, exploring)                                                                        \
    {sizeof(options), &(exploring), cli_explore_progress, cli_explore_stopped,                                         \
     cli_value((exploring).arguments, "--label-map")}

/* Reads at least `fewest` and at most *count numbers above 0, with one of `separators` between them. *count becomes
 * how many there are, which is 0 when the flag is absent. */
dr_status cli_numbers(const cli_arguments *arguments, const char *name, const char *separators, const char *example,
                      uint64_t *out, uint64_t fewest, uint64_t *count, dr_error *err);
dr_status cli_size(const cli_arguments *arguments, uint64_t size[2], dr_error *err);
/* Clears the progress, and ends the process by its signal if one stopped the work. Gives `status`. */
dr_status cli_explore_finish(cli_exploring *exploring, dr_status status);

#endif
