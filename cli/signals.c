/* Turns SIGINT, SIGTERM and SIGHUP into a request to cancel. */
#include "cli.h"

#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t stop_signal;
static void on_signal(int number) { stop_signal = number; }

void cli_catch_signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)}, before;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i] != SIGHUP || (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)) /* nohup */
            sigaction(numbers[i], &action, NULL);
    dr_set_thread_cancel(cli_should_cancel, NULL);
}

bool cli_should_cancel(void *unused) {
    (void)unused;
    return stop_signal != 0;
}

void cli_end_interrupted(const char *outcome) {
    fflush(stdout);
    cli_complain("interrupted", outcome);
    raise(stop_signal);
}
