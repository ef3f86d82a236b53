/* What show, report and anchors share. */
#ifndef DETREC_CLI_EXPLORE_H
#define DETREC_CLI_EXPLORE_H

#include <detrec/explore.h>

#include "reading.h"

#define CLI_READING_FLAGS CLI_FRAMES_FLAGS, CLI_PIXEL_LIMIT_FLAG
#define CLI_SIZE_FLAG {"--size", "HxW", "the model's input (default: the stored size, else 640x640)"}
#define CLI_FIT_FLAG {"--fit", "NAME", "letterbox, crop or stretch (default: the build's, else letterbox)"}

/* Reads at least `fewest` and at most *count numbers above 0, with one of `separators` between them. *count becomes
 * how many there are, which is 0 when the flag is absent. */
dr_status cli_numbers(const cli_arguments *arguments, const char *name, const char *separators, const char *example,
                      uint64_t *out, uint64_t fewest, uint64_t *count, dr_error *err);
dr_status cli_size(const cli_arguments *arguments, uint64_t size[2], dr_error *err);

#endif
