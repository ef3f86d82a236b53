/* What the commands over dr_records_*() share: their options, progress and Ctrl-C. */
#ifndef DETREC_CLI_READING_H
#define DETREC_CLI_READING_H

#include <detrec/verify.h>

#include "progress.h"

#define CLI_SPLITS_HELP CLI_PATH_HELP "\nIt may also be a folder of splits, such as a build's output."
#define CLI_FRAMES_HELP                                                                                                \
    CLI_SPLITS_HELP "\nA dataset or a config is read without a build, and several paths are read as one set."
#define CLI_SPLIT_FLAG {"--split", "NAME", "only this split (default: all)"}
#define CLI_EXIF_FLAG {"--exif", "apply|ignore", "whether an EXIF orientation turns an image (default: apply)"}
#define CLI_PIXEL_LIMIT_FLAG {"--max-image-pixels", "N", "the largest image (default: 268 million)"}
#define CLI_RECORD_LIMIT_FLAG {"--max-record-bytes", "N", "the longest record (default: 1 GiB)"}
#define CLI_LABEL_MAP_FLAG {"--label-map", "FILE", "class names (default: the .pbtxt beside the records)"}

#define CLI_FRAMES_FLAGS CLI_SPLIT_FLAG, CLI_LABEL_MAP_FLAG, CLI_EXIF_FLAG, CLI_RECORD_LIMIT_FLAG

typedef struct cli_reading {
    dr_records_options options;
    const char *name; /* NULL when quiet. */
    cli_progress progress;
    char *report;
} cli_reading;

/* Fills the options from whichever of their flags were given. */
dr_status cli_reading_start(cli_reading *reading, const cli_arguments *arguments, dr_error *err);
/* Clears the progress, and ends the process by its signal if the work was interrupted. Otherwise it prints the report,
 * which --quiet keeps back unless it `is_answer`, frees it, and gives `status` back. */
dr_status cli_reading_finish(cli_reading *reading, const cli_arguments *arguments, dr_status status, bool is_answer);

#endif
