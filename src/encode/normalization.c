/* Normalization: shifts and scales each feature to a mean of 0 and a variance of 1. */
#include <math.h>

#include "encode/settings.h"
#include "encode/values.h"

typedef struct {
    dr_encoder base;
    bool has_axis, invert, fill_missing;
    int64_t axis;
    size_t features;
    const float *mean;
    float *deviation;
} normalization;

static dr_status init(dr_encoder *encoder, dr_error *err) {
    normalization *n = (normalization *)encoder;
    const dr_array *mean = dr_setting_array(encoder, "mean"), *variance = dr_setting_array(encoder, "variance");
    n->has_axis = dr_setting_array(encoder, "axis") != NULL;
    n->invert = dr_setting_flag(encoder, "invert");
    n->fill_missing = dr_setting_flag(encoder, "fill_missing");
    DR_TRY(dr_setting_int(encoder, "axis", -DR_MAX_RANK, DR_MAX_RANK - 1, &n->axis, err));
    encoder->is_elementwise = !n->has_axis;
    encoder->needs_adapt = !mean && !variance;
    if (encoder->needs_adapt) return DR_OK;
    if (!mean || !variance || mean->count != variance->count || mean->count == 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "mean and variance must both be given, and be of one length");
    if (!n->has_axis && mean->count > 1) return dr_fail(err, DR_ERR_ARGUMENT, "without an axis there is one mean");
    n->features = mean->count;
    n->mean = mean->data;
    n->deviation = calloc(n->features, sizeof *n->deviation);
    if (!n->deviation) return dr_fail_nomem(err);
    for (size_t i = 0; i < n->features; i++) {
        float squared = ((const float *)variance->data)[i], deviation = sqrtf(squared);
        if (squared < 0) return dr_fail(err, DR_ERR_ARGUMENT, "a variance cannot be negative");
        n->deviation[i] = deviation < 1e-7f ? 1e-7f : deviation;
    }
    return DR_OK;
}

static void destroy(dr_encoder *encoder) { free(((normalization *)encoder)->deviation); }

/* The values come in runs of `run`, which belong to the features in turn. */
typedef struct {
    size_t features, run;
} feature_runs;

static dr_status find_runs(const normalization *n, const dr_array *input, feature_runs *out, dr_error *err) {
    DR_TRY(dr_expect_numbers(input, err));
    *out = (feature_runs){.features = 1, .run = input->count};
    if (!n->has_axis || input->rank == 0) return DR_OK;
    int64_t axis = n->axis < 0 ? n->axis + (int64_t)input->rank : n->axis;
    if (axis < 0 || axis >= (int64_t)input->rank)
        return dr_fail(err, DR_ERR_ARGUMENT, "an array of %zu dimensions has no axis %" PRId64, input->rank, n->axis);
    *out = (feature_runs){.features = (size_t)input->shape[axis], .run = 1};
    for (size_t i = (size_t)axis + 1; i < input->rank; i++) out->run *= (size_t)input->shape[i];
    return DR_OK;
}

static dr_status fail_features(size_t got, size_t wanted, dr_error *err) {
    return dr_fail(err, DR_ERR_ARGUMENT, "got %zu features, but expected %zu; axis=None treats all values as one", got,
                   wanted);
}

static dr_status apply(const dr_encoder *encoder, const dr_element *element, dr_element **out, dr_error *err) {
    const normalization *n = (const normalization *)encoder;
    const dr_array *input = &element->array;
    feature_runs runs;
    DR_TRY(find_runs(n, input, &runs, err));
    if (n->features == 1) runs = (feature_runs){.features = 1, .run = input->count};
    if (runs.features != n->features) return fail_features(runs.features, n->features, err);
    DR_TRY(dr_array_alloc(DR_FLOAT32, input->rank, input->shape, NULL, out, err));
    float *to = (*out)->array.data;
    for (size_t at = 0, feature = 0; at < input->count; feature = feature + 1 == runs.features ? 0 : feature + 1) {
        float mean = n->mean[feature], deviation = n->deviation[feature];
        for (size_t end = at + runs.run; at < end; at++) {
            float value = (float)dr_real_at(input, at);
            if (n->fill_missing && isnan(value)) value = n->invert ? 0 : mean;
            to[at] = n->invert ? mean + value * deviation : (value - mean) / deviation;
        }
    }
    return DR_OK;
}

/* Welford's method, which stays accurate where the mean is large against the spread. */
typedef struct {
    struct moments {
        double count, mean, squares;
    } *moments;
    size_t features;
} fit_state;

static dr_status fit_add(const dr_encoder *encoder, void *state, const dr_element *element, dr_error *err) {
    const normalization *n = (const normalization *)encoder;
    const dr_array *input = &element->array;
    fit_state *fit = state;
    feature_runs runs;
    DR_TRY(find_runs(n, input, &runs, err));
    if (input->count == 0) return DR_OK;
    if (!fit->moments) {
        fit->features = runs.features;
        fit->moments = calloc(fit->features, sizeof *fit->moments);
        if (!fit->moments) return dr_fail_nomem(err);
    }
    if (runs.features != fit->features) return fail_features(runs.features, fit->features, err);
    for (size_t at = 0, feature = 0; at < input->count; feature = feature + 1 == runs.features ? 0 : feature + 1) {
        struct moments *m = &fit->moments[feature];
        for (size_t end = at + runs.run; at < end; at++) {
            double value = (float)dr_real_at(input, at), step = value - m->mean;
            if (n->fill_missing && isnan(value)) continue;
            m->count++;
            m->mean += step / m->count;
            m->squares += step * (value - m->mean);
        }
    }
    return DR_OK;
}

static dr_status fit_finish(const dr_encoder *encoder, void *state, dr_element **settings, dr_error *err) {
    (void)encoder;
    const fit_state *fit = state;
    size_t count = fit->features;
    if (count == 0) return dr_fail(err, DR_ERR_DATA, "there is no data to adapt to");
    for (size_t i = 0; i < count; i++)
        if (fit->moments[i].count == 0) return dr_fail(err, DR_ERR_DATA, "every value of feature %zu is missing", i);
    float *means = calloc(2 * count, sizeof *means);
    if (!means) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) {
        means[i] = (float)fit->moments[i].mean;
        means[count + i] = (float)(fit->moments[i].squares / fit->moments[i].count);
    }
    dr_status st = dr_settings_put_array(settings, "mean", DR_FLOAT32, 1, count, means, err);
    if (st == DR_OK) st = dr_settings_put_array(settings, "variance", DR_FLOAT32, 1, count, means + count, err);
    free(means);
    return st;
}

static void fit_free(const dr_encoder *encoder, void *state) {
    (void)encoder;
    free(((fit_state *)state)->moments);
}

static const dr_setting settings[] = {{"axis", DR_INT64},
                                      {"invert", DR_BOOL},
                                      {"fill_missing", DR_BOOL},
                                      {"mean", DR_FLOAT32, .rank = 1},
                                      {"variance", DR_FLOAT32, .rank = 1},
                                      {0}};

const dr_encoder_kind dr_normalization_kind = {
    .name = "Normalization",
    .size = sizeof(normalization),
    .settings = settings,
    .init = init,
    .destroy = destroy,
    .apply = apply,
    .fit_size = sizeof(fit_state),
    .fit_add = fit_add,
    .fit_finish = fit_finish,
    .fit_free = fit_free,
};
