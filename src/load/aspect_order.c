/* Finds each frame's proportions on threads, and sorts by them. */
#include "load/aspect_order.h"

#include "base/ordered.h"
#include "pipeline/records.h"

typedef struct {
    double aspect;
    size_t index;
} measured_frame;

typedef struct {
    const dr_frameset *set;
    dr_stored_frame *readers;
    measured_frame *frames;
} survey;

static dr_status measure(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)slot;
    const survey *s = context;
    dr_stored_frame *frame = &s->readers[worker];
    dr_record record = dr_catalog_record(s->set->catalog, index);
    dr_status st = dr_stored_frame_read(frame, dr_frameset_locate(s->set, &record, &(uint64_t){0}), &record, err);
    /* A damaged frame fails, or is skipped, when its turn comes. */
    bool is_known = st == DR_OK && frame->size[1] > 0;
    s->frames[index] =
        (measured_frame){.aspect = is_known ? (double)frame->size[0] / (double)frame->size[1] : 1, .index = index};
    return dr_is_damage(st) ? DR_OK : st;
}

static int by_aspect_then_index(const void *first, const void *second) {
    const measured_frame *a = first, *b = second;
    return a->aspect != b->aspect ? DR_COMPARE(a->aspect, b->aspect) : DR_COMPARE(a->index, b->index);
}

dr_status dr_aspect_order(dr_load *load, size_t threads, const size_t **out, dr_error *err) {
    const dr_frameset *set = load->set;
    if (load->shuffle)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: `rect` has an order of its own, so it takes no `shuffle`");
    if (set->catalog->any_compressed)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: `rect` reads records at random, which compressed files do not allow",
                       set->path);
    size_t count = set->catalog->length, *order = dr_arena_alloc(&load->frames.arena, count, sizeof *order);
    survey s = {
        .set = set, .readers = calloc(threads, sizeof *s.readers), .frames = calloc(count + 1, sizeof *s.frames)};
    for (size_t i = 0; s.readers && i < threads; i++) {
        s.readers[i] = dr_stored_frame_make();
        s.readers[i].wants_labels_only = true;
    }
    dr_ordered_job job = {
        .count = count, .threads = threads, .make = measure, .context = &s, .poll = set->options.poll};
    dr_status st = order && s.readers && s.frames ? dr_ordered_run(&job, err) : dr_fail_nomem(err);
    if (st == DR_OK) qsort(s.frames, count, sizeof *s.frames, by_aspect_then_index);
    for (size_t i = 0; st == DR_OK && i < count; i++) order[i] = s.frames[i].index;
    for (size_t i = 0; s.readers && i < threads; i++) dr_stored_frame_free(&s.readers[i]);
    free(s.readers);
    free(s.frames);
    *out = order;
    return st;
}
