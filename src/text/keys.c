/* Each read notes its key, so that dr_keys_finish() can refuse all others. */
#include "text/keys.h"

#include "base/names.h"
#include "base/words.h"

const dr_value *dr_key(dr_keys *keys, const char *key) {
    if (keys->known_count < DR_COUNT(keys->known)) keys->known[keys->known_count++] = key;
    return keys->status == DR_OK ? dr_value_get(keys->map, key) : NULL;
}

const dr_value *dr_key_unless_none(dr_keys *keys, const char *key) {
    const dr_value *value = dr_key(keys, key);
    return value && !dr_equal_nocase(value->text, "none") ? value : NULL;
}

void dr_key_text(dr_keys *keys, const char *key, const char **out) {
    const dr_value *value = dr_key(keys, key);
    if (value) keys->status = dr_value_text(value, out, keys->err);
}

void dr_key_int(dr_keys *keys, const char *key, int64_t lowest, int64_t highest, int64_t *out) {
    const dr_value *value = dr_key_unless_none(keys, key);
    if (value) keys->status = dr_value_int(value, lowest, highest, out, keys->err);
}

void dr_key_ints(dr_keys *keys, const char *key, size_t count, int64_t lowest, int64_t highest, int64_t *out) {
    const dr_value *value = dr_key(keys, key);
    if (value && dr_equal_nocase(value->text, "none"))
        memset(out, 0, count * sizeof *out);
    else if (value)
        keys->status = dr_value_ints(value, count, lowest, highest, out, keys->err);
}

void dr_key_real(dr_keys *keys, const char *key, double lowest, double highest, double *out) {
    const dr_value *value = dr_key(keys, key);
    if (value) keys->status = dr_value_real(value, lowest, highest, out, keys->err);
}

void dr_key_reals(dr_keys *keys, const char *key, size_t count, double lowest, double highest, double *out) {
    const dr_value *value = dr_key(keys, key);
    if (value) keys->status = dr_value_reals(value, count, lowest, highest, out, keys->err);
}

void dr_key_range(dr_keys *keys, const char *key, double lowest, double highest, double out[2]) {
    dr_key_reals(keys, key, 2, lowest, highest, out);
    if (keys->status == DR_OK && out[0] > out[1])
        keys->status =
            dr_value_fail(dr_value_get(keys->map, key), keys->err, DR_ERR_DATA, "the lower factor comes first");
}

void dr_key_names(dr_keys *keys, const char *key, dr_arena *arena, const char ***out, size_t *count) {
    const dr_value *list = dr_key(keys, key);
    if (!list) return;
    keys->status = dr_value_texts(list, arena, out, count, keys->err);
    if (keys->status == DR_OK && *count == 0)
        keys->status = dr_value_fail(list, keys->err, DR_ERR_DATA, "the list is empty; leave the key out to take all");
    dr_names seen = {0};
    for (size_t i = 0; keys->status == DR_OK && i < *count; i++) {
        uint32_t number;
        keys->status = dr_names_add(&seen, (*out)[i], &number, keys->err);
        if (keys->status == DR_OK && number != i)
            keys->status = dr_value_fail(list, keys->err, DR_ERR_DATA, "'%s' is listed twice", (*out)[i]);
    }
    dr_names_free(&seen);
}

int dr_key_choice(dr_keys *keys, const char *key, const char *const *words) {
    const dr_value *value = dr_key(keys, key);
    int chosen = 0;
    if (value) keys->status = dr_value_choice(value, words, &chosen, keys->err);
    return chosen;
}

dr_status dr_keys_finish(dr_keys *keys) {
    DR_TRY(keys->status);
    if (keys->map) DR_TRY(dr_value_expect(keys->map, DR_VALUE_MAP, keys->err));
    DR_EACH(member, keys->map) {
        ptrdiff_t match = dr_match_word(member->key, keys->known, keys->known_count);
        if (match < 0 || !dr_streq(member->key, keys->known[match]))
            return dr_value_fail(member, keys->err, DR_ERR_DATA, "unknown key; %s",
                                 dr_hint_for(member->key, keys->known, keys->known_count).text);
    }
    return DR_OK;
}
