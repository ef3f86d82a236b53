/* The words in names that tell a split. */
#pragma once

#include "base/common.h"

/* The last such word of a name, as "val" of "pets_val.record-00001-of-00010"; else "". */
const char *dr_split_word(const char *name);
/* The same for labels and their folders, where it may be joined to a noun, as in trainset. Records go without that,
 * since their splits keep the names that they were built under. */
const char *dr_label_split_word(const char *name);
/* The word that stands for all of the same meaning, as "val" for "Validation"; "" if `word` tells no split. */
const char *dr_word_meaning(const char *word);
/* Whether no other word follows the split's, as one does in train_extra. */
bool dr_ends_in_split_word(const char *name);

/* The part of a path that tells its split. */
typedef struct dr_split_mark {
    size_t start, end;   /* Both 0 if there is none. */
    const char *meaning; /* "" if there is none. */
    bool is_plain;       /* The part ends in the word. The last such part wins over any other. */
} dr_split_mark;

dr_split_mark dr_split_mark_of(const char *path);
