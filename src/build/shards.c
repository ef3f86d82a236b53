#include "build/shards.h"

#include <stdatomic.h>

#include "base/output.h"
#include "build/convert.h"
#include "build/receipt.h"
#include "record/index.h"

typedef struct {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    const char *work; /* NULL in a dry run. */
    dr_progress progress;
    uint32_t *positions; /* The frames to do. */
    dr_converter *converters;
    dr_converted *slots;
    atomic_size_t frames_done;
    /* The shard being written. */
    const dr_shard_plan *shard;
    dr_output output;
    dr_index_text index;
    dr_receipt receipt;
} shard_run;

static dr_status convert_frame(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    shard_run *run = context;
    return dr_convert(&run->converters[worker], run->positions[index], &run->slots[slot], err);
}

static dr_status finish_shard(shard_run *run, dr_error *err) {
    if (run->output.path) {
        dr_path index_path = dr_index_path(run->output.path);
        run->receipt.bytes = run->output.size;
        DR_TRY(dr_output_commit(&run->output, err));
        DR_TRY(dr_file_save(index_path.text, &run->index.text, err));
        /* After a power cut, a receipt must not be there without what it vouches for. */
        DR_TRY(dr_folder_sync(run->work, err));
        DR_TRY(dr_folder_sync(dr_path_parent(index_path.text).text, err));
    }
    DR_TRY(dr_receipt_save(run->work, run->shard, &run->receipt, err));
    dr_receipt_clear(&run->receipt);
    dr_buf_clear(&run->index.text);
    run->index = (dr_index_text){run->index.text};
    return DR_OK;
}

static dr_status write_frame(void *context, size_t index, size_t slot, dr_error *err) {
    shard_run *run = context;
    const dr_converted *frame = &run->slots[slot];
    size_t position = run->positions[index];
    while (position >= run->shard->first + run->shard->count) run->shard++;
    dr_counts_merge(&run->receipt.counts, &frame->counts);
    atomic_fetch_add(&run->frames_done, 1);
    if (!run->work) return DR_OK;
    dr_buf_append(&run->receipt.notes, frame->notes.data, frame->notes.size);
    if (frame->bytes.size) {
        if (!run->output.path)
            DR_TRY(dr_output_open(&run->output, dr_path_join(run->work, run->shard->name).text, err));
        DR_TRY(dr_output_write(&run->output, frame->bytes.data, frame->bytes.size, err));
        dr_index_add(&run->index, frame->record_size);
    }
    return position + 1 == run->shard->first + run->shard->count ? finish_shard(run, err) : DR_OK;
}

static bool tell_progress(void *context) {
    shard_run *run = context;
    return run->progress.tell(run->progress.context, run->folder, atomic_load(&run->frames_done));
}

static dr_status run_frames(shard_run *run, const bool *finished, size_t threads, dr_error *err) {
    const dr_folder_plan *folder = run->folder;
    size_t count = 0;
    for (size_t i = 0; i < folder->shards.count; i++)
        for (size_t k = 0; !(finished && finished[i]) && k < folder->shards.items[i].count; k++)
            run->positions[count++] = (uint32_t)(folder->shards.items[i].first + k);
    atomic_store(&run->frames_done, folder->frame_count - count);
    dr_poll poll = {tell_progress, run};
    DR_TRY(dr_poll_check(poll, err));
    for (size_t i = 0; i < threads; i++) run->converters[i] = dr_converter_make(run->plan, folder);
    DR_TRY(dr_ordered_run(&(dr_ordered_job){count, threads, convert_frame, write_frame, run, poll}, err));
    return dr_poll_check(poll, err);
}

static dr_status run_shards(shard_run *run, const bool *finished, dr_counts *counts, dr_error *err) {
    size_t threads = run->plan->options.threads, slot_count = dr_ordered_slots(threads);
    run->shard = run->folder->shards.items;
    run->positions = calloc(run->folder->frame_count, sizeof *run->positions);
    run->converters = calloc(threads, sizeof *run->converters);
    run->slots = calloc(slot_count, sizeof *run->slots);
    dr_status st =
        run->positions && run->converters && run->slots ? run_frames(run, finished, threads, err) : dr_fail_nomem(err);
    if (counts) dr_counts_merge(counts, &run->receipt.counts);
    for (size_t i = 0; run->converters && i < threads; i++) dr_converter_free(&run->converters[i]);
    for (size_t i = 0; run->slots && i < slot_count; i++) dr_converted_free(&run->slots[i]);
    dr_output_discard(&run->output);
    dr_buf_free(&run->index.text);
    dr_receipt_free(&run->receipt);
    free(run->positions);
    free(run->converters);
    free(run->slots);
    return st;
}

dr_status dr_shards_write(const dr_plan *plan, const dr_folder_plan *folder, const char *work, const bool *finished,
                          dr_progress progress, dr_error *err) {
    return run_shards(&(shard_run){plan, folder, work, progress}, finished, NULL, err);
}

dr_status dr_shards_count(const dr_plan *plan, const dr_folder_plan *folder, dr_progress progress, dr_counts *counts,
                          dr_error *err) {
    return run_shards(&(shard_run){plan, folder, NULL, progress}, NULL, counts, err);
}
