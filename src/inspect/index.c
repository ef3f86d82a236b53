#include "record/index.h"

#include "base/names.h"
#include "base/output.h"
#include "base/utf8.h"
#include "inspect/watch.h"
#include "record/framing.h"
#include "record/reader.h"
#include "record/stream.h"
#include "store/store.h"

typedef struct {
    dr_watch watch;
    dr_store *store;
    dr_names targets; /* Each file's index. */
    uint64_t *records, total_records, bytes_behind;
    dr_reader *reader;
    dr_output output;
    dr_index_text lines;
} indexer;

static dr_status open_file(indexer *x, const char *file, dr_error *err) {
    dr_reader_free(x->reader);
    return dr_reader_open(file, &(dr_reader_options){sizeof(dr_reader_options), x->watch.options.max_record_bytes},
                          &x->reader, err);
}

static dr_status check_indexable(indexer *x, size_t number, dr_error *err) {
    const char *file = x->store->files.names[number];
    uint32_t first;
    if (!dr_is_file(file)) return dr_fail(err, DR_ERR_DATA, "%s: only a regular file can be indexed", file);
    DR_TRY(open_file(x, file, err));
    if (dr_reader_compression(x->reader) != DR_COMPRESSION_NONE)
        return dr_fail(err, DR_ERR_DATA,
                       "%s: is compressed with %s, so no reader can jump to an offset in it and an index is of no use; "
                       "decompress it first",
                       file, dr_compression_name(dr_reader_compression(x->reader)));
    DR_TRY(dr_names_add(&x->targets, dr_index_path(file).text, &first, err));
    if (first == number) return DR_OK;
    return dr_fail(err, DR_ERR_CONFLICT, "%s and %s would share the index %s; rename one", x->store->files.names[first],
                   file, x->targets.list.items[first]);
}

static dr_status write_lines(indexer *x, dr_error *err) {
    for (x->lines.records = x->lines.offset = 0;;) {
        dr_bytes payload;
        DR_TRY(dr_watch_advance(&x->watch, x->bytes_behind + x->lines.offset, err));
        dr_status st = dr_reader_next(x->reader, &payload, err);
        if (st != DR_OK) return st == DR_END ? DR_OK : st;
        dr_buf_clear(&x->lines.text);
        dr_index_add(&x->lines, payload.size + DR_RECORD_OVERHEAD);
        DR_TRY(dr_buf_status(&x->lines.text, err));
        DR_TRY(dr_output_write(&x->output, x->lines.text.data, x->lines.text.size, err));
    }
}

static dr_status index_file(indexer *x, size_t number, dr_error *err) {
    const char *file = x->store->files.names[number], *target = x->targets.list.items[number];
    const dr_shard_entry *listed = x->store->manifest.shards;
    DR_TRY(open_file(x, file, err));
    DR_TRY(dr_folder_make(dr_path_parent(target).text, err));
    DR_TRY(dr_output_open(&x->output, target, err));
    DR_TRY(write_lines(x, err));
    if (listed && listed[number].records != x->lines.records)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: holds %" PRIu64 " records, but " DR_MANIFEST_NAME " says %" PRIu64,
                       file, x->lines.records, listed[number].records);
    x->total_records += x->records[number] = x->lines.records;
    x->bytes_behind += x->lines.offset;
    DR_TRY(dr_output_commit(&x->output, err));
    return dr_folder_sync(dr_path_parent(target).text, err);
}

static dr_status run(indexer *x, const char *path, dr_error *err) {
    DR_TRY(dr_store_open(path, &x->store, err));
    dr_listing files = x->store->files;
    if (!(x->records = calloc(files.count + 1, sizeof *x->records))) return dr_fail_nomem(err);
    dr_watch_expect(&x->watch, files);
    for (size_t i = 0; i < files.count; i++) DR_TRY(check_indexable(x, i, err));
    for (size_t i = 0; i < files.count; i++) DR_TRY(index_file(x, i, err));
    DR_TRY(dr_watch_finish(&x->watch, path, x->bytes_behind, err));
    return dr_store_check_length(x->store, x->total_records, err);
}

static void write_json(const indexer *x, dr_buf *out) {
    dr_json json = {out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", x->store->path);
    dr_json_count(&json, "records", x->total_records);
    dr_json_list_block(&json, "indexes");
    for (size_t i = 0; i < x->store->files.count; i++) {
        dr_json_map(&json, NULL);
        dr_json_text(&json, "file", x->store->files.names[i]);
        dr_json_text(&json, "index", x->targets.list.items[i]);
        dr_json_count(&json, "records", x->records[i]);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    dr_json_close(&json);
}

static void write_text(const indexer *x, dr_buf *out) {
    for (size_t i = 0; i < x->store->files.count; i++) {
        dr_buf_printable(out, dr_bytes_of(x->targets.list.items[i]));
        dr_buf_puts(out, ": ");
        dr_buf_counted(out, x->records[i], "record");
        dr_buf_puts(out, "\n");
    }
}

dr_status dr_records_index(const char *path, const dr_check_options *options, dr_style style, char **report,
                           dr_error *err) {
    indexer x = {0};
    if (report) *report = NULL;
    dr_status st = dr_watch_start(&x.watch, options, err);
    if (st == DR_OK) st = run(&x, path, err);
    if (st == DR_OK) {
        dr_buf text = {0};
        (style == DR_STYLE_JSON ? write_json : write_text)(&x, &text);
        st = dr_report_give(&text, report, err);
    }
    dr_output_discard(&x.output);
    dr_reader_free(x.reader);
    dr_buf_free(&x.lines.text);
    dr_names_free(&x.targets);
    dr_store_free(x.store);
    free(x.records);
    return st;
}
