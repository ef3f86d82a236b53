/* The contract of an operation. A dataset holds its parameters, and a stage its state during one pass. Each operation's
 * file has a struct for both that starts with the base below, and one dr_operation that ties them. */
#pragma once

#include <detrec/dataset.h>

#include "pipeline/pass.h"
#include "record/position.h"
#include "tensor/element.h"
#include "text/value.h"

typedef struct dr_stage dr_stage;
/* The `passes` of each dataset in a pipeline that counts them. */
typedef DR_LIST(int64_t) dr_passes;

/* Only the sizes and `next` are required. */
typedef struct dr_operation {
    size_t dataset_size, stage_size;
    /* It hands on its input's elements without looking at them, so records may pass through unread. */
    bool passes_records;
    /* It also only selects and reorders them, so it can be moved before a step that has `reapply`. */
    bool only_orders;
    /* Its spec is known only from making an element. */
    bool opaque;
    /* One pass differs from the next, as the dataset's `passes` decides. A saved state holds that count. */
    bool counts_passes;
    /* For a cache: its input's pass counts when the cached pass began, or NULL while it has none. */
    const dr_passes *(*kept_passes)(const dr_dataset *dataset);
    /* For one that makes an element of each record: adds the same step to *dataset. Those that only order then go
     * before it, so that records are shuffled and not elements, and a batch that follows is filled in place. */
    dr_status (*reapply)(const dr_dataset *step, dr_dataset **dataset, dr_error *err);
    /* The spec, given those of the inputs. Without this it is the first input's. */
    dr_status (*spec)(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err);
    void (*destroy)(dr_dataset *dataset);

    /* Without this the first input, if there is one, is opened. The stage starts zeroed. */
    dr_status (*open)(dr_stage *stage, dr_error *err);
    /* It is not called again after DR_END, but may be after a failure. */
    dr_status (*next)(dr_stage *stage, dr_element **out, dr_error *err);
    /* For a source of records: `next` without making an element. The payload is valid until the next call. */
    dr_status (*next_record)(dr_stage *stage, dr_record *out, dr_error *err);
    /* Writes the place after the last element that `next` gave, whatever was read ahead. See state.h. */
    void (*save)(const dr_stage *stage, dr_json *state);
    /* Moves a stage that was just opened to such a place. A failure must leave the dataset as it was. */
    dr_status (*restore)(dr_stage *stage, const dr_value *state, dr_error *err);
    /* Also after a failed `open`. The input is closed afterwards. */
    void (*close)(dr_stage *stage);
} dr_operation;

struct dr_dataset {
    const dr_operation *operation;
    int64_t cardinality;
    dr_element *spec;     /* NULL where it cannot be known without making an element. */
    int64_t arguments[2]; /* Of one that saves a count: those that a state must have been saved with. */
    dr_closure closure;
    bool is_shuffle;   /* As the caller wrote it, whatever was moved since. */
    bool saves_itself; /* It has `save`, and so has all that it reads. */
    bool calls_back;   /* It has a closure, or something that it reads has. */
    size_t depth;      /* The number of datasets on the way to the source, along first inputs. */
    dr_dataset **inputs;
    size_t input_count;
    atomic_size_t references;
    atomic_uint_fast64_t passes;
};

struct dr_stage {
    dr_dataset *dataset;
    dr_scope *scope;
    dr_stage *input;    /* Owned. May be NULL. */
    bool wants_records; /* Whoever reads this stage can take records in place of byte strings. */
    bool ended;
    struct dr_workers *workers; /* NULL unless it has them. */
    dr_fetcher fetcher;         /* For when it cannot. */
    /* Unless empty, this stands for the input in a saved state, since that has run ahead or is closed. */
    dr_buf input_state;
};

/* Makes a dataset from a draft on the caller's stack, and retains the inputs. All that the draft owns is taken over,
 * even on failure. */
dr_status dr_dataset_make(dr_dataset *draft, dr_dataset *const *inputs, size_t count, dr_dataset **out, dr_error *err);
/* The same, and the result replaces *dataset. */
dr_status dr_dataset_replace(dr_dataset **dataset, dr_dataset *draft, dr_dataset *const *inputs, size_t count,
                             dr_error *err);
/* The same with *dataset as the only input. */
dr_status dr_dataset_extend(dr_dataset **dataset, dr_dataset *draft, dr_error *err);
/* Frees what a draft owns. */
void dr_draft_discard(dr_dataset *draft);
#define dr_draft_fail(draft, err, ...) (dr_draft_discard(draft), dr_fail(err, DR_ERR_ARGUMENT, __VA_ARGS__))

/* Appends a pipeline's counts. */
dr_status dr_passes_get(const dr_dataset *dataset, dr_passes *out, dr_error *err);
/* Sets them, and gives the address after the last that it took. */
const int64_t *dr_passes_set(dr_dataset *dataset, const int64_t *counts);

/* Frees an iterator of the library's own. After an interruption that does not wait for a callback that is stuck. */
void dr_iterator_end(dr_iterator *iterator);
/* One element from a pass that is a probe: the first, unless `seek` moves the stage to `index`. */
typedef void (*dr_stage_seek)(dr_stage *stage, uint64_t index);
dr_status dr_probe(dr_dataset *dataset, dr_stage_seek seek, uint64_t index, dr_element **out, dr_error *err);
/* Turns DR_AUTOTUNE into a number, and bounds any other. False if it is neither that nor at least 0. */
bool dr_thread_count(int64_t asked, size_t *out);

dr_status dr_stage_open(dr_dataset *dataset, dr_scope *scope, bool wants_records, dr_stage **out, dr_error *err);
/* Opens the stage's input number `index`, after closing the one before. */
dr_status dr_stage_open_input(dr_stage *stage, size_t index, dr_error *err);
/* Closes the input for good, and keeps its place for saved states. */
void dr_stage_finish_input(dr_stage *stage);
/* *out is NULL unless it gives DR_OK. A NULL stage is at its end. */
dr_status dr_stage_next(dr_stage *stage, dr_element **out, dr_error *err);
/* Reads and drops elements, counting *remaining down to 0. */
dr_status dr_stage_skip(dr_stage *stage, int64_t *remaining, dr_error *err);
/* Leaves NULL behind, and accepts that too. See closers.h for a stage whose threads do not end. */
void dr_stage_close(dr_stage **stage);

/* The `next` of an operation that changes nothing. */
dr_status dr_next_of_input(dr_stage *stage, dr_element **out, dr_error *err);

/* Checks what a callback returned: DR_END or an empty result would otherwise end the pass in silence. */
dr_status dr_callback_result(dr_status status, bool has_result, dr_error *err);
