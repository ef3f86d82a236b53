/* One record: its message, and its features against the sidecar's schema. */
#include <math.h>

#include "inspect/feature_array.h"
#include "inspect/verify/verify.h"

bool dr_verify_edges(dr_checker *checker, const char *step, const dr_box *box) {
    double lowest = fmin(box->top, box->left), highest = fmax(box->bottom, box->right);
    const char *fault = !isfinite(box->top + box->left + box->bottom + box->right) ? "an edge is not a finite number"
                        : box->bottom < box->top || box->right < box->left         ? "its edges are reversed"
                        : highest > 2 ? "it lies far outside 0..1; are these pixels?"
                        : lowest < -DR_EDGE_TOLERANCE || highest > 1 + DR_EDGE_TOLERANCE ? "it reaches outside 0..1"
                                                                                         : NULL;
    if (fault)
        DR_FAULT(checker, DR_FAULT_BOX, "%sbox %" PRIu32 " (y %g to %g, x %g to %g): %s", step, box->place, box->top,
                 box->bottom, box->left, box->right, fault);
    return !fault;
}

static bool may_be_absent(const dr_field *field) {
    for (size_t axis = 0; axis < field->rank; axis++)
        if (field->shape[axis] < 0) return true;
    return false;
}

static bool fits_schema(dr_checker *c) {
    const dr_store *store = c->run->store;
    size_t faults_before = c->faults->list.count, count;
    for (size_t i = 0; i < store->schema.count; i++) {
        const dr_field *field = &store->schema.fields[i];
        const dr_feature *feature = dr_example_find(c->example, field->name);
        dr_error cause;
        if (!feature && !may_be_absent(field))
            DR_FAULT(c, DR_FAULT_SCHEMA, "the feature '%s' is missing", field->name);
        else if (feature && dr_feature_array_of(feature, field, &(dr_feature_array){0}, &cause) != DR_OK)
            DR_FAULT(c, DR_FAULT_SCHEMA, "%s", cause.message);
    }
    bool fits = c->faults->list.count == faults_before;
    const dr_feature *features = dr_example_features(c->example, &count);
    for (size_t i = 0; store->manifest.document && i < count; i++)
        if (!dr_schema_find(store->schema, features[i].name))
            DR_FAULT(c, DR_FAULT_SCHEMA, "the feature '%.*s' is not in the schema of " DR_MANIFEST_NAME,
                     (int)DR_MIN(features[i].name.size, 200),
                     features[i].name.size ? (const char *)features[i].name.data : "");
    return fits;
}

dr_status dr_verify_record(dr_checker *checker, dr_bytes payload, dr_error *err) {
    dr_error cause;
    dr_status st = dr_example_parse(checker->example, payload, &cause);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (st != DR_OK) {
        checker->seen[DR_SEEN_UNCOUNTABLE]++;
        DR_FAULT(checker, DR_FAULT_MESSAGE, "%s", cause.message);
        return DR_OK;
    }
    bool fits = fits_schema(checker);
    checker->seen[DR_SEEN_UNCOUNTABLE] += !fits;
    if (checker->run->tensors.boxes) return fits ? dr_verify_tensors(checker, err) : DR_OK;
    return dr_verify_encoded(checker, err);
}
