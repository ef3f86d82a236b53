/* Makes one split of the several that a folder's `from` lists. */
#include "convert/plan/plan.h"
#include "source/format.h"

void dr_own_split_free(dr_source_split *split) {
    if (!split) return;
    free(split->frames.items);
    free((void *)split->drives.items);
    free(split->unmatched.items);
    free(split);
}

typedef struct {
    dr_arena *arena;
    dr_source_split *pool;
    dr_names images, drives;
    dr_frame_origin *origins; /* One for each frame. */
} pooler;

/* A drive names its shards, so two may not be called alike. */
static dr_status add_drives(pooler *p, const dr_source_split *origin, dr_error *err) {
    for (size_t i = 0; i < DR_MAX(origin->drives.count, 1); i++) {
        const char *name = origin->drives.count ? origin->drives.items[i] : origin->name;
        uint32_t number;
        while (!p->arena->failed && dr_names_find(&p->drives, name, &number))
            name = dr_arena_printf(p->arena, "%s_%s", origin->name, name);
        DR_TRY(dr_names_add(&p->drives, name, &number, err));
        DR_TRY(dr_split_add_drive(p->pool, name, err));
    }
    return DR_OK;
}

/* A frame that an earlier split has too, as VOC's trainval has those of train, is taken once. */
static dr_status add_frames(pooler *p, const dr_source_split *origin, size_t first_drive, dr_error *err) {
    size_t earlier = p->images.list.count;
    DR_EACH_OF(frame, origin->frames.items, origin->frames.count) {
        uint32_t number;
        if (!frame->embedded) {
            dr_path files = dr_path_format("%s\n%s", frame->image, frame->labels ? frame->labels : "");
            DR_TRY(dr_names_add(&p->images, files.text, &number, err));
            if (number < earlier) continue;
        }
        dr_source_frame *copy = DR_PUSH(&p->pool->frames);
        if (!copy) return dr_fail_nomem(err);
        *copy = *frame;
        copy->drive += (uint32_t)first_drive;
        p->origins[p->pool->frames.count - 1] = (dr_frame_origin){.split = origin->name, .id = frame->id};
    }
    return DR_OK;
}

typedef struct {
    const char *first_origin;
    bool is_shared;
} id_use;

/* An id that several of the splits have gets its split's name before it, as in val/0001. */
static dr_status separate_ids(pooler *p, dr_names *ids, dr_error *err) {
    dr_source_frame *frames = p->pool->frames.items;
    for (size_t i = 0; i < p->pool->frames.count; i++) {
        uint32_t number;
        DR_TRY(dr_names_add_bytes(ids, dr_bytes_of(frames[i].id), sizeof(id_use), &number, err));
        id_use *use = dr_name_value(ids->list.items[number]);
        if (!use->first_origin) use->first_origin = p->origins[i].split;
        use->is_shared |= use->first_origin != p->origins[i].split;
    }
    for (size_t i = 0; i < p->pool->frames.count; i++) {
        const id_use *use = dr_names_value_of(ids, dr_bytes_of(frames[i].id));
        if (use->is_shared) frames[i].id = dr_arena_printf(p->arena, "%s/%s", p->origins[i].split, frames[i].id);
    }
    return dr_arena_status(p->arena, err);
}

static dr_status fill_pool(pooler *p, const dr_folder_plan *folder, dr_error *err) {
    dr_source_split *pool = p->pool;
    bool has_drives = false;
    for (size_t i = 0; i < folder->origin_count; i++) has_drives |= folder->origins[i]->drives.count > 0;
    for (size_t i = 0; i < folder->origin_count; i++) {
        const dr_source_split *origin = folder->origins[i];
        size_t first_drive = pool->drives.count;
        pool->name = i ? dr_arena_printf(p->arena, "%s + %s", pool->name, origin->name) : origin->name;
        pool->labelled = origin->labelled;
        if (origin->labelled != folder->origins[0]->labelled)
            return dr_fail(
                err, DR_ERR_ARGUMENT,
                "%s: of '%s' and '%s' only one has labels, so together the other's frames would pass for empty",
                folder->name, folder->origins[0]->name, origin->name);
        if (!pool->problem) pool->problem = origin->problem;
        if (has_drives) DR_TRY(add_drives(p, origin, err));
        DR_TRY(add_frames(p, origin, first_drive, err));
        DR_EACH_OF(each, origin->unmatched.items, origin->unmatched.count) {
            DR_TRY(dr_split_add_unmatched(pool, each->reason, each->amount, each->where, err));
        }
    }
    dr_names ids = {0};
    dr_status st = separate_ids(p, &ids, err);
    dr_names_free(&ids);
    return st;
}

dr_status dr_plan_pool_splits(dr_plan *plan, dr_folder_plan *folder, dr_error *err) {
    size_t most_frames = 0;
    for (size_t i = 0; i < folder->origin_count; i++) {
        DR_TRY(dr_source_load(folder->dataset->source, folder->origins[i], err));
        most_frames += folder->origins[i]->frames.count;
    }
    folder->split = folder->origins[0];
    if (folder->origin_count == 1) return DR_OK;
    folder->split = folder->own_split = calloc(1, sizeof *folder->own_split);
    pooler p = {.arena = &plan->arena, .pool = folder->split};
    folder->frame_origins = p.origins = dr_arena_alloc(&plan->arena, most_frames, sizeof *p.origins);
    if (!p.pool || !p.origins) return dr_fail_nomem(err);
    dr_status st = fill_pool(&p, folder, err);
    dr_names_free(&p.images);
    dr_names_free(&p.drives);
    return st;
}

/* Lists are made once, and a dataset goes on growing. */
void dr_plan_warn_of_unlisted(const dr_plan *plan) {
    DR_EACH_OF(dataset, plan->datasets, plan->settings.dataset_count) {
        size_t lists = 0, listed = 0, pooled = SIZE_MAX;
        DR_EACH_OF(folder, plan->folders.items, plan->folders.count) {
            if (folder->dataset != dataset || !folder->settings.is_pooled || !folder->settings.list) continue;
            lists++;
            listed += folder->frame_count;
            pooled = DR_MIN(pooled, folder->split->frames.count);
        }
        if (lists > 1 && lists == dataset->settings->split_count && listed < pooled)
            dr_plan_warn(plan, "%s: no split lists %zu of its %zu frames; `detrec split` places new ones",
                         dataset->settings->name, pooled - listed, pooled);
    }
}
