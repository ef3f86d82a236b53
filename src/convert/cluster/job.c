/* The driver's side of a job: plans a build, hands out a task for each shard, and commits the result. */
#include <detrec/job.h>

#include <unistd.h>

#include "convert/cluster/serialize.h"
#include "convert/cluster/task.h"
#include "convert/folder.h"
#include "convert/run.h"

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
    bool needs_shards;
    dr_status st = dr_folder_begin(&job->run.plan, folder, space, &result, &needs_shards, err);
    dr_counts_free(&result.counts);
    if (st != DR_OK || !needs_shards) return st;
    dr_workspace_share(space);
    DR_EACH_SHARD(shard, folder) {
        if (shard->state != DR_SHARD_TO_DO) continue;
        struct job_task *task = DR_PUSH(&job->tasks);
        if (!task) return dr_fail_nomem(err);
        *task = (struct job_task){.folder = folder, .shard = shard};
    }
    return DR_OK;
}

static dr_status plan_job(dr_job *job, const dr_config *config, const dr_build_options *options, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    DR_TRY(dr_run_take_options(&job->run, options, err));
    if (plan->options.dry_run || plan->options.part_count || plan->options.commit)
        return dr_fail(err, DR_ERR_ARGUMENT, "a job cannot be a dry run, a part or a commit");
    if (!getcwd(job->directory.text, sizeof job->directory.text)) return dr_fail_errno(err, ".", "find its path");
    DR_TRY(dr_pack_config(&(dr_serializer){.out = &job->packed_config}, config, err));
    DR_TRY(dr_config_new(&job->config, err));
    DR_TRY(dr_unpack_config(&(dr_serializer){.in = dr_buf_bytes(&job->packed_config)}, job->config, err));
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

dr_status dr_job_commit(dr_job *job, const dr_build_options *options, dr_style style, char **report, dr_error *err) {
    if (report) *report = NULL;
    job->run.plan.options.commit = 1;
    DR_TRY(dr_run_take_means(&job->run, options, err));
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
