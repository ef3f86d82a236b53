/* Formats counts, decimals and percentages without the locale. */
#include "inspect/figures.h"

#include <math.h>
#include <stdio.h>

dr_figure dr_figure_count(uint64_t count) {
    char digits[24];
    dr_figure out = {0};
    size_t length = (size_t)snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (size_t i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

dr_figure dr_figure_of(uint64_t count, const char *one, const char *many) {
    dr_figure out;
    snprintf(out.text, sizeof out.text, "%.30s %.30s", dr_figure_count(count).text, count == 1 ? one : many);
    return out;
}

dr_figure dr_figure_fixed(double value, int decimals) {
    dr_figure out;
    long long unit = 1;
    for (int i = 0; i < decimals; i++) unit *= 10;
    long long units = llround(fmin(fabs(value), 1e12) * (double)unit);
    snprintf(out.text, sizeof out.text, "%s%lld.%0*lld", value < 0 && units ? "-" : "", units / unit,
             DR_MIN(decimals, 6), units % unit);
    return out;
}

dr_figure dr_figure_percent(uint64_t part, uint64_t whole) {
    if (part == 0 || whole == 0) return (dr_figure){.text = "0%"};
    if (part == whole) return (dr_figure){.text = "100%"};
    double percent = 100.0 * (double)part / (double)whole;
    dr_figure out;
    snprintf(out.text, sizeof out.text, "%s%.30s%%", percent < 0.05 ? "under " : "",
             dr_figure_fixed(part < whole ? fmin(fmax(percent, 0.1), 99.9) : percent, 1).text);
    return out;
}
