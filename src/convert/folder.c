/* Builds one output folder: checks what is there, writes the shards and sidecars, and publishes it. */
#include "convert/folder.h"

#include "convert/cluster/parts.h"
#include "convert/own_source.h"
#include "convert/shards.h"
#include "convert/sidecars.h"
#include "convert/update.h"
#include "io/output.h"

dr_status dr_folders_check(const dr_plan *plan, dr_error *err) {
    DR_TRY(dr_check_writable(plan->settings.output, err));
    for (size_t i = 0; i < plan->folders.count; i++) {
        dr_workspace space = dr_workspace_at(plan->settings.output, plan->folders.items[i].name);
        bool needs_build;
        dr_status st = dr_check_final(plan, &plan->folders.items[i], &space, NULL, &needs_build, err);
        /* Also in place of the advice to replace a stale folder. */
        if (needs_build || dr_path_exists(space.replaced.text)) DR_TRY(dr_refuse_own_source(plan, &space, err));
        DR_TRY(st);
        if (needs_build) dr_warn_of_renumbering(plan, &space);
    }
    return plan->options.commit ? dr_parts_check_complete(plan, err) : DR_OK;
}

static size_t count_shards(const dr_folder_plan *folder, dr_shard_state state) {
    size_t count = 0;
    DR_EACH_SHARD(shard, folder) { count += shard->state == state; }
    return count;
}

dr_status dr_folder_begin(const dr_plan *plan, const dr_folder_plan *folder, dr_workspace *space,
                          dr_folder_result *result, bool *needs_shards, dr_error *err) {
    bool needs_build;
    *needs_shards = false;
    DR_TRY(dr_check_final(plan, folder, space, result, &needs_build, err));
    if (needs_build) {
        DR_TRY(dr_workspace_claim(space, plan, err));
        /* Another build may have finished in between. */
        DR_TRY(dr_check_final(plan, folder, space, result, &needs_build, err));
    }
    result->outcome = needs_build ? DR_OUTCOME_BUILT : DR_OUTCOME_CURRENT;
    if (!needs_build) return DR_OK;
    /* A run that was killed while it published has left a complete folder. */
    if (!dr_plan_starts_afresh(plan) && dr_check_current(plan, folder, space->work.text, result, NULL) == DR_OK) {
        result->kept_shards = result->shards;
        return DR_OK;
    }
    DR_TRY(dr_workspace_prepare(space, plan, folder, err));
    if (plan->options.update && !plan->options.force && !plan->options.commit) {
        DR_TRY(dr_find_reusable_shards(plan, folder, space, err));
        DR_TRY(dr_shards_reuse(plan, folder, space, err));
    }
    result->kept_shards = count_shards(folder, DR_SHARD_KEPT) + count_shards(folder, DR_SHARD_REUSED);
    *needs_shards = true;
    return DR_OK;
}

dr_status dr_folders_start_afresh(const dr_plan *plan, dr_error *err) {
    for (const dr_folder_plan *folder = plan->folders.items; folder < plan->folders.items + plan->folders.count;
         folder++) {
        dr_workspace space = dr_workspace_at(plan->settings.output, folder->name);
        space.shared = plan->options.part_count > 0;
        bool begun = dr_path_exists(space.final.text) || dr_path_exists(space.work.text);
        if (!begun || !count_shards(folder, DR_SHARD_TO_DO)) continue;
        DR_TRY(dr_workspace_claim(&space, plan, err));
        dr_status st = dr_workspace_prepare(&space, plan, folder, err);
        dr_workspace_release(&space);
        DR_TRY(st);
    }
    return DR_OK;
}

static dr_status build_part(const dr_plan *plan, const dr_folder_plan *folder, dr_workspace *space,
                            dr_folder_result *result, dr_error *err) {
    space->shared = true;
    bool needs_shards = false;
    if (count_shards(folder, DR_SHARD_TO_DO)) DR_TRY(dr_folder_begin(plan, folder, space, result, &needs_shards, err));
    if (result->outcome != DR_OUTCOME_CURRENT) result->outcome = DR_OUTCOME_PART;
    if (!needs_shards) return DR_OK;
    DR_TRY(dr_shards_write(plan, folder, space, err));
    return dr_part_sum_receipts(plan, folder, space, result, err);
}

static dr_status build_whole(const dr_plan *plan, const dr_folder_plan *folder, dr_workspace *space,
                             dr_folder_result *result, dr_error *err) {
    bool needs_shards;
    DR_TRY(dr_folder_begin(plan, folder, space, result, &needs_shards, err));
    if (needs_shards) {
        if (!plan->options.commit) DR_TRY(dr_shards_write(plan, folder, space, err));
        DR_TRY(dr_sidecars_write(plan, folder, space->work.text, err));
        DR_TRY(dr_check_current(plan, folder, space->work.text, result, err));
    }
    if (result->outcome != DR_OUTCOME_CURRENT) return dr_workspace_publish(space, err);
    /* A build that was killed at its very start or end leaves a lock file, an empty work folder or the replaced one. */
    bool untidy = dr_path_exists(space->lock_path.text) || dr_path_exists(space->work.text) ||
                  dr_path_exists(space->replaced.text);
    if (space->lock < 0 && untidy) dr_workspace_claim(space, NULL, NULL);
    return space->lock < 0 ? DR_OK : dr_remove(space->replaced.text, err);
}

dr_status dr_folder_build(const dr_plan *plan, const dr_folder_plan *folder, dr_folder_result *result, dr_error *err) {
    dr_workspace space = dr_workspace_at(plan->settings.output, folder->name);
    if (plan->options.dry_run) {
        dr_warn_of_renumbering(plan, &space);
        *result = (dr_folder_result){.outcome = DR_OUTCOME_DRY_RUN, .shards = count_shards(folder, DR_SHARD_TO_DO)};
        if (!plan->options.part_count) dr_count_unmatched(folder, &result->counts);
        return dr_shards_count(plan, folder, &result->counts, err);
    }
    dr_status st = plan->options.part_count ? build_part(plan, folder, &space, result, err)
                                            : build_whole(plan, folder, &space, result, err);
    dr_workspace_release(&space);
    return st;
}
