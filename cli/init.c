/* `detrec init`: writes a config for a dataset. */
#include "cli.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *config_path = cli_value(arguments, "--output");
    dr_init_options options = {.struct_size = sizeof options,
                               .preset = cli_value(arguments, "--preset"),
                               .format = cli_value(arguments, "--format")};
    char *report;
    dr_status st = dr_init(arguments->operand, config_path ? config_path : CLI_DEFAULT_CONFIG, &options,
                           cli_style(arguments), &report, err);
    cli_print_summary(arguments, report);
    return st;
}

const cli_command cli_init = {
    .name = "init",
    .operand = "DIR",
    .summary = "Find a dataset's format, splits and classes, and write a config.",
    .run = run,
    .flags =
        {
            {"--output", "FILE", "the config to write (default: " CLI_DEFAULT_CONFIG ")", "-o"},
            {"--preset", "NAME", "write a preset's settings into it: detlec"},
            {"--format", "NAME", "DIR's format, where it fits several"},
        },
};
