/* `detrec anchors`: fits anchors to the boxes. */
#include "explore.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_reading reading;
    dr_anchors_options options = {.struct_size = sizeof options, .reading = &reading.options};
    uint64_t strides[16];
    options.fit = cli_value(arguments, "--fit");
    options.strides = strides;
    options.stride_count = sizeof strides / sizeof *strides;
    dr_status st = cli_reading_start(&reading, arguments, err);
    if (st == DR_OK)
        st = cli_numbers(arguments, "--strides", ",", "a list such as 8,16,32", strides, 1, &options.stride_count, err);
    if (st == DR_OK) st = cli_size(arguments, options.size, err);
    if (st == DR_OK) st = cli_number(arguments, "--count", 1, &options.count, err);
    if (st == DR_OK) st = cli_number(arguments, "--seed", 0, &options.seed, err);
    cli_catch_signals();
    if (st == DR_OK) st = dr_records_anchors(arguments->operand, &options, cli_style(arguments), &reading.report, err);
    return cli_reading_finish(&reading, arguments, st, true);
}

const cli_command cli_anchors = {
    .name = "anchors",
    .operand = "PATH...",
    .summary = "Fit anchors to the boxes, and compare them with the present ones.\n" CLI_FRAMES_HELP,
    .run = run,
    .flags =
        {
            {"--count", "N", "how many anchors (default: as many as now, else 9)", "-k"},
            CLI_SIZE_FLAG,
            CLI_FIT_FLAG,
            {"--strides", "LIST", "default: the stored ones, else 8,16,32"},
            {"--seed", "N", "another seed gives other starts (default: 0)"},
            CLI_READING_FLAGS,
        },
};
