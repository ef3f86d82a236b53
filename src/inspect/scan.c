/* Reads a store's files from start to end, or counts through the records of an unwritten one. */
#include "inspect/scan.h"

#include "io/upcoming.h"
#include "record/reader.h"

typedef struct {
    const dr_store *store;
    dr_watch *watch;
    dr_record_visitor visit;
    void *context;
    dr_reader *reader;
    dr_upcoming upcoming;
    uint64_t records, bytes_behind;
} walker;

static uint64_t unwritten_bytes(const dr_store *store) { return (uint64_t)store->length * DR_UNWRITTEN_RECORD_BYTES; }

void dr_store_plan(const dr_store *store, dr_watch *watch) {
    if (store->is_unwritten)
        watch->planned += unwritten_bytes(store);
    else
        dr_watch_plan(watch, store->pins, store->files.count);
}

void dr_store_expect(const dr_store *store, dr_watch *watch) {
    dr_watch_expect(watch, store->pins, store->is_unwritten ? 0 : store->files.count);
    if (store->is_unwritten) watch->total = unwritten_bytes(store);
}

static dr_status walk_file(walker *w, size_t file, dr_error *err) {
    const dr_pin *pin = &w->store->pins[file];
    dr_walked_record walked = {.file = file};
    dr_pin opening = dr_upcoming_pin(&w->upcoming, w->store->pins, w->store->files.count, file);
    DR_TRY(dr_watch_open(w->watch, &opening, &w->reader, err));
    for (;; w->records++) {
        dr_status st = dr_reader_locate(w->reader, SIZE_MAX, &walked.record, err);
        if (st == DR_END) break;
        DR_TRY(st);
        walked.record.file = pin;
        walked.is_compressed = dr_reader_compression(w->reader) != DR_COMPRESSION_NONE;
        DR_TRY(w->visit(w->context, &walked, err));
        DR_TRY(dr_watch_advance(w->watch, w->bytes_behind + dr_reader_position(w->reader), err));
    }
    w->bytes_behind += dr_reader_position(w->reader);
    return DR_OK;
}

static dr_status walk_files(walker *w, dr_error *err) {
    for (size_t i = 0; i < w->store->files.count; i++) DR_TRY(walk_file(w, i, err));
    DR_TRY(dr_watch_advance(w->watch, w->bytes_behind, err));
    return dr_store_check_length(w->store, w->records, err);
}

static dr_status walk_unwritten(const walker *w, dr_error *err) {
    for (uint64_t number = 0; number < (uint64_t)w->store->length; number++) {
        dr_walked_record walked = {.record = {.file = w->store->pins, .number = number}};
        DR_TRY(w->visit(w->context, &walked, err));
        DR_TRY(dr_watch_advance(w->watch, (number + 1) * DR_UNWRITTEN_RECORD_BYTES, err));
    }
    return DR_OK;
}

dr_status dr_store_walk(const dr_store *store, dr_watch *watch, dr_record_visitor visit, void *context, dr_error *err) {
    walker w = {.store = store, .watch = watch, .visit = visit, .context = context};
    dr_store_expect(store, watch);
    DR_TRY(dr_watch_advance(watch, 0, err));
    dr_status st = store->is_unwritten ? walk_unwritten(&w, err) : walk_files(&w, err);
    dr_reader_free(w.reader);
    dr_upcoming_free(&w.upcoming);
    return st;
}
