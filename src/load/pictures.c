/* Reads a frame, raises the load's warnings about it, decodes it at the least size that will do, and keeps it. */
#include "load/pictures.h"

#include "image/channels.h"
#include "image/resize.h"
#include "load/load.h"

/* What a kept picture takes beside its pixels, boxes and ids, at a guess that errs high. */
enum { BYTES_BESIDE = 1024 };

dr_picture_reader dr_picture_reader_make(dr_load *load) {
    dr_picture_reader reader = {
        .load = load, .stored = dr_stored_frame_make(), .cutter = dr_picture_cutter_make(&load->frames.frame)};
    reader.stored.wants_labels_only = load->frames.image.values == DR_IMAGE_NONE;
    reader.stored.shapes.fills_corners = true;
    if (dr_frame_plan_has_fields(&load->frames)) reader.stored.shapes.wanted = &load->frames.fields.schema;
    return reader;
}

void dr_picture_reader_release(dr_picture_reader *reader) { dr_decoder_release(&reader->stored.decoder); }

void dr_picture_reader_free(dr_picture_reader *reader) {
    dr_stored_frame_free(&reader->stored);
    dr_picture_cutter_free(&reader->cutter);
    free(reader->boxes.items);
    dr_buf_free(&reader->pixels);
    dr_buf_free(&reader->scratch);
    dr_counts_free(&reader->picture.counts);
}

/* ---- Labels */

static dr_status warn(dr_picture_reader *r, const dr_problem *problem, dr_error *err) {
    dr_error warning;
    if (!dr_warning_is_new(&r->load->warnings, problem->kind)) return DR_OK;
    dr_error_set(&warning, DR_ERR_DATA, "%s (later cases are not told)", problem->text);
    dr_stored_frame_blame(&r->stored, &warning);
    return dr_warning_raise(&r->load->warnings, problem->kind, warning.message, err);
}

static dr_status count_and_warn(dr_picture_reader *r, dr_error *err) {
    const dr_counts *made = r->stored.made.counts;
    dr_counts *counts = &r->picture.counts;
    dr_counts_clear(counts);
    /* A build of the dataset would have dropped or repaired these on the way to the record. */
    if (made) counts->totals[DR_BOXES_READ] = made->totals[DR_BOXES_READ] - made->totals[DR_BOXES_WRITTEN];
    for (dr_group group = 0; made && group < DR_GROUP_COUNT; group++)
        if (group != DR_BY_CLASS && group != DR_SHAPES) dr_counts_merge_group(counts, made, group);
    for (size_t i = 0; i < r->stored.problems.count; i++) {
        const dr_problem *problem = &r->stored.problems.items[i];
        if (problem->kind == DR_PROBLEM_TURNED) dr_counts_add(counts, DR_FRAMES_REPAIRED, "turned_upright", 1);
        /* Boxes with bad edges need no warning, since the steps count them. */
        if (problem->kind < DR_PROBLEM_REVERSED) DR_TRY(warn(r, problem, err));
    }
    return dr_counts_status(counts, err);
}

/* A record that was fitted does not state its source's size, but its way back does, if both ends were treated alike. */
static size_t source_length(const dr_load_picture *picture, size_t axis) {
    if (!picture->has_to_source) return picture->base.size[axis];
    return (size_t)fmin(fmax(round(picture->to_source[axis] + 2.0 * picture->to_source[axis + 2]), 1), DR_MAX_SIDE);
}

/* The tensors layout stores only the frame's own id. */
static dr_bytes source_id_of(const dr_stored_frame *stored) {
    if (stored->record.original_id.size) return stored->record.original_id;
    return stored->part->store->manifest.has_tiles ? dr_window_picture_id(stored->id) : stored->id;
}

static dr_status read_labels(dr_picture_reader *r, const dr_frameset_part *part, const dr_record *record,
                             dr_error *err) {
    const dr_stored_frame *stored = &r->stored;
    DR_TRY(dr_stored_frame_read(&r->stored, part, record, err));
    DR_TRY(dr_stored_frame_refuse(stored, err));
    r->boxes.count = 0;
    for (size_t i = 0; i < stored->record.boxes.count; i++) {
        dr_box *box = DR_PUSH(&r->boxes);
        if (!box) return dr_fail_nomem(err);
        *box = dr_stored_frame_box(stored, i, stored->size);
        box->coverage = box->area > 0 && dr_box_area(box) > 0 ? (float)(box->area / dr_box_area(box)) : 1;
    }
    r->picture = (dr_load_picture){.base = {.size = {stored->size[0], stored->size[1]},
                                            .boxes = r->boxes.items,
                                            .box_count = r->boxes.count,
                                            .shapes = dr_stored_frame_shapes(stored)},
                                   .id = stored->id,
                                   .source_id = source_id_of(stored),
                                   .has_to_source = stored->record.has_to_source,
                                   .counts = r->picture.counts};
    memcpy(r->picture.to_source, stored->record.to_source, sizeof r->picture.to_source);
    for (size_t axis = 0; axis < 2; axis++) r->picture.source_size[axis] = source_length(&r->picture, axis);
    return DR_OK;
}

/* ---- Pixels */

/* It follows from the settings and the size alone, so a cache changes no result. */
static unsigned halvings_for(const dr_load *load, const dr_recipe *recipe, const size_t size[2]) {
    unsigned halvings = 0;
    if (!recipe->kind || load->frames.frame.tiling.size[0]) return 0;
    double scale = recipe->kind->most_scale(recipe, &load->frames.recipe_sizing, size);
    while (scale * (double)((size_t)2 << halvings) <= 1) halvings++;
    return halvings;
}

static size_t halved(size_t length, unsigned halvings) { return ((length - 1) >> halvings) + 1; }

/* Does the halvings that the codec could not. */
static dr_status reduce(dr_picture_reader *r, dr_pixels *pixels, dr_error *err) {
    const size_t *size = r->picture.base.size;
    dr_image from = pixels->image;
    size_t height = halved(size[0], r->picture.halvings), width = halved(size[1], r->picture.halvings);
    if (from.height == height && from.width == width) return DR_OK;
    DR_TRY(dr_image_make(&r->pixels, height, width, &pixels->image, err));
    pixels->scale.y *= (double)height / (double)from.height;
    pixels->scale.x *= (double)width / (double)from.width;
    return dr_resize_area(from, pixels->image, r->stored.decoder.cpu, &r->scratch, err);
}

static dr_status read_pixels(dr_picture_reader *r, const dr_recipe *recipe, dr_error *err) {
    dr_stored_frame *stored = &r->stored;
    dr_pixels *pixels = &r->picture.base.pixels;
    stored->header.halvings = r->picture.halvings = halvings_for(r->load, recipe, stored->size);
    DR_TRY(dr_stored_frame_decode(stored, &pixels->image, err));
    DR_TRY(dr_stored_frame_refuse(stored, err));
    unsigned done = 0;
    while (halved(stored->size[0], done) > pixels->image.height || halved(stored->size[1], done) > pixels->image.width)
        done++;
    pixels->scale.x = pixels->scale.y = 1.0 / (double)((size_t)1 << done);
    DR_TRY(reduce(r, pixels, err));
    if (r->load->frames.frame.bgr == stored->part->is_bgr) return DR_OK;
    if (pixels->image.pixels == stored->record.image.data) { /* A record's own bytes are not ours to change. */
        dr_image raw = pixels->image;
        DR_TRY(dr_image_make(&r->pixels, raw.height, raw.width, &pixels->image, err));
        dr_image_copy(raw, pixels->image);
    }
    dr_image_swap_red_blue(pixels->image, stored->decoder.cpu);
    return DR_OK;
}

/* ---- Keeping */

static size_t bytes_of(const dr_load_picture *picture) {
    dr_image image = picture->base.pixels.image;
    return picture->base.box_count * sizeof(dr_box) + picture->base.shapes.size + picture->id.size +
           picture->source_id.size + image.height * image.width * 3 + DR_BUF_SLACK;
}

static uint8_t *put(uint8_t **next, const void *data, size_t size) {
    uint8_t *start = *next;
    if (size) memcpy(start, data, size);
    *next += size;
    return start;
}

dr_status dr_picture_keep(const dr_load_picture *picture, dr_pool *pool, dr_kept_picture **out, dr_error *err) {
    dr_element *memory = dr_element_alloc(DR_ELEMENT_ARRAY, sizeof **out + bytes_of(picture), pool);
    if (!memory) return dr_fail_nomem(err);
    dr_kept_picture *kept = *out = memory->array.data;
    *kept = (dr_kept_picture){.base = *picture, .memory = memory};
    dr_load_picture *copy = &kept->base;
    uint8_t *next = (uint8_t *)(kept + 1);
    copy->base.boxes = (const dr_box *)put(&next, picture->base.boxes, picture->base.box_count * sizeof(dr_box));
    copy->base.shapes.data = put(&next, picture->base.shapes.data, picture->base.shapes.size);
    copy->id.data = put(&next, picture->id.data, picture->id.size);
    copy->source_id.data = put(&next, picture->source_id.data, picture->source_id.size);
    copy->base.pixels.image.pixels = next;
    copy->base.pixels.image.stride = picture->base.pixels.image.width * 3;
    dr_image_copy(picture->base.pixels.image, copy->base.pixels.image);
    copy->counts = (dr_counts){0};
    dr_counts_merge(&copy->counts, &picture->counts);
    return DR_OK;
}

void dr_kept_picture_free(dr_kept_picture *picture) {
    if (!picture) return;
    dr_counts_free(&picture->base.counts);
    dr_element_free(picture->memory);
}

/* The cache is only a help, so a picture that finds no room or no memory is simply left out. */
static const dr_load_picture *offer(dr_picture_cache *cache, uint64_t index, const dr_load_picture *picture) {
    int64_t bytes = (int64_t)bytes_of(picture) + BYTES_BESIDE;
    dr_kept_picture *kept = NULL;
    if (cache->room < bytes) return picture;
    if (atomic_fetch_sub(&cache->room, bytes) >= bytes && dr_picture_keep(picture, NULL, &kept, NULL) == DR_OK &&
        atomic_compare_exchange_strong(&cache->pictures[index], &(dr_kept_picture *){NULL}, kept))
        return &kept->base;
    dr_kept_picture_free(kept);
    cache->room += bytes;
    return picture;
}

const dr_load_picture *dr_picture_cached(const dr_load *load, uint64_t index, const dr_recipe *recipe) {
    const dr_kept_picture *kept = index < load->cache.count ? load->cache.pictures[index] : NULL;
    return kept && kept->base.halvings == halvings_for(load, recipe, kept->base.base.size) ? &kept->base : NULL;
}

dr_status dr_picture_read(dr_picture_reader *reader, const dr_record *record, const dr_recipe *recipe,
                          const dr_load_picture **out, dr_error *err) {
    dr_picture_cache *cache = &reader->load->cache;
    uint64_t index;
    const dr_frameset_part *part = dr_frameset_locate(reader->load->set, record, &index);
    *out = dr_picture_cached(reader->load, index, recipe);
    if (*out) return DR_OK;
    DR_TRY(read_labels(reader, part, record, err));
    reader->picture.index = index;
    if (!reader->stored.wants_labels_only) DR_TRY(read_pixels(reader, recipe, err));
    DR_TRY(count_and_warn(reader, err));
    *out = index < cache->count && !cache->pictures[index] ? offer(cache, index, &reader->picture) : &reader->picture;
    return DR_OK;
}

dr_status dr_picture_cache_open(dr_picture_cache *cache, uint64_t count, int64_t bytes, dr_error *err) {
    if (bytes == 0 || count == 0) return DR_OK;
    cache->pictures = calloc(count, sizeof *cache->pictures);
    if (!cache->pictures) return dr_fail_nomem(err);
    cache->count = count;
    cache->room = bytes;
    return DR_OK;
}

void dr_picture_cache_close(dr_picture_cache *cache) {
    for (size_t i = 0; i < cache->count; i++) dr_kept_picture_free(cache->pictures[i]);
    free((void *)cache->pictures);
}
