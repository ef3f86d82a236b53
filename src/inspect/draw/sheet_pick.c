/* Chooses a sheet's frames. Unless the choice is random, reading stops as soon as there are enough. */
#include "base/words.h"
#include "inspect/draw/sheet.h"
#include "inspect/reservoir.h"

typedef struct {
    dr_contact_sheet *sheet;
    dr_reservoir sample;
    uint64_t admitted;
    bool *id_seen;
} picker;

static bool has_wanted_id(picker *p, const dr_frame_view *view) {
    const dr_show_options *options = &p->sheet->options;
    bool found = options->id_count == 0;
    for (size_t i = 0; i < options->id_count; i++) {
        if (!dr_bytes_equal(view->stored.id, dr_bytes_of(options->ids[i]))) continue;
        p->id_seen[i] = true;
        found = true;
    }
    return found;
}

static bool has_wanted_class(const dr_contact_sheet *sheet, const dr_frame_view *view) {
    for (size_t i = 0; i < sheet->options.class_count; i++) {
        uint32_t number;
        if (!dr_names_find(&sheet->collection.classes, sheet->options.classes[i], &number)) continue;
        for (size_t k = 0; k < view->boxes.count; k++)
            if (view->boxes.items[k].source_class == number) return true;
    }
    return sheet->options.class_count == 0;
}

static bool is_full(const picker *p) { return !p->sheet->options.shuffle && p->sample.seen >= p->sample.capacity; }

static dr_status consider(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    (void)index;
    (void)err;
    picker *p = context;
    size_t slot;
    if (is_full(p)) return DR_END;
    if (!has_wanted_id(p, view) || !has_wanted_class(p->sheet, view)) return DR_OK;
    p->admitted++;
    if (p->admitted > p->sheet->options.skip && dr_reservoir_admits(&p->sample, &slot))
        p->sheet->cells[slot] = (dr_sheet_cell){.ref = view->ref, .size = {view->size[0], view->size[1]}};
    return is_full(p) ? DR_END : DR_OK;
}

/* Only a pass that reached the end can tell that a name is wrong. */
static dr_status check_names(const picker *p, dr_error *err) {
    const dr_show_options *options = &p->sheet->options;
    const dr_collection *c = &p->sheet->collection;
    uint32_t number;
    for (size_t i = 0; i < options->class_count; i++)
        if (!dr_names_find(&c->classes, options->classes[i], &number))
            return dr_fail(err, DR_ERR_ARGUMENT, "%s: has no class '%s'; %s", c->path, options->classes[i],
                           dr_hint_for(options->classes[i], c->classes.list.items, c->classes.list.count).text);
    for (size_t i = 0; i < options->id_count; i++)
        if (!p->id_seen[i])
            return dr_fail(
                err, DR_ERR_ARGUMENT,
                "%s: has no frame with the id '%s'; an id is mostly an image's name without folder and ending", c->path,
                options->ids[i]);
    return DR_OK;
}

dr_status dr_contact_sheet_pick(dr_contact_sheet *sheet, dr_error *err) {
    const dr_show_options *options = &sheet->options;
    dr_collection *c = &sheet->collection;
    if (options->count > DR_MOST_CELLS)
        return dr_fail(err, DR_ERR_ARGUMENT, "a sheet holds at most %d frames", DR_MOST_CELLS);
    size_t wanted = options->id_count ? DR_MOST_CELLS : DR_USUAL_CELLS;
    if (options->count) wanted = options->count;
    picker p = {.sheet = sheet, .sample = {.capacity = wanted, .random = dr_random_make(options->seed, 0)}};
    p.id_seen = dr_arena_alloc(&c->arena, options->id_count + 1, sizeof *p.id_seen);
    sheet->cells = dr_arena_alloc(&c->arena, wanted, sizeof *sheet->cells);
    if (!p.id_seen || !sheet->cells) return dr_fail_nomem(err);
    DR_TRY(dr_frames_scan(c, consider, &p, err));
    if (!is_full(&p)) DR_TRY(check_names(&p, err));
    sheet->count = dr_reservoir_count(&p.sample);
    qsort(sheet->cells, sheet->count, sizeof *sheet->cells, dr_frame_ref_compare);
    if (sheet->count) return DR_OK;
    if (p.admitted)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: skipping %" PRIu64 " frames leaves none of the %" PRIu64, c->path,
                       options->skip, p.admitted);
    return dr_fail(err, DR_ERR_DATA, "%s: %s", c->path, c->length ? "no frame has such a box" : "there are no records");
}
