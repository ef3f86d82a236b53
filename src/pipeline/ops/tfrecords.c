/* tfrecords: the records of TFRecord files, one file after another. */
#include "pipeline/ops/tfrecords.h"

#include "io/lookups.h"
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
    bool cut_short;         /* The file's damage was reported, so its count need not be. */
    dr_lookups small_files; /* At URLs, those before `expected` have been asked for. */
    size_t expected;
} tfrecords_stage;

/* A large file is read ahead by itself. Small ones would each wait for the server. */
static void expect_small_files(tfrecords_stage *s, const dr_files_dataset *files) {
    enum { SMALL_BYTES = 4 << 20, MOST_BYTES = 32 << 20, MOST_FILES = 128 };
    uint64_t bytes = 0;
    dr_lookups_end(&s->small_files, DR_OK, NULL);
    dr_lookups_begin(&s->small_files, (dr_poll){0});
    for (s->expected = s->opened; s->expected < DR_MIN(files->count, s->opened + MOST_FILES); s->expected++) {
        const dr_pin *file = &files->pins[s->expected];
        bytes += file->stamp.size;
        if (file->stamp.size > SMALL_BYTES || bytes > MOST_BYTES) break;
        dr_expect_range(file, 0, file->stamp.size);
    }
}

static dr_status open_reader(tfrecords_stage *s, const tfrecords_dataset *d, dr_error *err) {
    const dr_pin *file = &d->files.pins[s->opened];
    if (file->remote.site && s->opened >= s->expected) expect_small_files(s, &d->files);
    s->opened++;
    dr_lookups_resume(&s->small_files);
    dr_status st = dr_reader_open_pinned(file, &d->options, &s->reader, err);
    dr_lookups_leave(&s->small_files);
    return st;
}

static dr_status open_next_file(tfrecords_stage *s, const tfrecords_dataset *d, dr_error *err) {
    if (s->opened == d->files.count) return DR_END;
    s->cut_short = false;
    DR_TRY(open_reader(s, d, err));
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
    dr_lookups_end(&s->small_files, DR_OK, NULL);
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
