/* `detrec build`: gathers a config from the operand and the flags, and builds it. */
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "progress.h"

typedef struct {
    bool quiet;
    cli_progress progress;
} display;

static void on_event(void *context, const dr_build_event *event) {
    display *screen = context;
    if (!screen->quiet && event->kind == DR_BUILD_PROGRESS)
        cli_progress_show(&screen->progress, event->text, event->done, event->total);
    if (!screen->quiet && event->kind == DR_BUILD_PLANNING) cli_progress_wait(&screen->progress, "reading labels");
    if (!screen->quiet && event->kind == DR_BUILD_WARNING) {
        cli_progress_clear(&screen->progress);
        cli_complain("warning", event->text);
    }
}

static bool exists(const char *path) { return stat(path, &(struct stat){0}) == 0; }

static dr_status add_operand(const cli_arguments *arguments, dr_config *config, dr_error *err) {
    const char *path = arguments->operand, *format = cli_value(arguments, "--format");
    if (!path && format) return cli_usage_error(err, "--format goes with a dataset's folder");
    if (!path && exists(CLI_DEFAULT_CONFIG)) return dr_config_load(config, CLI_DEFAULT_CONFIG, err);
    if (!path && (cli_value(arguments, "--preset") || cli_value(arguments, "--set"))) return DR_OK;
    if (!path)
        return cli_usage_error(err, "there is no " CLI_DEFAULT_CONFIG
                                    " here; give a config or a dataset's folder, or run `detrec init DIR`");
    return format ? dr_config_add_dataset(config, path, format, err) : dr_config_open(config, path, err);
}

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

static dr_status configure(const cli_arguments *arguments, dr_config *config, const char **splits,
                           dr_build_options *options, dr_error *err) {
    dr_status st = cli_number(arguments, "--threads", 1, &options->threads, err);
    if (st == DR_OK) st = read_part(cli_value(arguments, "--part"), options, err);
    if (st == DR_OK) st = add_operand(arguments, config, err);
    for (size_t i = 0; st == DR_OK && i < arguments->count; i++) {
        const char *name = arguments->given[i].name, *value = arguments->given[i].value;
        if (strcmp(name, "--set") == 0) st = dr_config_set(config, value, err);
        if (strcmp(name, "--preset") == 0) st = dr_config_use_preset(config, value, err);
        if (strcmp(name, "--output") == 0) st = dr_config_set_output(config, value, err);
    }
    options->splits = splits;
    options->split_count = cli_values(arguments, "--split", splits);
    options->force = cli_value(arguments, "--force") != NULL;
    options->commit = cli_value(arguments, "--commit") != NULL;
    options->dry_run = cli_value(arguments, "--dry-run") != NULL;
    return st;
}

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    display screen = {.quiet = cli_value(arguments, "--quiet") != NULL};
    dr_build_options options = {
        .struct_size = sizeof options, .context = &screen, .on_event = on_event, .should_cancel = cli_should_cancel};
    dr_config *config = NULL;
    char *report = NULL;
    const char **splits = calloc(arguments->count + 1, sizeof *splits);
    dr_status st = splits ? dr_config_new(&config, err) : cli_out_of_memory(err);
    if (st == DR_OK) st = configure(arguments, config, splits, &options, err);
    cli_catch_signals();
    if (st == DR_OK) st = dr_build(config, &options, cli_style(arguments), &report, err);
    cli_progress_clear(&screen.progress);
    cli_print_summary(arguments, report);
    dr_config_free(config);
    free((void *)splits);
    if (st == DR_ERR_CANCELLED)
        cli_end_interrupted("finished shards are kept; run the build again, without --force, to carry on");
    return st;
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
            {"--set", "KEY.PATH=YAML", "override one setting; may be repeated"},
            {"--split", "NAME", "build only this split; may be repeated"},
            {"--format", "NAME", "DIR's format, where it fits several"},
            {"--threads", "N", "default: this process's share of the cores"},
            {"--force", NULL, "build afresh, and replace a finished folder"},
            {"--dry-run", NULL, "read labels and image headers only, and print the accounts"},
            {"--part", "I/N", "make only this share of the shards; I counts from 0"},
            {"--commit", NULL, "finish the folders, once every part is done"},
        },
};
