/* Cuts a folder's frames into shards. */
#include "convert/plan/fingerprint.h"
#include "store/tensors_layout.h"

enum { SHARD_BYTES = 256 * 1000 * 1000, FRAMES_PER_TASK = 256 };

typedef struct {
    const dr_folder_plan *folder;
    uint64_t *stamps, *sizes;
} stamp_job;

static dr_status stamp_images(void *context, size_t task, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    (void)slot;
    const stamp_job *stamping = context;
    const dr_folder_plan *folder = stamping->folder;
    for (size_t i = task * FRAMES_PER_TASK; i < DR_MIN((task + 1) * FRAMES_PER_TASK, folder->frame_count); i++) {
        dr_image_stamp stamp;
        DR_TRY(dr_source_image_stamp(folder->dataset->source, dr_planned_frame(folder, i), &stamp, err));
        stamping->stamps[i] = stamp.content;
        stamping->sizes[i] = stamp.size;
        folder->image_versions[i] = stamp.version;
    }
    return DR_OK;
}

static uint64_t estimate_record_bytes(const dr_plan *plan, const dr_dataset_plan *dataset, uint64_t image_bytes) {
    enum { KEYS_AND_BOXES = 1000 };
    enum { HEIGHT, WIDTH };
    const int64_t *size = dataset->frame.size[0] ? dataset->frame.size : dataset->frame.tiling.size;
    if (plan->settings.layout == DR_LAYOUT_TENSORS) return dr_tensors_bytes(dataset->schema);
    /* A compressed picture takes about a byte a pixel: a JPEG less, a PNG more. */
    return KEYS_AND_BOXES + (size[HEIGHT] ? (uint64_t)(size[HEIGHT] * size[WIDTH]) : image_bytes);
}

static uint64_t estimate_mask_bytes(const dr_dataset_plan *dataset, const dr_source_frame *frame) {
    enum { OUTLINE_BYTES = 500, PNG_BYTES = 1000, PIXELS_FOR_A_BYTE = 1000 };
    uint64_t pixels = (uint64_t)(dataset->frame.size[0] * dataset->frame.size[1]);
    uint64_t each = dataset->shapes.has[DR_MASKS] ? OUTLINE_BYTES : 0;
    if (pixels == 0) pixels = (uint64_t)frame->declared_size[0] * frame->declared_size[1];
    if (dataset->shape_layout.fields[DR_KEY_MASK_PNGS].name) each += PNG_BYTES + pixels / PIXELS_FOR_A_BYTE;
    return each * frame->box_count;
}

static uint64_t mean_record_bytes(const dr_plan *plan, const dr_folder_plan *folder, const uint64_t *sizes) {
    uint64_t total = 0;
    for (size_t i = 0; i < folder->frame_count; i++) total += sizes[i];
    uint64_t image_bytes = total / DR_MAX(folder->frame_count, 1);
    return DR_MAX(estimate_record_bytes(plan, folder->dataset, image_bytes), image_bytes);
}

static dr_status cut_shards(dr_plan *plan, dr_folder_plan *folder, const uint64_t *sizes, dr_error *err) {
    const char *only_drive = dr_arena_printf(&plan->arena, "%s00", folder->dataset->settings->name);
    dr_shard_plan *shard = NULL;
    uint64_t bytes = 0;
    for (size_t position = 0, number = 0; position < folder->frame_count; position++) {
        uint32_t drive = dr_planned_frame(folder, position)->drive;
        bool new_drive = !shard || drive != dr_planned_frame(folder, position - 1)->drive;
        if (new_drive ||
            (plan->settings.shard_size ? shard->count == (size_t)plan->settings.shard_size : bytes >= SHARD_BYTES)) {
            const char *drive_name = folder->split->drives.count ? folder->split->drives.items[drive] : only_drive;
            number = new_drive ? 0 : number + 1;
            bytes = 0;
            shard = DR_PUSH(&folder->shards);
            if (!shard) return dr_fail_nomem(err);
            const char *name = dr_arena_printf(&plan->arena, "%s_shard_%05zu.tfrecord", drive_name, number);
            *shard = (dr_shard_plan){.name = name, .first = position};
        }
        shard->count++;
        bytes += estimate_record_bytes(plan, folder->dataset, sizes[position]);
        bytes += estimate_mask_bytes(folder->dataset, dr_planned_frame(folder, position));
    }
    return dr_arena_status(&plan->arena, err);
}

dr_status dr_plan_shards(dr_plan *plan, dr_folder_plan *folder, dr_error *err) {
    folder->image_versions = dr_arena_alloc(&plan->arena, folder->frame_count, sizeof *folder->image_versions);
    uint64_t *memory = folder->image_versions ? calloc(folder->frame_count, 2 * sizeof *memory) : NULL;
    if (!memory) return dr_fail_nomem(err);
    stamp_job stamping = {.folder = folder, .stamps = memory, .sizes = memory + folder->frame_count};
    size_t tasks = (folder->frame_count + FRAMES_PER_TASK - 1) / FRAMES_PER_TASK;
    dr_ordered_job job = {.count = tasks,
                          .threads = plan->options.threads,
                          .make = stamp_images,
                          .context = &stamping,
                          .poll = plan->poll};
    dr_status st = dr_ordered_run(&job, err);
    if (st == DR_OK && !folder->shards.count) st = cut_shards(plan, folder, stamping.sizes, err);
    if (st == DR_OK) folder->record_bytes = mean_record_bytes(plan, folder, stamping.sizes);
    if (st == DR_OK) st = dr_fingerprint_folder(plan, folder, stamping.stamps, err);
    free(memory);
    return st;
}

/* Round-robin across all folders, so that many small folders do not all go to the first part. */
void dr_plan_deal_parts(dr_plan *plan) {
    const dr_build_options *options = &plan->options;
    uint64_t assigned = 0;
    for (size_t i = 0; options->part_count && i < plan->folders.count; i++) {
        DR_EACH_SHARD(shard, &plan->folders.items[i]) {
            if (assigned % options->part_count != options->part) shard->state = DR_SHARD_ELSEWHERE;
            assigned++;
        }
    }
    if (options->part_count && assigned <= options->part)
        dr_plan_warn(plan,
                     "part %" PRIu64 " has nothing to do, as there %s only %" PRIu64 " %s; `shard_size` makes more",
                     options->part, assigned == 1 ? "is" : "are", assigned, assigned == 1 ? "shard" : "shards");
}
