/* `detrec report`: writes the HTML report. */
#include "explore.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *output = cli_value(arguments, "--output");
    if (!output) return cli_usage_error(err, "report needs a file to write: -o report.html");
    cli_reading reading;
    dr_report_options options = {.struct_size = sizeof options, .reading = &reading.options};
    options.fit = cli_value(arguments, "--fit");
    options.near_duplicates = cli_value(arguments, "--near-duplicates") != NULL;
    options.fail_on = cli_value(arguments, "--fail-on");
    dr_status st = cli_reading_start(&reading, arguments, err);
    if (st == DR_OK) st = cli_size(arguments, options.size, err);
    cli_catch_signals();
    if (st == DR_OK)
        st = dr_records_report(arguments->operand, output, &options, cli_style(arguments), &reading.report, err);
    return cli_reading_finish(&reading, arguments, st, false);
}

const cli_command cli_report = {
    .name = "report",
    .operand = "PATH...",
    .summary = "Write one HTML page of findings, charts and thumbnails.\n" CLI_FRAMES_HELP,
    .run = run,
    .flags = {{"--output", "FILE.html", "the page", "-o"},
              {"--near-duplicates", NULL, "decode every image, to find those that look the same"},
              {"--fail-on", "problem|warning", "exit with 1 on a finding that is at least so grave"},
              CLI_SIZE_FLAG,
              CLI_FIT_FLAG,
              CLI_READING_FLAGS},
};
