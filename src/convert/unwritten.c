/* Finds which frames of a planned folder would be written, and makes the record of one on demand. */
#include "convert/unwritten.h"

#include "convert/convert.h"
#include "convert/sidecars.h"
#include "record/framing.h"
#include "text/json_read.h"
#include "text/text.h"

enum { KEPT_NOTES_BYTES = 1 << 20 };

typedef struct {
    dr_record_maker base;
    dr_shared_plan *shared;
    const dr_folder_plan *folder;
    size_t record_count;
    uint32_t *positions; /* Each record's place in the folder's order. NULL if no frame can be dropped. */
} folder_maker;

typedef struct {
    dr_converter converter;
    dr_converted converted;
} maker_memory;

void dr_shared_plan_release(dr_shared_plan *shared) {
    if (--shared->references > 0) return;
    dr_plan_free(&shared->plan);
    dr_config_free(shared->config);
    free(shared);
}

static dr_status make_record(const dr_record_maker *base, uint64_t number, bool labels_only, void **memory_address,
                             dr_made_record *out, dr_error *err) {
    const folder_maker *maker = (const folder_maker *)base;
    maker_memory *memory = *memory_address;
    if (!memory) {
        memory = *memory_address = malloc(sizeof *memory);
        if (!memory) return dr_fail_nomem(err);
        *memory = (maker_memory){.converter = dr_converter_make(NULL, NULL)};
    }
    memory->converter.plan = &maker->shared->plan;
    memory->converter.folder = maker->folder;
    memory->converter.omits_image = labels_only && maker->shared->plan.settings.layout == DR_LAYOUT_ENCODED;
    size_t position = maker->positions ? maker->positions[number] : number;
    dr_converted *made = &memory->converted;
    dr_status st = dr_convert(&memory->converter, position, &memory->converted, err);
    *out = (dr_made_record){.counts = &made->counts, .notes = dr_buf_bytes(&made->notes)};
    DR_TRY(st);
    if (made->shape_fault.size) out->shape_fault = dr_buf_text(&made->shape_fault);
    if (made->bytes.size == 0) {
        const char *image = dr_planned_frame(maker->folder, position)->image;
        return dr_fail(err, DR_ERR_CHANGED, "%s: " DR_FILE_CHANGED,
                       dr_path_join(maker->folder->dataset->source->root, image).text);
    }
    out->payload =
        (dr_bytes){.data = made->bytes.data + DR_RECORD_HEADER, .size = made->bytes.size - DR_RECORD_OVERHEAD};
    return DR_OK;
}

/* `last` is the folder that was asked about before, which mostly spares looking again. */
static bool lies_in(const dr_source *source, const char *file, const char *folder, dr_path *last) {
    dr_path parent = dr_path_parent(file);
    if (dr_streq(parent.text, last->text)) return false;
    *last = parent;
    return dr_same_file(dr_path_join(source->root, parent.text).text, folder);
}

static bool reads_from(const dr_record_maker *base, const char *folder) {
    const dr_source *source = ((const folder_maker *)base)->folder->dataset->source;
    dr_path images = {0}, labels = {0};
    for (const dr_source_split *split = source->splits.items; split < source->splits.items + source->splits.count;
         split++) {
        for (size_t i = 0; i < split->frames.count; i++) {
            const dr_source_frame *frame = &split->frames.items[i];
            if (frame->embedded) continue;
            if (lies_in(source, frame->image, folder, &images)) return true;
            if (frame->labels && dr_is_image_name(frame->labels) && lies_in(source, frame->labels, folder, &labels))
                return true;
        }
    }
    return false;
}

static void free_memory(void *address) {
    maker_memory *memory = address;
    dr_converter_free(&memory->converter);
    dr_converted_free(&memory->converted);
    free(memory);
}

static void free_maker(dr_record_maker *base) {
    folder_maker *maker = (folder_maker *)base;
    dr_counts_free(&base->counts);
    dr_buf_free(&base->notes);
    free(maker->positions);
    dr_shared_plan_release(maker->shared);
    free(maker);
}

/* ---- The survey: where the settings can drop frames, only going through them tells which remain. */

typedef struct {
    folder_maker *maker;
    dr_converter *converters;
    dr_converted *slots;
} survey;

static dr_status try_frame(void *context, size_t position, size_t worker, size_t slot, dr_error *err) {
    const survey *s = context;
    dr_status st = dr_convert(&s->converters[worker], position, &s->slots[slot], err);
    if (st != DR_ERR_DATA) return st;
    /* A bad frame that may not be skipped keeps its place, and fails when it is read. */
    dr_counts_clear(&s->slots[slot].counts);
    return DR_OK;
}

/* Only a report reads them, and it shows a few. */
static bool has_room_for_notes(const folder_maker *maker) { return maker->base.notes.size < KEPT_NOTES_BYTES; }

static dr_status keep_or_count(void *context, size_t position, size_t slot, dr_error *err) {
    const survey *s = context;
    folder_maker *maker = s->maker;
    const dr_converted *tried = &s->slots[slot];
    if (tried->counts.totals[DR_FRAMES_WRITTEN] == tried->counts.totals[DR_FRAMES_READ]) {
        maker->positions[maker->record_count++] = (uint32_t)position;
        return DR_OK;
    }
    dr_counts_merge(&maker->base.counts, &tried->counts);
    if (has_room_for_notes(maker))
        dr_buf_append(&maker->base.notes, tried->notes.data, tried->notes.size);
    else
        maker->base.more_notes += dr_count_newlines(dr_buf_bytes(&tried->notes));
    return dr_counts_status(&maker->base.counts, err);
}

static dr_status run_survey(folder_maker *maker, dr_error *err) {
    const dr_plan *plan = &maker->shared->plan;
    size_t threads = dr_converter_threads(plan, maker->folder), slot_count = dr_ordered_slots(threads);
    dr_pixel_shelf shelf = {.lock = PTHREAD_MUTEX_INITIALIZER};
    survey s = {.maker = maker,
                .converters = dr_converters_make(plan, maker->folder, threads, &shelf),
                .slots = calloc(slot_count, sizeof *s.slots)};
    dr_ordered_job job = {.count = maker->folder->frame_count,
                          .threads = threads,
                          .make = try_frame,
                          .take = keep_or_count,
                          .context = &s,
                          .poll = plan->poll};
    maker->positions = calloc(job.count, sizeof *maker->positions);
    dr_status st = s.converters && s.slots && maker->positions ? dr_ordered_run(&job, err) : dr_fail_nomem(err);
    dr_converters_free(s.converters, threads);
    for (size_t i = 0; s.slots && i < slot_count; i++) dr_converted_free(&s.slots[i]);
    dr_pixel_shelf_free(&shelf);
    free(s.slots);
    return st;
}

static dr_status find_records(folder_maker *maker, dr_error *err) {
    dr_plan *plan = &maker->shared->plan;
    const dr_folder_plan *folder = maker->folder;
    const dr_frame_options *steps = &folder->dataset->frame;
    dr_error fault;
    if (plan->settings.skip_bad_frames || steps->skip_empty || steps->overflow == DR_OVERFLOW_SKIP)
        DR_TRY(run_survey(maker, err));
    else
        maker->record_count = folder->frame_count;
    if (maker->record_count == 0)
        return dr_fail(err, DR_ERR_DATA, "%s is empty: the settings drop all of its %zu frames", folder->name,
                       folder->frame_count);
    if (!plan->settings.skip_bad_frames && dr_refuse_bad_labels(folder, &fault) != DR_OK)
        maker->base.first_fault = dr_arena_strdup(&plan->arena, fault.message);
    dr_count_unmatched(folder, &maker->base.counts);
    size_t noted = 0;
    while (noted < folder->unmatched.count && has_room_for_notes(maker))
        dr_note_unmatched(folder, noted++, &maker->base.notes);
    maker->base.more_notes += folder->unmatched.count - noted;
    DR_TRY(dr_counts_status(&maker->base.counts, err));
    DR_TRY(dr_buf_status(&maker->base.notes, err));
    return dr_arena_status(&plan->arena, err);
}

/* ---- The part */

/* The store is what the folder's detrec.json would describe, but for its one shard. */
static dr_status fill_store(const folder_maker *maker, const char *path, dr_store *store, dr_error *err) {
    const char *name = dr_arena_printf(&store->arena, "%s (%s)", path, maker->folder->name);
    store->path = store->sidecar = dr_arena_strdup(&store->arena, path);
    store->files = (dr_listing){.names = dr_arena_copy(&store->arena, (const void *)&name, 1, sizeof name), .count = 1};
    store->length = (int64_t)maker->record_count;
    store->is_unwritten = true;
    DR_TRY(dr_arena_status(&store->arena, err));
    DR_TRY(dr_store_pin_files(store, err));

    dr_shard_entry shard = {.name = maker->folder->name, .records = maker->record_count};
    dr_buf text = {0};
    dr_value *document;
    dr_folder_manifest_write(&maker->shared->plan, maker->folder, &shard, 1, NULL, &text);
    dr_status st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_json_parse(dr_buf_bytes(&text), store->path, &store->arena, &document, err);
    if (st == DR_OK) st = dr_manifest_read(document, &store->arena, &store->manifest, err);
    store->schema = store->manifest.schema;
    dr_buf_free(&text);
    return st == DR_OK ? dr_arena_status(&store->arena, err) : st;
}

static dr_status add_part(dr_shared_plan *shared, const dr_folder_plan *folder, const char *path, dr_error *err) {
    folder_maker *maker = malloc(sizeof *maker);
    if (!maker) return dr_fail_nomem(err);
    *maker = (folder_maker){.base = {.make = make_record,
                                     .reads_from = reads_from,
                                     .free_memory = free_memory,
                                     .free = free_maker,
                                     .record_bytes = folder->record_bytes},
                            .shared = shared,
                            .folder = folder};
    shared->references++;
    dr_store *store = calloc(1, sizeof *store);
    maker->base.class_ids = dr_planned_class_ids(&shared->plan, folder->dataset);
    dr_status st = store && maker->base.class_ids ? find_records(maker, err) : dr_fail_nomem(err);
    if (st == DR_OK) st = fill_store(maker, path, store, err);
    if (st != DR_OK) {
        dr_store_free(store);
        free_maker(&maker->base);
        return st;
    }
    DR_TRY(dr_frameset_add_part(shared->set, NULL, store, &maker->base, err));
    dr_frameset_split split = {.name = folder->name, .stem = folder->settings.name};
    return dr_frameset_add_file(shared->set, split, err);
}

dr_status dr_add_unwritten_parts(dr_shared_plan *shared, const char *path, dr_error *err) {
    dr_plan *plan = &shared->plan;
    /* The labels and the images' headers settle every drop but that of a bad image. */
    plan->options.dry_run = !plan->settings.skip_bad_frames;
    for (size_t i = 0; i < plan->folders.count; i++) DR_TRY(add_part(shared, &plan->folders.items[i], path, err));
    plan->options.dry_run = false;
    /* A frame that goes bad from now on has its number already. */
    plan->settings.skip_bad_frames = false;
    return DR_OK;
}
