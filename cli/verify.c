#include "checking.h"

#include <inttypes.h>
#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_check check;
    uint64_t faults = 0;
    dr_status st = cli_check_start(&check, arguments, err);
    if (st == DR_OK)
        st = dr_records_verify(arguments->operand, &check.options, cli_style(arguments), &check.report, &faults, err);
    if (cli_check_finish(&check, st) != DR_OK || faults == 0) {
        cli_print_summary(arguments, check.report);
        return st;
    }
    fputs(check.report, stdout);
    dr_free(check.report);
    snprintf(err->message, sizeof err->message, "verify found %" PRIu64 " %s", faults,
             faults == 1 ? "fault" : "faults");
    return err->status = DR_ERR_CORRUPT;
}

const cli_command cli_verify = {
    "verify",
    "PATH",
    "Check checksums, sidecars, images and boxes, and list every fault.\n" CLI_PATH_HELP,
    run,
    {
        {"--no-decode", NULL, "read only the headers of images, which is much faster"},
        CLI_LABEL_MAP_FLAG,
        {"--threads", "N", "default: all cores"},
        CLI_RECORD_LIMIT_FLAG,
        {"--max-image-pixels", "N", "the largest image (default: 268 million)"},
    },
};
