/* Threads read the frames, each into the slot that it is visited in. */
#include "load/label_scan.h"

#include "base/ordered.h"
#include "pipeline/records.h"
#include "record/prefetch.h"

typedef struct {
    dr_stored_frame frame;
    bool is_damaged;
} scan_slot;

typedef struct {
    const dr_frameset *set;
    scan_slot *slots;
    dr_label_visitor *visit;
    void *context;
    dr_prefetch *prefetch; /* NULL unless some records lie at URLs. */
    uint64_t planned;
} scan;

/* Before the frame of that index. */
static dr_status read_ahead(scan *s, uint64_t index, dr_error *err) {
    const dr_catalog *catalog = s->set->catalog;
    if (!s->prefetch) return DR_OK;
    dr_prefetch_expire(s->prefetch, index);
    for (; s->planned < catalog->length && dr_prefetch_has_room(s->prefetch); s->planned++) {
        dr_record record = dr_catalog_record(catalog, s->planned);
        DR_TRY(dr_prefetch_add(s->prefetch, &record, s->planned, err));
    }
    dr_prefetch_start(s->prefetch, s->planned == catalog->length);
    return DR_OK;
}

static dr_status read_frame(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    const scan *s = context;
    dr_record record = dr_catalog_record(s->set->catalog, index);
    dr_status st =
        dr_stored_frame_read(&s->slots[slot].frame, dr_frameset_locate(s->set, &record, &(uint64_t){0}), &record, err);
    dr_decoder_release(&s->slots[slot].frame.decoder);
    s->slots[slot].is_damaged = st != DR_OK;
    return dr_is_damage(st) ? DR_OK : st;
}

static dr_status visit_frame(void *context, size_t index, size_t slot, dr_error *err) {
    scan *s = context;
    DR_TRY(read_ahead(s, index + 1, err));
    return s->visit(s->context, index, s->slots[slot].is_damaged ? NULL : &s->slots[slot].frame, err);
}

dr_status dr_label_scan(const dr_frameset *set, size_t threads, dr_label_visitor *visit, void *context, dr_error *err) {
    size_t slot_count = dr_ordered_slots(threads);
    scan s = {.set = set, .slots = calloc(slot_count, sizeof *s.slots), .visit = visit, .context = context};
    if (!s.slots) return dr_fail_nomem(err);
    dr_status st = set->catalog->any_remote ? dr_prefetch_new(&s.prefetch, err) : DR_OK;
    for (size_t i = 0; i < slot_count; i++) {
        s.slots[i].frame = dr_stored_frame_make();
        s.slots[i].frame.wants_labels_only = true;
        s.slots[i].frame.fetcher.prefetch = s.prefetch;
    }
    dr_ordered_job job = {.count = set->catalog->length,
                          .threads = threads,
                          .make = read_frame,
                          .take = visit_frame,
                          .context = &s,
                          .poll = set->options.poll};
    if (st == DR_OK) st = read_ahead(&s, 0, err);
    if (st == DR_OK) st = dr_ordered_run(&job, err);
    dr_prefetch_free(s.prefetch);
    for (size_t i = 0; i < slot_count; i++) dr_stored_frame_free(&s.slots[i].frame);
    free(s.slots);
    return st;
}
