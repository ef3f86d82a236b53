/* `detrec verify`: lists the faults of records or a dataset, and fails if there are any. */
#include "reading.h"

#include <inttypes.h>
#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_reading reading;
    uint64_t faults = 0;
    dr_status st = cli_reading_start(&reading, arguments, err);
    if (st == DR_OK)
        st = dr_records_verify(arguments->operand, &reading.options, cli_style(arguments), &reading.report, &faults,
                               err);
    if (cli_reading_finish(&reading, arguments, st, faults > 0) != DR_OK || faults == 0) return st;
    snprintf(err->message, sizeof err->message, "verify found %" PRIu64 " %s", faults,
             faults == 1 ? "fault" : "faults");
    err->status = DR_ERR_CORRUPT;
    return DR_ERR_CORRUPT;
}

const cli_command cli_verify = {
    .name = "verify",
    .operand = "PATH...",
    .summary = "Check checksums, sidecars, images and boxes, and list the faults.\n" CLI_FRAMES_HELP,
    .run = run,
    .flags =
        {
            {"--no-decode", NULL, "read only the headers of images, which is much faster"},

            {"--threads", "N", "default: this process's share of the cores"},
            CLI_FRAMES_FLAGS,
            CLI_PIXEL_LIMIT_FLAG,
        },
};
