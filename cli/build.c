/* `detrec build`. */
#include "configured.h"

#include <stdlib.h>
#include <string.h>

static dr_status read_part(const char *text, dr_build_options *options, dr_error *err) {
    static const char digits[] = "0123456789";
    if (!text) return DR_OK;
    size_t left = strspn(text, digits), right = text[left] == '/' ? strspn(text + left + 1, digits) : 0;
    if (left && right && !text[left + 1 + right]) {
        options->part = strtoull(text, NULL, 10);
        options->part_count = strtoull(text + left + 1, NULL, 10);
    }
    if (options->part < options->part_count) return DR_OK;
    return cli_usage_error(err, "--part takes I/N with I from 0 to N - 1, such as 0/4, not '%s'", text);
}

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    cli_configured job;
    dr_status st = cli_configured_start(&job, arguments, err);
    if (st == DR_OK) st = read_part(cli_value(arguments, "--part"), &job.options, err);
    job.options.update = cli_value(arguments, "--update") != NULL;
    job.options.commit = cli_value(arguments, "--commit") != NULL;
    job.options.dry_run = cli_value(arguments, "--dry-run") != NULL;
    if (st == DR_OK) st = dr_build(job.config, &job.options, cli_style(arguments), &job.report, err);
    return cli_configured_finish(&job, arguments, st,
                                 "finished shards are kept; run the build again, without --force, to carry on");
}

const cli_command cli_build = {
    .name = "build",
    .operand = "[CONFIG | DIR]",
    .summary = "Turn datasets into folders of TFRecords.\nWithout an argument, the config is " CLI_DEFAULT_CONFIG
               ". A dataset's folder needs no config.",
    .run = run,
    .flags =
        {
            {"--output", "OUT", "where the folders go (for DIR, the default is out)", "-o"},
            {"--preset", "NAME", "start from a preset's settings: detlec"},
            CLI_CONFIG_FLAGS,
            {"--force", NULL, "build afresh, and replace a finished folder"},
            {"--update", NULL, "replace a stale folder, and reuse its shards that still hold"},
            {"--dry-run", NULL, "read labels and image headers only, and print the accounts"},
            {"--part", "I/N", "make only this share of the shards; I counts from 0"},
            {"--commit", NULL, "finish the folders, once every part is done"},
        },
};
