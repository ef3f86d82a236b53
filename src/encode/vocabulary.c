/* Maps tokens to ids, with a vocabulary that is given in the settings or learnt from token counts. */
#include "encode/vocabulary.h"

#include <math.h>
#include <stdio.h>

#include "encode/settings.h"
#include "table/reader.h"

/* The value of each token during a fit. */
typedef struct {
    uint64_t count;
    uint64_t documents, last_document; /* How many hold the token, and the latest of them, counted from 1. */
} token_count;

static size_t special_count(const dr_vocabulary *v) { return (size_t)v->mask_has_id + v->has_oov; }
static dr_bytes special_token(const dr_vocabulary *v, size_t id) {
    return id == 0 && v->mask_has_id ? v->mask : v->oov;
}

static bool is_special(const dr_vocabulary *v, dr_bytes token) {
    return (v->has_mask && dr_bytes_equal(token, v->mask)) || (v->has_oov && dr_bytes_equal(token, v->oov));
}

static dr_excerpt describe_token(const dr_vocabulary *v, dr_bytes token) {
    if (v->dtype == DR_BYTES) return dr_excerpt_of(token);
    dr_excerpt out;
    snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)dr_load_le64(token.data));
    return out;
}

dr_status dr_tokens_to_array(const dr_vocabulary *vocabulary, const dr_bytes *tokens, size_t rank, const int64_t *shape,
                             dr_element **out, dr_error *err) {
    if (vocabulary->dtype == DR_BYTES) return dr_element_new_array(DR_BYTES, rank, shape, tokens, out, err);
    DR_TRY(dr_array_alloc(DR_INT64, rank, shape, NULL, out, err));
    for (size_t i = 0; i < (*out)->array.count; i++)
        if (tokens[i].size) memcpy((int64_t *)(*out)->array.data + i, tokens[i].data, sizeof(int64_t));
    return DR_OK;
}

static dr_status put_tokens(const dr_vocabulary *v, const dr_names *tokens, size_t count, dr_element **settings,
                            dr_error *err) {
    dr_bytes *texts = calloc(count + 1, sizeof *texts);
    if (!texts) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) texts[i] = dr_name_bytes(tokens->list.items[i]);
    dr_element *array;
    dr_status st = dr_tokens_to_array(v, texts, 1, (int64_t[]){(int64_t)count}, &array, err);
    free(texts);
    return st == DR_OK ? dr_settings_put(settings, "vocabulary", array, err) : st;
}

static dr_status take_tokens(dr_vocabulary *v, const dr_array *given, dr_error *err) {
    size_t specials = special_count(v);
    bool lists_specials = given->count >= specials;
    uint32_t number;
    for (size_t id = 0; id < specials; id++) {
        DR_TRY(dr_names_add_bytes(&v->tokens, special_token(v, id), 0, &number, err));
        lists_specials = lists_specials && dr_bytes_equal(dr_token_at(given, id), special_token(v, id));
    }
    for (size_t i = lists_specials ? specials : 0; i < given->count; i++) {
        dr_bytes text = dr_token_at(given, i);
        if (is_special(v, text))
            return dr_fail(err, DR_ERR_ARGUMENT, "the vocabulary has the reserved token '%s' at %zu",
                           describe_token(v, text).text, i);
        size_t known = v->tokens.list.count;
        DR_TRY(dr_names_add_bytes(&v->tokens, text, 0, &number, err));
        if (number < known)
            return dr_fail(err, DR_ERR_ARGUMENT, "the vocabulary has '%s' twice", describe_token(v, text).text);
    }
    if (v->max_tokens && v->tokens.list.count > (size_t)v->max_tokens)
        return dr_fail(err, DR_ERR_ARGUMENT, "the vocabulary has %zu tokens, but max_tokens is %" PRId64,
                       v->tokens.list.count, v->max_tokens);
    return DR_OK;
}

/* An OOV token that has no weight gets the mean of the others. */
static dr_status take_weights(dr_vocabulary *v, dr_encoder *encoder, size_t listed, dr_error *err) {
    const dr_array *given = dr_setting_array(encoder, "idf_weights");
    if (!given || given->count != listed)
        return dr_fail(err, DR_ERR_ARGUMENT, "tf_idf needs idf_weights for each of the %zu tokens", listed);
    size_t count = v->tokens.list.count, missing = count - listed;
    float *weights = calloc(count + 1, sizeof *weights);
    if (!weights) return dr_fail_nomem(err);
    double sum = 0;
    for (size_t i = 0; i < listed; i++) {
        weights[missing + i] = ((const float *)given->data)[i];
        sum += weights[missing + i];
    }
    if (missing && listed) weights[0] = (float)(sum / (double)listed);
    dr_status st = dr_settings_put_array(&encoder->settings, "idf_weights", DR_FLOAT32, 1, count, weights, err);
    free(weights);
    v->bags.weights = dr_setting_array(encoder, "idf_weights")->data;
    return st;
}

dr_status dr_vocabulary_init(dr_vocabulary *vocabulary, dr_encoder *encoder, dr_error *err) {
    dr_vocabulary *v = vocabulary;
    int mode = DR_OUTPUT_INT;
    DR_TRY(dr_setting_choice(encoder, "output_mode", dr_output_mode_names, &mode, err));
    DR_TRY(dr_setting_int(encoder, "max_tokens", 2, INT32_MAX, &v->max_tokens, err));
    v->mask_has_id = v->has_mask && mode == DR_OUTPUT_INT;
    bool pads = dr_setting_flag(encoder, "pad_to_max_tokens");
    if (pads && !v->max_tokens) return dr_fail(err, DR_ERR_ARGUMENT, "pad_to_max_tokens needs max_tokens");
    if (v->has_mask && v->has_oov && dr_bytes_equal(v->mask, v->oov))
        return dr_fail(err, DR_ERR_ARGUMENT, "mask_token and oov_token must differ");
    const dr_array *given = dr_setting_array(encoder, "vocabulary");
    if (dr_setting_array(encoder, "idf_weights") && (!given || mode != DR_OUTPUT_TF_IDF))
        return dr_fail(err, DR_ERR_ARGUMENT, "idf_weights go with a vocabulary and output_mode tf_idf");
    v->bags = (dr_bags){.mode = (dr_output_mode)mode, .dtype = mode == DR_OUTPUT_TF_IDF ? DR_FLOAT32 : DR_INT64};
    encoder->needs_adapt = !given;
    if (encoder->needs_adapt) return DR_OK;
    DR_TRY(take_tokens(v, given, err));
    v->bags.width = pads ? v->max_tokens : (int64_t)v->tokens.list.count;
    if (mode == DR_OUTPUT_TF_IDF) DR_TRY(take_weights(v, encoder, given->count, err));
    return put_tokens(v, &v->tokens, v->tokens.list.count, &encoder->settings, err);
}

dr_status dr_vocabulary_id(const dr_vocabulary *vocabulary, dr_bytes token, int64_t *out, dr_error *err) {
    *out = dr_names_find_bytes(&vocabulary->tokens, token);
    if (*out >= 0 || (vocabulary->has_mask && dr_bytes_equal(token, vocabulary->mask))) return DR_OK;
    *out = vocabulary->mask_has_id;
    if (vocabulary->has_oov) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "'%s' is not in the vocabulary, and num_oov_indices is 0",
                   describe_token(vocabulary, token).text);
}

dr_status dr_vocabulary_count(const dr_vocabulary *vocabulary, dr_token_counts *counts, dr_bytes token, dr_error *err) {
    if (is_special(vocabulary, token)) return DR_OK;
    uint32_t number;
    DR_TRY(dr_names_add_bytes(&counts->tokens, token, sizeof(token_count), &number, err));
    token_count *counted = dr_name_value(counts->tokens.list.items[number]);
    counted->count++;
    counted->documents += counted->last_document != counts->documents;
    counted->last_document = counts->documents;
    return DR_OK;
}

/* By falling count, and then by falling value. */
static int compare_tokens(const void *left, const void *right, void *dtype) {
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    const token_count *of_first = dr_name_value(first), *of_second = dr_name_value(second);
    if (of_first->count != of_second->count) return of_first->count > of_second->count ? -1 : 1;
    dr_bytes a = dr_name_bytes(first), b = dr_name_bytes(second);
    if (*(dr_dtype *)dtype == DR_INT64) return (int64_t)dr_load_le64(a.data) > (int64_t)dr_load_le64(b.data) ? -1 : 1;
    int order = memcmp(b.data, a.data, DR_MIN(a.size, b.size));
    if (order) return order;
    return a.size > b.size ? -1 : 1;
}

dr_status dr_vocabulary_learn(const dr_vocabulary *vocabulary, dr_token_counts *counts, dr_element **settings,
                              dr_error *err) {
    const char **tokens = counts->tokens.list.items; /* Sorting them ends the set's use for lookups. */
    size_t count = counts->tokens.list.count;
    dr_dtype dtype = vocabulary->dtype;
    if (count) qsort_r(tokens, count, sizeof *tokens, compare_tokens, &dtype);
    if (vocabulary->max_tokens) count = DR_MIN(count, (size_t)vocabulary->max_tokens - special_count(vocabulary));
    DR_TRY(put_tokens(vocabulary, &counts->tokens, count, settings, err));
    if (vocabulary->bags.mode != DR_OUTPUT_TF_IDF) return DR_OK;
    dr_element *weights;
    DR_TRY(dr_array_alloc(DR_FLOAT32, 1, (int64_t[]){(int64_t)count}, NULL, &weights, err));
    for (size_t i = 0; i < count; i++) {
        const token_count *counted = dr_name_value(tokens[i]);
        ((float *)weights->array.data)[i] = (float)log1p((double)counts->documents / (double)(1 + counted->documents));
    }
    return dr_settings_put(settings, "idf_weights", weights, err);
}

void dr_token_counts_free(const dr_encoder *encoder, void *counts) {
    (void)encoder;
    dr_names_free(&((dr_token_counts *)counts)->tokens);
}
