/* Comparing and suggesting names. Case is ASCII case, whatever the locale. */
#pragma once

#include "base/common.h"

static inline int dr_lower(int c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }
bool dr_equal_nocase(const char *a, const char *b);
bool dr_starts_with(const char *text, const char *prefix);
bool dr_ends_with_nocase(const char *text, const char *suffix);

/* The index of `word` in `known`; failing that, of the only entry that differs in case alone; else -1. */
ptrdiff_t dr_match_word(const char *word, const char *const *known, size_t count);

/* Sorts bytewise. */
void dr_sort_words(const char **words, size_t count);

/* How to end a message about an unknown word: "did you mean 'size'?", else "known: a, b, c". */
typedef struct dr_hint {
    char text[400];
} dr_hint;
dr_hint dr_hint_for(const char *word, const char *const *known, size_t count);
