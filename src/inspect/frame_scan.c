/* Reads a collection's frames in order, and comes back to chosen ones. */
#include "inspect/frame_scan.h"

#include "inspect/scan.h"

/* If this many records at the start are all bad, the rest are taken to be no frames either. */
enum { MOST_BAD_AT_START = 1000 };

typedef struct {
    dr_collection *collection;
    dr_view_visitor visit;
    void *context;
    dr_frame_view view;
    const dr_frameset_part *part;
    uint64_t done, readable;
    dr_error first_fault;
} scanner;

static dr_status read_record(scanner *s, dr_frame_ref ref, const dr_record *record, dr_error *err) {
    DR_TRY(dr_collection_poll(s->collection, err));
    s->view.ref = ref;
    return dr_view_read(&s->view, s->collection, record, err);
}

static dr_status refuse_all(const scanner *s, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "no detection records: %s", s->first_fault.message);
}

static dr_status visit_record(void *context, const dr_walked_record *walked, dr_error *err) {
    scanner *s = context;
    const dr_record *record = &walked->record;
    dr_frame_ref ref = {.number = record->number,
                        .offset = record->offset,
                        .file = (uint32_t)(s->part->first_file + walked->file),
                        .size = (uint32_t)record->size};
    s->collection->is_compressed[ref.file] = walked->is_compressed;
    DR_TRY(read_record(s, ref, record, err));
    s->collection->turned_images += dr_has_problem(&s->view.stored, DR_PROBLEM_TURNED);
    /* A dataset is known to hold frames, however bad its labels are. */
    s->readable += s->part->maker || !dr_has_issue(s->view.issues, DR_ISSUE_BAD_RECORD);
    if (!s->readable && !s->done)
        dr_error_set(&s->first_fault, DR_ERR_DATA, "%s: record %" PRIu64 ": %s", record->file->name, record->number,
                     s->view.cause);
    if (!s->readable && s->done == MOST_BAD_AT_START) return refuse_all(s, err);
    dr_status st = s->visit(s->context, s->done++, &s->view, err);
    /* The visitor may not end the pass before it is known whether any record is a frame. */
    return st == DR_END && !s->readable ? DR_OK : st;
}

static dr_status read_parts(scanner *s, dr_error *err) {
    dr_collection *c = s->collection;
    for (size_t i = 0; i < c->set->parts.count; i++) {
        s->part = c->set->parts.items[i];
        DR_TRY(dr_store_walk(s->part->store, &c->watch, visit_record, s, err));
    }
    if (c->length && c->length != s->done)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: had %" PRIu64 " records and now has %" PRIu64 "; it is read twice",
                       c->path, c->length, s->done);
    c->length = s->done;
    return s->done && !s->readable ? refuse_all(s, err) : DR_OK;
}

dr_status dr_frames_scan(dr_collection *collection, dr_view_visitor visit, void *context, dr_error *err) {
    scanner s = {.collection = collection, .visit = visit, .context = context, .view.stored = dr_stored_frame_make()};
    s.view.stored.shapes.pngs = DR_PNG_HEADERS_ONLY;
    collection->turned_images = 0;
    dr_status st = read_parts(&s, err);
    dr_view_free(&s.view);
    return st == DR_END ? DR_OK : st;
}

int dr_frame_ref_compare(const void *first, const void *second) {
    const dr_frame_ref *a = first, *b = second;
    if (a->file != b->file) return a->file > b->file ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

typedef struct {
    dr_frame_ref ref; /* First, so that dr_frame_ref_compare() sorts these. */
    size_t index;
} indexed_ref;

/* A place in a compressed file, which can only be read from its start. */
typedef struct {
    dr_reader *reader;
    uint32_t file;
    uint64_t records_read;
    dr_bytes payload;
} cursor;

static dr_status read_up_to(dr_collection *c, cursor *at, dr_frame_ref ref, dr_error *err) {
    const dr_pin *file = c->set->files.items[ref.file].pin;
    if (!at->reader || at->file != ref.file) {
        at->file = ref.file;
        at->records_read = 0;
        DR_TRY(dr_watch_open(&c->watch, file, &at->reader, err));
    }
    for (; at->records_read <= ref.number; at->records_read++) {
        DR_TRY(dr_collection_poll(c, err));
        dr_status st = dr_reader_next(at->reader, &at->payload, err);
        if (st == DR_END) return dr_fail(err, DR_ERR_CHANGED, "%s: " DR_FILE_CHANGED, file->name);
        DR_TRY(st);
    }
    return DR_OK;
}

static dr_status revisit(scanner *s, cursor *at, indexed_ref wanted, dr_error *err) {
    dr_collection *c = s->collection;
    dr_frame_ref ref = wanted.ref;
    dr_record record = {.file = c->set->files.items[ref.file].pin,
                        .number = ref.number,
                        .offset = ref.offset,
                        .size = ref.size,
                        .check_crc = true};
    if (c->is_compressed[ref.file]) {
        DR_TRY(read_up_to(c, at, ref, err));
        record.payload = at->payload.data;
        record.size = at->payload.size;
    }
    DR_TRY(read_record(s, ref, &record, err));
    return s->visit(s->context, wanted.index, &s->view, err);
}

dr_status dr_frames_revisit(dr_collection *collection, const dr_frame_ref *refs, size_t count, dr_view_visitor visit,
                            void *context, dr_error *err) {
    indexed_ref *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) sorted[i] = (indexed_ref){.ref = refs[i], .index = i};
    qsort(sorted, count, sizeof *sorted, dr_frame_ref_compare);

    scanner s = {.collection = collection, .visit = visit, .context = context, .view.stored = dr_stored_frame_make()};
    cursor at = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < count; i++) st = revisit(&s, &at, sorted[i], err);
    dr_reader_free(at.reader);
    dr_view_free(&s.view);
    free(sorted);
    return st;
}

void dr_frame_ref_write(const dr_collection *collection, dr_frame_ref ref, dr_json *json) {
    const dr_frameset_file *file = &collection->set->files.items[ref.file];
    dr_json_text(json, "split", collection->set->splits.items[file->split].name);
    dr_json_text(json, "file", file->path);
    dr_json_count(json, "record", ref.number);
}
