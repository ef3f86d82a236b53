/* Reads each picture's size, and gives the folder a frame for each of its windows. */
#include "convert/plan/plan.h"
#include "frame/steps/steps.h"
#include "source/format.h"

typedef struct {
    dr_rect picture; /* What `crop` leaves. */
    size_t count;    /* 0 for a bad frame, which stays whole and fails when its turn comes. */
} windows;

typedef struct {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    dr_buf *files; /* One for each thread. */
    windows *slots;
    dr_source_split *tiles;
    dr_arena *arena;
    dr_buf id;
} tiler;

static dr_status find_windows(const tiler *t, const dr_source_frame *input, dr_buf *file, windows *out, dr_error *err) {
    const dr_dataset_plan *dataset = t->folder->dataset;
    dr_image_stamp stamp;
    dr_image_header header;
    size_t size[2];
    DR_TRY(dr_source_image_stamp(dataset->source, input, &stamp, err));
    DR_TRY(dr_planned_image_read(t->plan, dataset, input, stamp.version, DR_IMAGE_START_BYTES, file, &header, err));
    if (dataset->settings->ignore_exif) header.orientation = 1;
    dr_image_upright_size(&header, size);
    dr_frame cropped = {.window = dr_rect_of_size(size)};
    DR_TRY(dr_step_crop_offsets(&cropped, &dataset->frame, err));
    out->picture = cropped.window;
    dr_error cause;
    if (dr_tiling_count(&dataset->frame.tiling, out->picture, &out->count, &cause) == DR_OK) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "%s: %s", dr_source_path(dataset->source, input->image).text, cause.message);
}

static dr_status measure(void *context, size_t position, size_t worker, size_t slot, dr_error *err) {
    const tiler *t = context;
    const dr_source_frame *input = dr_planned_frame(t->folder, position);
    t->slots[slot].count = 0;
    dr_status st = input->fault ? DR_OK : find_windows(t, input, &t->files[worker], &t->slots[slot], err);
    return st == DR_ERR_DATA ? DR_OK : st;
}

static dr_status add_tiles(void *context, size_t position, size_t slot, dr_error *err) {
    tiler *t = context;
    const dr_source_frame *input = dr_planned_frame(t->folder, position);
    windows found = t->slots[slot];
    for (size_t i = 0; i < DR_MAX(found.count, 1); i++) {
        dr_source_frame *tile = t->tiles->frames.count < UINT32_MAX ? DR_PUSH(&t->tiles->frames) : NULL;
        if (!tile) return dr_fail_nomem(err);
        *tile = *input;
        if (found.count == 0) break;
        dr_buf_clear(&t->id);
        dr_buf_puts(&t->id, input->id);
        dr_window_write_suffix(dr_tiling_window(&t->folder->dataset->frame.tiling, found.picture, i), &t->id);
        DR_TRY(dr_buf_status(&t->id, err));
        tile->id = dr_arena_strdup(t->arena, dr_buf_text(&t->id));
        tile->original_id = dr_original_id(input);
        tile->window_number = (uint16_t)(i + 1);
    }
    return dr_arena_status(t->arena, err);
}

static dr_status replace_split(dr_plan *plan, dr_folder_plan *folder, tiler *t, dr_error *err) {
    const dr_source_split *whole = folder->split;
    t->tiles->name = whole->name;
    t->tiles->labelled = whole->labelled;
    DR_EACH_OF(drive, whole->drives.items, whole->drives.count) {
        DR_TRY(dr_split_add_drive(t->tiles, *drive, err));
    }
    uint32_t *order = dr_arena_alloc(&plan->arena, t->tiles->frames.count, sizeof *order);
    if (!order) return dr_fail_nomem(err);
    folder->order = order;
    folder->frame_count = t->tiles->frames.count;
    for (uint32_t i = 0; i < folder->frame_count; i++) order[i] = i;
    dr_own_split_free(folder->own_split);
    folder->split = folder->own_split = t->tiles;
    t->tiles = NULL;
    return DR_OK;
}

dr_status dr_plan_tiles(dr_plan *plan, dr_folder_plan *folder, dr_error *err) {
    if (!folder->dataset->frame.tiling.size[0]) return DR_OK;
    size_t threads = plan->options.threads;
    tiler t = {.plan = plan,
               .folder = folder,
               .files = calloc(threads, sizeof *t.files),
               .slots = calloc(dr_ordered_slots(threads), sizeof *t.slots),
               .tiles = calloc(1, sizeof *t.tiles),
               .arena = &folder->dataset->source->arena};
    dr_ordered_job job = {.count = folder->frame_count,
                          .threads = threads,
                          .make = measure,
                          .take = add_tiles,
                          .context = &t,
                          .poll = plan->poll};
    dr_status st = t.files && t.slots && t.tiles ? dr_ordered_run(&job, err) : dr_fail_nomem(err);
    if (st == DR_OK) st = replace_split(plan, folder, &t, err);
    for (size_t i = 0; t.files && i < threads; i++) dr_buf_free(&t.files[i]);
    free(t.files);
    free(t.slots);
    dr_buf_free(&t.id);
    dr_own_split_free(t.tiles);
    return st;
}
