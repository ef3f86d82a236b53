/* Shuffles a table's rows and writes them as splits, each a folder of CSV shards. */
#include <math.h>

#include "base/utf8.h"
#include "io/file.h"
#include "io/output.h"
#include "io/staging.h"
#include "table/cells.h"
#include "table/layout.h"
#include "table/shuffler.h"
#include "table/split.h"
#include "text/json_write.h"

enum { DEFAULT_MEMORY_BYTES = 64 << 20, MAX_SHARDS = 100000, ROWS_PER_PROGRESS = 1024 };

typedef struct {
    dr_split_options options;
    dr_table_format format;
    dr_staging staging;
    dr_shuffler shuffler;
    dr_buf header;
    uint64_t rows, written;
    uint64_t shards_opened, shard_end; /* Both count through all splits. */
    dr_output shard;
} splitter;

dr_status dr_split_options_take(dr_split_options *o, const dr_split_options *theirs, dr_error *err) {
    static const char *const usual_names[] = {"train", "val", "test"};
    static const double usual_fractions[] = {0.8, 0.1, 0.1};
    DR_TRY(dr_copy_options(o, sizeof *o, theirs, err));
    if (!o->split_count) {
        o->names = usual_names;
        o->fractions = usual_fractions;
        o->split_count = DR_COUNT(usual_names);
    }
    if (!o->memory_bytes) o->memory_bytes = DEFAULT_MEMORY_BYTES;
    if (!o->shards) o->shards = 1;
    if (o->shards > MAX_SHARDS) return dr_fail(err, DR_ERR_ARGUMENT, "a split has at most %d shards", MAX_SHARDS);
    double sum = 0;
    for (size_t i = 0; i < o->split_count; i++) {
        sum += o->fractions[i];
        const char *name = o->names[i];
        if (!*name || *name == '.' || strchr(name, '/'))
            return dr_fail(err, DR_ERR_ARGUMENT, "'%s' cannot name a split's folder", name);
        if (!(o->fractions[i] > 0)) return dr_fail(err, DR_ERR_ARGUMENT, "the fraction of '%s' must be above 0", name);
        for (size_t k = 0; k < i; k++)
            if (dr_streq(name, o->names[k])) return dr_fail(err, DR_ERR_ARGUMENT, "split '%s' is given twice", name);
    }
    return fabs(sum - 1) <= 1e-6 ? DR_OK : dr_fail(err, DR_ERR_ARGUMENT, "the fractions add up to %g, not 1", sum);
}

/* The rows of all splits before this one. */
static uint64_t split_start(const splitter *s, size_t split) {
    double share = 0;
    for (size_t i = 0; i < split; i++) share += s->options.fractions[i];
    return split == s->options.split_count ? s->rows : DR_MIN((uint64_t)round(share * (double)s->rows), s->rows);
}

static uint64_t split_rows(const splitter *s, size_t split) {
    return split_start(s, split + 1) - split_start(s, split);
}

static dr_status report_progress(const splitter *s, dr_error *err) {
    if (s->options.on_progress) s->options.on_progress(s->options.context, s->written, s->rows);
    if (!s->options.should_cancel || !s->options.should_cancel(s->options.context)) return DR_OK;
    return dr_fail(err, DR_ERR_CANCELLED, "interrupted");
}

static dr_status read_rows(splitter *s, dr_csv_reader *reader, const char *path, dr_error *err) {
    dr_csv_layout layout;
    dr_pin file = dr_unpinned(path);
    DR_TRY(dr_csv_layout_find(reader, &file, &s->format, (dr_layout_hints){0}, &layout, err));
    if (layout.has_header) {
        dr_buf_append(&s->header, reader->record.raw.data, reader->record.raw.size);
        dr_buf_puts(&s->header, "\n");
        DR_TRY(dr_buf_status(&s->header, err));
    }
    dr_status st;
    while ((st = dr_csv_layout_read(reader, &layout, err)) == DR_OK) {
        if (!dr_is_text(reader->record.raw)) return dr_csv_fail(reader, err, "the row %s", DR_ENCODING_ADVICE);
        DR_TRY(dr_shuffler_add(&s->shuffler, reader->record.raw, err));
        s->rows++;
        if (s->rows % ROWS_PER_PROGRESS == 0) DR_TRY(report_progress(s, err));
    }
    if (st != DR_END) return st;
    return s->rows ? DR_OK : dr_fail(err, DR_ERR_DATA, "%s: the table has no rows", path);
}

static dr_status open_next_shard(splitter *s, dr_error *err) {
    uint64_t shards = s->options.shards, split = s->shards_opened / shards, number = s->shards_opened % shards;
    uint64_t rows = split_rows(s, split);
    dr_path folder = dr_path_join(s->staging.work.text, s->options.names[split]);
    if (s->shard.path) DR_TRY(dr_output_commit(&s->shard, err));
    if (number == 0) DR_TRY(dr_folder_make(folder.text, err));
    s->shards_opened++;
    s->shard_end += rows / shards + (number < rows % shards);
    DR_TRY(dr_output_open(&s->shard, dr_path_format("%s/part-%05" PRIu64 ".csv", folder.text, number).text, err));
    return dr_output_write(&s->shard, s->header.data, s->header.size, err);
}

static dr_status write_row(void *context, dr_bytes row, dr_error *err) {
    splitter *s = context;
    while (s->written == s->shard_end) DR_TRY(open_next_shard(s, err));
    DR_TRY(dr_output_write(&s->shard, row.data, row.size, err));
    DR_TRY(dr_output_write(&s->shard, "\n", 1, err));
    s->written++;
    return s->written % ROWS_PER_PROGRESS == 0 || s->written == s->rows ? report_progress(s, err) : DR_OK;
}

static dr_status write_shards(splitter *s, const char *path, dr_error *err) {
    DR_TRY(dr_staging_open(&s->staging, "split", err));
    s->shuffler = (dr_shuffler){.folder = s->staging.work.text,
                                .memory_bytes = s->options.memory_bytes,
                                .random = dr_random_make(s->options.seed, 0)};
    dr_csv_reader reader = {0};
    dr_status st = read_rows(s, &reader, path, err);
    dr_csv_close(&reader);
    DR_TRY(st);
    DR_TRY(dr_shuffler_drain(&s->shuffler, write_row, s, err));
    while (s->shards_opened < s->options.shards * s->options.split_count) DR_TRY(open_next_shard(s, err));
    DR_TRY(dr_output_commit(&s->shard, err));
    for (size_t i = 0; i < s->options.split_count; i++)
        DR_TRY(dr_folder_sync(dr_path_join(s->staging.work.text, s->options.names[i]).text, err));
    return dr_staging_publish(&s->staging, "", err);
}

static void report_json(const splitter *s, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_count(&json, "rows", s->rows);
    dr_json_count(&json, "shards", s->options.shards);
    dr_json_count(&json, "seed", s->options.seed);
    dr_json_map(&json, "splits");
    for (size_t i = 0; i < s->options.split_count; i++) dr_json_count(&json, s->options.names[i], split_rows(s, i));
    dr_json_close(&json);
    dr_json_close(&json);
}

static void report_text(const splitter *s, const char *folder, dr_buf *out) {
    for (size_t i = 0; i < s->options.split_count; i++) {
        dr_buf_printable(out, dr_bytes_of(dr_path_join(folder, s->options.names[i]).text));
        dr_buf_printf(out, ": %" PRIu64 " of %" PRIu64 " rows in %" PRIu64 " shard%s\n", split_rows(s, i), s->rows,
                      s->options.shards, s->options.shards == 1 ? "" : "s");
    }
}

dr_status dr_table_split(const char *path, const char *folder, const dr_split_options *options, dr_style style,
                         char **report, dr_error *err) {
    if (report) *report = NULL;
    splitter *s = calloc(1, sizeof *s);
    if (!s) return dr_fail_nomem(err);
    dr_status st = dr_split_options_take(&s->options, options, err);
    if (st == DR_OK) st = dr_table_format_copy(&s->format, s->options.format, err);
    if (st == DR_OK) st = dr_staging_aim(&s->staging, folder, NULL, err);
    if (st == DR_OK) st = write_shards(s, path, err);
    dr_output_discard(&s->shard);
    dr_staging_close(&s->staging);
    if (st == DR_OK && report) {
        dr_buf text = {0};
        if (style == DR_STYLE_JSON)
            report_json(s, &text);
        else
            report_text(s, folder, &text);
        st = dr_buf_take_text(&text, report, err);
    }
    dr_shuffler_free(&s->shuffler);
    dr_buf_free(&s->header);
    free(s);
    return st;
}
