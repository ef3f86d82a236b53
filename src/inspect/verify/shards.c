/* The pass over the records. The threads take turns to find a run of records, check it side by side, and hand in their
 * faults in order. A large record of a plain file is read by the thread that checks it. */
#include "base/threads.h"
#include "inspect/verify/verify.h"
#include "record/salvage.h"

enum { RUN_BYTES = 256 << 10, RUN_PIECES = 1024, UNREAD_FROM = 32 << 10 };

typedef struct {
    DR_LIST(dr_piece) pieces;
    dr_buf payloads;
    dr_arena causes;
    dr_verify_faults faults;
    size_t file;
    uint32_t faults_until[RUN_PIECES]; /* Their number after each piece. */
    bool starts_file, ends_file, is_unreadable, holds_examples;
    uint64_t file_size, bytes_done;
    dr_compression compression;
} record_run;

typedef struct {
    dr_checker checker;
    dr_fetcher fetcher;
} worker;

typedef struct {
    dr_verification *run;
    worker *workers;
    record_run *slots;
    dr_shard_check shard; /* For whoever is taking. */

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn;
    /* For the thread whose turn it is. */
    dr_salvage salvage;
    size_t file;
    bool is_open, holds_examples;
    uint64_t bytes_behind;
} shard_pass;

/* TFRecords may hold any bytes. An Example or a SequenceExample starts with the tag of field 1 or 2. */
static dr_status sample_file(shard_pass *p, const char *path, dr_error *err) {
    enum { SAMPLE_RECORDS = 16, SAMPLE_BYTES = 1 << 20 };
    dr_salvage sampler = {p->salvage.max_record_bytes, SIZE_MAX, p->salvage.poll};
    dr_piece piece;
    int votes = 0;
    dr_status st = dr_salvage_open(&sampler, path, err);
    for (size_t bytes = 0; st == DR_OK && sampler.number < SAMPLE_RECORDS && bytes < SAMPLE_BYTES;) {
        if ((st = dr_salvage_next(&sampler, &piece, err)) != DR_OK || !piece.record.size) continue;
        votes += piece.record.payload[0] == 0x0a || piece.record.payload[0] == 0x12 ? 1 : -1;
        bytes += piece.record.size;
    }
    dr_salvage_close(&sampler);
    p->holds_examples = votes >= 0;
    return st == DR_END ? DR_OK : st;
}

static dr_status open_file(shard_pass *p, record_run *r, dr_error *err) {
    const dr_store *store = p->run->store;
    const char *path = store->files.names[p->file];
    p->holds_examples = true;
    dr_status st = store->sidecar || !dr_is_file(path) ? DR_OK : sample_file(p, path, err);
    if (st == DR_OK) st = dr_salvage_open(&p->salvage, path, err);
    p->is_open = st == DR_OK;
    if (p->is_open && p->salvage.window.stream)
        dr_stream_use_threads(p->salvage.window.stream, p->run->job->watch.options.threads);
    r->is_unreadable = st == DR_ERR_NOT_FOUND || st == DR_ERR_IO;
    if (!r->is_unreadable) return st;
    dr_salvage_close(&p->salvage);
    uint64_t size = 0;
    if (dr_file_size(path, &size, NULL) == DR_OK) p->bytes_behind += size;
    if (st == DR_ERR_NOT_FOUND && store->manifest.document)
        dr_verify_fault_in(&r->faults, DR_FAULT_SIDECAR, path, "listed in " DR_MANIFEST_NAME ", but missing");
    else
        dr_verify_fault_in(&r->faults, DR_FAULT_DAMAGE, path, "%s", err->message);
    return DR_OK;
}

/* DR_END at the file's end. */
static dr_status gather_pieces(shard_pass *p, record_run *r, dr_error *err) {
    for (uint64_t start = p->salvage.offset; p->salvage.offset - start < RUN_BYTES && r->pieces.count < RUN_PIECES;) {
        dr_piece piece, *kept;
        DR_TRY(dr_salvage_next(&p->salvage, &piece, err));
        if (piece.damage) piece.damage = dr_arena_strdup(&r->causes, piece.damage);
        if (piece.record.payload) dr_buf_append(&r->payloads, piece.record.payload, piece.record.size);
        if (!(kept = DR_PUSH(&r->pieces)) || r->payloads.failed || r->causes.failed) return dr_fail_nomem(err);
        *kept = piece;
    }
    return DR_OK;
}

static dr_status find_run(shard_pass *p, record_run *r, dr_error *err) {
    if (p->file == p->run->store->files.count) return DR_END;
    *r = (record_run){r->pieces, r->payloads, r->causes, r->faults, p->file, .starts_file = !p->is_open};
    r->pieces.count = r->faults.list.count = 0;
    dr_arena_reset(&r->faults.arena);
    dr_buf_clear(&r->payloads);
    dr_arena_reset(&r->causes);
    if (r->starts_file) DR_TRY(open_file(p, r, err));
    dr_status st = p->is_open ? gather_pieces(p, r, err) : DR_END;
    if (st > DR_END) return st;
    r->ends_file = st == DR_END;
    r->holds_examples = p->holds_examples;
    r->file_size = p->salvage.window.file_size, r->compression = p->salvage.window.compression;
    r->bytes_done = p->bytes_behind + (r->ends_file ? r->file_size : dr_salvage_position(&p->salvage));
    if (r->ends_file) p->bytes_behind = r->bytes_done, p->is_open = false, p->file++;
    return DR_OK;
}

static dr_status find_run_in_turn(shard_pass *p, size_t index, size_t worker_number, record_run *r, dr_error *err) {
    pthread_mutex_lock(&p->lock);
    while (p->turn != index) pthread_cond_wait(&p->turn_passed, &p->lock);
    pthread_mutex_unlock(&p->lock);
    p->salvage.poll = worker_number == 0 ? dr_watch_poll(&p->run->job->watch) : (dr_poll){0};
    dr_status st = find_run(p, r, err);
    if (st != DR_OK) p->file = p->run->store->files.count;
    pthread_mutex_lock(&p->lock);
    p->turn++;
    pthread_cond_broadcast(&p->turn_passed);
    pthread_mutex_unlock(&p->lock);
    return st;
}

static dr_status check_piece(worker *w, record_run *r, dr_piece *piece, dr_error *err) {
    dr_bytes payload;
    dr_error cause;
    w->checker.record = &piece->record, w->checker.faults = &r->faults;
    if (!piece->damage) {
        /* Its header was good a moment ago, so this fails only if the file has changed. */
        DR_TRY(dr_fetch(&w->fetcher, &piece->record, &payload, err));
        if (!piece->record.payload && dr_payload_check(dr_crc32c, payload.data, payload.size, &cause) != DR_OK)
            piece->damage = dr_arena_strdup(&r->causes, cause.message);
    }
    if (piece->damage) {
        DR_FAULT(&w->checker, DR_FAULT_DAMAGE, "%s", piece->damage);
        return dr_arena_status(&r->causes, err);
    }
    w->checker.seen[DR_SEEN_RECORDS]++;
    w->checker.seen[DR_SEEN_NOT_EXAMPLES] += !r->holds_examples;
    return r->holds_examples ? dr_verify_record(&w->checker, payload, err) : DR_OK;
}

static dr_status make(void *context, size_t index, size_t worker_number, size_t slot, dr_error *err) {
    shard_pass *p = context;
    record_run *r = &p->slots[slot];
    DR_TRY(find_run_in_turn(p, index, worker_number, r, err));
    const uint8_t *payload = r->payloads.data ? r->payloads.data : (const uint8_t *)"";
    for (size_t i = 0; i < r->pieces.count; i++) {
        dr_piece *piece = &r->pieces.items[i];
        if (piece->record.payload) piece->record.payload = payload, payload += piece->record.size;
        DR_TRY(check_piece(&p->workers[worker_number], r, piece, err));
        r->faults_until[i] = (uint32_t)r->faults.list.count;
    }
    return dr_arena_status(&r->faults.arena, err);
}

static dr_status take(void *context, size_t index, size_t slot, dr_error *err) {
    (void)index;
    shard_pass *p = context;
    dr_verification *run = p->run;
    record_run *r = &p->slots[slot];
    run->job->watch.done = r->bytes_done;
    run->seen[DR_SEEN_UNCOUNTABLE] += r->is_unreadable;
    if (r->is_unreadable) {
        dr_verify_faults_add(&run->job->faults, r->faults.list.items[0]);
        return DR_OK;
    }
    if (r->starts_file) DR_TRY(dr_shard_check_start(&p->shard, run, r->file, r->compression, err));
    for (size_t i = 0, taken = 0; i < r->pieces.count; i++) {
        const dr_piece *piece = &r->pieces.items[i];
        for (; taken < r->faults_until[i]; taken++) {
            dr_verify_fault fault = r->faults.list.items[taken];
            fault.record = p->shard.next.number; /* After damage, the index may know better. */
            dr_verify_faults_add(&run->job->faults, fault);
        }
        dr_shard_check_piece(&p->shard, run, piece->end, piece->damage != NULL);
    }
    if (r->ends_file) dr_shard_check_finish(&p->shard, run, r->file, r->file_size, r->compression);
    return dr_arena_status(&run->job->faults.arena, err);
}

static dr_status start_worker(worker *w, const dr_verification *run, dr_error *err) {
    w->checker = (dr_checker){run, .decoder = dr_decoder_make(), .frame = dr_frame_make()};
    w->checker.by_class = calloc(run->store->manifest.class_count + 1, sizeof *w->checker.by_class);
    return w->checker.by_class ? dr_example_new(&w->checker.example, err) : dr_fail_nomem(err);
}

static void finish_worker(worker *w, dr_verification *run) {
    dr_checker *c = &w->checker;
    for (size_t i = 0; i < DR_SEEN_COUNT; i++) run->seen[i] += c->seen[i];
    for (size_t i = 0; c->by_class && i < run->store->manifest.class_count; i++) run->by_class[i] += c->by_class[i];
    dr_example_free(c->example);
    dr_decoder_free(&c->decoder);
    dr_frame_free(&c->frame);
    dr_buf_free(&c->text);
    free(c->boxes.items);
    free(c->by_class);
    dr_fetcher_free(&w->fetcher);
}

static void free_run(record_run *r) {
    free(r->pieces.items);
    dr_buf_free(&r->payloads);
    dr_arena_free(&r->causes);
    dr_verify_faults_free(&r->faults);
}

dr_status dr_verify_shards(dr_verification *run, dr_error *err) {
    size_t threads = run->job->watch.options.threads, slot_count = dr_ordered_slots(threads);
    shard_pass p = {run,
                    calloc(threads, sizeof *p.workers),
                    calloc(slot_count, sizeof *p.slots),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .turn_passed = PTHREAD_COND_INITIALIZER,
                    .salvage = {run->job->watch.options.max_record_bytes, UNREAD_FROM}};
    dr_status st = p.workers && p.slots ? DR_OK : dr_fail_nomem(err);
    for (size_t i = 0; st == DR_OK && i < threads; i++) st = start_worker(&p.workers[i], run, err);
    /* The number of runs is not known, so the one after the last ends the job. */
    if (st == DR_OK)
        st = dr_ordered_run(&(dr_ordered_job){SIZE_MAX, threads, make, take, &p, dr_watch_poll(&run->job->watch)}, err);
    for (size_t i = 0; p.workers && i < threads; i++) finish_worker(&p.workers[i], run);
    for (size_t i = 0; p.slots && i < slot_count; i++) free_run(&p.slots[i]);
    dr_salvage_close(&p.salvage);
    dr_buf_free(&p.shard.index);
    free(p.workers);
    free(p.slots);
    return st == DR_END ? DR_OK : st;
}
