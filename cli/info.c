#include "checking.h"

#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_check check;
    dr_status st = cli_check_start(&check, arguments, err);
    if (st == DR_OK)
        st = dr_records_describe(arguments->operand, &check.options, cli_style(arguments), &check.report, err);
    if (cli_check_finish(&check, st) == DR_OK) fputs(check.report, stdout);
    dr_free(check.report);
    return st;
}

const cli_command cli_info = {
    "info",
    "PATH",
    "Describe records: their number, schema, sizes, classes and accounts.\n" CLI_PATH_HELP,
    run,
    {CLI_LABEL_MAP_FLAG, CLI_RECORD_LIMIT_FLAG},
};
