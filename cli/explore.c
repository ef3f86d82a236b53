#include "explore.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

void cli_explore_progress(void *exploring, uint64_t done, uint64_t total) {
    cli_exploring *e = exploring;
    /* A log would get a line for each pass, however short. */
    if (cli_value(e->arguments, "--quiet") || (done == total && !e->progress.on_screen)) return;
    if (done == 1) e->progress = (cli_progress){.on_screen = e->progress.on_screen};
    if (total)
        cli_progress_show(&e->progress, "reading", done, total);
    else
        cli_progress_wait(&e->progress, "reading records");
}

bool cli_explore_stopped(void *exploring) {
    (void)exploring;
    return cli_stop_signal() != 0;
}

dr_status cli_numbers(const cli_arguments *arguments, const char *name, const char *separators, const char *example,
                      uint64_t *out, uint64_t fewest, uint64_t *count, dr_error *err) {
    const char *text = cli_value(arguments, name), *at = text;
    uint64_t most = *count;
    *count = 0;
    if (!text) return DR_OK;
    while (*count < most) {
        char *end;
        at += strspn(at, " ");
        if (*at < '0' || *at > '9' || (out[(*count)++] = strtoull(at, &end, 10)) == 0) break;
        if (!*end && *count >= fewest) return DR_OK;
        if (!*end || !strchr(separators, *end)) break;
        at = end + 1;
    }
    return cli_usage_error(err, "%s takes %s, not '%s'", name, example, text);
}

dr_status cli_size(const cli_arguments *arguments, uint64_t size[2], dr_error *err) {
    return cli_numbers(arguments, "--size", "xX,", "a height and a width such as 256x832", size, 2, &(uint64_t){2},
                       err);
}

dr_status cli_explore_finish(cli_exploring *exploring, dr_status status) {
    cli_progress_clear(&exploring->progress);
    if (status == DR_ERR_CANCELLED) {
        cli_complain("interrupted", "nothing was written");
        raise(cli_stop_signal());
    }
    return status;
}
