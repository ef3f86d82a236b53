/* Gathers a config from the operand and the flags, and shows a job's events. */
#include "configured.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void on_event(void *context, const dr_build_event *event) {
    cli_configured *screen = context;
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

dr_status cli_configured_start(cli_configured *job, const cli_arguments *arguments, dr_error *err) {
    const char **splits = calloc(arguments->count + 1, sizeof *splits);
    *job = (cli_configured){.options = {.struct_size = sizeof job->options,
                                        .force = cli_value(arguments, "--force") != NULL,
                                        .splits = splits,
                                        .context = job,
                                        .on_event = on_event,
                                        .should_cancel = cli_should_cancel},
                            .quiet = cli_value(arguments, "--quiet") != NULL};
    if (!splits) return cli_out_of_memory(err);
    job->options.split_count = cli_values(arguments, "--split", splits);
    dr_status st = cli_number(arguments, "--threads", 1, &job->options.threads, err);
    if (st == DR_OK) st = dr_config_new(&job->config, err);
    if (st == DR_OK) st = add_operand(arguments, job->config, err);
    for (size_t i = 0; st == DR_OK && i < arguments->count; i++) {
        const char *name = arguments->given[i].name, *value = arguments->given[i].value;
        if (strcmp(name, "--set") == 0) st = dr_config_set(job->config, value, err);
        if (strcmp(name, "--preset") == 0) st = dr_config_use_preset(job->config, value, err);
        if (strcmp(name, "--output") == 0) st = dr_config_set_output(job->config, value, err);
    }
    cli_catch_signals();
    return st;
}

dr_status cli_configured_finish(cli_configured *job, const cli_arguments *arguments, dr_status status,
                                const char *outcome) {
    cli_progress_clear(&job->progress);
    cli_print_summary(arguments, job->report);
    dr_config_free(job->config);
    free((void *)job->options.splits);
    if (status == DR_ERR_CANCELLED) cli_end_interrupted(outcome);
    return status;
}
