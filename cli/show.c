/* `detrec show`: draws a contact sheet. */
#include "explore.h"

#include <stdlib.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *output = cli_value(arguments, "--output");
    if (!output) return cli_usage_error(err, "show needs a file to write: -o sheet.png");
    const char **names = calloc(arguments->count, sizeof *names);
    if (!names) return cli_out_of_memory(err);
    cli_reading reading;
    dr_show_options options = {.struct_size = sizeof options, .reading = &reading.options};
    options.ids = names;
    options.id_count = cli_values(arguments, "--id", names);
    options.classes = names + options.id_count;
    options.class_count = cli_values(arguments, "--class", names + options.id_count);
    options.shuffle = cli_value(arguments, "--shuffle") || cli_value(arguments, "--seed");
    options.targets = cli_value(arguments, "--targets") != NULL;
    options.augment = cli_value(arguments, "--augment");
    dr_status st = cli_reading_start(&reading, arguments, err);
    if (st == DR_OK) st = cli_size(arguments, options.size, err);
    if (st == DR_OK) st = cli_number(arguments, "--count", 1, &options.count, err);
    if (st == DR_OK) st = cli_number(arguments, "--skip", 0, &options.skip, err);
    if (st == DR_OK) st = cli_number(arguments, "--seed", 0, &options.seed, err);
    if (st == DR_OK) st = cli_number(arguments, "--columns", 1, &options.columns, err);
    if (st == DR_OK) st = cli_number(arguments, "--width", 1, &options.width, err);
    cli_catch_signals();
    if (st == DR_OK)
        st = dr_records_show(arguments->operand, output, &options, cli_style(arguments), &reading.report, err);
    free((void *)names);
    return cli_reading_finish(&reading, arguments, st, false);
}

const cli_command cli_show = {
    .name = "show",
    .operand = "PATH...",
    .summary = "Draw frames with their boxes on a contact sheet.\n" CLI_FRAMES_HELP,
    .run = run,
    .flags =
        {
            {"--output", "FILE.png", "the sheet", "-o"},
            {"--targets", NULL, "also draw the cells and anchors of the stored target maps"},
            {"--augment", "RECIPE",
             "draw the frames as training sees them: yolo, ssd, rtdetr, lsj, true, or a JSON map"},
            {"--size", "HxW", "of those frames (default: 640x640)"},
            {"--count", "N", "how many frames (default: 12)", "-n"},
            {"--skip", "N", "pass over this many frames first"},
            {"--shuffle", NULL, "pick frames at random, not the first ones"},
            {"--seed", "N", "another seed gives another pick; implies --shuffle (default: 0)"},
            {"--id", "ID", "only the frame with this id; may be repeated"},
            {"--class", "NAME", "only frames with a box of this class; may be repeated"},
            {"--columns", "N", "default: what makes the sheet about square"},
            {"--width", "PIXELS", "of the sheet (default: up to 1600)"},
            CLI_READING_FLAGS,
        },
};
