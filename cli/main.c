/* Finds the command, runs it, and turns its result into an exit status. */
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const cli_command cli_init, cli_build, cli_export, cli_sample, cli_info, cli_cat, cli_split;
extern const cli_command cli_verify, cli_index, cli_repair, cli_show, cli_report, cli_anchors;
static const cli_command *const commands[] = {&cli_init,   &cli_build,   &cli_export, &cli_sample, &cli_info,
                                              &cli_cat,    &cli_verify,  &cli_index,  &cli_repair, &cli_show,
                                              &cli_report, &cli_anchors, &cli_split};
enum { COMMAND_COUNT = sizeof commands / sizeof(const cli_command *) };

static void print_overview(FILE *out) {
    fputs("usage: detrec COMMAND [flags]\n\nPrepares object-detection datasets and TFRecords for training. It reads "
          "folders and zips, and records at URLs.\n\n",
          out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-7s %-15s %.*s\n", commands[i]->name, commands[i]->operand,
                (int)strcspn(commands[i]->summary, "\n"), commands[i]->summary);
    fputs("\n`detrec COMMAND --help` lists a command's flags. `detrec --version` gives the version, and --man the man "
          "page.\n",
          out);
}

static dr_status run_command(const cli_command *command, int count, char **words, dr_error *err) {
    cli_arguments arguments = {.more_operands = calloc((size_t)count + 1, sizeof *arguments.more_operands),
                               .given = calloc((size_t)count + 1, sizeof *arguments.given)};
    dr_status st = arguments.more_operands && arguments.given ? cli_parse(command, count, words, &arguments, err)
                                                              : cli_out_of_memory(err);
    if (st == DR_OK && cli_value(&arguments, "--help"))
        cli_print_help(command);
    else if (st == DR_OK)
        st = command->run(&arguments, err);
    free((void *)arguments.more_operands);
    free(arguments.given);
    return st;
}

static dr_status dispatch(const char *name, int count, char **words, dr_error *err) {
    bool asks_help = strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    if (asks_help && count > 0) return dispatch(words[0], 1, (char *[]){"--help"}, err);
    bool asks_version = strcmp(name, "--version") == 0, asks_manual = strcmp(name, "--man") == 0;
    if (asks_help) print_overview(stdout);
    if (asks_version) printf("detrec %s\n", dr_version());
    if (asks_manual) cli_print_manual(commands, COMMAND_COUNT);
    if (asks_help || asks_version || asks_manual) return DR_OK;
    const char *names[COMMAND_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i]->name) == 0) return run_command(commands[i], count, words, err);
        names[i] = commands[i]->name;
    }
    const char *nearest = dr_nearest_word(name, names, COMMAND_COUNT);
    if (nearest) return cli_usage_error(err, "unknown command '%s'; did you mean '%s'?", name, nearest);
    return cli_usage_error(err, "unknown command '%s'; `detrec --help` lists them", name);
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    /* Going over `ulimit -f` then fails the write, which is reported and cleaned up like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    dr_error err;
    dr_status st = dispatch(words[1], count - 2, words + 2, &err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && st == DR_OK) {
        snprintf(err.message, sizeof err.message, "cannot write to standard output: %s", strerror(errno));
        st = DR_ERR_IO;
    }
    if (st != DR_OK) cli_complain("error", err.message);
    if (st == DR_OK) return EXIT_DONE;
    return st == DR_ERR_ARGUMENT ? EXIT_BAD_USAGE : EXIT_BAD_DATA;
}
