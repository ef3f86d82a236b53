#include <unistd.h>

#include <detrec/load.h>

#include "pipeline/progress.h"

struct dr_iterator {
    dr_pass pass;
    dr_scope scope;
    dr_dataset *dataset;
    dr_stage *stage; /* NULL at the end. */
    dr_progress progress;
    pid_t process;
    bool has_started;
};

static dr_status open_iterator(dr_dataset *dataset, const dr_iterator_options *options, bool is_probe,
                               dr_iterator **out, dr_error *err) {
    *out = NULL;
    dr_iterator *it = malloc(sizeof *it);
    if (!it) return dr_fail_nomem(err);
    *it = (dr_iterator){.pass = {.is_probe = is_probe, .pool = dr_pool_new(), .lock = PTHREAD_MUTEX_INITIALIZER},
                        .scope = {&it->pass},
                        .dataset = dr_dataset_retain(dataset),
                        .process = getpid()};
    dr_error failure;
    dr_status st = dr_copy_options(&it->pass.options, sizeof it->pass.options, options, &failure);
    if (st == DR_OK && !it->pass.pool) st = dr_fail_nomem(&failure);
    if (st == DR_OK) st = dr_passes_get(dataset, &it->progress.passes, &failure);
    if (st == DR_OK) st = dr_stage_open(dataset, &it->scope, false, &it->stage, &failure);
    if (st == DR_OK) *out = it;
    if (st != DR_OK) dr_iterator_free(it);
    if (st != DR_OK && err) *err = failure;
    return st;
}

dr_status dr_iterator_open(dr_dataset *dataset, const dr_iterator_options *options, dr_iterator **out, dr_error *err) {
    return open_iterator(dataset, options, false, out, err);
}

/* A child process has the threads' memory, locks included, but not the threads. */
static bool lost_its_threads(const dr_iterator *it) { return it->pass.has_threads && it->process != getpid(); }

/* Whatever those threads were changing cannot even be freed. */
static void abandon_threads(dr_iterator *it) {
    it->stage = NULL;
    it->pass.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    it->pass.paths = (dr_names){0};
    atomic_store(&it->pass.sharing_cores, 0);
    atomic_store(&it->pass.has_threads, false);
}

static dr_status start_load_at(dr_iterator *it, dr_cursor cursor, dr_error *err) {
    if (!it->stage) DR_TRY(dr_stage_open(it->dataset, &it->scope, false, &it->stage, err));
    dr_load_seek(it->stage, it->progress.cursor = cursor);
    it->process = getpid(), it->has_started = true;
    return DR_OK;
}

static dr_status get_ready(dr_iterator *it, dr_error *err) {
    bool is_load = dr_load_schedule(it->dataset);
    if (lost_its_threads(it)) {
        if (!is_load)
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "this iterator's threads belong to the parent process; make a new one");
        abandon_threads(it);
        return start_load_at(it, it->progress.cursor, err);
    }
    if (it->has_started) return DR_OK;
    if (is_load) return start_load_at(it, dr_load_claim(it->dataset), err);
    it->process = getpid(), it->has_started = true;
    return DR_OK;
}

dr_status dr_iterator_next(dr_iterator *iterator, dr_element **out, dr_error *err) {
    dr_error unwanted; /* Callbacks are promised one. */
    *out = NULL;
    DR_TRY(get_ready(iterator, err));
    dr_status st = dr_stage_next(iterator->stage, out, err ? err : &unwanted);
    if (st == DR_END) dr_stage_close(&iterator->stage);
    if (st == DR_ERR_CANCELLED) dr_iterator_cancel(iterator);
    if (st != DR_END && st != DR_ERR_CANCELLED) dr_progress_advance(&iterator->progress, iterator->dataset, *out);
    return st;
}

dr_status dr_iterator_save(const dr_iterator *iterator, char **state, dr_error *err) {
    dr_progress progress = iterator->progress;
    *state = NULL;
    if (!iterator->has_started && dr_load_schedule(iterator->dataset))
        progress.cursor = dr_load_start(iterator->dataset);
    return dr_progress_write(&progress, iterator->dataset, state, err);
}

static void forget_pass(dr_iterator *it) {
    dr_stage_close(&it->stage);
    pthread_mutex_lock(&it->pass.lock);
    dr_counts_clear(&it->pass.counts);
    pthread_mutex_unlock(&it->pass.lock);
    atomic_store(&it->pass.skipped, 0);
    atomic_store(&it->pass.has_threads, false);
    it->progress.reads = it->progress.digest = 0;
    it->has_started = false;
}

static dr_status rewind_to(dr_iterator *it, const dr_passes *passes, dr_error *err) {
    forget_pass(it);
    if (passes->count) dr_passes_set(it->dataset, passes->items);
    return dr_stage_open(it->dataset, &it->scope, false, &it->stage, err);
}

static dr_status replay(dr_iterator *it, dr_progress *wanted, dr_error *err) {
    dr_status st = rewind_to(it, &wanted->passes, err);
    while (st == DR_OK && it->progress.reads < wanted->reads) {
        dr_element *element;
        st = dr_iterator_next(it, &element, err);
        dr_element_free(element);
        if (dr_is_skippable(st)) st = DR_OK; /* The digest tells whether it failed the first time too. */
    }
    if (st > DR_END) return st;
    if (st == DR_END || it->progress.digest != wanted->digest) {
        DR_TRY(rewind_to(it, &it->progress.passes, err));
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "the state is from other data, or the pipeline is not deterministic: its first %" PRIu64
                       " elements are not the ones that were read before",
                       wanted->reads);
    }
    dr_passes own = it->progress.passes;
    it->progress.passes = wanted->passes, wanted->passes = own;
    return DR_OK;
}

static dr_status resume_load(dr_iterator *it, dr_cursor cursor, dr_error *err) {
    forget_pass(it);
    DR_TRY(dr_dataset_set_epoch(it->dataset, cursor.first_epoch, err));
    dr_load_claim(it->dataset);
    return start_load_at(it, cursor, err);
}

dr_status dr_iterator_restore(dr_iterator *iterator, const char *state, dr_error *err) {
    dr_progress wanted;
    dr_status st = dr_progress_read(state, iterator->dataset, &wanted, err);
    if (st == DR_OK && lost_its_threads(iterator)) st = get_ready(iterator, err);
    if (st == DR_OK)
        st = dr_load_schedule(iterator->dataset) ? resume_load(iterator, wanted.cursor, err)
                                                 : replay(iterator, &wanted, err ? err : &(dr_error){0});
    free(wanted.passes.items);
    return st;
}

uint64_t dr_iterator_skipped(const dr_iterator *iterator) { return atomic_load(&iterator->pass.skipped); }

dr_status dr_iterator_counts(dr_iterator *iterator, char **json, dr_error *err) {
    dr_buf text = {0};
    dr_json writer = {&text};
    dr_pass *pass = &iterator->pass;
    *json = NULL;
    dr_json_map(&writer, NULL);
    dr_json_count(&writer, "skipped", dr_iterator_skipped(iterator));
    if (!lost_its_threads(iterator)) {
        pthread_mutex_lock(&pass->lock);
        if (pass->counts.totals[DR_FRAMES_READ]) dr_counts_write(&pass->counts, &writer);
        pthread_mutex_unlock(&pass->lock);
    }
    dr_json_close(&writer);
    return dr_buf_take_text(&text, json, err);
}

void dr_iterator_cancel(dr_iterator *iterator) { atomic_store(&iterator->scope.stopped, true); }

void dr_iterator_free(dr_iterator *iterator) {
    if (!iterator || lost_its_threads(iterator)) return;
    dr_iterator_cancel(iterator);
    dr_stage_close(&iterator->stage);
    dr_dataset_free(iterator->dataset);
    dr_pool_close(iterator->pass.pool);
    dr_names_free(&iterator->pass.paths);
    dr_counts_free(&iterator->pass.counts);
    free(iterator->progress.passes.items);
    free(iterator);
}

dr_status dr_probe_at(dr_dataset *dataset, const dr_cursor *cursor, dr_element **out, dr_error *err) {
    dr_iterator *iterator;
    DR_TRY(open_iterator(dataset, NULL, true, &iterator, err));
    if (cursor) dr_load_seek(iterator->stage, *cursor);
    dr_status st = dr_stage_next(iterator->stage, out, err ? err : &(dr_error){0});
    dr_iterator_free(iterator);
    return st;
}
