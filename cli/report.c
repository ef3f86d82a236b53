#include "explore.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *output = cli_value(arguments, "--output");
    if (!output) return cli_usage_error(err, "report needs a file to write: -o report.html");
    cli_exploring exploring = {arguments};
    dr_report_options options = CLI_EXPLORE_OPTIONS(options, exploring);
    options.fit = cli_value(arguments, "--fit");
    char *report = NULL;
    dr_status st = cli_size(arguments, options.size, err);
    cli_catch_signals();
    if (st == DR_OK) st = dr_report(arguments->operand, output, &options, cli_style(arguments), &report, err);
    st = cli_explore_finish(&exploring, st);
    cli_print_summary(arguments, report);
    return st;
}

const cli_command cli_report = {
    "report",
    "PATH",
    "Write one HTML page of findings, charts and thumbnails.\n" CLI_EXPLORE_HELP,
    run,
    {{"--output", "FILE.html", "the page", "-o"}, CLI_SIZE_FLAG, CLI_FIT_FLAG, CLI_CLASS_NAMES_FLAG},
};
