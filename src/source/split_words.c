/* A word is a run of letters, in any case. */
#include "source/split_words.h"

#include <strings.h>

#include "base/words.h"
#include "io/path.h"

/* Each word, with the one that stands for all of its meaning. */
static const struct {
    const char *word, *meaning;
} words[] = {{"train", "train"}, {"training", "train"},  {"trainval", "trainval"}, {"val", "val"},
             {"valid", "val"},   {"validation", "val"},  {"minival", "minival"},   {"dev", "dev"},
             {"eval", "eval"},   {"testdev", "testdev"}, {"test", "test"},         {"testing", "test"}};

static bool is_letter(char c) { return dr_lower(c) >= 'a' && dr_lower(c) <= 'z'; }

/* `tails` is what may follow a word in its run of letters, and ends with NULL. */
static const char *last_word(const char *name, const char *const *tails) {
    const char *found = "";
    while (*name) {
        size_t length = 0;
        while (is_letter(name[length])) length++;
        for (size_t i = 0; length > 0 && i < DR_COUNT(words); i++) {
            size_t own = strlen(words[i].word);
            for (const char *const *tail = tails; *tail && strncasecmp(name, words[i].word, own) == 0; tail++)
                if (own + strlen(*tail) == length && strncasecmp(name + own, *tail, length - own) == 0)
                    found = words[i].word;
        }
        name += DR_MAX(length, 1);
    }
    return found;
}

const char *dr_split_word(const char *name) { return last_word(name, (const char *[]){"", NULL}); }

const char *dr_label_split_word(const char *name) {
    return last_word(name, (const char *[]){"", "set", "data", "images", "labels", NULL});
}

const char *dr_word_meaning(const char *word) {
    for (size_t i = 0; i < DR_COUNT(words); i++)
        if (dr_equal_nocase(word, words[i].word)) return words[i].meaning;
    return "";
}

bool dr_ends_in_split_word(const char *name) {
    const char *word = dr_split_word(name);
    size_t end = strlen(name), length = strlen(word);
    while (end > 0 && !is_letter(name[end - 1])) end--;
    return length > 0 && strncasecmp(name + end - length, word, length) == 0;
}

dr_split_mark dr_split_mark_of(const char *path) {
    dr_split_mark mark = {.meaning = ""};
    for (size_t start = 0, end; path[start]; start = end + (path[end] == '/')) {
        end = start + strcspn(path + start, "/");
        dr_path part = dr_path_format("%.*s", (int)(end - start), path + start);
        const char *word = dr_label_split_word(part.text);
        bool is_plain = word[0] && (!dr_split_word(part.text)[0] || dr_ends_in_split_word(part.text));
        if (word[0] && (is_plain || !mark.is_plain))
            mark = (dr_split_mark){.start = start, .end = end, .meaning = dr_word_meaning(word), .is_plain = is_plain};
    }
    return mark;
}
