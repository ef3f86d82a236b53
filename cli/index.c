/* `detrec index`: writes DALI's index files. */
#include "reading.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_reading reading;
    dr_status st = cli_reading_start(&reading, arguments, err);
    cli_catch_signals();
    if (st == DR_OK)
        st = dr_records_index(arguments->operand, &reading.options, cli_style(arguments), &reading.report, err);
    return cli_reading_finish(&reading, arguments, st, false);
}

const cli_command cli_index = {
    .name = "index",
    .operand = "PATH",
    .summary = "Write DALI's index for each file, into index/ beside it.\n" CLI_SPLITS_HELP,
    .run = run,
    .flags = {CLI_RECORD_LIMIT_FLAG},
};
