/* A queue of ranges in the order of their use. Those at its front have their requests under way. */
#include "record/prefetch.h"

#include <pthread.h>

#include "io/remote/request.h"
#include "record/framing.h"

/* Reading through a gap costs less than another request. */
enum { MOST_GAP_BYTES = 32 << 10, MOST_RECORDS_IN_RANGE = 4096, MOST_RANGES = 1024 };

typedef struct {
    const dr_pin *file;
    uint64_t start, end;
    uint64_t last_step;
    size_t uses; /* Those still to come. At 0 it is over, and its bytes no longer count. */
    dr_request *request;
} range;

struct dr_prefetch {
    pthread_mutex_t lock;
    DR_LIST(range) ranges;
    size_t front, unsent; /* All before the first are over, and all before the second are over or sent. */
    uint64_t planned_bytes, sent_bytes;
    bool is_whole;
};

dr_status dr_prefetch_new(dr_prefetch **out, dr_error *err) {
    *out = malloc(sizeof **out);
    if (!*out) return dr_fail_nomem(err);
    **out = (dr_prefetch){.lock = PTHREAD_MUTEX_INITIALIZER};
    return DR_OK;
}

void dr_prefetch_free(dr_prefetch *prefetch) {
    if (!prefetch) return;
    for (size_t i = 0; i < prefetch->ranges.count; i++) dr_request_release(&prefetch->ranges.items[i].request);
    free(prefetch->ranges.items);
    pthread_mutex_destroy(&prefetch->lock);
    free(prefetch);
}

/* The static functions need the lock. */

static uint64_t end_of(const dr_record *record) { return record->offset + record->size + DR_RECORD_OVERHEAD; }

static bool holds(const range *r, const dr_record *record) {
    return r->uses > 0 && r->file == record->file && record->offset >= r->start && end_of(record) <= r->end;
}

static bool can_grow_to(const range *r, const dr_record *record) {
    return r->uses > 0 && r->uses < MOST_RECORDS_IN_RANGE && !r->request && r->file == record->file &&
           record->offset >= r->end && record->offset - r->end <= MOST_GAP_BYTES &&
           end_of(record) - r->start <= DR_MOST_RANGE_BYTES;
}

static dr_status add_locked(dr_prefetch *p, const dr_record *record, uint64_t step, dr_error *err) {
    range *last = p->ranges.count ? &p->ranges.items[p->ranges.count - 1] : NULL;
    if (!last || !(holds(last, record) || can_grow_to(last, record))) {
        last = DR_PUSH(&p->ranges);
        if (!last) return dr_fail_nomem(err);
        *last = (range){.file = record->file, .start = record->offset, .end = record->offset};
    }
    uint64_t end = DR_MAX(last->end, end_of(record));
    p->planned_bytes += end - last->end;
    last->end = end;
    last->last_step = step;
    last->uses++;
    return DR_OK;
}

static dr_status send_range(dr_prefetch *p, range *r, dr_error *err) {
    if (r->request) return DR_OK;
    DR_TRY(dr_request_range(r->file, r->start, r->end - r->start, &r->request, err));
    p->sent_bytes += r->end - r->start;
    return DR_OK;
}

/* A failure is met again by whoever takes the record. */
static void send_ahead(dr_prefetch *p) {
    while (p->front < p->ranges.count && p->ranges.items[p->front].uses == 0) p->front++;
    for (p->unsent = DR_MAX(p->unsent, p->front); p->unsent + !p->is_whole < p->ranges.count; p->unsent++) {
        range *r = &p->ranges.items[p->unsent];
        if (r->uses == 0 || r->request) continue;
        if (p->sent_bytes && p->sent_bytes + (r->end - r->start) > DR_READ_AHEAD_BYTES) break;
        if (send_range(p, r, NULL) != DR_OK) break;
    }
}

static void end_range(dr_prefetch *p, range *r) {
    p->planned_bytes -= r->end - r->start;
    if (r->request) p->sent_bytes -= r->end - r->start;
    dr_request_release(&r->request);
    r->uses = 0;
}

static dr_status claim(dr_prefetch *p, const dr_record *record, dr_request **out, dr_error *err) {
    for (size_t i = p->front; i < p->ranges.count; i++) {
        range *r = &p->ranges.items[i];
        if (!holds(r, record)) continue;
        DR_TRY(send_range(p, r, err));
        *out = dr_request_retain(r->request);
        if (--r->uses == 0) end_range(p, r);
        send_ahead(p);
        return DR_OK;
    }
    return DR_END;
}

dr_status dr_prefetch_add(dr_prefetch *prefetch, const dr_record *record, uint64_t step, dr_error *err) {
    if (!record->file->remote.site) return DR_OK;
    pthread_mutex_lock(&prefetch->lock);
    dr_status st = add_locked(prefetch, record, step, err);
    pthread_mutex_unlock(&prefetch->lock);
    return st;
}

bool dr_prefetch_has_room(dr_prefetch *prefetch) {
    pthread_mutex_lock(&prefetch->lock);
    bool has_room = prefetch->planned_bytes < DR_READ_AHEAD_BYTES + DR_MOST_RANGE_BYTES &&
                    prefetch->ranges.count - prefetch->front < MOST_RANGES;
    pthread_mutex_unlock(&prefetch->lock);
    return has_room;
}

void dr_prefetch_start(dr_prefetch *prefetch, bool is_whole) {
    pthread_mutex_lock(&prefetch->lock);
    prefetch->is_whole = is_whole;
    send_ahead(prefetch);
    pthread_mutex_unlock(&prefetch->lock);
}

dr_status dr_prefetch_take(dr_prefetch *prefetch, const dr_record *record, uint8_t *framed, dr_error *err) {
    dr_request *request = NULL;
    if (!record->file->remote.site) return DR_END;
    pthread_mutex_lock(&prefetch->lock);
    dr_status st = claim(prefetch, record, &request, err);
    pthread_mutex_unlock(&prefetch->lock);
    if (st == DR_OK) st = dr_request_wait(request, err);
    if (st == DR_OK)
        memcpy(framed, request->body.data + (record->offset - request->offset), end_of(record) - record->offset);
    dr_request_release(&request);
    return st;
}

void dr_prefetch_expire(dr_prefetch *p, uint64_t step) {
    pthread_mutex_lock(&p->lock);
    for (size_t i = p->front; i < p->ranges.count && p->ranges.items[i].last_step < step; i++)
        if (p->ranges.items[i].uses) end_range(p, &p->ranges.items[i]);
    send_ahead(p);
    if (p->front > p->ranges.count / 2) {
        p->ranges.count -= p->front;
        memmove(p->ranges.items, p->ranges.items + p->front, p->ranges.count * sizeof(range));
        p->unsent -= p->front;
        p->front = 0;
    }
    pthread_mutex_unlock(&p->lock);
}
