/* Sorts a list by its folded words, and searches it by halves. */
#include "base/word_index.h"

#include "base/words.h"

typedef struct {
    const char *word;
    size_t number;
} entry;

static int fold(char c) { return c == ' ' || c == '-' ? '_' : dr_lower((uint8_t)c); }

static int compare_folded(const char *a, const char *b) {
    size_t i = 0;
    while (a[i] && fold(a[i]) == fold(b[i])) i++;
    return fold(a[i]) - fold(b[i]);
}

static int by_folded_word_then_number(const void *first, const void *second) {
    const entry *a = first, *b = second;
    int order = compare_folded(a->word, b->word);
    return order ? order : DR_COMPARE(a->number, b->number);
}

dr_word_index dr_word_index_make(const char *const *words, size_t count, dr_arena *arena) {
    entry *entries = dr_arena_alloc(arena, count, sizeof *entries);
    const char **sorted = dr_arena_alloc(arena, count, sizeof *sorted);
    size_t *numbers = dr_arena_alloc(arena, count, sizeof *numbers);
    if (!entries || !sorted || !numbers) return (dr_word_index){0};
    for (size_t i = 0; i < count; i++) entries[i] = (entry){.word = words[i], .number = i};
    qsort(entries, count, sizeof *entries, by_folded_word_then_number);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = entries[i].word;
        numbers[i] = entries[i].number;
    }
    return (dr_word_index){.sorted = {.words = sorted, .numbers = numbers, .count = count}};
}

dr_alike_words dr_words_alike(const dr_word_index *index, const char *word) {
    const dr_alike_words *all = &index->sorted;
    size_t first = 0;
    for (size_t end = all->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_folded(all->words[middle], word) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < all->count && compare_folded(all->words[first + count], word) == 0) count++;
    if (count == 0) return (dr_alike_words){0};
    return (dr_alike_words){.words = all->words + first, .numbers = all->numbers + first, .count = count};
}

ptrdiff_t dr_word_index_match(const dr_word_index *index, const char *word) {
    dr_alike_words alike = dr_words_alike(index, word);
    ptrdiff_t match = alike.count ? dr_match_word(word, alike.words, alike.count) : -1;
    return match < 0 ? match : (ptrdiff_t)alike.numbers[match];
}

const size_t *dr_first_spellings(const char *const *words, size_t count, dr_arena *arena) {
    const char **joined = dr_arena_alloc(arena, count, sizeof *joined);
    size_t *firsts = dr_arena_alloc(arena, count, sizeof *firsts);
    if (!joined || !firsts) return NULL;
    for (size_t i = 0; i < count; i++) {
        char *end = dr_arena_alloc(arena, strlen(words[i]) + 1, 1);
        if (!end) return NULL;
        joined[i] = end;
        for (const char *c = words[i]; *c; c++)
            if (fold(*c) != '_') *end++ = *c;
        *end = 0;
    }
    dr_alike_words sorted = dr_word_index_make(joined, count, arena).sorted;
    for (size_t i = 0, first = 0; i < sorted.count; i++) {
        if (compare_folded(sorted.words[first], sorted.words[i]) != 0) first = i;
        firsts[sorted.numbers[i]] = sorted.numbers[first];
    }
    return arena->failed ? NULL : firsts;
}
