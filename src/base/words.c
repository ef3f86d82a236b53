/* Case-insensitive comparison, and "did you mean" hints by edit distance. */
#include "base/words.h"

#include <stdio.h>

bool dr_equal_nocase(const char *a, const char *b) {
    size_t i = 0;
    while (a[i] && dr_lower(a[i]) == dr_lower(b[i])) i++;
    return a[i] == b[i];
}

bool dr_starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool dr_ends_with_nocase(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && dr_equal_nocase(text + length - suffix_length, suffix);
}

ptrdiff_t dr_match_word(const char *word, const char *const *known, size_t count) {
    ptrdiff_t loose = -1;
    size_t loose_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (dr_streq(word, known[i])) return (ptrdiff_t)i;
        if (!dr_equal_nocase(word, known[i])) continue;
        loose = (ptrdiff_t)i;
        loose_count++;
    }
    return loose_count == 1 ? loose : -1;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void dr_sort_words(const char **words, size_t count) {
    if (count > 1) qsort((void *)words, count, sizeof *words, compare_words);
}

enum { LONGEST_COMPARED = 63 };

/* Edits that turn `a` into `b`, where swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    uint8_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) edits[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= b_length; j++) edits[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            int best = edits[i - 1][j - 1] + (dr_lower(a[i - 1]) != dr_lower(b[j - 1]));
            best = DR_MIN(best, DR_MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = DR_MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[a_length][b_length];
}

const char *dr_nearest_word(const char *word, const char *const *known, size_t count) {
    const char *nearest = NULL;
    size_t too_far = strlen(word) / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, known[i]);
        if (distance > 2 && strlen(word) >= 3 && dr_starts_with(known[i], word)) distance = 2;
        if (distance >= too_far) continue;
        too_far = distance;
        nearest = known[i];
    }
    return nearest;
}

dr_hint dr_hint_for(const char *word, const char *const *known, size_t count) {
    dr_hint hint = {.text = "there are none"};
    const char *nearest = dr_nearest_word(word, known, count);
    if (nearest) snprintf(hint.text, sizeof hint.text, "did you mean '%s'?", nearest);
    for (size_t i = 0, used = 0; !nearest && i < count && used < sizeof hint.text; i++)
        used += (size_t)snprintf(hint.text + used, sizeof hint.text - used, "%s%s", i ? ", " : "known: ", known[i]);
    return hint;
}
