/* `detrec info`: describes records or a dataset. */
#include "reading.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_reading reading;
    dr_status st = cli_reading_start(&reading, arguments, err);
    if (st == DR_OK)
        st = dr_records_describe(arguments->operand, &reading.options, cli_style(arguments), &reading.report, err);
    return cli_reading_finish(&reading, arguments, st, true);
}

const cli_command cli_info = {
    .name = "info",
    .operand = "PATH...",
    .summary = "Describe records: their number, schema, sizes, classes and accounts.\n" CLI_FRAMES_HELP,
    .run = run,
    .flags = {CLI_FRAMES_FLAGS},
};
