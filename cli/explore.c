/* Parses the sizes and lists of numbers that report and anchors take. */
#include "explore.h"

#include <stdlib.h>
#include <string.h>

dr_status cli_numbers(const cli_arguments *arguments, const char *name, const char *separators, const char *example,
                      uint64_t *out, uint64_t fewest, uint64_t *count, dr_error *err) {
    const char *text = cli_value(arguments, name), *at = text;
    uint64_t most = *count;
    *count = 0;
    if (!text) return DR_OK;
    while (*count < most) {
        char *end;
        at += strspn(at, " ");
        if (*at < '0' || *at > '9') break;
        uint64_t number = strtoull(at, &end, 10);
        if (number == 0) break;
        out[(*count)++] = number;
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
