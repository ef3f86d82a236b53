/* Runs one task of a job on a worker machine, which writes one shard. */
#include <detrec/job.h>

#include "convert/cluster/task.h"
#include "convert/receipt.h"
#include "convert/run.h"
#include "convert/shards.h"
#include "store/manifest.h"

/* A worker without the shared file system would report good frames as bad, or write its shard to a local disk. */
static dr_status check_same_files(dr_plan *plan, const dr_workspace *space, dr_error *err) {
    dr_folder_plan *folder = plan->folders.items;
    uint64_t planned = folder->shards.items[0].fingerprint;
    if (!dr_is_folder(dr_path_join(space->work.text, DR_RECEIPT_FOLDER).text))
        return dr_fail(err, DR_ERR_NOT_FOUND,
                       "%s: this worker does not see the work folder; the output must be on a shared file system",
                       space->work.text);
    DR_TRY(dr_plan_shards(plan, folder, err));
    if (folder->shards.items[0].fingerprint == planned) return DR_OK;
    return dr_fail(err, DR_ERR_CONFLICT,
                   "%s: for %s, this worker sees other images than were planned; they have changed, or are not on a "
                   "shared file system",
                   folder->dataset->source->root, folder->shards.items[0].name);
}

static dr_status make_shard(dr_plan *plan, dr_error *err) {
    dr_workspace space = dr_workspace_at(plan->settings.output, plan->folders.items[0].name);
    space.shared = true;
    bool committed =
        !dr_path_exists(space.work.text) && dr_is_file(dr_path_join(space.final.text, DR_MANIFEST_NAME).text);
    if (committed) return DR_OK;
    DR_TRY(check_same_files(plan, &space, err));
    DR_TRY(dr_workspace_claim(&space, plan, err));
    dr_status st = dr_shards_write(plan, plan->folders.items, &space, err);
    dr_workspace_release(&space);
    return st;
}

dr_status dr_task_run(dr_bytes task, const dr_build_options *options, dr_error *err) {
    dr_run run = {0};
    dr_config *config = NULL;
    dr_status st = dr_run_take_means(&run, options, err);
    if (st == DR_OK) st = dr_config_new(&config, err);
    if (st == DR_OK) st = dr_task_unpack(task, config, &run.plan, err);
    if (st == DR_OK) st = make_shard(&run.plan, err);
    dr_run_free(&run);
    dr_config_free(config);
    return st;
}
