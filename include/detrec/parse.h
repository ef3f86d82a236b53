/* Turning serialised Examples and SequenceExamples into dicts of arrays. */
#ifndef DETREC_PARSE_H
#define DETREC_PARSE_H

#include <detrec/dataset.h>
#include <detrec/store.h>

enum {
    /* Any number of values, or none, whatever the field's shape. Batches and steps of it are ragged. */
    DR_PARSE_VAR_LEN = 1,
    /* A SequenceExample's feature list. The field describes one step, and the result has a first axis of steps. */
    DR_PARSE_STEPS = 2,
    /* An absent feature list has no steps, and an absent feature with -1 in its shape is empty. */
    DR_PARSE_ALLOW_MISSING = 4,
};

typedef struct dr_feature_request {
    dr_field field;
    uint64_t flags;
    /* May be NULL. For a fixed shape: the array that stands in for an absent feature. Otherwise: the scalar to pad with
     * when a batch of records is parsed. */
    dr_element *default_value;
} dr_feature_request;

/* Each byte string, or each batch of them, becomes a dict. When feature lists are asked for it becomes a tuple of two
 * dicts: the context and the lists. The requests are copied, and their default values retained.
 *
 * Next to dr_dataset_batch(), on either side, `threads` threads (or DR_AUTOTUNE) read and parse ahead, straight into
 * the batches. With 0, or without batches, the reader's own thread does the work. */
DR_API dr_status dr_dataset_parse(dr_dataset **dataset, const dr_feature_request *requests, size_t count,
                                  int64_t threads, dr_error *err);

#endif
