#include "inspect/frame_scan.h"

#include "inspect/scan.h"

/* Records that are not frames at all are told from a few bad ones by how they start. */
enum { PATIENCE = 1000 };

typedef struct {
    dr_collection *collection;
    dr_view_visitor visit;
    void *context;
    dr_frame_view view;
    uint32_t file;
    uint64_t done, readable;
    dr_error first_fault;
} scanner;

static dr_status read_record(scanner *t, dr_frame_ref ref, dr_bytes payload, dr_error *err) {
    DR_TRY(dr_collection_poll(t->collection, err));
    t->view.ref = ref, t->view.split = t->collection->files.items[ref.file].split;
    return dr_view_read(&t->view, t->collection, payload, err);
}

static dr_status refuse_all(const scanner *t, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "no detection records: %s", t->first_fault.message);
}

static dr_status visit_record(void *context, const dr_record *record, bool is_compressed, dr_error *err) {
    scanner *t = context;
    dr_subset_file *files = t->collection->files.items;
    while (files[t->file].path != record->path) t->file++;
    files[t->file].is_compressed = is_compressed;
    dr_frame_ref ref = {record->number, record->offset, t->file, (uint32_t)record->size};
    DR_TRY(read_record(t, ref, (dr_bytes){record->payload, record->size}, err));
    t->readable += !dr_has_issue(t->view.issues, DR_ISSUE_BAD_RECORD);
    if (!t->readable && !t->done)
        dr_error_set(&t->first_fault, DR_ERR_DATA, "%s: record %" PRIu64 ": %s", record->path, record->number,
                     t->view.cause.message);
    if (!t->readable && t->done == PATIENCE) return refuse_all(t, err);
    dr_status st = t->visit(t->context, t->done++, &t->view, err);
    /* Whether any record is a frame is settled before the pass ends. */
    return st == DR_END && !t->readable ? DR_OK : st;
}

static dr_status read_files(scanner *t, dr_error *err) {
    dr_collection *c = t->collection;
    for (size_t i = 0; i < c->splits.count; i++)
        DR_TRY(dr_store_walk(&c->splits.items[i]->store, &c->watch, visit_record, t, err));
    if (c->length && c->length != t->done)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: had %" PRIu64 " records and now has %" PRIu64 "; it is read twice",
                       c->path, c->length, t->done);
    c->length = t->done;
    return t->done && !t->readable ? refuse_all(t, err) : DR_OK;
}

dr_status dr_frames_scan(dr_collection *collection, dr_view_visitor visit, void *context, dr_error *err) {
    scanner t = {collection, visit, context, {.stored.decoder = dr_decoder_make()}};
    dr_status st = read_files(&t, err);
    dr_view_free(&t.view);
    return st == DR_END ? DR_OK : st;
}

int dr_frame_ref_compare(const void *first, const void *second) {
    const dr_frame_ref *a = first, *b = second;
    return a->file != b->file ? (a->file > b->file ? 1 : -1) : (a->number > b->number) - (a->number < b->number);
}

typedef struct {
    dr_frame_ref ref;
    size_t index;
} stop;

/* A compressed file can only be read from its start. */
typedef struct {
    dr_reader *reader;
    uint32_t file;
    uint64_t read;
    dr_bytes payload;
} cursor;

static dr_status wind_to(dr_collection *c, cursor *at, dr_frame_ref ref, dr_error *err) {
    const char *path = c->files.items[ref.file].path;
    if (!at->reader || at->file != ref.file) {
        *at = (cursor){at->reader, ref.file};
        DR_TRY(dr_watch_open(&c->watch, path, &at->reader, err));
    }
    for (; at->read <= ref.number; at->read++) {
        DR_TRY(dr_collection_poll(c, err));
        dr_status st = dr_reader_next(at->reader, &at->payload, err);
        if (st == DR_END) return dr_fail(err, DR_ERR_CORRUPT, "%s: has become shorter while it was read", path);
        DR_TRY(st);
    }
    return DR_OK;
}

dr_status dr_frames_revisit(dr_collection *collection, const dr_frame_ref *refs, size_t count, dr_view_visitor visit,
                            void *context, dr_error *err) {
    stop *stops = calloc(count + 1, sizeof *stops);
    if (!stops) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) stops[i] = (stop){refs[i], i};
    qsort(stops, count, sizeof *stops, dr_frame_ref_compare);
    scanner t = {collection, .view.stored.decoder = dr_decoder_make()};
    dr_fetcher fetcher = {0};
    cursor at = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < count; i++) {
        dr_frame_ref ref = stops[i].ref;
        const dr_subset_file *file = &collection->files.items[ref.file];
        dr_record record = {file->path, ref.number, ref.offset, ref.size, .check_crc = true};
        st = file->is_compressed ? wind_to(collection, &at, ref, err) : dr_fetch(&fetcher, &record, &at.payload, err);
        if (st == DR_OK) st = read_record(&t, ref, at.payload, err);
        if (st == DR_OK) st = visit(context, stops[i].index, &t.view, err);
    }
    dr_reader_free(at.reader);
    dr_fetcher_free(&fetcher);
    dr_view_free(&t.view);
    free(stops);
    return st;
}

void dr_frame_ref_write(const dr_collection *collection, dr_frame_ref ref, dr_json *json) {
    const dr_subset_file *file = &collection->files.items[ref.file];
    dr_json_text(json, "split", file->split->name);
    dr_json_text(json, "file", file->path);
    dr_json_count(json, "record", ref.number);
}
