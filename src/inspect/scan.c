#include "inspect/scan.h"

#include "record/reader.h"

typedef struct {
    dr_watch *watch;
    dr_record_visitor visit;
    void *context;
    dr_reader *reader;
    uint64_t records, bytes_behind;
} walker;

/* DR_OK at the file's end, and DR_END if the visitor has had enough. */
static dr_status walk_file(walker *w, const char *file, dr_error *err) {
    DR_TRY(dr_watch_open(w->watch, file, &w->reader, err));
    for (;; w->records++) {
        dr_record record;
        dr_status st = dr_reader_locate(w->reader, SIZE_MAX, &record, err);
        if (st != DR_OK) return st == DR_END ? DR_OK : st;
        record.path = file;
        DR_TRY(w->visit(w->context, &record, dr_reader_compression(w->reader) != DR_COMPRESSION_NONE, err));
        DR_TRY(dr_watch_advance(w->watch, w->bytes_behind + dr_reader_position(w->reader), err));
    }
}

dr_status dr_store_walk(const dr_store *store, dr_watch *watch, dr_record_visitor visit, void *context, dr_error *err) {
    walker w = {watch, visit, context};
    dr_watch_expect(watch, store->files);
    dr_status st = dr_watch_advance(watch, 0, err);
    for (size_t i = 0; st == DR_OK && i < store->files.count; i++)
        if ((st = walk_file(&w, store->files.names[i], err)) == DR_OK) w.bytes_behind += dr_reader_position(w.reader);
    dr_reader_free(w.reader);
    DR_TRY(st);
    DR_TRY(dr_watch_finish(watch, store->path, w.bytes_behind, err));
    return dr_store_check_length(store, w.records, err);
}

typedef struct {
    dr_example_visitor visit;
    void *context;
    dr_example *example;
} parser;

static dr_status parse_record(void *context, const dr_record *record, bool is_compressed, dr_error *err) {
    (void)is_compressed;
    const parser *p = context;
    dr_status st = dr_example_parse(p->example, (dr_bytes){record->payload, record->size}, err);
    if (st == DR_OK) st = p->visit(p->context, record, p->example, err);
    return st == DR_OK || st == DR_END ? st : dr_record_fail(record, st, err);
}

dr_status dr_store_scan(const dr_store *store, dr_watch *watch, dr_example_visitor visit, void *context,
                        dr_error *err) {
    parser p = {visit, context};
    DR_TRY(dr_example_new(&p.example, err));
    dr_status st = dr_store_walk(store, watch, parse_record, &p, err);
    dr_example_free(p.example);
    return st == DR_END ? DR_OK : st;
}
