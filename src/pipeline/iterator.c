/* The public iterator: reading, cancelling, saving and restoring a pass. */
#include <unistd.h>

#include "pipeline/closers.h"
#include "pipeline/state.h"

struct dr_iterator {
    dr_pass pass;
    dr_scope scope;
    dr_dataset *dataset;
    dr_stage *stage;  /* NULL at the end, */
    dr_buf end_state; /* which this then describes, if the stages save themselves. */
    dr_replay replay;
    pid_t process; /* Of the first read. */

    /* A read that the caller has only peeked at. */
    bool is_held;
    dr_status held_status;
    dr_element *held;
    dr_error held_error;

    /* From the start of a read until its result is taken, the stages are ahead of the caller. If the read is cancelled
     * they stay so. A saved state then holds the place before it, and any thread may ask for that. */
    pthread_mutex_t place_lock; /* Guards all below. */
    bool is_ahead;
    dr_buf earlier_state;
    dr_replay earlier_replay; /* It borrows the passes. */
};

static dr_status open_iterator(dr_dataset *dataset, const dr_iterator_options *options, bool is_probe,
                               dr_iterator **out, dr_error *err) {
    *out = NULL;
    dr_iterator_options own;
    DR_TRY(dr_copy_options(&own, sizeof own, options, err));
    dr_pool *pool = dr_pool_new(own.allocator);
    own.allocator = NULL; /* It is the caller's, and the pool has a copy. */
    dr_iterator *it = pool ? malloc(sizeof *it) : NULL;
    if (!it) {
        dr_pool_close(pool);
        return dr_fail_nomem(err);
    }
    *it = (dr_iterator){.pass = {.options = own, .is_probe = is_probe, .pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER},
                        .scope = {.pass = &it->pass},
                        .dataset = dr_dataset_retain(dataset),
                        .place_lock = PTHREAD_MUTEX_INITIALIZER};
    dr_status st = dr_passes_get(dataset, &it->replay.passes, err);
    if (st == DR_OK) st = dr_stage_open(dataset, &it->scope, false, &it->stage, err);
    if (st == DR_OK)
        *out = it;
    else
        dr_iterator_free(it);
    return st;
}

dr_status dr_iterator_open(dr_dataset *dataset, const dr_iterator_options *options, dr_iterator **out, dr_error *err) {
    return open_iterator(dataset, options, false, out, err ? err : &(dr_error){0});
}

/* A child process has the threads' memory, locks included, but not the threads. */
static bool lost_its_threads(const dr_iterator *it) { return it->pass.has_threads && it->process != getpid(); }

static void save_stages(const dr_iterator *it, dr_buf *members) {
    if (it->stage) {
        dr_stage_save(it->stage, members);
        return;
    }
    dr_buf_clear(members);
    dr_buf_append(members, it->end_state.data, it->end_state.size);
    members->failed |= it->end_state.failed;
}

static void keep_place(dr_iterator *it) {
    pthread_mutex_lock(&it->place_lock);
    if (!it->is_ahead && it->dataset->saves_itself) save_stages(it, &it->earlier_state);
    if (!it->is_ahead) it->earlier_replay = it->replay;
    it->is_ahead = true;
    pthread_mutex_unlock(&it->place_lock);
}

static void catch_up(dr_iterator *it) {
    pthread_mutex_lock(&it->place_lock);
    it->is_ahead = false;
    pthread_mutex_unlock(&it->place_lock);
}

dr_status dr_iterator_save(const dr_iterator *iterator, char **state, dr_error *err) {
    pthread_mutex_t *lock = (pthread_mutex_t *)&iterator->place_lock;
    const dr_dataset *dataset = iterator->dataset;
    dr_buf members = {0};
    pthread_mutex_lock(lock);
    bool is_ahead = iterator->is_ahead;
    if (!dataset->saves_itself)
        dr_replay_save(is_ahead ? &iterator->earlier_replay : &iterator->replay, dataset, &members);
    else if (!is_ahead)
        save_stages(iterator, &members);
    dr_status st = dr_state_write(dataset->saves_itself && is_ahead ? &iterator->earlier_state : &members, state, err);
    pthread_mutex_unlock(lock);
    dr_buf_free(&members);
    return st;
}

/* New stages, at the place that the state names. */
static dr_status open_stages_at(dr_iterator *it, const dr_value *state, dr_stage **out, dr_error *err) {
    DR_TRY(dr_stage_open(it->dataset, &it->scope, false, out, err));
    dr_status st = it->dataset->operation->restore(*out, state, err);
    if (st != DR_OK) dr_stage_close(out);
    return st;
}

/* Whatever the lost threads were changing cannot even be freed, so new stages take over where the old ones were. */
static dr_status resume_after_fork(dr_iterator *it, dr_error *err) {
    if (!it->dataset->saves_itself)
        return dr_fail(err, DR_ERR_ARGUMENT, "this iterator's threads belong to the parent process; make a new one");
    char *text;
    dr_arena arena = {0};
    dr_value *state;
    dr_stage *stage;
    dr_status st = dr_iterator_save(it, &text, err);
    if (st == DR_OK) st = dr_state_parse(text, &arena, &state, err);
    if (st == DR_OK) st = open_stages_at(it, state, &stage, err);
    dr_arena_free(&arena);
    free(text);
    DR_TRY(st);
    dr_pass *pass = &it->pass;
    if (pthread_mutex_trylock(&pass->lock) != 0) pass->accounts = NULL;
    pass->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pass->files = pass->warnings = (dr_names){0};
    pass->warnings_given = pass->warnings_taken = pass->sharing_cores = 0;
    pass->has_threads = false;
    pass->closers = NULL;
    it->process = 0;
    it->stage = stage;
    return DR_OK;
}

static dr_status read_next(dr_iterator *it, bool keeps_digest, dr_element **out, dr_error *err) {
    *out = NULL;
    if (lost_its_threads(it)) DR_TRY(resume_after_fork(it, err));
    if (!it->process) it->process = getpid();
    it->pass.closing_milliseconds = 0;
    dr_poll earlier = dr_thread_poll_set(dr_scope_poll(&it->scope));
    dr_status st = dr_stage_next(it->stage, out, err);
    dr_thread_poll_set(earlier);
    if (st == DR_END && it->stage && it->dataset->saves_itself) dr_stage_save(it->stage, &it->end_state);
    if (st == DR_END)
        dr_stage_close(&it->stage);
    else if (st == DR_ERR_CANCELLED)
        dr_iterator_cancel(it);
    else if (keeps_digest)
        dr_replay_advance(&it->replay, *out);
    return st;
}

dr_status dr_iterator_peek(dr_iterator *iterator, dr_element **out, dr_error *err) {
    if (!iterator->is_held) {
        keep_place(iterator);
        iterator->held_status =
            read_next(iterator, !iterator->dataset->saves_itself, &iterator->held, &iterator->held_error);
        iterator->is_held = true;
    }
    *out = iterator->held;
    if (err && iterator->held_status > DR_END) *err = iterator->held_error;
    return iterator->held_status;
}

static void drop_held(dr_iterator *it) {
    dr_elements_free(&it->held, 1);
    it->is_held = false;
}

void dr_iterator_advance(dr_iterator *iterator) {
    if (iterator->is_held && iterator->held_status != DR_ERR_CANCELLED) catch_up(iterator);
    drop_held(iterator);
}

dr_status dr_iterator_next(dr_iterator *iterator, dr_element **out, dr_error *err) {
    dr_status st = dr_iterator_peek(iterator, out, err);
    iterator->held = NULL;
    dr_iterator_advance(iterator);
    return st;
}

static void forget_pass(dr_iterator *it) {
    dr_pass *pass = &it->pass;
    drop_held(it);
    dr_stage_close(&it->stage);
    pthread_mutex_lock(&pass->lock);
    if (pass->accounts) pass->accounts->destroy(pass->accounts);
    pass->accounts = NULL;
    pthread_mutex_unlock(&pass->lock);
    pass->skipped = 0;
    pass->has_threads = pass->closers != NULL;
    it->replay.reads = it->replay.digest = 0;
    if (!pass->has_threads) it->process = 0;
}

static dr_status rewind_to(dr_iterator *it, const dr_passes *passes, dr_error *err) {
    forget_pass(it);
    if (passes->count) dr_passes_set(it->dataset, passes->items);
    return dr_stage_open(it->dataset, &it->scope, false, &it->stage, err);
}

static dr_status replay(dr_iterator *it, dr_replay *wanted, dr_error *err) {
    dr_status st = rewind_to(it, &wanted->passes, err);
    while (st == DR_OK && it->replay.reads < wanted->reads) {
        dr_element *element;
        st = read_next(it, true, &element, err);
        dr_element_free(element);
        if (dr_is_skippable(st)) st = DR_OK; /* The digest tells whether it failed the first time too. */
    }
    if (st > DR_END) return st;
    /* Only detrec 0.2 saved a replay of such a pipeline, and its source may have been corrected since. */
    bool may_differ = it->dataset->saves_itself && wanted->passes.count > 0;
    if (st == DR_OK && may_differ && it->replay.digest != wanted->digest) {
        DR_TRY(dr_pass_warn(&it->pass,
                            "the state is restored, but the elements before it differ from those that detrec 0.2 read: "
                            "either the data or the seed has changed, or a frame's id or a default was corrected",
                            err));
    } else if (st == DR_END || it->replay.digest != wanted->digest) {
        DR_TRY(rewind_to(it, &it->replay.passes, err));
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "the state is from other data, or the pipeline is not deterministic: its first %" PRIu64
                       " elements are not the ones that were read before",
                       wanted->reads);
    }
    pthread_mutex_lock(&it->place_lock);
    dr_passes own = it->replay.passes;
    it->replay.passes = wanted->passes;
    it->earlier_replay = it->replay;
    wanted->passes = own;
    pthread_mutex_unlock(&it->place_lock);
    return DR_OK;
}

static dr_status restore_by_replay(dr_iterator *it, const dr_value *state, dr_error *err) {
    dr_replay wanted = {0};
    dr_status st = dr_replay_read(state, it->dataset, &wanted, err);
    if (st == DR_OK) st = replay(it, &wanted, err);
    free(wanted.passes.items);
    return st;
}

static dr_status restore(dr_iterator *it, const dr_value *state, dr_error *err) {
    if (it->scope.stopped) return dr_fail(err, DR_ERR_CANCELLED, "the iterator was cancelled; restore into a new one");
    if (lost_its_threads(it)) DR_TRY(resume_after_fork(it, err));
    /* detrec 0.2 saved a replay for every pipeline that is more than its source. */
    bool is_old_replay = it->dataset->input_count && dr_streq(dr_value_text_of(state, "kind"), DR_REPLAY_KIND);
    if (!it->dataset->saves_itself || is_old_replay) return restore_by_replay(it, state, err);
    /* A trial first: a state that does not fit must leave the pass as it is, and the pass's threads could still use up
     * epochs after a restore had set them. */
    dr_stage *trial;
    DR_TRY(open_stages_at(it, state, &trial, err));
    dr_stage_close(&trial);
    forget_pass(it);
    return open_stages_at(it, state, &it->stage, err);
}

dr_status dr_iterator_restore(dr_iterator *iterator, const char *state, dr_error *err) {
    dr_error unwanted;
    dr_arena arena = {0};
    dr_value *parsed;
    if (!err) err = &unwanted;
    dr_status st = dr_state_parse(state, &arena, &parsed, err);
    keep_place(iterator);
    if (st == DR_OK) st = restore(iterator, parsed, err);
    if (!iterator->is_held && !iterator->scope.stopped) catch_up(iterator);
    dr_arena_free(&arena);
    return dr_as_bad_argument(st, err);
}

uint64_t dr_iterator_skipped(const dr_iterator *iterator) { return iterator->pass.skipped; }

dr_status dr_iterator_counts(dr_iterator *iterator, char **json, dr_error *err) {
    dr_buf text = {0};
    dr_json writer = {.out = &text};
    dr_pass *pass = &iterator->pass;
    *json = NULL;
    dr_json_map(&writer, NULL);
    dr_json_count(&writer, "skipped", dr_iterator_skipped(iterator));
    if (!lost_its_threads(iterator)) {
        pthread_mutex_lock(&pass->lock);
        if (pass->accounts) pass->accounts->write(pass->accounts, &writer);
        pthread_mutex_unlock(&pass->lock);
    }
    dr_json_close(&writer);
    return dr_buf_take_text(&text, json, err);
}

const char *dr_iterator_take_warning(dr_iterator *iterator) {
    dr_pass *pass = &iterator->pass;
    if (pass->warnings_taken == pass->warnings_given || lost_its_threads(iterator)) return NULL;
    pthread_mutex_lock(&pass->lock);
    const char *warning = pass->warnings.list.items[pass->warnings_taken++];
    pthread_mutex_unlock(&pass->lock);
    return warning;
}

void dr_iterator_cancel(dr_iterator *iterator) { iterator->scope.stopped = true; }

bool dr_iterator_stop(dr_iterator *iterator) {
    if (lost_its_threads(iterator)) return true;
    keep_place(iterator);
    dr_iterator_cancel(iterator);
    drop_held(iterator);
    dr_stage_close(&iterator->stage);
    return dr_closers_reap(&iterator->pass, false);
}

void dr_iterator_free(dr_iterator *iterator) {
    if (!iterator || lost_its_threads(iterator)) return;
    dr_iterator_cancel(iterator);
    dr_stage_close(&iterator->stage);
    dr_closers_reap(&iterator->pass, true);
    forget_pass(iterator);
    dr_buf_free(&iterator->earlier_state);
    dr_dataset_free(iterator->dataset);
    dr_pool_close(iterator->pass.pool);
    dr_names_free(&iterator->pass.files);
    dr_names_free(&iterator->pass.warnings);
    dr_buf_free(&iterator->end_state);
    free(iterator->replay.passes.items);
    free(iterator);
}

static void *free_late(void *iterator) {
    dr_iterator_free(iterator);
    return NULL;
}

void dr_iterator_end(dr_iterator *iterator) {
    pthread_t thread;
    bool is_late = iterator->pass.is_interrupted && !dr_iterator_stop(iterator);
    if (is_late && dr_thread_start(&thread, free_late, iterator, NULL) == DR_OK)
        pthread_detach(thread);
    else
        dr_iterator_free(iterator);
}

static bool poll_cancels(void *poll) { return dr_poll_check(*(const dr_poll *)poll, NULL) != DR_OK; }

dr_status dr_probe(dr_dataset *dataset, dr_stage_seek seek, uint64_t index, dr_element **out, dr_error *err) {
    dr_error unwanted;
    dr_iterator *iterator;
    if (!err) err = &unwanted;
    dr_poll poll = dr_thread_poll();
    dr_iterator_options options = {.struct_size = sizeof options, .should_cancel = poll_cancels, .data = &poll};
    DR_TRY(open_iterator(dataset, &options, true, &iterator, err));
    if (seek) seek(iterator->stage, index);
    dr_status st = dr_stage_next(iterator->stage, out, err);
    dr_iterator_end(iterator);
    return st;
}
