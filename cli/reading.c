/* Turns flags into dr_records_options, and shows a call's progress, warnings and report. */
#include "reading.h"

#include <stdio.h>
#include <string.h>

static void on_progress(void *context, uint64_t done, uint64_t total) {
    enum { MB = 1000000 };
    cli_reading *reading = context;
    /* Less is over before anybody could read about it. */
    if (reading->name && total >= 10 * MB) cli_progress_show(&reading->progress, reading->name, done / MB, total / MB);
}

static void on_warning(void *context, const char *text) {
    cli_reading *reading = context;
    if (!reading->name) return;
    cli_progress_clear(&reading->progress);
    cli_complain("warning", text);
}

dr_status cli_reading_start(cli_reading *reading, const cli_arguments *arguments, dr_error *err) {
    const char *exif = cli_value(arguments, "--exif");
    *reading =
        (cli_reading){.name = cli_value(arguments, "--quiet") ? NULL : arguments->operand, .progress.unit = "MB"};
    reading->options = (dr_records_options){
        .struct_size = sizeof reading->options,
        .label_map = cli_value(arguments, "--label-map"),
        .skip_decoding = cli_value(arguments, "--no-decode") != NULL,
        .force = cli_value(arguments, "--force") != NULL,
        .context = reading,
        .on_progress = on_progress,
        .should_cancel = cli_should_cancel,
        .split = cli_value(arguments, "--split"),
        .more_paths = arguments->more_operands,
        .more_path_count = arguments->more_operand_count,
        .ignore_exif = exif && strcmp(exif, "ignore") == 0,
        .on_warning = on_warning,
    };
    if (exif && !reading->options.ignore_exif && strcmp(exif, "apply") != 0)
        return cli_usage_error(err, "--exif takes apply or ignore, not '%s'", exif);
    dr_status st = cli_number(arguments, "--threads", 1, &reading->options.threads, err);
    if (st == DR_OK) st = cli_number(arguments, "--max-record-bytes", 1, &reading->options.max_record_bytes, err);
    return st == DR_OK ? cli_number(arguments, "--max-image-pixels", 1, &reading->options.max_image_pixels, err) : st;
}

dr_status cli_reading_finish(cli_reading *reading, const cli_arguments *arguments, dr_status status, bool is_answer) {
    cli_progress_clear(&reading->progress);
    if (status == DR_ERR_CANCELLED) cli_end_interrupted("no unfinished file is left");
    if (is_answer && reading->report) cli_print(reading->report);
    if (is_answer)
        dr_free(reading->report);
    else
        cli_print_summary(arguments, reading->report);
    return status;
}
