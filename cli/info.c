#include "cli.h"

#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    dr_store *store;
    char *report = NULL;
    dr_status st = dr_store_open(arguments->operand, &store, err);
    if (st == DR_OK) st = dr_store_describe(store, cli_style(arguments), &report, err);
    if (st == DR_OK) fputs(report, stdout);
    dr_free(report);
    dr_store_free(store);
    return st;
}

const cli_command cli_info = {"info", "PATH", "Describe records: their number, schema and accounts.\n" CLI_PATH_HELP,
                              run};
