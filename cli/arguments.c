/* Parses a command's flags and operands, and prints its help. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const cli_flag cli_common_flags[CLI_COMMON_FLAG_COUNT] = {
    {"--json", NULL, "print the result as JSON"},
    {"--quiet", NULL, "no progress, warnings or summary", "-q"},
    {"--help", NULL, "show this help", "-h"},
};

static size_t gather_flags(const cli_command *command, const cli_flag *flags[CLI_MAX_FLAGS + CLI_COMMON_FLAG_COUNT]) {
    size_t count = 0;
    for (; count < CLI_MAX_FLAGS && command->flags[count].name; count++) flags[count] = &command->flags[count];
    for (size_t i = 0; i < CLI_COMMON_FLAG_COUNT; i++) flags[count++] = &cli_common_flags[i];
    return count;
}

dr_status cli_usage_error(dr_error *err, const char *format, ...) {
    char raw[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    dr_printable(raw, err->message, sizeof err->message);
    err->status = DR_ERR_ARGUMENT;
    return DR_ERR_ARGUMENT;
}

static const cli_flag *find_flag(const cli_command *command, const char *name, dr_error *err) {
    const cli_flag *flags[CLI_MAX_FLAGS + CLI_COMMON_FLAG_COUNT];
    const char *names[CLI_MAX_FLAGS + CLI_COMMON_FLAG_COUNT];
    size_t count = gather_flags(command, flags);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, flags[i]->name) == 0 || (flags[i]->alias && strcmp(name, flags[i]->alias) == 0))
            return flags[i];
        names[i] = flags[i]->name;
    }
    const char *nearest = dr_nearest_word(name, names, count);
    if (nearest)
        cli_usage_error(err, "unknown flag '%s'; did you mean '%s'?", name, nearest);
    else
        cli_usage_error(err, "unknown flag '%s'; `detrec %s --help` lists them", name, command->name);
    return NULL;
}

/* Takes the flag at words[*at], and its value, whether that follows an equals sign or is the next word. */
static dr_status parse_flag(const cli_command *command, int count, char **words, int *at, cli_arguments *out,
                            dr_error *err) {
    char name[128];
    const char *word = words[*at], *equals = strchr(word, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const cli_flag *flag = find_flag(command, name, err);
    if (!flag) return DR_ERR_ARGUMENT;
    if (!flag->value && equals) return cli_usage_error(err, "%s takes no value", name);
    if (flag->value && !equals && *at + 1 == count)
        return cli_usage_error(err, "%s needs a value: %s %s", name, name, flag->value);
    const char *value = equals ? equals + 1 : "";
    if (flag->value && !equals) value = words[++*at];
    out->given[out->count].name = flag->name;
    out->given[out->count].value = value;
    out->count++;
    return DR_OK;
}

dr_status cli_parse(const cli_command *command, int count, char **words, cli_arguments *out, dr_error *err) {
    bool flags_ended = false;
    for (int at = 0; at < count; at++) {
        const char *word = words[at];
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            if (parse_flag(command, count, words, &at, out, err) != DR_OK) return err->status;
        } else if (out->operand && strstr(command->operand, "...")) {
            out->more_operands[out->more_operand_count++] = word;
        } else if (out->operand) {
            return cli_usage_error(err, "%s takes one %s, but got '%s' and '%s'; put a pattern in quotes",
                                   command->name, command->operand, out->operand, word);
        } else {
            out->operand = word;
        }
    }
    bool needed = command->operand[0] != '[' && !cli_value(out, "--help");
    return needed && !out->operand
               ? cli_usage_error(err, "usage: detrec %s %s [flags]", command->name, command->operand)
               : DR_OK;
}

cli_spelling cli_spell_flag(const cli_flag *flag) {
    cli_spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%s%s%s%s%s", flag->alias ? flag->alias : "", flag->alias ? ", " : "",
             flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    return spelling;
}

void cli_print_help(const cli_command *command) {
    const cli_flag *flags[CLI_MAX_FLAGS + CLI_COMMON_FLAG_COUNT];
    printf("usage: detrec %s %s [flags]\n\n%s\n\n", command->name, command->operand, command->summary);
    for (size_t i = 0, count = gather_flags(command, flags); i < count; i++)
        printf("  %-21s  %s\n", cli_spell_flag(flags[i]).text, flags[i]->help);
}

const char *cli_value(const cli_arguments *arguments, const char *name) {
    for (size_t i = arguments->count; i-- > 0;)
        if (strcmp(arguments->given[i].name, name) == 0) return arguments->given[i].value;
    return NULL;
}

uint64_t cli_values(const cli_arguments *arguments, const char *name, const char **values) {
    uint64_t count = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->given[i].name, name) == 0) values[count++] = arguments->given[i].value;
    return count;
}

dr_status cli_number(const cli_arguments *arguments, const char *name, uint64_t lowest, uint64_t *out, dr_error *err) {
    const char *text = cli_value(arguments, name);
    if (!text) return DR_OK;
    errno = 0;
    *out = strtoull(text, NULL, 10);
    if (text[0] && !text[strspn(text, "0123456789")] && errno == 0 && *out >= lowest) return DR_OK;
    return cli_usage_error(err, "%s takes a whole number of %llu or more, not '%s'", name, (unsigned long long)lowest,
                           text);
}

dr_style cli_style(const cli_arguments *arguments) {
    return cli_value(arguments, "--json") ? DR_STYLE_JSON : DR_STYLE_TEXT;
}
