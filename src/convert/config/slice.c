/* Parses a slice, and applies it to a list of frame numbers. */
#include "convert/config/slice.h"

#include <math.h>

#include "text/number.h"

enum { PARTS_PER_PERCENT = 1000000 };

/* Reads up to the next colon, and moves *text to it. */
static bool parse_end(const char **text, dr_slice_end *end) {
    char word[32] = {0};
    size_t length = 0;
    for (; **text && **text != ':'; ++*text) {
        if (length + 1 == sizeof word) return false;
        if (**text != ' ') word[length++] = **text;
    }
    *end = (dr_slice_end){.given = length > 0, .percent = length > 0 && word[length - 1] == '%'};
    if (!end->percent) return !end->given || dr_parse_int(word, &end->value);
    word[length - 1] = 0;
    double percent;
    if (!dr_parse_finite(word, &percent) || fabs(percent) > 100) return false;
    end->value = llrint(percent * PARTS_PER_PERCENT);
    return true;
}

bool dr_slice_parse(const char *text, dr_slice *out) {
    dr_slice_end step = {0};
    if (!parse_end(&text, &out->start) || *text != ':') return false;
    text++;
    if (!parse_end(&text, &out->stop)) return false;
    if (*text == ':') {
        text++;
        if (!parse_end(&text, &step) || *text || step.percent) return false;
    }
    out->step = step.value;
    return !step.given || step.value > 0;
}

static size_t position(dr_slice_end end, size_t count, size_t when_absent) {
    if (!end.given) return when_absent;
    uint64_t distance = end.value < 0 ? -(uint64_t)end.value : (uint64_t)end.value;
    distance = end.percent ? distance * count / (100 * PARTS_PER_PERCENT) : DR_MIN(distance, count);
    return end.value < 0 ? count - distance : distance;
}

size_t dr_slice_apply(const dr_slice *slice, uint32_t *items, size_t count) {
    size_t kept = 0, stop = position(slice->stop, count, count);
    for (size_t i = position(slice->start, count, 0); i < stop; i += (size_t)DR_MAX(slice->step, 1))
        items[kept++] = items[i];
    return kept;
}
