#include "checking.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_check check;
    dr_status st = cli_check_start(&check, arguments, err);
    cli_catch_signals();
    if (st == DR_OK)
        st = dr_records_index(arguments->operand, &check.options, cli_style(arguments), &check.report, err);
    cli_check_finish(&check, st);
    cli_print_summary(arguments, check.report);
    return st;
}

const cli_command cli_index = {
    "index",
    "PATH",
    "Write DALI's index for each file, into index/ beside it.\n" CLI_PATH_HELP,
    run,
    {CLI_RECORD_LIMIT_FLAG},
};
