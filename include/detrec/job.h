/* A build that is planned in one process, and whose shards a scheduler has made in others. Unlike parts, those read no
 * labels. They must run the same build of detrec, and see the images and the output under the same paths. */
#ifndef DETREC_JOB_H
#define DETREC_JOB_H

#include <detrec/build.h>

typedef struct dr_job dr_job;

/* Plans as dr_build() does, and readies the work folders, which stay locked against all but parts. There is a task for
 * each shard that is not finished yet. Of `options`, which may be NULL, dry_run, part and commit must be 0. No argument
 * is retained. The caller ends *out with dr_job_free(). One thread per job at a time. */
DR_API dr_status dr_job_plan(const dr_config *config, const dr_build_options *options, dr_job **out, dr_error *err);
DR_API uint64_t dr_job_task_count(const dr_job *job);
/* The number of frames in a task, and the name of its folder, which the job owns. 0 if there is no such task. */
DR_API uint64_t dr_job_task_frames(const dr_job *job, uint64_t index, const char **folder);
/* All that dr_task_run() needs, as bytes that the job owns until its next call. They are for sending, not storing. */
DR_API dr_status dr_job_task(dr_job *job, uint64_t index, dr_bytes *task, dr_error *err);
/* Finishes the folders as dr_build() does with `commit`. Of `options` only the callbacks count. */
DR_API dr_status dr_job_commit(dr_job *job, const dr_build_options *options, dr_style style, char **report,
                               dr_error *err);
DR_API void dr_job_free(dr_job *job); /* Accepts NULL. Finished shards are kept. */

/* Makes a task's shard. Doing so twice, even at once, is harmless. A task names paths to read and write, so take it
 * only from a sender that you trust. Of `options` only `threads` and the callbacks count. */
DR_API dr_status dr_task_run(dr_bytes task, const dr_build_options *options, dr_error *err);

#endif
