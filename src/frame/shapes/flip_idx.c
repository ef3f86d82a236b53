/* Which key point takes another's place in a mirror. */
#include "frame/shapes/schema.h"

#include "base/names.h"
#include "base/words.h"

dr_status dr_flip_idx_read(const dr_value *list, size_t count, dr_arena *arena, const int64_t **out, dr_error *err) {
    int64_t *partners = dr_arena_alloc(arena, count, sizeof *partners);
    if (!partners) return dr_fail_nomem(err);
    DR_TRY(dr_value_ints(list, count, 0, (int64_t)count - 1, partners, err));
    for (size_t i = 0; i < count; i++)
        if (partners[partners[i]] != (int64_t)i)
            return dr_value_fail(list, err, DR_ERR_DATA,
                                 "key point %zu becomes %" PRId64 ", which must then become %zu, not %" PRId64, i,
                                 partners[i], i, partners[partners[i]]);
    *out = partners;
    return DR_OK;
}

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

/* Of the word that starts a text. LShoulder, leftEye and LEFT_EYE each have two. */
static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_upper(text[length]) && (length == 0 || !is_lower(text[length + 1]))) length++;
    while (is_lower(text[length])) length++;
    return length ? length : 1;
}

/* Writes the name in lower case, with one mark for either word of a side. Gives whether it has a side. */
static bool write_sided(const char *name, bool swaps, dr_buf *out) {
    static const char *const sides[] = {"left", "right", "l", "r"};
    bool has_side = false;
    dr_buf_clear(out);
    for (size_t length; *name; name += length) {
        size_t start = out->size;
        length = word_length(name);
        for (size_t i = 0; i < length; i++) dr_buf_append(out, &(char){(char)dr_lower(name[i])}, 1);
        ptrdiff_t side = out->failed ? -1 : dr_match_word(dr_buf_text(out) + start, sides, DR_COUNT(sides));
        if (side < 0) continue;
        out->size = start;
        dr_buf_puts(out, side % 2 == swaps ? "\001" : "\002");
        has_side = true;
    }
    return has_side;
}

/* As lwrist has beside rwrist, and as face-0 may have. `known` has all names as write_sided() writes them. */
static bool may_hide_a_side(const char *name, const dr_names *known, dr_buf *text) {
    static const char *const sides[][2] = {{"l", "r"}, {"left", "right"}};
    uint32_t number;
    for (const char *at = name; *at; at++) {
        for (size_t i = 0; i < DR_COUNT(sides); i++) {
            if (!dr_starts_with(at, sides[i][0])) continue;
            dr_buf_clear(text);
            dr_buf_printf(text, "%.*s%s%s", (int)(at - name), name, sides[i][1], at + strlen(sides[i][0]));
            if (dr_names_find(known, dr_buf_text(text), &number)) return true;
        }
    }
    return strpbrk(name, "0123456789") != NULL;
}

static bool pair_names(const char *const *names, size_t count, dr_names *known, dr_buf *text, int64_t *partners) {
    bool any_side = false;
    uint32_t number;
    for (size_t i = 0; i < count; i++) {
        any_side |= write_sided(names[i], false, text);
        text->failed |= dr_names_add(known, dr_buf_text(text), &number, NULL) != DR_OK;
        if (text->failed || number != i) return false;
    }
    for (size_t i = 0; i < count; i++) {
        write_sided(names[i], true, text);
        if (text->failed || !dr_names_find(known, dr_buf_text(text), &number)) return false;
        if (number == i && may_hide_a_side(known->list.items[i], known, text)) return false;
        partners[i] = number;
    }
    return any_side;
}

const int64_t *dr_flip_idx_of_names(const char *const *names, size_t count, dr_arena *arena) {
    dr_names known = {0};
    dr_buf text = {0};
    int64_t *partners = names ? dr_arena_alloc(arena, count, sizeof *partners) : NULL;
    bool are_paired = partners && pair_names(names, count, &known, &text, partners);
    arena->failed |= text.failed;
    dr_names_free(&known);
    dr_buf_free(&text);
    return are_paired ? partners : NULL;
}
