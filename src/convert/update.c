/* Compares the final folder's detrec.json with the plan, shard by shard and class by class. */
#include "convert/update.h"

#include "convert/folder_files.h"
#include "convert/plan/fingerprint.h"

static dr_status mark_shards(const dr_folder_plan *folder, const dr_manifest *manifest, const char *path,
                             dr_names *stored, dr_buf *scratch, dr_error *err) {
    uint32_t number;
    DR_EACH_OF(entry, manifest->shards, manifest->shard_count) {
        if (!entry->fingerprint) continue;
        DR_TRY(dr_names_add_bytes(stored, dr_bytes_of(entry->fingerprint), sizeof(size_t), &number, err));
        *(size_t *)dr_name_value(stored->list.items[number]) = (size_t)(entry - manifest->shards);
    }
    DR_EACH_SHARD(shard, folder) {
        const size_t *index = dr_names_value_of(stored, dr_bytes_of(dr_hex_of(shard->fingerprint).text));
        if (shard->state != DR_SHARD_TO_DO || !index) continue;
        const dr_shard_entry *entry = &manifest->shards[*index];
        if (!dr_streq(entry->name, shard->name) || dr_shard_entry_check(entry, path, NULL) != DR_OK ||
            dr_check_shard_index(entry, manifest->compression == DR_COMPRESSION_NONE, path, scratch, NULL) != DR_OK)
            continue;
        shard->state = DR_SHARD_REUSED;
        shard->stored_records = entry->records;
    }
    return DR_OK;
}

dr_status dr_find_reusable_shards(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                                  dr_error *err) {
    dr_arena arena = {0};
    dr_manifest manifest;
    dr_names stored = {0};
    dr_buf scratch = {0};
    dr_status st = DR_OK;
    if (dr_manifest_load(space->final.text, &arena, &manifest, NULL) == DR_OK) {
        if (manifest.shard_count > 1 && !manifest.shards[0].fingerprint)
            dr_plan_warn(plan, "%s has no fingerprints of its shards, so this update makes them all",
                         space->final.text);
        st = mark_shards(folder, &manifest, space->final.text, &stored, &scratch, err);
    }
    dr_buf_free(&scratch);
    dr_names_free(&stored);
    dr_arena_free(&arena);
    return st;
}

static void compare_classes(const dr_plan *plan, const dr_manifest *manifest, const char *path, dr_names *now) {
    size_t moved = 0, first = 0;
    uint32_t number, first_number = 0;
    for (size_t i = 0; i < plan->class_count; i++)
        if (dr_names_add(now, plan->classes[i], &number, NULL) != DR_OK) return;
    for (size_t i = 0; i < manifest->class_count; i++) {
        if (!dr_names_find(now, manifest->classes[i], &number) || number == i || moved++ > 0) continue;
        first = i;
        first_number = number;
    }
    if (moved)
        dr_plan_warn(plan,
                     "%s: this build renumbers %zu of its classes, such as '%s' from %zu to %" PRIu32
                     ", so a model that was trained on it would name them wrongly; `classes` keeps an order",
                     path, moved, manifest->classes[first], first, first_number);
}

void dr_warn_of_renumbering(const dr_plan *plan, const dr_workspace *space) {
    dr_arena arena = {0};
    dr_manifest manifest;
    dr_names now = {0};
    if (dr_manifest_load(space->final.text, &arena, &manifest, NULL) == DR_OK)
        compare_classes(plan, &manifest, space->final.text, &now);
    dr_names_free(&now);
    dr_arena_free(&arena);
}
