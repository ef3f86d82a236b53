/* Keeps, for each folder on the way to labels, what its subfolders that lead to labels are called. */
#include "source/forks.h"

#include "io/path.h"

typedef struct {
    /* Both by `is_plain`, since test_tube is no sign that a train beside it is a split. */
    const char *first_meaning[2];
    bool has_two_meanings[2];
    bool has_labels; /* Of its own. */
    size_t without_word;
} fork_names;

static size_t part_end(const char *path, size_t start) { return start + strcspn(path + start, "/"); }

static dr_path part_at(const char *path, size_t start) {
    return dr_path_format("%.*s", (int)(part_end(path, start) - start), path + start);
}

static void add_subfolder(fork_names *fork, dr_split_mark mark) {
    const char **first = &fork->first_meaning[mark.is_plain];
    fork->without_word += !mark.end;
    if (mark.end && !*first) *first = mark.meaning;
    if (mark.end) fork->has_two_meanings[mark.is_plain] |= !dr_streq(mark.meaning, *first);
}

/* A key is a folder's path with its slash, and so "" for the root. */
dr_status dr_forks_add(dr_names *forks, const char *path, dr_error *err) {
    dr_path way = dr_path_format("%s%s", path, path[0] ? "/" : "");
    fork_names *fork = NULL;
    for (size_t start = 0, end = 0;; start = end, end = part_end(way.text, end) + 1) {
        uint32_t number;
        size_t known = forks->list.count;
        DR_TRY(dr_names_add_bytes(forks, (dr_bytes){(const uint8_t *)way.text, end}, sizeof *fork, &number, err));
        if (fork && number == known) add_subfolder(fork, dr_split_mark_of(part_at(way.text, start).text));
        fork = dr_name_value(forks->list.items[number]);
        if (!way.text[end]) break;
    }
    fork->has_labels = true;
    return DR_OK;
}

dr_split_mark dr_telling_mark(const dr_names *forks, const char *path, size_t inside) {
    dr_split_mark best = {.meaning = ""};
    int best_rank = 0;
    for (size_t start = 0; start < strlen(path); start = part_end(path, start) + 1) {
        dr_path part = part_at(path, start);
        dr_split_mark mark = dr_split_mark_of(part.text);
        const fork_names *fork = dr_names_value_of(forks, (dr_bytes){(const uint8_t *)path, start});
        if (!mark.end || !fork) continue;
        bool is_bare = dr_word_meaning(part.text)[0];
        bool is_sure = fork->has_two_meanings[true] || fork->has_two_meanings[mark.is_plain];
        bool may_be_other = !is_sure && (best.end || !is_bare || dr_streq(mark.meaning, "train"));
        size_t enough = start == 0 ? SIZE_MAX : best.end || start >= inside ? 1 : 2;
        if (may_be_other && (fork->has_labels || fork->without_word >= enough)) continue;
        const char *other = fork->first_meaning[!mark.is_plain];
        bool has_rival = is_sure || (other && !dr_streq(other, mark.meaning));
        int rank = 4 * has_rival + 2 * (has_rival && is_bare) + mark.is_plain;
        if (rank < best_rank) continue;
        best = mark;
        best.start = start;
        best.end = part_end(path, start);
        best_rank = rank;
    }
    return best;
}
