#include "explore.h"

#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_exploring exploring = {arguments};
    dr_anchors_options options = CLI_EXPLORE_OPTIONS(options, exploring);
    uint64_t strides[16];
    options.fit = cli_value(arguments, "--fit");
    options.strides = strides, options.stride_count = sizeof strides / sizeof *strides;
    char *report = NULL;
    dr_status st =
        cli_numbers(arguments, "--strides", ",", "a list such as 8,16,32", strides, 1, &options.stride_count, err);
    if (st == DR_OK) st = cli_size(arguments, options.size, err);
    if (st == DR_OK) st = cli_number(arguments, "--count", 1, &options.count, err);
    if (st == DR_OK) st = cli_number(arguments, "--seed", 0, &options.seed, err);
    cli_catch_signals();
    if (st == DR_OK) st = dr_anchors(arguments->operand, &options, cli_style(arguments), &report, err);
    st = cli_explore_finish(&exploring, st);
    if (st == DR_OK) fputs(report, stdout);
    dr_free(report);
    return st;
}

const cli_command cli_anchors = {
    "anchors",
    "PATH",
    "Fit anchors to the boxes, and compare them with the present ones.\n" CLI_EXPLORE_HELP,
    run,
    {
        {"--count", "N", "how many anchors (default: as many as now, else 9)", "-k"},
        CLI_SIZE_FLAG,
        CLI_FIT_FLAG,
        {"--strides", "LIST", "default: the stored ones, else 8,16,32"},
        {"--seed", "N", "another seed gives other starts (default: 0)"},
        CLI_CLASS_NAMES_FLAG,
    },
};
