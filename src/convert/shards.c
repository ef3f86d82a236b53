/* Converts a folder's frames on worker threads, and writes them to their shards in order. */
#include "convert/shards.h"

#include <stdatomic.h>

#include "convert/shard_file.h"

/* Items count the frames of the shards that are in the `wanted` state. */
typedef struct {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    const dr_workspace *space; /* NULL in a dry run, */
    dr_counts *counts;         /* which has these instead. */
    dr_shard_state wanted;
    dr_pixel_shelf shelf;
    size_t shard_count;
    size_t *ends;
    struct pending_shard {
        dr_shard_plan *plan;
        dr_shard_file *file; /* NULL unless it is being written. */
    } *shards;
    dr_converter *converters;
    dr_converted *slots;
    size_t frames_in_all;
    atomic_size_t frames_done;
} shard_run;

static size_t shard_of(const shard_run *run, size_t item) {
    size_t low = 0, high = run->shard_count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (item < run->ends[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static dr_status convert_frame(void *context, size_t item, size_t worker, size_t slot, dr_error *err) {
    shard_run *run = context;
    size_t number = shard_of(run, item);
    const dr_shard_plan *shard = run->shards[number].plan;
    size_t position = shard->first + shard->count - (run->ends[number] - item);
    return dr_convert(&run->converters[worker], position, &run->slots[slot], err);
}

static void close_shard(struct pending_shard *shard) {
    if (shard->file) dr_shard_file_free(shard->file);
    free(shard->file);
    shard->file = NULL;
}

static dr_status write_frame(void *context, size_t item, size_t slot, dr_error *err) {
    shard_run *run = context;
    size_t number = shard_of(run, item);
    struct pending_shard *shard = &run->shards[number];
    if (!shard->file) {
        shard->file = malloc(sizeof *shard->file);
        if (!shard->file) return dr_fail_nomem(err);
        *shard->file = (dr_shard_file){.plan = run->plan, .space = run->space, .shard = shard->plan};
    }
    DR_TRY(dr_shard_file_add(shard->file, &run->slots[slot], err));
    if (item + 1 == run->ends[number]) {
        /* Only decoding tells of a bad picture, so a shard that skipped one has fewer records than were counted. */
        if (run->wanted == DR_SHARD_REUSED &&
            shard->file->receipt.counts.totals[DR_FRAMES_WRITTEN] != shard->plan->stored_records)
            shard->plan->state = DR_SHARD_TO_DO;
        else
            DR_TRY(dr_shard_file_finish(shard->file, err));
        close_shard(shard);
    }
    atomic_fetch_add(&run->frames_done, 1);
    return DR_OK;
}

static dr_status count_frame(void *context, size_t item, size_t slot, dr_error *err) {
    (void)item;
    shard_run *run = context;
    dr_counts_merge(run->counts, &run->slots[slot].counts);
    atomic_fetch_add(&run->frames_done, 1);
    return dr_counts_status(run->counts, err);
}

static bool report_progress(void *context) {
    shard_run *run = context;
    dr_build_event event = {.kind = DR_BUILD_PROGRESS,
                            .text = run->folder->name,
                            .done = atomic_load(&run->frames_done),
                            .total = run->frames_in_all};
    return run->plan->tell(run->plan->poll.context, event);
}

static dr_status run_frames(shard_run *run, size_t threads, dr_error *err) {
    const dr_folder_plan *folder = run->folder;
    size_t items = 0;
    DR_EACH_SHARD(shard, folder) {
        if (shard->state != DR_SHARD_ELSEWHERE) run->frames_in_all += shard->count;
        if (shard->state != run->wanted) continue;
        run->shards[run->shard_count].plan = shard;
        items += shard->count;
        run->ends[run->shard_count++] = items;
    }
    atomic_store(&run->frames_done, run->frames_in_all - items);
    dr_ordered_job job = {.count = items,
                          .threads = threads,
                          .make = convert_frame,
                          .take = count_frame,
                          .context = run,
                          .poll = {.ask = report_progress, .context = run}};
    if (run->wanted == DR_SHARD_REUSED) job.poll = run->plan->poll;
    if (run->space) {
        job.take = write_frame;
        job.stream_ends = run->ends;
    }
    DR_TRY(dr_poll_check(job.poll, err));
    for (size_t i = 0; i < threads; i++) run->converters[i].only_counts = run->wanted == DR_SHARD_REUSED;
    DR_TRY(dr_ordered_run(&job, err));
    return dr_poll_check(job.poll, err);
}

static dr_status run_shards(shard_run *run, dr_error *err) {
    size_t threads = dr_converter_threads(run->plan, run->folder), slot_count = dr_ordered_slots(threads);
    run->shelf.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    run->ends = calloc(run->folder->shards.count, sizeof *run->ends);
    run->shards = calloc(run->folder->shards.count, sizeof *run->shards);
    run->converters = dr_converters_make(run->plan, run->folder, threads, &run->shelf);
    run->slots = calloc(slot_count, sizeof *run->slots);
    dr_status st =
        run->ends && run->shards && run->converters && run->slots ? run_frames(run, threads, err) : dr_fail_nomem(err);
    dr_converters_free(run->converters, threads);
    for (size_t i = 0; run->slots && i < slot_count; i++) dr_converted_free(&run->slots[i]);
    for (size_t i = 0; run->shards && i < run->shard_count; i++) close_shard(&run->shards[i]);
    dr_pixel_shelf_free(&run->shelf);
    free(run->ends);
    free(run->shards);
    free(run->slots);
    return st;
}

dr_status dr_shards_write(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space, dr_error *err) {
    return run_shards(&(shard_run){.plan = plan, .folder = folder, .space = space}, err);
}

dr_status dr_shards_reuse(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space, dr_error *err) {
    return run_shards(&(shard_run){.plan = plan, .folder = folder, .space = space, .wanted = DR_SHARD_REUSED}, err);
}

dr_status dr_shards_count(const dr_plan *plan, const dr_folder_plan *folder, dr_counts *counts, dr_error *err) {
    return run_shards(&(shard_run){.plan = plan, .folder = folder, .counts = counts}, err);
}
