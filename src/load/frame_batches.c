/* A job is one batch, and a task one of its rows. Where the rows decide the batch's size, they keep their pixels until
 * the last is done. */
#include "load/frame_batches.h"

#include "load/accounts.h"
#include "load/batch_arrays.h"

typedef struct {
    dr_row_input input;
    dr_buf canvas; /* Only where the batch's size varies. */
    dr_counts counts;
    bool is_skipped;
} row_work;

typedef struct {
    dr_work_item base;
    dr_block block;
    DR_LIST(row_work) work; /* These two never shrink, so that their memory is reused. */
    DR_LIST(dr_frame_row) rows;
    dr_batch_arrays arrays;
    dr_mask mask;
} batch_job;

static void release_pictures(dr_row_input *input) {
    for (size_t i = 0; i < DR_MOST_TILES; i++) dr_shared_picture_release(&input->pictures[i]);
}

/* Makes the draws that decide which pictures a row needs. */
static dr_status choose_pictures(dr_frame_batches *b, uint64_t position, dr_row_input *input, dr_error *err) {
    const dr_load *load = b->dataset->load;
    const dr_recipe *recipe = &b->augment->recipe;
    uint64_t world_size = b->dataset->schedule.world_size;
    dr_sample sample = {0};
    if (load->sampling.piece_count)
        sample = dr_epoch_sample(b->epoch, position);
    else
        dr_frameset_locate(load->set, input->record, &sample.item);
    input->window_number = sample.window_number;
    input->random = dr_row_random(b->epoch, sample.item);
    uint64_t positions[DR_MOST_TILES];
    size_t count = dr_partners_draw(recipe, b->epoch, position, world_size, &input->random, &input->tiles, positions);
    /* In order, a picture's windows follow one another, so their rows share it. */
    bool shares_whole = sample.window_number && !load->shuffle;
    if (!recipe->window && !shares_whole) return DR_OK;
    if (!b->partners.length) DR_TRY(dr_partners_open(&b->partners, (size_t)DR_MAX(recipe->window, 1), err));
    if (shares_whole) DR_TRY(dr_partners_line_up(&b->partners, b->epoch, position, world_size, err));
    for (size_t i = 0; i < count; i++)
        DR_TRY(dr_partners_take(&b->partners, b->epoch, positions[i], world_size, &input->pictures[i], err));
    return DR_OK;
}

static dr_status prepare_batch(void *context, dr_work_item *base, dr_error *err) {
    dr_frame_batches *b = context;
    const dr_frame_plan *plan = &b->dataset->load->frames;
    const dr_schedule *schedule = &b->dataset->schedule;
    batch_job *job = (batch_job *)base;
    dr_span span;
    dr_batch_arrays_clear(&job->arrays);
    DR_TRY(b->gather(b->context, &job->block, &span, err));
    base->tasks = job->block.records.count;
    for (size_t i = 0; i < base->tasks; i++) {
        if (i == job->work.count && !DR_PUSH(&job->work)) return dr_fail_nomem(err);
        if (i == job->rows.count && !DR_PUSH(&job->rows)) return dr_fail_nomem(err);
        dr_row_input *input = &job->work.items[i].input;
        release_pictures(input);
        input->record = &job->block.records.items[i];
        if (!dr_record_is_lost(input->record))
            DR_TRY(choose_pictures(b, span.start + schedule->rank + i * schedule->world_size, input, err));
    }
    if (dr_sizing_varies(&plan->sizing)) return DR_OK;
    return dr_batch_arrays_start(&job->arrays, plan, b->workers.outer->pass->pool, base->tasks, plan->sizing.size, err);
}

static dr_status make_row(void *context, dr_work_item *base, size_t number, size_t worker, dr_error *err) {
    const dr_frame_batches *b = context;
    const dr_load *load = b->dataset->load;
    batch_job *job = (batch_job *)base;
    row_work *work = &job->work.items[number];
    dr_frame_row *row = &job->rows.items[number];
    dr_frame_maker *maker = &b->makers[worker];
    dr_frame *frame = &maker->scene.frame;
    bool is_lost = dr_record_is_lost(work->input.record);
    row->is_valid = false;
    dr_status st = is_lost ? DR_ERR_CORRUPT : dr_frame_maker_run(maker, &work->input, row, err);
    release_pictures(&work->input);
    if (st != DR_OK && !is_lost && !(load->skip_damaged && dr_is_damage(st))) return dr_fail_load(st, err);
    work->is_skipped = st != DR_OK && number < base->tasks - job->block.fillers;

    if (dr_sizing_varies(&load->frames.sizing)) {
        dr_buf spare = work->canvas;
        work->canvas = frame->canvas;
        frame->canvas = spare;
    } else {
        dr_batch_arrays_write_image(&job->arrays, number, row, frame->image, frame->cpu);
        DR_TRY(dr_batch_arrays_write_targets(&job->arrays, number, row, frame, err));
    }
    dr_counts_clear(&work->counts);
    if (st != DR_OK) return DR_OK;
    dr_counts_merge(&work->counts, &maker->counts);
    dr_counts_add_frame(&work->counts, frame, (dr_class_names){.shapes = &load->frames.fields.schema});
    return DR_OK;
}

static dr_status write_own_sizes(const dr_frame_batches *b, batch_job *job, dr_error *err) {
    const dr_load *load = b->dataset->load;
    const dr_frame_row *rows = job->rows.items;
    size_t count = job->base.tasks, largest[2] = {0}, size[2];
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; rows[i].is_valid && axis < 2; axis++)
            largest[axis] = DR_MAX(largest[axis], rows[i].size[axis]);
    dr_batch_size(&load->frames.sizing, largest, size);
    int64_t most = load->set->options.limits.image_pixels;
    if (load->frames.image.values != DR_IMAGE_NONE && (double)size[0] * (double)size[1] > (double)most)
        return dr_fail(err, DR_ERR_DATA,
                       "%s: a batch would be padded to %zux%zu pixels, over the limit of %" PRId64
                       " (limits.image_pixels)",
                       load->set->path, size[1], size[0], most);
    for (size_t i = 0; load->frames.fields.gives[DR_ARRAY_MASKS] && i < count; i++) {
        dr_status st = dr_load_fields_check_masks(&load->frames.fields, rows[i].is_valid ? rows[i].boxes.count : 0,
                                                  size, &load->set->options.limits, err);
        if (st != DR_OK) return dr_fail_within(err, st, "%s: in a padded batch", load->set->path);
    }
    DR_TRY(dr_batch_arrays_start(&job->arrays, &load->frames, b->workers.outer->pass->pool, count, size, err));
    for (size_t i = 0; i < count; i++) {
        dr_image image = {.pixels = job->work.items[i].canvas.data,
                          .height = rows[i].size[0],
                          .width = rows[i].size[1],
                          .stride = rows[i].size[1] * 3};
        dr_batch_arrays_write_image(&job->arrays, i, &rows[i], image, b->makers[0].reader.stored.decoder.cpu);
    }
    return DR_OK;
}

static dr_status finish_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_frame_batches *b = context;
    batch_job *job = (batch_job *)base;
    if (dr_sizing_varies(&b->dataset->load->frames.sizing)) DR_TRY(write_own_sizes(b, job, err));
    return dr_batch_arrays_finish(&job->arrays, job->rows.items, &job->mask, &base->element, err);
}

static dr_status deliver_batch(void *context, dr_work_item *base, dr_error *err) {
    dr_pass *pass = ((const dr_frame_batches *)context)->workers.outer->pass;
    const batch_job *job = (const batch_job *)base;
    for (size_t i = 0; i < base->tasks; i++) {
        pass->skipped += job->work.items[i].is_skipped;
        DR_TRY(dr_accounts_add(pass, &job->work.items[i].counts, err));
    }
    return DR_OK;
}

static void destroy_job(dr_work_item *base) {
    batch_job *job = (batch_job *)base;
    for (size_t i = 0; i < job->work.count; i++) {
        release_pictures(&job->work.items[i].input);
        dr_buf_free(&job->work.items[i].canvas);
        dr_counts_free(&job->work.items[i].counts);
    }
    for (size_t i = 0; i < job->rows.count; i++) dr_frame_row_free(&job->rows.items[i]);
    free(job->work.items);
    free(job->rows.items);
    dr_batch_arrays_clear(&job->arrays);
    dr_mask_free(&job->mask);
    dr_block_free(&job->block);
}

dr_status dr_frame_batches_open(dr_frame_batches *batches, dr_stage *stage, dr_error *err) {
    static const dr_work work = {.job_size = sizeof(batch_job),
                                 .prepare = prepare_batch,
                                 .task = make_row,
                                 .finish = finish_batch,
                                 .deliver = deliver_batch,
                                 .destroy_job = destroy_job,
                                 .shares_cores = true};
    const dr_load_dataset *dataset = batches->dataset;
    size_t threads = stage->scope->pass->is_probe ? 0 : dataset->threads;
    batches->makers = calloc(DR_MAX(threads, 1), sizeof *batches->makers);
    if (!batches->makers) return dr_fail_nomem(err);
    batches->maker_count = DR_MAX(threads, 1);
    for (size_t i = 0; i < batches->maker_count; i++) {
        batches->makers[i] = dr_frame_maker_make(dataset->load, batches->augment);
        batches->makers[i].reader.stored.fetcher.prefetch = batches->prefetch;
    }
    dr_workers_init(&batches->workers, &work, batches, stage, threads,
                    dr_depth_for_rows(threads, dataset->schedule.batch_size));
    return DR_OK;
}

void dr_frame_batches_close(dr_frame_batches *batches) {
    dr_workers_stop(&batches->workers);
    for (size_t i = 0; i < batches->maker_count; i++) dr_frame_maker_free(&batches->makers[i]);
    free(batches->makers);
    dr_partners_close(&batches->partners);
}
