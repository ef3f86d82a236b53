/* Adapts an encoder to a dataset, and maps a dataset through an encoder. */
#include "encode/encoder.h"
#include "pipeline/operation.h"

static dr_status learn(dr_encoder_fit *fit, dr_iterator *iterator, dr_element **settings, dr_error *err) {
    dr_element *element;
    dr_status st;
    while ((st = dr_iterator_next(iterator, &element, err)) == DR_OK) {
        st = dr_encoder_fit_add(fit, element, err);
        dr_element_free(element);
        DR_TRY(st);
    }
    return st == DR_END ? dr_encoder_fit_finish(fit, settings, err) : st;
}

dr_status dr_encoder_adapt(const dr_encoder *encoder, dr_dataset *data, const dr_iterator_options *options,
                           dr_encoder **out, dr_error *err) {
    *out = NULL;
    if (!dr_can_adapt(encoder))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: cannot adapt, since it was given all that it needs",
                       encoder->kind->name);
    if (dr_dataset_cardinality(data) == DR_CARDINALITY_INFINITE)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: cannot adapt to an endless dataset; take a part of it",
                       encoder->kind->name);
    dr_iterator *iterator;
    dr_encoder_fit fit = {.encoder = encoder};
    dr_element *settings = NULL;
    DR_TRY(dr_iterator_open(data, options, &iterator, err));
    dr_status st = learn(&fit, iterator, &settings, err);
    dr_iterator_end(iterator);
    dr_encoder_fit_free(&fit);
    if (st == DR_OK) st = dr_encoder_new(settings, out, err);
    dr_element_free(settings);
    return st;
}

static dr_status encode(void *encoder, dr_element *element, dr_element **out, dr_error *err) {
    return dr_encoder_apply(encoder, element, out, err);
}

static void release(void *encoder) { dr_encoder_free(encoder); }

dr_status dr_dataset_encode(dr_dataset **dataset, dr_encoder *encoder, int64_t threads, dr_error *err) {
    if (encoder->needs_adapt)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: has learnt nothing yet; call adapt before map", encoder->kind->name);
    dr_closure closure = {.data = dr_encoder_retain(encoder), .release = release};
    return dr_dataset_map(dataset, encode, closure, threads, err);
}
