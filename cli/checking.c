#include "checking.h"

#include <signal.h>

static void on_progress(void *context, uint64_t done, uint64_t total) {
    enum { MB = 1000000 };
    cli_check *check = context;
    /* Less is over before anybody could read about it. */
    if (check->name && total >= 10 * MB) cli_progress_show(&check->progress, check->name, done / MB, total / MB);
}

static bool should_cancel(void *context) {
    (void)context;
    return cli_stop_signal() != 0;
}

dr_status cli_check_start(cli_check *check, const cli_arguments *arguments, dr_error *err) {
    *check = (cli_check){{sizeof check->options, .label_map = cli_value(arguments, "--label-map"),
                          .skip_decoding = cli_value(arguments, "--no-decode") != NULL,
                          .force = cli_value(arguments, "--force") != NULL, .context = check,
                          .on_progress = on_progress, .should_cancel = should_cancel},
                         cli_value(arguments, "--quiet") ? NULL : arguments->operand,
                         {.unit = "MB"}};
    dr_status st = cli_number(arguments, "--threads", 1, &check->options.threads, err);
    if (st == DR_OK) st = cli_number(arguments, "--max-record-bytes", 1, &check->options.max_record_bytes, err);
    return st == DR_OK ? cli_number(arguments, "--max-image-pixels", 1, &check->options.max_image_pixels, err) : st;
}

dr_status cli_check_finish(cli_check *check, dr_status status) {
    cli_progress_clear(&check->progress);
    if (status == DR_ERR_CANCELLED) {
        cli_complain("interrupted", "no unfinished file is left");
        raise(cli_stop_signal());
    }
    return status;
}
