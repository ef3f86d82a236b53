/* Making datasets, finding their specs, and ending them. */
#include "pipeline/operation.h"
#include "tensor/spec.h"

/* Each operation may nest a state one map deeper, and dr_json has room for 31. */
enum { DEEPEST_STATE = 28 };

void dr_draft_discard(dr_dataset *draft) {
    if (draft->operation->destroy) draft->operation->destroy(draft);
    if (draft->closure.release) draft->closure.release(draft->closure.data);
    dr_element_free(draft->spec);
}

static dr_status find_spec(dr_dataset *dataset, bool may_probe, dr_element **out, dr_error *err);

static dr_status spec_from_inputs(dr_dataset *dataset, bool may_probe, dr_element **out, dr_error *err) {
    dr_element **inputs = calloc(dataset->input_count, sizeof(dr_element *));
    dr_status st = inputs ? DR_OK : dr_fail_nomem(err);
    bool known = true;
    for (size_t i = 0; st == DR_OK && known && i < dataset->input_count; i++) {
        inputs[i] = dr_element_retain(dataset->inputs[i]->spec);
        if (!inputs[i] && may_probe) st = find_spec(dataset->inputs[i], true, &inputs[i], err);
        known = inputs[i] != NULL;
    }
    if (st == DR_OK && known && dataset->operation->spec)
        st = dataset->operation->spec(dataset, inputs, out, err);
    else if (st == DR_OK && known)
        *out = dr_element_retain(inputs[0]);
    if (inputs) dr_elements_free(inputs, dataset->input_count);
    free(inputs);
    return st;
}

static dr_status spec_from_probe(dr_dataset *dataset, dr_element **out, dr_error *err) {
    dr_element *first;
    dr_status st = dr_probe(dataset, NULL, 0, &first, err);
    if (st == DR_END) return dr_fail(err, DR_ERR_ARGUMENT, "no element comes, so what a function returns is unknown");
    DR_TRY(st);
    st = dr_spec_of(first, false, out, err);
    dr_element_free(first);
    return st;
}

/* *out is NULL if only a probe could tell. */
static dr_status find_spec(dr_dataset *dataset, bool may_probe, dr_element **out, dr_error *err) {
    *out = dr_element_retain(dataset->spec);
    if (*out) return DR_OK;
    if (!dataset->operation->opaque) return spec_from_inputs(dataset, may_probe, out, err);
    return may_probe ? spec_from_probe(dataset, out, err) : DR_OK;
}

dr_status dr_dataset_spec(dr_dataset *dataset, dr_element **out, dr_error *err) {
    return find_spec(dataset, true, out, err);
}

dr_element *dr_dataset_known_spec(const dr_dataset *dataset) { return dataset->spec; }

dr_status dr_dataset_make(dr_dataset *draft, dr_dataset *const *inputs, size_t count, dr_dataset **out, dr_error *err) {
    size_t size = draft->operation->dataset_size;
    *out = NULL;
    dr_dataset *dataset = malloc(size + count * sizeof(dr_dataset *));
    if (!dataset) {
        dr_draft_discard(draft);
        return dr_fail_nomem(err);
    }
    memcpy(dataset, draft, size);
    atomic_init(&dataset->references, 1);
    dataset->inputs = (dr_dataset **)((uint8_t *)dataset + size);
    dataset->input_count = count;
    for (size_t i = 0; i < count; i++) dataset->inputs[i] = dr_dataset_retain(inputs[i]);
    dataset->calls_back = dataset->closure.data != NULL;
    for (size_t i = 0; i < count; i++) dataset->calls_back |= inputs[i]->calls_back;
    dataset->depth = count ? inputs[0]->depth + 1 : 0;
    dataset->saves_itself =
        dataset->operation->save && dataset->depth <= DEEPEST_STATE && (!count || inputs[0]->saves_itself);
    dr_element *spec = NULL;
    dr_status st = dataset->spec ? DR_OK : find_spec(dataset, false, &spec, err);
    if (spec) dataset->spec = spec;
    if (st == DR_OK)
        *out = dataset;
    else
        dr_dataset_free(dataset);
    return st;
}

dr_status dr_dataset_replace(dr_dataset **dataset, dr_dataset *draft, dr_dataset *const *inputs, size_t count,
                             dr_error *err) {
    dr_dataset *made;
    DR_TRY(dr_dataset_make(draft, inputs, count, &made, err));
    dr_dataset_free(*dataset);
    *dataset = made;
    return DR_OK;
}

dr_status dr_dataset_extend(dr_dataset **dataset, dr_dataset *draft, dr_error *err) {
    if (!draft->operation->only_orders || !(*dataset)->operation->reapply)
        return dr_dataset_replace(dataset, draft, dataset, 1, err);
    dr_dataset *longer;
    DR_TRY(dr_dataset_make(draft, (*dataset)->inputs, 1, &longer, err));
    dr_status st = (*dataset)->operation->reapply(*dataset, &longer, err);
    if (st != DR_OK) {
        dr_dataset_free(longer);
        return st;
    }
    longer->is_shuffle = draft->is_shuffle;
    dr_dataset_free(*dataset);
    *dataset = longer;
    return DR_OK;
}

bool dr_thread_count(int64_t asked, size_t *out) {
    *out = asked == DR_AUTOTUNE ? dr_default_threads() : (size_t)DR_MIN(asked, DR_MAX_THREADS);
    return asked >= DR_AUTOTUNE;
}

int64_t dr_dataset_cardinality(const dr_dataset *dataset) { return dataset->cardinality; }

dr_dataset *dr_dataset_retain(dr_dataset *dataset) {
    if (dataset) atomic_fetch_add(&dataset->references, 1);
    return dataset;
}

void dr_dataset_free(dr_dataset *dataset) {
    if (!dataset || atomic_fetch_sub(&dataset->references, 1) != 1) return;
    for (size_t i = 0; i < dataset->input_count; i++) dr_dataset_free(dataset->inputs[i]);
    dr_draft_discard(dataset);
    free(dataset);
}
