/* Finds the records of each step: by the index, or by streaming compressed files. */
#include "load/epoch.h"

#include "pipeline/ops/tfrecords.h"

/* The shuffle order, and so every saved state, depends on both of these. They must not change. */
enum { BUFFER_BYTES = 256 << 20, BYTES_BESIDE_PAYLOAD = 256 };

void dr_epoch_close(dr_epoch_reader *reader) {
    dr_stage_close(&reader->stream);
    dr_elements_free(reader->buffer.items, reader->buffer.count);
    free(reader->buffer.items);
    free(reader->spare && reader->order ? atomic_exchange(reader->spare, reader->order) : reader->order);
    *reader = (dr_epoch_reader){.catalog = reader->catalog,
                                .sampling = reader->sampling,
                                .seed = reader->seed,
                                .shuffle = reader->shuffle,
                                .skip_damaged = reader->skip_damaged,
                                .fixed_order = reader->fixed_order,
                                .spare = reader->spare};
}

static dr_status find_order(dr_epoch_reader *r, dr_error *err) {
    size_t count = r->catalog->any_compressed ? r->catalog->shard_count : dr_epoch_items(r->catalog, r->sampling);
    dr_epoch_order *order = r->spare ? atomic_exchange(r->spare, NULL) : NULL;
    if (!order || order->epoch != r->epoch) {
        if (!order) order = malloc(sizeof *order + count * sizeof *order->items);
        if (!order) return dr_fail_nomem(err);
        order->epoch = r->epoch;
        order->random = dr_random_make(r->seed, r->epoch);
        for (size_t i = 0; !r->sampling->rates && i < count; i++) order->items[i] = i;
        if (r->sampling->rates && dr_sampling_draw(r->sampling, &order->random, order->items, err) != DR_OK) {
            free(order);
            return DR_ERR_NOMEM;
        }
        if (r->shuffle) dr_random_shuffle(&order->random, order->items, count, sizeof *order->items);
    }
    r->order = order;
    r->random = order->random;
    return DR_OK;
}

dr_status dr_epoch_open(dr_epoch_reader *r, uint64_t epoch, dr_scope *scope, dr_error *err) {
    if (r->is_open && r->epoch == epoch) return DR_OK;
    dr_epoch_close(r);
    r->epoch = epoch;
    if (r->shuffle || r->sampling->rates) DR_TRY(find_order(r, err));
    if (r->catalog->any_compressed) {
        dr_dataset *records;
        DR_TRY(dr_dataset_of_shards(r->catalog, r->order ? r->order->items : NULL, &records, err));
        dr_status st = dr_stage_open(records, scope, true, &r->stream, err);
        dr_dataset_free(records);
        DR_TRY(st);
    }
    r->is_open = true;
    return DR_OK;
}

dr_sample dr_epoch_sample(const dr_epoch_reader *reader, uint64_t position) {
    const size_t *order = reader->order ? reader->order->items : reader->fixed_order;
    return dr_sample_of(reader->sampling, order ? order[position] : position);
}

static dr_status read_indexed(const dr_epoch_reader *r, const dr_schedule *schedule, dr_span span, dr_block *block,
                              dr_error *err) {
    for (uint64_t at = span.start + schedule->rank; at < span.end; at += schedule->world_size) {
        dr_record record = {0};
        if (at < dr_epoch_items(r->catalog, r->sampling))
            record = dr_catalog_record(r->catalog, dr_epoch_sample(r, at).record);
        DR_TRY(dr_block_add(block, &record, err));
    }
    return DR_OK;
}

static size_t weight_of(const dr_element *record) {
    return ((const dr_record *)record->array.data)->size + BYTES_BESIDE_PAYLOAD;
}

static dr_status next_streamed(dr_epoch_reader *r, dr_element **out, dr_error *err) {
    if (!r->shuffle) return dr_stage_next(r->stream, out, err);
    while (r->buffer_bytes < BUFFER_BYTES && !r->stream->ended) {
        dr_element **slot = DR_PUSH(&r->buffer);
        if (!slot) return dr_fail_nomem(err);
        dr_status st = dr_stage_next(r->stream, slot, err);
        if (st == DR_OK) r->buffer_bytes += weight_of(*slot);
        if (st != DR_OK) r->buffer.count--;
        if (st > DR_END) return st;
    }
    if (r->buffer.count == 0) return DR_END;
    dr_element **chosen = &r->buffer.items[dr_random_below(&r->random, r->buffer.count)];
    *out = *chosen;
    *chosen = r->buffer.items[--r->buffer.count];
    r->buffer_bytes -= weight_of(*out);
    return DR_OK;
}

/* Takes one position, and adds it to the block unless that is NULL. A stream that ended early has lost records. */
static dr_status take_position(dr_epoch_reader *r, bool may_fail, dr_block *block, dr_error *err) {
    dr_element *element = NULL;
    dr_status st = next_streamed(r, &element, err);
    r->streamed++;
    if (st > DR_END && (!dr_is_damage(st) || may_fail)) return dr_fail_load(st, err);
    st = block ? dr_block_add(block, element ? element->array.data : &(dr_record){0}, err) : DR_OK;
    dr_element_free(element);
    return st;
}

/* A file that holds more than its sidecar says fails only at its end. */
static dr_status expect_end(dr_epoch_reader *r, dr_error *err) {
    dr_element *element = NULL;
    dr_status st;
    while ((st = next_streamed(r, &element, err)) == DR_OK) dr_elements_free(&element, 1);
    return st == DR_END || (r->skip_damaged && dr_is_damage(st)) ? DR_OK : dr_fail_load(st, err);
}

static dr_status read_streamed(dr_epoch_reader *r, const dr_schedule *schedule, dr_span span, dr_block *block,
                               dr_error *err) {
    while (r->streamed < span.end) {
        bool in_step = r->streamed >= span.start;
        bool is_ours = in_step && (r->streamed - span.start) % schedule->world_size == schedule->rank;
        DR_TRY(take_position(r, in_step && !r->skip_damaged, is_ours ? block : NULL, err));
    }
    return span.end == schedule->length ? expect_end(r, err) : DR_OK;
}

dr_status dr_epoch_read(dr_epoch_reader *reader, const dr_schedule *schedule, dr_span span, dr_scope *scope,
                        dr_block *block, dr_error *err) {
    DR_TRY(dr_scope_check(scope, err));
    DR_TRY(dr_epoch_open(reader, span.epoch, scope, err));
    dr_block_clear(block);

    DR_TRY(reader->stream ? read_streamed(reader, schedule, span, block, err)
                          : read_indexed(reader, schedule, span, block, err));
    for (; block->records.count < span.rows; block->fillers++) DR_TRY(dr_block_add(block, &(dr_record){0}, err));
    dr_block_finish(block);
    return DR_OK;
}
