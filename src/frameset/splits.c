/* Splits go by the words in the names of files and folders. */
#include "frameset/splits.h"

#include "base/words.h"
#include "source/split_words.h"

const char *dr_split_meaning(dr_frameset_split split) {
    const char *word = split.word && split.word[0] ? split.word : dr_split_word(split.stem);
    return dr_word_meaning(word[0] ? word : dr_split_word(split.name));
}

size_t dr_shard_stem_length(const char *name) {
    static const char *const marks[] = {"-0", "_0", "_shard_"};
    size_t length = strcspn(name, ".");
    for (size_t i = 0; i < DR_COUNT(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        if (mark) length = DR_MIN(length, (size_t)(mark - name));
    }
    return length;
}

bool dr_shards_share_stem(const char *first_path, const char *second_path) {
    const char *a = dr_path_name(first_path), *b = dr_path_name(second_path);
    size_t length = dr_shard_stem_length(a);
    return length == dr_shard_stem_length(b) && strncmp(a, b, length) == 0;
}

/* The stem that all files of the split of file `first` have, and no others; else NULL. */
static const char *own_stem(dr_listing files, const dr_frameset_split *splits, size_t first, dr_arena *arena) {
    for (size_t i = 0; i < files.count; i++)
        if (dr_streq(splits[i].name, splits[first].name) != dr_shards_share_stem(files.names[i], files.names[first]))
            return NULL;
    const char *name = dr_path_name(files.names[first]);
    return dr_arena_strndup(arena, name, dr_shard_stem_length(name));
}

dr_status dr_splits_of_files(dr_listing files, const char *whole, dr_arena *arena, dr_frameset_split *out,
                             dr_error *err) {
    bool is_one = true;
    for (size_t i = 0; i < files.count; i++) {
        const char *word = dr_split_word(dr_path_name(files.names[i]));
        out[i] = (dr_frameset_split){.name = word[0] ? word : "other", .word = word};
        is_one &= dr_streq(out[i].name, out[0].name);
    }
    if (is_one && !whole && !out[0].word[0]) {
        const char *folder_word = dr_split_word(dr_path_name(dr_path_parent(files.names[0]).text));
        if (folder_word[0]) whole = folder_word;
    }
    for (size_t first = 0; first < files.count; first++) {
        if (out[first].stem) continue;
        const char *stem = own_stem(files, out, first, arena);
        if (!stem) stem = is_one ? out[first].word : out[first].name;
        for (size_t i = first; i < files.count; i++)
            if (dr_streq(out[i].name, out[first].name)) out[i].stem = stem;
    }
    for (size_t i = 0; is_one && whole && i < files.count; i++) out[i].name = whole;
    return dr_arena_status(arena, err);
}

static dr_status fail_choice(const dr_frameset_split *splits, size_t count, const char *wanted, const char *path,
                             dr_error *err) {
    enum { MOST_NAMED = 12 };
    dr_buf names = {0};
    for (size_t i = 0; i < DR_MIN(count, MOST_NAMED); i++) dr_buf_printf(&names, "%s%s", i ? ", " : "", splits[i].name);
    if (count > MOST_NAMED) dr_buf_printf(&names, " and %zu more", count - MOST_NAMED);
    if (wanted)
        dr_error_set(err, DR_ERR_ARGUMENT, "%s: has no split '%s', only %s", path, wanted, dr_buf_text(&names));
    else
        dr_error_set(err, DR_ERR_ARGUMENT, "%s: has several splits, so choose one with `split`: %s", path,
                     dr_buf_text(&names));
    dr_buf_free(&names);
    return DR_ERR_ARGUMENT;
}

/* How well a split answers to a name, from 0 for not at all. */
static int rank_of(dr_frameset_split split, const char *wanted) {
    if (dr_equal_nocase(wanted, split.name)) return 3;
    if (wanted[0] && dr_equal_nocase(wanted, split.stem)) return 2;
    if (!dr_word_meaning(wanted)[0] || !dr_streq(dr_word_meaning(wanted), dr_split_meaning(split))) return 0;
    return dr_ends_in_split_word(split.stem) ? 2 : 1;
}

dr_status dr_splits_choose(const dr_frameset_split *splits, size_t count, const char *wanted, bool wants_one,
                           const char *path, bool *chosen, dr_error *err) {
    int best = 0;
    for (size_t i = 0; i < count; i++) {
        if (!wanted && wants_one && !dr_streq(splits[i].name, splits[0].name))
            return fail_choice(splits, count, NULL, path, err);
        if (wanted) best = DR_MAX(best, rank_of(splits[i], wanted));
    }
    if (wanted && best == 0) return fail_choice(splits, count, wanted, path, err);
    for (size_t i = 0; i < count; i++) chosen[i] = !wanted || rank_of(splits[i], wanted) == best;
    return DR_OK;
}
