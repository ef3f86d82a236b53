/* What the commands share. They use the public API only. */
#ifndef DETREC_CLI_H
#define DETREC_CLI_H

#include <detrec/detrec.h>

enum { EXIT_DONE = 0, EXIT_BAD_DATA = 1, EXIT_BAD_USAGE = 2 };
enum { CLI_MAX_FLAGS = 20, CLI_COMMON_FLAG_COUNT = 3 };

#define CLI_DEFAULT_CONFIG "detrec.yaml"
#define CLI_PATH_HELP "PATH is a built folder, any folder of TFRecords, a file, or a pattern in quotes."

typedef struct cli_flag {
    const char *name;
    const char *value; /* What to call its value in the help; NULL for a switch. */
    const char *help;
    const char *alias; /* A short name, or NULL. */
} cli_flag;

extern const cli_flag cli_common_flags[CLI_COMMON_FLAG_COUNT];

/* Such as "-o, --output OUT". */
typedef struct cli_spelling {
    char text[64];
} cli_spelling;
cli_spelling cli_spell_flag(const cli_flag *flag);

typedef struct cli_arguments {
    const char *operand; /* The first, or NULL if there is none. */
    const char **more_operands;
    size_t more_operand_count;
    struct {
        const char *name, *value;
    } *given; /* Each flag in order, by its long name. */
    size_t count;
} cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *operand; /* In brackets if it may be left out, and with "..." if it may be repeated. */
    const char *summary;
    dr_status (*run)(const cli_arguments *arguments, dr_error *err);
    cli_flag flags[CLI_MAX_FLAGS]; /* Ends with an empty one. Every command also has --json, --quiet and --help. */
} cli_command;

/* Fills `out`, whose `given` and `more_operands` must each have room for `count`. */
dr_status cli_parse(const cli_command *command, int count, char **words, cli_arguments *out, dr_error *err);
void cli_print_help(const cli_command *command);
void cli_print_manual(const cli_command *const *commands, size_t count);

/* The last value of a flag; "" for a switch that is given; else NULL. */
const char *cli_value(const cli_arguments *arguments, const char *name);
/* Every value of a flag that may be repeated, in order. Gives their number. */
uint64_t cli_values(const cli_arguments *arguments, const char *name, const char **values);
/* Leaves *out as it is when the flag is absent. */
dr_status cli_number(const cli_arguments *arguments, const char *name, uint64_t lowest, uint64_t *out, dr_error *err);
dr_style cli_style(const cli_arguments *arguments);

dr_status cli_usage_error(dr_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
static inline dr_status cli_out_of_memory(dr_error *err) {
    *err = (dr_error){.status = DR_ERR_NOMEM, .message = "out of memory"};
    return DR_ERR_NOMEM;
}
/* Writes valid UTF-8 to stdout. False if that fails. */
bool cli_print(const char *text);
/* Prints a report and frees it. --quiet keeps back one for people, but not JSON that was asked for. Accepts NULL. */
void cli_print_summary(const cli_arguments *arguments, char *report);
/* Writes "detrec: <label>: <text>" to stderr, in colour where that is wanted. */
void cli_complain(const char *label, const char *text);
bool cli_stderr_is_terminal(void);

/* The first signal asks for a tidy stop. A second one acts as usual. */
void cli_catch_signals(void);
/* A `should_cancel` that says whether one came. */
bool cli_should_cancel(void *unused);
/* Says what became of the work, and dies of that signal, so that a shell's loop or script stops too. */
void cli_end_interrupted(const char *outcome);

#endif
