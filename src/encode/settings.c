/* Looks up an encoder's settings by name, and copies a dict of settings with one entry replaced or added. */
#include "encode/settings.h"

#include "base/words.h"
#include "table/reader.h"

const dr_array *dr_setting_array(const dr_encoder *encoder, const char *name) {
    return dr_element_array(dr_element_find(encoder->settings, name));
}

bool dr_setting_flag(const dr_encoder *encoder, const char *name) {
    const dr_array *given = dr_setting_array(encoder, name);
    return given && *(const uint8_t *)given->data;
}

dr_status dr_setting_int(const dr_encoder *encoder, const char *name, int64_t lowest, int64_t highest, int64_t *out,
                         dr_error *err) {
    const dr_array *given = dr_setting_array(encoder, name);
    if (!given) return DR_OK;
    *out = *(const int64_t *)given->data;
    if (*out >= lowest && *out <= highest) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, name, lowest,
                   highest, *out);
}

dr_status dr_setting_choice(const dr_encoder *encoder, const char *name, const char *const *words, int *out,
                            dr_error *err) {
    const dr_array *given = dr_setting_array(encoder, name);
    if (!given) return DR_OK;
    dr_excerpt word = dr_excerpt_of(*(const dr_bytes *)given->data);
    for (*out = 0; words[*out]; ++*out)
        if (dr_streq(word.text, words[*out])) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "unknown %s '%s'; %s", name, word.text,
                   dr_hint_for(word.text, words, (size_t)*out).text);
}

dr_status dr_settings_put(dr_element **settings, const char *name, dr_element *value, dr_error *err) {
    dr_element *old = *settings, *longer;
    size_t count = old->part_count, at = 0;
    dr_element **parts = calloc(2 * (count + 1), sizeof(void *));
    if (!parts) {
        dr_element_free(value);
        return dr_fail_nomem(err);
    }
    const char **keys = (const char **)(parts + count + 1);
    while (at < count && !dr_streq(old->keys[at], name)) at++;
    for (size_t i = 0; i < count; i++) {
        if (i == at) continue;
        keys[i] = old->keys[i];
        parts[i] = dr_element_retain(old->parts[i]);
    }
    keys[at] = name;
    parts[at] = value;
    dr_status st = dr_element_wrap(DR_ELEMENT_DICT, keys, parts, count + (at == count), &longer, err);
    free(parts);
    DR_TRY(st);
    dr_element_free(old);
    *settings = longer;
    return DR_OK;
}

dr_status dr_settings_put_array(dr_element **settings, const char *name, dr_dtype dtype, size_t rank, size_t count,
                                const void *values, dr_error *err) {
    dr_element *value;
    DR_TRY(dr_element_new_array(dtype, rank, (int64_t[]){(int64_t)count}, values, &value, err));
    return dr_settings_put(settings, name, value, err);
}
