/* dr_records_index(): writes DALI's index beside each file of records. */
#include "record/index.h"

#include "base/names.h"
#include "base/utf8.h"
#include "inspect/figures.h"
#include "inspect/inputs.h"
#include "inspect/results.h"
#include "record/framing.h"
#include "record/reader.h"
#include "record/stream.h"

typedef struct {
    const char *file;
    uint64_t records;
} indexed;

typedef struct {
    dr_watch watch;
    dr_frameset *set;
    DR_LIST(indexed) files;
    dr_names targets; /* Each file's index. */
    size_t finished;
    uint64_t total_records, bytes_behind;
    dr_reader *reader;
    dr_output output;
    dr_index_text lines;
} indexer;

static dr_status add_file(indexer *x, const dr_pin *pin, dr_error *err) {
    const char *file = pin->name;
    uint32_t first;
    if (!dr_is_file(file)) return dr_fail(err, DR_ERR_DATA, "%s: only a regular file can be indexed", file);
    DR_TRY(dr_watch_open(&x->watch, pin, &x->reader, err));
    if (dr_reader_compression(x->reader) != DR_COMPRESSION_NONE)
        return dr_fail(err, DR_ERR_DATA,
                       "%s: is compressed with %s, so no reader can jump to an offset in it and an index is of no use; "
                       "decompress it first",
                       file, dr_compression_name(dr_reader_compression(x->reader)));
    DR_TRY(dr_names_add(&x->targets, dr_index_path(file).text, &first, err));
    if (first < x->files.count)
        return dr_fail(err, DR_ERR_CONFLICT, "%s and %s would share the index %s; rename one",
                       x->files.items[first].file, file, x->targets.list.items[first]);
    indexed *slot = DR_PUSH(&x->files);
    if (!slot) return dr_fail_nomem(err);
    slot->file = file;
    return DR_OK;
}

static dr_status write_lines(indexer *x, dr_error *err) {
    x->lines.records = 0;
    x->lines.offset = 0;
    for (;;) {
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

static dr_status index_next_file(indexer *x, const dr_shard_entry *listed, dr_error *err) {
    size_t number = x->finished++;
    const char *file = x->files.items[number].file, *target = x->targets.list.items[number];
    DR_TRY(dr_watch_open(&x->watch, x->set->files.items[number].pin, &x->reader, err));
    DR_TRY(dr_folder_make(dr_path_parent(target).text, err));
    DR_TRY(dr_output_open(&x->output, target, err));
    DR_TRY(write_lines(x, err));
    if (listed && listed->records != x->lines.records)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: holds %" PRIu64 " records, but " DR_MANIFEST_NAME " says %" PRIu64,
                       file, x->lines.records, listed->records);
    x->files.items[number].records = x->lines.records;
    x->total_records += x->lines.records;
    x->bytes_behind += x->lines.offset;
    DR_TRY(dr_output_commit(&x->output, err));
    return dr_folder_sync(dr_path_parent(target).text, err);
}

static dr_status index_store(indexer *x, const dr_store *store, dr_error *err) {
    const dr_shard_entry *listed = store->manifest.shards;
    uint64_t records_before = x->total_records;
    dr_watch_expect(&x->watch, store->pins, store->files.count);
    x->bytes_behind = 0;
    for (size_t i = 0; i < store->files.count; i++) DR_TRY(index_next_file(x, listed ? &listed[i] : NULL, err));
    DR_TRY(dr_watch_advance(&x->watch, x->bytes_behind, err));
    return dr_store_check_length(store, x->total_records - records_before, err);
}

static dr_status run(indexer *x, const char *path, dr_error *err) {
    DR_TRY(dr_inputs_open_records(path, &x->watch, &x->set, err));
    const dr_frameset *set = x->set;
    for (size_t i = 0; i < set->files.count; i++) DR_TRY(add_file(x, set->files.items[i].pin, err));
    for (size_t i = 0; i < set->parts.count; i++) DR_TRY(index_store(x, set->parts.items[i]->store, err));
    return DR_OK;
}

static void write_json(const indexer *x, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", x->set->path);
    dr_json_count(&json, "records", x->total_records);
    dr_json_list_block(&json, "indexes");
    for (size_t i = 0; i < x->files.count; i++) {
        dr_json_map(&json, NULL);
        dr_json_text(&json, "file", x->files.items[i].file);
        dr_json_text(&json, "index", x->targets.list.items[i]);
        dr_json_count(&json, "records", x->files.items[i].records);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    dr_json_close(&json);
}

static void write_text(const indexer *x, dr_buf *out) {
    for (size_t i = 0; i < x->files.count; i++) {
        dr_buf_printable(out, dr_bytes_of(x->targets.list.items[i]));
        dr_buf_printf(out, ": %s\n", DR_RECORDS(x->files.items[i].records));
    }
}

dr_status dr_records_index(const char *path, const dr_records_options *options, dr_style style, char **report,
                           dr_error *err) {
    indexer x = {0};
    dr_buf text = {0};
    dr_status st = dr_watch_start(&x.watch, options, err);
    if (st == DR_OK) st = run(&x, path, err);
    if (st == DR_OK && style == DR_STYLE_JSON) write_json(&x, &text);
    if (st == DR_OK && style != DR_STYLE_JSON) write_text(&x, &text);
    dr_output_discard(&x.output);
    dr_reader_free(x.reader);
    dr_buf_free(&x.lines.text);
    dr_names_free(&x.targets);
    dr_frameset_free(x.set);
    free(x.files.items);
    return dr_result_return(st, &text, report, err);
}
