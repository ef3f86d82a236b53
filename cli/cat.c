/* `detrec cat`: prints records. */
#include "cli.h"

static bool print(void *context, const char *text) {
    (void)context;
    return cli_print(text);
}

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    uint64_t limit = UINT64_MAX;
    dr_store *store = NULL;
    dr_status st = cli_number(arguments, "--limit", 0, &limit, err);
    if (st == DR_OK) st = dr_store_open(arguments->operand, &store, err);
    if (st == DR_OK) st = dr_store_print(store, limit, cli_style(arguments), print, NULL, err);
    dr_store_free(store);
    return st;
}

const cli_command cli_cat = {
    .name = "cat",
    .operand = "PATH",
    .summary = "Print records.\n" CLI_PATH_HELP,
    .run = run,
    .flags = {{"--limit", "N", "stop after N records"}},
};
