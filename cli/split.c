/* `detrec split`: deals a dataset's frames out to lists, or shuffles a CSV table into shards. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "progress.h"

enum { MAX_SPLITS = 64 };

typedef struct {
    const char *name; /* NULL when quiet. */
    cli_progress progress;
} display;

static void on_progress(void *context, uint64_t written, uint64_t read) {
    display *screen = context;
    if (screen->name && written) cli_progress_show(&screen->progress, screen->name, written, read);
    if (screen->name && !written) cli_progress_wait(&screen->progress, "reading");
}

static void on_warning(void *context, const char *text) {
    display *screen = context;
    if (!screen->name) return;
    cli_progress_clear(&screen->progress);
    cli_complain("warning", text);
}

/* Cuts NAME=FRACTION,... in place. */
static dr_status parse_fractions(char *text, const char **names, double *fractions, uint64_t *count, dr_error *err) {
    for (char *item; (item = strsep(&text, ",")); ++*count) {
        char *equals = strchr(item, '='), *end = NULL;
        if (*count == MAX_SPLITS) return cli_usage_error(err, "--fractions takes at most %d splits", MAX_SPLITS);
        if (equals) fractions[*count] = strtod(equals + 1, &end);
        if (!equals || end == equals + 1 || *end)
            return cli_usage_error(
                err, "--fractions takes a list such as train=0.8,val=0.2, and '%s' is no part of one", item);
        *equals = 0;
        names[*count] = item + strspn(item, " ");
    }
    return DR_OK;
}

static dr_status parse_format(const cli_arguments *arguments, dr_table_format *format, dr_error *err) {
    const char *separator = cli_value(arguments, "--separator"), *header = cli_value(arguments, "--header");
    if (separator && (strcmp(separator, "tab") == 0 || strcmp(separator, "\\t") == 0)) separator = "\t";
    if (separator && strlen(separator) != 1)
        return cli_usage_error(err, "--separator takes one ASCII character or the word tab, not '%s'", separator);
    if (header && strcmp(header, "yes") != 0 && strcmp(header, "no") != 0)
        return cli_usage_error(err, "--header takes yes or no, not '%s'", header);
    *format = (dr_table_format){.struct_size = sizeof *format,
                                .encoding = cli_value(arguments, "--encoding"),
                                .separator = separator ? (uint8_t)*separator : 0,
                                .no_quotes = cli_value(arguments, "--no-quotes") != NULL};
    if (header) format->header = *header == 'y' ? DR_TABLE_HEADER_PRESENT : DR_TABLE_HEADER_ABSENT;
    dr_status st = cli_number(arguments, "--skip-rows", 0, &format->first_line, err);
    format->first_line += cli_value(arguments, "--skip-rows") != NULL;
    return st == DR_OK ? cli_number(arguments, "--max-record-bytes", 1, &format->max_record_bytes, err) : st;
}

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    const char *folder = cli_value(arguments, "--output"), *listed = cli_value(arguments, "--fractions");
    if (!folder) return cli_usage_error(err, "split needs a folder to write: -o DIR");
    display screen = {.name = cli_value(arguments, "--quiet") ? NULL : folder, .progress.unit = "rows"};
    struct stat info;
    if (strstr(arguments->operand, ".yaml") ||
        (strstr(arguments->operand, ".zip") && !strstr(arguments->operand, ".csv")) ||
        (stat(arguments->operand, &info) == 0 && S_ISDIR(info.st_mode)))
        screen.progress.unit = "pictures";
    const char *names[MAX_SPLITS];
    double fractions[MAX_SPLITS];
    dr_table_format format;
    dr_split_options options = {.struct_size = sizeof options,
                                .format = &format,
                                .names = names,
                                .fractions = fractions,
                                .on_progress = on_progress,
                                .should_cancel = cli_should_cancel,
                                .context = &screen,
                                .stratify = cli_value(arguments, "--stratify") != NULL,
                                .group_by = cli_value(arguments, "--group-by"),
                                .ignore_duplicates = cli_value(arguments, "--ignore-duplicates") != NULL,
                                .on_warning = on_warning};
    char *report = NULL, *list = listed ? strdup(listed) : NULL;
    dr_status st = listed && !list ? cli_out_of_memory(err) : parse_format(arguments, &format, err);
    if (st == DR_OK) st = parse_fractions(list, names, fractions, &options.split_count, err);
    if (st == DR_OK) st = cli_number(arguments, "--shards", 1, &options.shards, err);
    if (st == DR_OK) st = cli_number(arguments, "--seed", 0, &options.seed, err);
    cli_catch_signals();
    if (st == DR_OK) st = dr_split(arguments->operand, folder, &options, cli_style(arguments), &report, err);
    cli_progress_clear(&screen.progress);
    cli_print_summary(arguments, report);
    free(list);
    if (st == DR_ERR_CANCELLED) cli_end_interrupted("nothing was written");
    return st;
}

const cli_command cli_split = {
    .name = "split",
    .operand = "DATASET | TABLE.csv",
    .summary =
        "Split a dataset, or a table of any size, into train, val and test.\nA dataset gives DIR/<split>.txt and "
        "DIR/detrec.yaml, and a later run only places its new frames.\nA table gives DIR/<split>/part-00000.csv and so "
        "on, each with the header.",
    .run = run,
    .flags =
        {
            {"--output", "DIR", "a new or empty folder, or that of the dataset's earlier split", "-o"},
            {"--fractions", "LIST", "default: train=0.8,val=0.1,test=0.1"},
            {"--seed", "N", "another seed gives another shuffle (default: 0)"},
            {"--stratify", NULL, "give each class of a dataset its share in each split"},
            {"--group-by", "drive|REGEX", "keep a drive together, or the frames whose ids have the same match"},
            {"--ignore-duplicates", NULL, "read no pictures, so that near-duplicates may be parted"},
            {"--shards", "N", "files in each split of a table (default: 1)"},
            {"--separator", "CHAR", "one character, or tab (default: detected)"},
            {"--header", "yes|no", "whether the table has one (default: detected)"},
            {"--skip-rows", "N", "lines above the table (default: detected)"},
            {"--encoding", "NAME", "such as cp949; the shards are UTF-8"},
            {"--no-quotes", NULL, "double quotes are plain text"},
            {"--max-record-bytes", "N", "the longest row (default: 64 MiB)"},
        },
};
