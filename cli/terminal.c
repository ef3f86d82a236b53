/* Prints errors, warnings and summaries. */
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_stderr_is_terminal(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_complain(const char *label, const char *text) {
    const char *no_colour = getenv("NO_COLOR");
    bool colour = cli_stderr_is_terminal() && !(no_colour && no_colour[0]);
    const char *start = !colour ? "" : strcmp(label, "error") == 0 ? "\033[1;31m" : "\033[1;33m";
    fprintf(stderr, "detrec: %s%s%s: %s\n", start, label, colour ? "\033[0m" : "", text);
}

bool cli_print(const char *text) {
    /* JSON may hold characters that change the direction of writing. They all start with one of these bytes, and their
     * escapes are JSON's too. */
    for (size_t plain; text[plain = strcspn(text, "\xd8\xe2")];) {
        char character[4] = {0}, escaped[sizeof "\\xff" * 3];
        strncat(character, text + plain, text[plain] == '\xd8' ? 2 : 3);
        fwrite(text, 1, plain, stdout);
        fputs(dr_printable(character, escaped, sizeof escaped), stdout);
        text += plain + strlen(character);
    }
    return fputs(text, stdout) != EOF;
}

void cli_print_summary(const cli_arguments *arguments, char *report) {
    if (report && (cli_value(arguments, "--json") || !cli_value(arguments, "--quiet"))) cli_print(report);
    dr_free(report);
}
