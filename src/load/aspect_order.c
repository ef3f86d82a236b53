/* Finds each frame's proportions, and sorts by them. */
#include "load/aspect_order.h"

#include "load/label_scan.h"

typedef struct {
    double aspect;
    size_t index;
} measured_frame;

static dr_status measure(void *frames, size_t index, const dr_stored_frame *frame, dr_error *err) {
    (void)err;
    double aspect = frame && frame->size[1] > 0 ? (double)frame->size[0] / (double)frame->size[1] : 1;
    ((measured_frame *)frames)[index] = (measured_frame){.aspect = aspect, .index = index};
    return DR_OK;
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
    measured_frame *frames = calloc(count + 1, sizeof *frames);
    dr_status st = order && frames ? dr_label_scan(set, threads, measure, frames, err) : dr_fail_nomem(err);
    if (st == DR_OK) qsort(frames, count, sizeof *frames, by_aspect_then_index);
    for (size_t i = 0; st == DR_OK && i < count; i++) order[i] = frames[i].index;
    free(frames);
    *out = order;
    return st;
}
