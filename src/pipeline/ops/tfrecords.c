/* tfrecords: the records of TFRecord files, one file after another. */
#include "pipeline/ops/tfrecords.h"

#include "io/upcoming.h"
#include "pipeline/ops/files.h"
#include "pipeline/records.h"
#include "record/reader.h"

typedef struct {
    dr_files_dataset files;
    dr_reader_options options;
    uint64_t *expected_counts; /* NULL, or the number of records in each file. */
} tfrecords_dataset;

typedef struct {
    dr_stage base;
    size_t opened; /* Files so far. */
    dr_reader *reader;
    const dr_pin *file;
    bool cut_short; /* The file's damage was reported, so its count need not be. */
    dr_upcoming upcoming;
} tfrecords_stage;

static dr_status open_next_file(tfrecords_stage *s, const tfrecords_dataset *d, dr_error *err) {
    if (s->opened == d->files.count) return DR_END;
    s->cut_short = false;
    dr_pin file = dr_upcoming_pin(&s->upcoming, d->files.pins, d->files.count, s->opened++);
    DR_TRY(dr_reader_open_pinned(&file, &d->options, &s->reader, err));
    dr_status st = dr_pass_keep_file(s->base.scope->pass, dr_reader_file(s->reader), &s->file, err);
    if (st == DR_OK) return st;
    dr_reader_free(s->reader);
    s->reader = NULL;
    return st;
}

static dr_status close_file(tfrecords_stage *s, const tfrecords_dataset *d, uint64_t records, dr_error *err) {
    dr_reader_free(s->reader);
    s->reader = NULL;
    if (!d->expected_counts || s->cut_short || d->expected_counts[s->opened - 1] == records) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT, "%s: holds %" PRIu64 " records, but its sidecar or index says %" PRIu64,
                   s->file->name, records, d->expected_counts[s->opened - 1]);
}

static dr_status tfrecords_next_record(dr_stage *stage, dr_record *out, dr_error *err) {
    tfrecords_stage *s = (tfrecords_stage *)stage;
    const tfrecords_dataset *d = (const tfrecords_dataset *)stage->dataset;
    for (;;) {
        if (!s->reader) DR_TRY(open_next_file(s, d, err));
        dr_status st = dr_reader_locate(s->reader, stage->wants_records ? DR_LARGE_RECORD : SIZE_MAX, out, err);
        out->file = s->file;
        if (st > DR_END) s->cut_short = dr_reader_ended(s->reader);
        if (st != DR_END) return st;
        DR_TRY(close_file(s, d, out->number, err));
    }
}

static void tfrecords_close(dr_stage *stage) {
    tfrecords_stage *s = (tfrecords_stage *)stage;
    dr_reader_free(s->reader);
    dr_upcoming_free(&s->upcoming);
}

static const dr_operation tfrecords_operation = {
    .dataset_size = sizeof(tfrecords_dataset),
    .stage_size = sizeof(tfrecords_stage),
    .destroy = dr_files_destroy,
    .next = dr_next_from_record,
    .next_record = tfrecords_next_record,
    .close = tfrecords_close,
};

dr_status dr_dataset_tfrecords(const char *const *paths, size_t count, const dr_reader_options *options,
                               dr_dataset **out, dr_error *err) {
    tfrecords_dataset draft = {
        .files = {.base = {.operation = &tfrecords_operation, .cardinality = DR_CARDINALITY_UNKNOWN}}};
    *out = NULL;
    DR_TRY(dr_copy_options(&draft.options, sizeof draft.options, options, err));
    draft.options.struct_size = sizeof draft.options;
    if (draft.options.compression > DR_COMPRESSION_ZLIB)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown compression %" PRIu32, draft.options.compression);
    return dr_files_make(&draft.files, paths, count, out, err);
}

dr_status dr_dataset_of_shards(const dr_catalog *catalog, const size_t *order, dr_dataset **out, dr_error *err) {
    int64_t cardinality = catalog->damage ? DR_CARDINALITY_UNKNOWN : (int64_t)catalog->length;
    tfrecords_dataset draft = {.files = {.base = {.operation = &tfrecords_operation, .cardinality = cardinality}},
                               .options = catalog->options};
    dr_pin *pins = dr_arena_alloc(&draft.files.arena, catalog->shard_count, sizeof *pins);
    draft.files.pins = pins;
    draft.expected_counts = dr_arena_alloc(&draft.files.arena, catalog->shard_count, sizeof *draft.expected_counts);
    size_t count = pins && draft.expected_counts ? catalog->shard_count : 0;
    for (size_t i = 0; i < count; i++) {
        const dr_shard *shard = &catalog->shards[order ? order[i] : i];
        pins[i] = dr_pin_copy(shard->file, &draft.files.arena);
        draft.expected_counts[i] = shard->records;
    }
    *out = NULL;
    return dr_files_make(&draft.files, NULL, count, out, err);
}
