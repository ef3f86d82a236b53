/* `detrec repair`: copies the intact records of a damaged file. */
#include "reading.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *output = cli_value(arguments, "--output");
    if (!output || !output[0]) return cli_usage_error(err, "repair needs a file to write: -o FILE");
    cli_reading reading;
    dr_status st = cli_reading_start(&reading, arguments, err);
    cli_catch_signals();
    if (st == DR_OK)
        st =
            dr_records_repair(arguments->operand, output, &reading.options, cli_style(arguments), &reading.report, err);
    return cli_reading_finish(&reading, arguments, st, false);
}

const cli_command cli_repair = {
    .name = "repair",
    .operand = "FILE",
    .summary = "Copy the intact records of a damaged file to a new one.\nThe input is never changed.",
    .run = run,
    .flags =
        {
            {"--output", "FILE", "the new file", "-o"},
            {"--force", NULL, "replace that file if it exists"},
            CLI_RECORD_LIMIT_FLAG,
        },
};
