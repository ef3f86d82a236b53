/* Draws the progress bar, or writes progress lines to a log. */
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void draw_bar(const char *name, double fraction, const char *figures) {
    enum { LONGEST_BAR = 30 };
    struct winsize size;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    int length = columns - (int)(strlen(name) + strlen(figures)) - 5;
    char bar[LONGEST_BAR + 4] = "", line[512], fitted[512];
    if (length >= 5) {
        if (length > LONGEST_BAR) length = LONGEST_BAR;
        bar[0] = '[';
        for (int i = 0; i < length; i++) bar[1 + i] = i + 1 <= fraction * length ? '#' : ' ';
        memcpy(bar + 1 + length, "] ", 3);
    }
    snprintf(line, sizeof line, "%s %s%s", name, bar, figures);
    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%s\033[K",
            dr_printable(line, fitted, columns < (int)sizeof fitted ? (size_t)columns : sizeof fitted));
}

void cli_progress_show(cli_progress *progress, const char *name, uint64_t done, uint64_t total) {
    double time = now();
    if (strncmp(progress->name, name, sizeof progress->name - 1) != 0) {
        *progress = (cli_progress){.unit = progress->unit,
                                   .first_done = done,
                                   .last_done = done,
                                   .started = time,
                                   .last_shown = time,
                                   .on_screen = progress->on_screen};
        snprintf(progress->name, sizeof progress->name, "%s", name);
    }
    if (done == progress->last_done || (done < total && time - progress->last_shown < 0.1)) return;
    /* A log gets a line at the end, and at most one for each tenth and each ten seconds. */
    bool terminal = cli_stderr_is_terminal();
    if (!terminal && done < total && (time - progress->last_shown < 10 || done - progress->last_done < total / 10))
        return;
    progress->last_done = done;
    progress->last_shown = time;

    double rate = (double)(done - progress->first_done) / (time - progress->started + 1e-9);
    uint64_t seconds = (uint64_t)(done < total ? (double)(total - done) / rate + 0.5 : time - progress->started + 0.5);
    char figures[160], printable[256];
    snprintf(figures, sizeof figures, "%" PRIu64 "/%" PRIu64 " %s, %.0f/s, %" PRIu64 ":%02" PRIu64 " %s", done, total,
             progress->unit ? progress->unit : "frames", rate, seconds / 60, seconds % 60,
             done < total ? "left" : "in all");
    dr_printable(name, printable, sizeof printable);
    if (terminal)
        draw_bar(printable, (double)done / (double)total, figures);
    else
        fprintf(stderr, "%s: %s\n", printable, figures);
    progress->on_screen = terminal;
}

void cli_progress_wait(cli_progress *progress, const char *activity) {
    double time = now();
    if (progress->started == 0) progress->started = progress->last_shown = time;
    if (time - progress->last_shown < 1) return;
    progress->last_shown = time;
    progress->on_screen = cli_stderr_is_terminal();
    if (progress->on_screen) fprintf(stderr, "\r%s, %.0f s\033[K", activity, time - progress->started);
}

void cli_progress_clear(cli_progress *progress) {
    if (progress->on_screen) fputs("\r\033[K", stderr);
    progress->on_screen = false;
}
