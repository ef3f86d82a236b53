/* Opening, reading and closing stages, whatever their operation. */
#include "pipeline/closers.h"
#include "pipeline/operation.h"
#include "pipeline/records.h"
#include "pipeline/state.h"
#include "pipeline/workers.h"

dr_status dr_stage_open(dr_dataset *dataset, dr_scope *scope, bool wants_records, dr_stage **out, dr_error *err) {
    const dr_operation *operation = dataset->operation;
    dr_stage *stage = calloc(1, operation->stage_size);
    *out = stage;
    if (!stage) return dr_fail_nomem(err);
    *stage = (dr_stage){.dataset = dr_dataset_retain(dataset), .scope = scope, .wants_records = wants_records};
    dr_status st = DR_OK;
    if (operation->open)
        st = operation->open(stage, err);
    else if (dataset->input_count)
        st = dr_stage_open_input(stage, 0, err);
    if (st != DR_OK) dr_stage_close(out);
    return st;
}

dr_status dr_stage_open_input(dr_stage *stage, size_t index, dr_error *err) {
    dr_stage_close(&stage->input);
    return dr_stage_open(stage->dataset->inputs[index], stage->scope,
                         stage->wants_records && stage->dataset->operation->passes_records, &stage->input, err);
}

void dr_stage_finish_input(dr_stage *stage) {
    if (stage->input && stage->dataset->saves_itself) dr_stage_save(stage->input, &stage->input_state);
    dr_stage_close(&stage->input);
}

dr_status dr_stage_next(dr_stage *stage, dr_element **out, dr_error *err) {
    *out = NULL;
    if (!stage || stage->ended) return DR_END;
    DR_TRY(dr_scope_tick(stage->scope, err));
    dr_status st = stage->dataset->operation->next(stage, out, err);
    stage->ended = st == DR_END;
    if (st != DR_OK) dr_elements_free(out, 1);
    if (*out && (*out)->is_record && !stage->wants_records) return dr_record_to_bytes(&stage->fetcher, out, err);
    return st;
}

dr_status dr_stage_skip(dr_stage *stage, int64_t *remaining, dr_error *err) {
    while (*remaining > 0) {
        dr_element *dropped;
        DR_TRY(dr_stage_next(stage, &dropped, err));
        dr_element_free(dropped);
        --*remaining;
    }
    return DR_OK;
}

static void close_now(dr_stage *closing) {
    if (closing->dataset->operation->close) closing->dataset->operation->close(closing);
    dr_stage_close(&closing->input);
    dr_fetcher_free(&closing->fetcher);
    dr_buf_free(&closing->input_state);
    dr_dataset_free(closing->dataset);
    free(closing);
}

void dr_stage_close(dr_stage **stage) {
    dr_stage *closing = *stage;
    *stage = NULL;
    if (!closing) return;
    bool has_threads = closing->workers && closing->workers->started > 0;
    if (has_threads && closing->dataset->calls_back && !closing->scope->parent)
        dr_close_patiently(closing, close_now);
    else
        close_now(closing);
}

dr_status dr_next_of_input(dr_stage *stage, dr_element **out, dr_error *err) {
    return dr_stage_next(stage->input, out, err);
}

dr_status dr_callback_result(dr_status status, bool has_result, dr_error *err) {
    if (status == DR_OK && has_result) return DR_OK;
    if (status <= DR_END) return dr_fail(err, DR_ERR_CALLBACK, "a callback gave neither a result nor an error");
    err->status = status;
    return status;
}
