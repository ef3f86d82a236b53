/* What the commands that work from a config share. */
#ifndef DETREC_CLI_CONFIGURED_H
#define DETREC_CLI_CONFIGURED_H

#include "cli.h"
#include "progress.h"

#define CLI_CONFIG_FLAGS                                                                                               \
    {"--set", "KEY.PATH=YAML", "override one setting; may be repeated"},                                               \
        {"--split", "NAME", "only this split; may be repeated"},                                                       \
        {"--format", "NAME", "the dataset's format, where it fits several"}, {                                         \
        "--threads", "N", "default: this process's share of the cores"                                                 \
    }

/* It may not move once it is started. */
typedef struct cli_configured {
    dr_config *config;
    dr_build_options options;
    char *report;
    bool quiet;
    cli_progress progress;
} cli_configured;

/* Gathers the config and the options from the operand and the flags. The job is to be finished whatever this gives. */
dr_status cli_configured_start(cli_configured *job, const cli_arguments *arguments, dr_error *err);
/* Prints the report. `outcome` says what an interruption has left. */
dr_status cli_configured_finish(cli_configured *job, const cli_arguments *arguments, dr_status status,
                                const char *outcome);

#endif
