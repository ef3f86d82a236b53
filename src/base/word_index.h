/* Matching many words against a long list, as dr_match_word() matches one. */
#pragma once

#include "base/arena.h"

/* The entries that differ from a word only in case, or in having a space, a hyphen or an underscore for one another. */
typedef struct dr_alike_words {
    const char **words;
    const size_t *numbers; /* Their places in the list, which ascend. */
    size_t count;
} dr_alike_words;

/* All entries, with the alike ones side by side. */
typedef struct dr_word_index {
    dr_alike_words sorted;
} dr_word_index;

/* The index lives in `arena`, and borrows the words. It is empty without memory, which is marked in the arena. */
dr_word_index dr_word_index_make(const char *const *words, size_t count, dr_arena *arena);
dr_alike_words dr_words_alike(const dr_word_index *index, const char *word);
/* What dr_match_word() gives for the list. */
ptrdiff_t dr_word_index_match(const dr_word_index *index, const char *word);

/* For each word, the number of the first that is the same but for case, spaces, hyphens and underscores; mostly its
 * own. The numbers live in `arena`. NULL without memory. */
const size_t *dr_first_spellings(const char *const *words, size_t count, dr_arena *arena);
/* Takes two such words. */
#define DR_SPELLED_ALIKE "the classes '%s' and '%s' differ only in spacing or case"
