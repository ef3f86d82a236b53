/* The pass over the records. The threads take turns to find a batch of records, check it side by side, and hand in
 * their faults in order. A large record of a plain file is read by the thread that checks it. */
#include "base/threads.h"
#include "inspect/verify/verify.h"
#include "record/salvage.h"
#include "record/tensorflow_gzip.h"

enum { BATCH_BYTES = 256 << 10, BATCH_PIECES = 1024, UNREAD_FROM = 32 << 10 };

typedef struct {
    DR_LIST(dr_piece) pieces;
    dr_buf payloads;
    dr_arena causes;
    dr_verify_faults faults;
    size_t file;
    uint32_t faults_until[BATCH_PIECES]; /* Their number after each piece. */
    bool starts_file, ends_file, is_unreadable, holds_examples, cuts_tensorflow;
    uint64_t file_size, bytes_done;
    dr_compression compression;
} piece_batch;

typedef struct {
    dr_verification *run;
    dr_checker *checkers;
    piece_batch *slots;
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
static dr_status sample_file(shard_pass *p, const dr_pin *file, dr_error *err) {
    enum { SAMPLE_RECORDS = 16, SAMPLE_BYTES = 1 << 20 };
    dr_salvage sampler = {
        .max_record_bytes = p->salvage.max_record_bytes, .unread_from = SIZE_MAX, .poll = p->salvage.poll};
    dr_piece piece;
    int votes = 0;
    dr_status st = dr_salvage_open(&sampler, file, err);
    for (size_t bytes = 0; st == DR_OK && sampler.number < SAMPLE_RECORDS && bytes < SAMPLE_BYTES;) {
        st = dr_salvage_next(&sampler, &piece, err);
        if (st != DR_OK || !piece.record.size) continue;
        votes += piece.record.payload[0] == 0x0a || piece.record.payload[0] == 0x12 ? 1 : -1;
        bytes += piece.record.size;
    }
    dr_salvage_close(&sampler);
    p->holds_examples = votes >= 0;
    return st == DR_END ? DR_OK : st;
}

static dr_status open_file(shard_pass *p, piece_batch *batch, dr_error *err) {
    const dr_store *store = p->run->store;
    const dr_pin *file = &store->pins[p->file];
    const char *path = file->name;
    p->holds_examples = true;
    dr_status st = store->sidecar || file->stamp.size == 0 ? DR_OK : sample_file(p, file, err);
    if (st == DR_OK) st = dr_salvage_open(&p->salvage, file, err);
    p->is_open = st == DR_OK;
    if (p->is_open && p->salvage.window.stream)
        dr_stream_use_threads(p->salvage.window.stream, p->run->job->watch.options.threads);
    batch->is_unreadable = dr_is_not_found(st) || st == DR_ERR_IO;
    if (!batch->is_unreadable) return st;
    dr_salvage_close(&p->salvage);
    p->bytes_behind += file->stamp.size;
    if (dr_is_not_found(st) && store->manifest.document)
        dr_verify_fault_in(&batch->faults, DR_FAULT_SIDECAR, path, "listed in " DR_MANIFEST_NAME ", but missing");
    else
        dr_verify_fault_in(&batch->faults, DR_FAULT_DAMAGE, path, "%s", err->message);
    return DR_OK;
}

/* DR_END at the file's end. */
static dr_status gather_pieces(shard_pass *p, piece_batch *batch, dr_error *err) {
    for (uint64_t start = p->salvage.offset;
         p->salvage.offset - start < BATCH_BYTES && batch->pieces.count < BATCH_PIECES;) {
        dr_piece piece;
        DR_TRY(dr_salvage_next(&p->salvage, &piece, err));
        if (piece.damage) piece.damage = dr_arena_strdup(&batch->causes, piece.damage);
        if (piece.record.payload) dr_buf_append(&batch->payloads, piece.record.payload, piece.record.size);
        dr_piece *kept = DR_PUSH(&batch->pieces);
        if (!kept || batch->payloads.failed || batch->causes.failed) return dr_fail_nomem(err);
        *kept = piece;
    }
    return DR_OK;
}

static dr_status find_batch(shard_pass *p, piece_batch *batch, dr_error *err) {
    if (p->file == p->run->store->files.count) return DR_END;
    *batch = (piece_batch){.pieces = batch->pieces,
                           .payloads = batch->payloads,
                           .causes = batch->causes,
                           .faults = batch->faults,
                           .file = p->file,
                           .starts_file = !p->is_open};
    batch->pieces.count = 0;
    dr_verify_faults_clear(&batch->faults);
    dr_buf_clear(&batch->payloads);
    dr_arena_reset(&batch->causes);
    if (batch->starts_file) DR_TRY(open_file(p, batch, err));
    dr_status st = p->is_open ? gather_pieces(p, batch, err) : DR_END;
    if (st != DR_OK && st != DR_END) return st;
    batch->ends_file = st == DR_END;
    if (batch->ends_file && p->is_open && p->salvage.window.compression == DR_COMPRESSION_GZIP)
        DR_TRY(dr_gzip_cuts_tensorflow(p->salvage.file, &batch->cuts_tensorflow, err));
    batch->holds_examples = p->holds_examples;
    batch->file_size = p->salvage.window.file_size;
    batch->compression = p->salvage.window.compression;
    batch->bytes_done = p->bytes_behind + (batch->ends_file ? batch->file_size : dr_salvage_position(&p->salvage));
    if (batch->ends_file) {
        p->bytes_behind = batch->bytes_done;
        p->is_open = false;
        p->file++;
    }
    return DR_OK;
}

static dr_status find_batch_in_turn(shard_pass *p, size_t index, size_t worker, piece_batch *batch, dr_error *err) {
    pthread_mutex_lock(&p->lock);
    while (p->turn != index) {
        if (dr_cond_wait_a_while(&p->turn_passed, &p->lock)) continue;
        /* The thread whose turn it is may be waiting for a pipe, and learns of a cancellation through this. */
        pthread_mutex_unlock(&p->lock);
        dr_thread_poll_check(NULL);
        pthread_mutex_lock(&p->lock);
    }
    pthread_mutex_unlock(&p->lock);
    p->salvage.poll = worker == 0 ? dr_watch_poll(&p->run->job->watch) : (dr_poll){0};
    dr_status st = find_batch(p, batch, err);
    if (st != DR_OK) p->file = p->run->store->files.count;
    pthread_mutex_lock(&p->lock);
    p->turn++;
    pthread_cond_broadcast(&p->turn_passed);
    pthread_mutex_unlock(&p->lock);
    return st;
}

static dr_status check_piece(dr_checker *checker, piece_batch *batch, dr_piece *piece, dr_error *err) {
    dr_record record = piece->record;
    checker->record = &piece->record;
    checker->faults = &batch->faults;
    if (!piece->damage && !record.payload) {
        dr_bytes payload;
        dr_error cause;
        /* Its header was good a moment ago, so this fails only if the file has changed. */
        DR_TRY(dr_fetch(&checker->stored.fetcher, &record, &payload, err));
        record.payload = payload.data;
        if (dr_payload_check(dr_crc32c, payload.data, payload.size, &cause) != DR_OK)
            piece->damage = dr_arena_strdup(&batch->causes, cause.message);
    }
    if (!piece->damage) return dr_verify_record(checker, &record, batch->holds_examples, err);
    DR_FAULT(checker, DR_FAULT_DAMAGE, "%s", piece->damage);
    return dr_arena_status(&batch->causes, err);
}

static dr_status check_batch(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    shard_pass *p = context;
    piece_batch *batch = &p->slots[slot];
    DR_TRY(find_batch_in_turn(p, index, worker, batch, err));
    const uint8_t *payload = batch->payloads.data ? batch->payloads.data : (const uint8_t *)"";
    for (size_t i = 0; i < batch->pieces.count; i++) {
        dr_piece *piece = &batch->pieces.items[i];
        if (piece->record.payload) {
            piece->record.payload = payload;
            payload += piece->record.size;
        }
        DR_TRY(check_piece(&p->checkers[worker], batch, piece, err));
        batch->faults_until[i] = (uint32_t)batch->faults.list.count;
    }
    return dr_arena_status(&batch->faults.arena, err);
}

static dr_status take_faults(void *context, size_t index, size_t slot, dr_error *err) {
    (void)index;
    shard_pass *p = context;
    dr_verification *run = p->run;
    piece_batch *batch = &p->slots[slot];
    run->job->watch.done = batch->bytes_done;
    run->seen[DR_SEEN_UNCOUNTABLE] += batch->is_unreadable;
    if (batch->is_unreadable) {
        dr_verify_faults_add(&run->job->faults, batch->faults.list.items[0]);
        return DR_OK;
    }
    if (batch->starts_file) DR_TRY(dr_shard_check_start(&p->shard, run, batch->file, batch->compression, err));
    for (size_t i = 0, taken = 0; i < batch->pieces.count; i++) {
        const dr_piece *piece = &batch->pieces.items[i];
        for (; taken < batch->faults_until[i]; taken++) {
            dr_verify_fault fault = batch->faults.list.items[taken];
            fault.record = p->shard.next.number; /* After damage, the index may know better. */
            dr_verify_faults_add(&run->job->faults, fault);
        }
        dr_shard_check_piece(&p->shard, run, piece->end, piece->damage != NULL);
    }
    if (batch->ends_file) dr_shard_check_finish(&p->shard, run, batch->file, batch->file_size, batch->compression);
    if (batch->cuts_tensorflow)
        dr_verify_fault_in(&run->job->faults, DR_FAULT_DAMAGE, run->store->files.names[batch->file],
                           "TensorFlow loses its last records in silence, as a gzip member ends just after its last "
                           "256 KiB boundary; build it again with --force, or copy it with `detrec repair`");
    return dr_arena_status(&run->job->faults.arena, err);
}

static void free_batch(piece_batch *batch) {
    free(batch->pieces.items);
    dr_buf_free(&batch->payloads);
    dr_arena_free(&batch->causes);
    dr_verify_faults_free(&batch->faults);
}

dr_status dr_verify_shards(dr_verification *run, dr_checker *checkers, dr_error *err) {
    dr_watch *watch = &run->job->watch;
    size_t threads = dr_part_threads(run->part, watch->options.threads), slot_count = dr_ordered_slots(threads);
    shard_pass p = {
        .run = run,
        .checkers = checkers,
        .slots = calloc(slot_count, sizeof *p.slots),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
        .salvage = {.max_record_bytes = watch->options.max_record_bytes, .unread_from = UNREAD_FROM},
    };
    if (!p.slots) return dr_fail_nomem(err);
    /* The number of batches is not known, so the one after the last ends the job. */
    dr_ordered_job job = {.count = SIZE_MAX,
                          .threads = threads,
                          .make = check_batch,
                          .take = take_faults,
                          .context = &p,
                          .poll = dr_watch_poll(watch)};
    dr_status st = dr_ordered_run(&job, err);
    for (size_t i = 0; i < slot_count; i++) free_batch(&p.slots[i]);
    dr_salvage_close(&p.salvage);
    dr_buf_free(&p.shard.index);
    free(p.slots);
    return st == DR_END ? DR_OK : st;
}
