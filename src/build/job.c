#include <detrec/job.h>

#include <unistd.h>

#include "build/folder.h"
#include "build/parcel.h"
#include "build/receipt.h"
#include "build/run.h"
#include "build/shards.h"
#include "build/task.h"

struct dr_job {
    dr_run run;
    dr_config *config; /* A copy, since the plan points into it. */
    dr_buf packed_config, packed_task;
    dr_path directory;
    DR_LIST(dr_workspace) claimed;
    DR_LIST(struct job_task {
        const dr_folder_plan *folder;
        const dr_shard_plan *shard;
    })
    tasks;
};

static dr_status add_tasks(dr_job *job, const dr_folder_plan *folder, dr_error *err) {
    dr_workspace *space = DR_PUSH(&job->claimed);
    if (!space) return dr_fail_nomem(err);
    *space = dr_workspace_at(job->run.plan.settings.output, folder->name);
    dr_folder_result result = {0};
    dr_status st = dr_folder_begin(&job->run.plan, folder, space, &result, err);
    dr_counts_free(&result.counts);
    if (st != DR_END) return st;
    dr_workspace_share(space);
    DR_EACH_SHARD(shard, folder) {
        if (shard->state != DR_SHARD_TO_DO) continue;
        struct job_task *task = DR_PUSH(&job->tasks);
        if (!task) return dr_fail_nomem(err);
        *task = (struct job_task){folder, shard};
    }
    return DR_OK;
}

static dr_status plan_job(dr_job *job, const dr_config *config, const dr_build_options *options, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    DR_TRY(dr_run_take_options(&job->run, options, err));
    if (plan->options.dry_run || plan->options.part_count || plan->options.commit)
        return dr_fail(err, DR_ERR_ARGUMENT, "a job cannot be a dry run, a part or a commit");
    if (!getcwd(job->directory.text, sizeof job->directory.text)) return dr_fail_errno(err, ".", "find its path");
    DR_TRY(dr_pack_config(&(dr_parcel){&job->packed_config}, config, err));
    DR_TRY(dr_config_new(&job->config, err));
    DR_TRY(dr_unpack_config(&(dr_parcel){.in = dr_buf_bytes(&job->packed_config)}, job->config, err));
    DR_TRY(dr_plan_make(plan, job->config, err));
    DR_TRY(dr_folders_check(plan, err));
    for (size_t i = 0; i < plan->folders.count; i++) DR_TRY(add_tasks(job, &plan->folders.items[i], err));
    return DR_OK;
}

dr_status dr_job_plan(const dr_config *config, const dr_build_options *options, dr_job **out, dr_error *err) {
    dr_job *job = calloc(1, sizeof *job);
    dr_status st = job ? plan_job(job, config, options, err) : dr_fail_nomem(err);
    if (st != DR_OK) dr_job_free(job);
    *out = st == DR_OK ? job : NULL;
    return st;
}

uint64_t dr_job_task_count(const dr_job *job) { return job->tasks.count; }

uint64_t dr_job_task_frames(const dr_job *job, uint64_t index, const char **folder) {
    *folder = index < job->tasks.count ? job->tasks.items[index].folder->name : "";
    return index < job->tasks.count ? job->tasks.items[index].shard->count : 0;
}

dr_status dr_job_task(dr_job *job, uint64_t index, dr_bytes *task, dr_error *err) {
    if (index >= job->tasks.count)
        return dr_fail(err, DR_ERR_ARGUMENT, "there is no task %" PRIu64 " among %zu", index, job->tasks.count);
    const struct job_task *wanted = &job->tasks.items[index];
    DR_TRY(dr_task_pack(&job->run.plan, dr_buf_bytes(&job->packed_config), job->directory.text, wanted->folder,
                        wanted->shard, &job->packed_task, err));
    *task = dr_buf_bytes(&job->packed_task);
    return DR_OK;
}

static void release_folders(dr_job *job) {
    for (size_t i = 0; i < job->claimed.count; i++) dr_workspace_release(&job->claimed.items[i]);
}

/* Takes only what says how the work is done and watched, and leaves what it is. */
static dr_status take_means(dr_run *run, const dr_build_options *options, dr_error *err) {
    dr_build_options given, ours = run->plan.options;
    DR_TRY(dr_copy_options(&given, sizeof given, options, err));
    ours.struct_size = sizeof ours, ours.threads = given.threads;
    ours.context = given.context, ours.on_event = given.on_event, ours.should_cancel = given.should_cancel;
    return dr_run_take_options(run, &ours, err);
}

dr_status dr_job_commit(dr_job *job, const dr_build_options *options, dr_style style, char **report, dr_error *err) {
    if (report) *report = NULL;
    job->run.plan.options.commit = 1;
    DR_TRY(take_means(&job->run, options, err));
    release_folders(job);
    return dr_run_folders(&job->run, style, report, err);
}

void dr_job_free(dr_job *job) {
    if (!job) return;
    release_folders(job);
    dr_run_free(&job->run);
    dr_config_free(job->config);
    dr_buf_free(&job->packed_config);
    dr_buf_free(&job->packed_task);
    free(job->claimed.items);
    free(job->tasks.items);
    free(job);
}

/* A machine that lacks the shared files must not pass their frames off as bad ones, nor write where nobody looks. */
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
    DR_TRY(check_same_files(plan, &space, err));
    DR_TRY(dr_workspace_claim(&space, plan, err));
    dr_status st = dr_shards_write(plan, plan->folders.items, &space, err);
    dr_workspace_release(&space);
    return st;
}

dr_status dr_task_run(dr_bytes task, const dr_build_options *options, dr_error *err) {
    dr_run run = {0};
    dr_config *config = NULL;
    dr_status st = take_means(&run, options, err);
    if (st == DR_OK) st = dr_config_new(&config, err);
    if (st == DR_OK) st = dr_task_unpack(task, config, &run.plan, err);
    if (st == DR_OK) st = make_shard(&run.plan, err);
    dr_run_free(&run);
    dr_config_free(config);
    return st;
}
