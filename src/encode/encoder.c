/* What all kinds of encoder share: checking settings, making, applying, adapting and freeing one. */
#include "encode/encoder.h"

#include "base/words.h"
#include "encode/settings.h"
#include "table/reader.h"

static const dr_encoder_kind *const kinds[] = {
    &dr_normalization_kind,      &dr_string_lookup_kind, &dr_integer_lookup_kind, &dr_category_encoding_kind,
    &dr_text_vectorization_kind, &dr_embedding_kind,     &dr_columns_kind};
enum { KIND_COUNT = sizeof kinds / sizeof(const dr_encoder_kind *), MAX_SETTINGS = 16 };
enum { RAGGED_VALUES, RAGGED_SPLITS }; /* The parts of a ragged element. */

dr_status dr_find_encoder_kind(const char *name, const dr_encoder_kind **out, dr_error *err) {
    const char *names[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++) {
        *out = kinds[i];
        names[i] = kinds[i]->name;
        if (dr_streq(name, names[i])) return DR_OK;
    }
    return dr_fail(err, DR_ERR_ARGUMENT, "unknown kind of encoder '%s'; %s", name,
                   dr_hint_for(name, names, KIND_COUNT).text);
}

dr_status dr_find_setting(const dr_encoder_kind *kind, const char *name, const dr_setting **out, dr_error *err) {
    static const dr_setting common[] = {{"kind", DR_BYTES}, {"adapted", DR_BOOL}};
    const char *names[MAX_SETTINGS];
    size_t count = 0;
    for (size_t i = 0; i < DR_COUNT(common); i++) {
        *out = &common[i];
        if (dr_streq(name, common[i].name)) return DR_OK;
    }
    for (; kind->settings[count].name && count < MAX_SETTINGS; count++) {
        *out = &kind->settings[count];
        names[count] = kind->settings[count].name;
        if (dr_streq(name, names[count])) return DR_OK;
    }
    return dr_fail(err, DR_ERR_ARGUMENT, "unknown setting '%s'; %s", name, dr_hint_for(name, names, count).text);
}

static dr_status check_settings(const dr_encoder_kind *kind, const dr_element *settings, dr_error *err) {
    for (size_t i = 0; i < settings->part_count; i++) {
        const dr_setting *wanted;
        const dr_element *given = settings->parts[i];
        const dr_array *array = dr_element_array(given);
        DR_TRY(dr_find_setting(kind, settings->keys[i], &wanted, err));
        if (wanted->holds_encoders && given->kind != DR_ELEMENT_DICT)
            return dr_fail(err, DR_ERR_ARGUMENT, "%s must be a dict, not %s", wanted->name, dr_describe(given).text);
        if (!wanted->holds_encoders &&
            !(array && array->data && array->dtype == wanted->dtype && array->rank == wanted->rank))
            return dr_fail(err, DR_ERR_ARGUMENT, "%s must be %s with %zu dimensions, not %s", wanted->name,
                           dr_dtype_name(wanted->dtype), wanted->rank, dr_describe(given).text);
    }
    return DR_OK;
}

dr_status dr_encoder_new(const dr_element *settings, dr_encoder **out, dr_error *err) {
    const dr_encoder_kind *kind;
    const dr_array *name = dr_element_array(dr_element_find(settings, "kind"));
    *out = NULL;
    if (!name || name->dtype != DR_BYTES || name->count != 1)
        return dr_fail(err, DR_ERR_ARGUMENT, "an encoder's settings must be a dict that names its kind");
    DR_TRY(dr_find_encoder_kind(dr_excerpt_of(*(const dr_bytes *)name->data).text, &kind, err));
    dr_encoder *encoder = calloc(1, kind->size);
    if (!encoder) return dr_fail_nomem(err);
    encoder->kind = kind;
    atomic_init(&encoder->references, 1);
    dr_status st = check_settings(kind, settings, err);
    if (st == DR_OK) st = dr_element_copy(settings, &encoder->settings, err);
    if (st == DR_OK) st = kind->init(encoder, err);
    if (st != DR_OK) {
        dr_encoder_free(encoder);
        return dr_fail_within(err, st, "%s", kind->name);
    }
    *out = encoder;
    return DR_OK;
}

dr_status dr_encoder_settings(const dr_encoder *encoder, dr_element **out, dr_error *err) {
    return dr_element_copy(encoder->settings, out, err);
}

static dr_status check_input(const dr_encoder *encoder, const dr_element *input, dr_error *err) {
    if (encoder->kind->takes_dicts ? input->kind == DR_ELEMENT_DICT : input->kind == DR_ELEMENT_ARRAY) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "takes %s, not %s", encoder->kind->takes_dicts ? "a dict" : "one dense array",
                   dr_describe(input).text);
}

static dr_status apply(const dr_encoder *encoder, const dr_element *input, dr_element **out, dr_error *err) {
    if (input->kind != DR_ELEMENT_RAGGED || !encoder->is_elementwise) {
        DR_TRY(check_input(encoder, input, err));
        return encoder->kind->apply(encoder, input, out, err);
    }
    DR_TRY(apply(encoder, input->parts[RAGGED_VALUES], out, err));
    dr_element *splits = dr_element_retain(input->parts[RAGGED_SPLITS]);
    return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, (dr_element *[]){*out, splits}, 2, out, err);
}

dr_status dr_encoder_apply(const dr_encoder *encoder, const dr_element *input, dr_element **out, dr_error *err) {
    *out = NULL;
    dr_status st = encoder->needs_adapt ? dr_fail(err, DR_ERR_ARGUMENT, "has learnt nothing yet; call adapt first")
                                        : apply(encoder, input, out, err);
    if (st == DR_OK) {
        (*out)->var_len |= input->var_len && encoder->is_elementwise;
        return st;
    }
    dr_elements_free(out, 1);
    return dr_fail_within(err, st, "%s", encoder->kind->name);
}

dr_encoder *dr_encoder_retain(dr_encoder *encoder) {
    if (encoder) atomic_fetch_add(&encoder->references, 1);
    return encoder;
}

void dr_encoder_free(dr_encoder *encoder) {
    if (!encoder || atomic_fetch_sub(&encoder->references, 1) != 1) return;
    if (encoder->kind->destroy) encoder->kind->destroy(encoder);
    dr_element_free(encoder->settings);
    free(encoder);
}

bool dr_can_adapt(const dr_encoder *encoder) {
    return encoder->kind->fit_size &&
           (encoder->needs_adapt || encoder->kind->takes_dicts || dr_setting_flag(encoder, "adapted"));
}

dr_status dr_encoder_fit_add(dr_encoder_fit *fit, const dr_element *input, dr_error *err) {
    const dr_encoder_kind *kind = fit->encoder->kind;
    if (!fit->state) fit->state = calloc(1, kind->fit_size);
    if (!fit->state) return dr_fail_nomem(err);
    while (input->kind == DR_ELEMENT_RAGGED && fit->encoder->is_elementwise) input = input->parts[RAGGED_VALUES];
    dr_status st = check_input(fit->encoder, input, err);
    if (st == DR_OK) st = kind->fit_add(fit->encoder, fit->state, input, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "%s", kind->name);
}

dr_status dr_encoder_fit_finish(dr_encoder_fit *fit, dr_element **settings, dr_error *err) {
    const dr_encoder_kind *kind = fit->encoder->kind;
    *settings = dr_element_retain(fit->encoder->settings);
    dr_status st = fit->state ? kind->fit_finish(fit->encoder, fit->state, settings, err)
                              : dr_fail(err, DR_ERR_DATA, "there is no data to adapt to");
    if (st == DR_OK) st = dr_settings_put_array(settings, "adapted", DR_BOOL, 0, 1, &(bool){true}, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "%s", kind->name);
}

void dr_encoder_fit_free(dr_encoder_fit *fit) {
    if (fit->state) fit->encoder->kind->fit_free(fit->encoder, fit->state);
    free(fit->state);
    fit->state = NULL;
}
