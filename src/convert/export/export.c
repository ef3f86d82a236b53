/* dr_export(): plans as a build does, with what the format can hold, and publishes the folder. */
#include "convert/export/export.h"

#include "base/words.h"
#include "convert/notes.h"
#include "convert/own_source.h"

static dr_status choose(const char *key, const char *word, const char *const *known, size_t count, size_t *out,
                        dr_error *err) {
    ptrdiff_t match = dr_match_word(word, known, count);
    *out = (size_t)DR_MAX(match, 0);
    if (match >= 0) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "export: `%s` cannot be '%s'; %s", key, word,
                   dr_hint_for(word, known, count).text);
}

static dr_status take_options(dr_export_job *job, const dr_export_options *theirs, dr_error *err) {
    static const char *const tasks[] = {"detect", "segment", "pose", "obb"};
    const dr_format_writer *const writers[] = {&dr_coco_writer, &dr_yolo_writer, &dr_voc_writer, &dr_kitti_writer};
    const char *formats[DR_COUNT(writers)];
    dr_export_options options;
    size_t number;
    DR_TRY(dr_copy_options(&options, sizeof options, theirs, err));
    for (size_t i = 0; i < DR_COUNT(writers); i++) formats[i] = writers[i]->name;
    DR_TRY(choose("to", options.to ? options.to : "", formats, DR_COUNT(formats), &number, err));
    job->writer = writers[number];
    job->links = options.link;
    if (options.task) {
        DR_TRY(choose("task", options.task, tasks, DR_COUNT(tasks), &number, err));
        job->set.task = DR_TASK_DETECT + number;
        if (job->set.task != DR_TASK_DETECT && !(job->writer->tasks >> job->set.task & 1))
            return dr_fail(err, DR_ERR_ARGUMENT, "export: the format %s has no task %s", job->writer->name,
                           tasks[number]);
    }
    DR_TRY(dr_run_take_options(&job->run, options.build, err));
    const dr_build_options *build = &job->run.plan.options;
    if (!build->dry_run && !build->part_count && !build->commit && !build->update) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "an export has no dry run, parts or update");
}

/* A task's shape must be there, as must an attribute of `keep`. The rest is written where it is. */
static dr_status choose_shapes(dr_export_job *job, dr_error *err) {
    static const int of_task[] = {[DR_TASK_ANY] = -1,
                                  [DR_TASK_DETECT] = -1,
                                  [DR_TASK_SEGMENT] = DR_MASKS,
                                  [DR_TASK_POSE] = DR_KEYPOINTS,
                                  [DR_TASK_OBB] = DR_ORIENTED};
    const dr_format_writer *writer = job->writer;
    dr_plan *plan = &job->run.plan;
    dr_shape_schema *keep = &plan->settings.keep;
    for (int field = 0; field < DR_SHAPE_FIELD_COUNT; field++) {
        plan->optional.has[field] = job->set.task == DR_TASK_ANY && writer->usual_shapes >> field & 1;
        keep->has[field] = plan->optional.has[field] || field == of_task[job->set.task];
    }
    if (!writer->holds_any_attribute) keep->attribute_count = 0;
    for (const char *const *name = writer->attributes; job->set.task == DR_TASK_ANY && name && *name; name++) {
        DR_TRY(dr_shape_schema_want(keep, *name, err));
        DR_TRY(dr_shape_schema_want(&plan->optional, *name, err));
    }
    return DR_OK;
}

static dr_status plan_export(dr_export_job *job, const dr_config *config, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    dr_settings *settings = &plan->settings;
    DR_TRY(dr_settings_read(config, plan->options.next_frame != NULL, &plan->arena, settings, err));
    dr_status st = dr_staging_aim(&job->staging, settings->output, plan->options.force ? DR_EXPORT_SIDECAR : NULL, err);
    if (st == DR_ERR_CONFLICT && dr_is_file(dr_path_join(settings->output, DR_EXPORT_SIDECAR).text))
        dr_error_advise(err, "--force replaces an earlier export");
    DR_TRY(st);
    settings->layout = DR_LAYOUT_ENCODED;
    settings->compression = DR_COMPRESSION_NONE;
    DR_EACH_OF(dataset, settings->datasets, settings->dataset_count) {
        dataset->frame.bgr = false;
        dataset->frame.stores_edges = true;
        dataset->frame.drop_crowds = !job->writer->holds_crowds;
    }
    DR_TRY(choose_shapes(job, err));
    DR_TRY(dr_plan_list_folders(plan, err));
    DR_TRY(dr_plan_fill_folders(plan, err));
    dr_workspace replaced = {.final = job->staging.final};
    if (job->staging.replaces) DR_TRY(dr_refuse_own_source(plan, &replaced, err));
    return dr_export_name_all(job, err);
}

static dr_status create_text(const dr_export_job *job, const char *name, dr_buf *text, dr_error *err) {
    DR_TRY(dr_buf_status(text, err));
    DR_TRY(dr_file_create(dr_path_join(job->staging.work.text, name).text, dr_buf_bytes(text), err));
    dr_buf_clear(text);
    return DR_OK;
}

static dr_status write_all(dr_export_job *job, dr_buf *text, dr_error *err) {
    const char *work = job->staging.work.text;
    DR_TRY(dr_staging_open(&job->staging, "export", err));
    DR_TRY(dr_output_open(&job->notes, dr_path_join(work, DR_NOTES_NAME).text, err));
    for (size_t i = 0; i < job->set.split_count; i++) DR_TRY(dr_export_write_split(job, i, err));
    DR_TRY(dr_output_commit(&job->notes, err));
    if (job->writer->write_set) {
        job->writer->write_set(&job->set, text);
        DR_TRY(create_text(job, job->writer->set_file, text, err));
    }
    dr_export_write_report(job, DR_STYLE_JSON, true, text);
    DR_TRY(create_text(job, DR_EXPORT_SIDECAR, text, err));
    DR_TRY(dr_file_system_sync(work, err));
    DR_TRY(dr_poll_check(job->run.plan.poll, err));
    return dr_staging_publish(&job->staging, DR_EXPORT_SIDECAR, err);
}

dr_status dr_export(const dr_config *config, const dr_export_options *options, dr_style style, char **report,
                    dr_error *err) {
    if (report) *report = NULL;
    dr_export_job *job = calloc(1, sizeof *job);
    if (!job) return dr_fail_nomem(err);
    dr_buf text = {0};
    dr_status st = take_options(job, options, err);
    if (st == DR_OK) st = plan_export(job, config, err);
    if (st == DR_OK) st = write_all(job, &text, err);
    if (st == DR_OK && report) {
        dr_export_write_report(job, style, false, &text);
        st = dr_buf_take_text(&text, report, err);
    }
    dr_output_discard(&job->notes);
    dr_staging_close(&job->staging);
    for (size_t i = 0; job->splits && i < job->set.split_count; i++) dr_counts_free(&job->splits[i].counts);
    dr_buf_free(&text);
    dr_run_free(&job->run);
    free(job);
    return st;
}
