#include <detrec/build.h>

#include "base/number.h"
#include "base/threads.h"
#include "base/utf8.h"
#include "build/folder.h"

typedef struct {
    dr_plan plan;
    bool stop_asked;
    dr_style style;
    dr_buf report, warnings;
    dr_json json, warnings_json;
    size_t folders_done;
} build_run;

static bool send(build_run *run, dr_build_event event) {
    const dr_build_options *options = &run->plan.options;
    if (options->on_event && !run->stop_asked) options->on_event(options->context, &event);
    if (options->should_cancel && !run->stop_asked) run->stop_asked = options->should_cancel(options->context);
    return !run->stop_asked;
}

static bool tell_planning(void *run) { return send(run, (dr_build_event){DR_BUILD_PLANNING, ""}); }

static bool tell_progress(void *run, const dr_folder_plan *folder, uint64_t done) {
    return send(run, (dr_build_event){DR_BUILD_PROGRESS, folder->name, done, folder->frame_count});
}

static void warn(void *context, const char *text) {
    build_run *run = context;
    dr_json_text(&run->warnings_json, NULL, text);
    send(run, (dr_build_event){DR_BUILD_WARNING, text});
}

static void report_as_json(build_run *run, const dr_folder_plan *folder, const char *path,
                           const dr_folder_result *result) {
    static const char *const outcomes[] = {"built", "current", "dry_run"};
    dr_json *json = &run->json;
    dr_json_map_block(json, NULL);
    dr_json_text(json, "path", path);
    dr_json_text(json, "dataset", folder->dataset->settings->name);
    dr_json_text(json, "split", folder->settings.name);
    dr_json_text(json, "outcome", outcomes[result->outcome]);
    dr_json_count(json, "shards", result->shards);
    dr_json_count(json, "kept_shards", result->kept_shards);
    dr_json_count(json, "bytes", result->bytes);
    dr_json_texts(json, "classes", run->plan.classes, run->plan.class_count);
    dr_json_map_block(json, "counts");
    dr_counts_write(&result->counts, json);
    dr_json_close(json);
    dr_json_close(json);
}

static void report_as_text(build_run *run, const char *path, const dr_folder_result *result) {
    static const char *const outcomes[] = {"built", "current, so skipped", "dry run, nothing written"};
    dr_buf *out = &run->report;
    dr_buf_printable(out, dr_bytes_of(path));
    dr_buf_printf(out, ": %s; %" PRIu64 " %s", outcomes[result->outcome], result->shards,
                  result->shards == 1 ? "shard" : "shards");
    if (result->kept_shards) dr_buf_printf(out, " (%" PRIu64 " kept from an earlier run)", result->kept_shards);
    if (result->outcome != DR_OUTCOME_DRY_RUN) {
        dr_buf_puts(out, ", ");
        dr_buf_byte_size(out, result->bytes);
    }
    dr_buf_puts(out, "\n");
    dr_counts_describe(&result->counts, run->plan.classes, run->plan.class_count, out);
}

static dr_status build_folder(build_run *run, const dr_folder_plan *folder, dr_error *err) {
    dr_folder_result result = {0};
    dr_path path = dr_path_join(run->plan.settings.output, folder->name);
    dr_status st = dr_folder_build(&run->plan, folder, (dr_progress){tell_progress, run}, &result, err);
    if (st == DR_OK) {
        if (folder->split->labelled && result.counts.totals[DR_BOXES_WRITTEN] == 0)
            dr_plan_warn(&run->plan, "%s has no boxes at all", folder->name);
        if (run->style == DR_STYLE_JSON)
            report_as_json(run, folder, path.text, &result);
        else
            report_as_text(run, path.text, &result);
        run->folders_done++;
    }
    dr_counts_free(&result.counts);
    return st;
}

static dr_status build_all(build_run *run, const dr_config *config, const dr_build_options *options, dr_error *err) {
    dr_plan *plan = &run->plan;
    DR_TRY(dr_copy_options(&plan->options, sizeof plan->options, options, err));
    if (plan->options.threads > DR_MAX_THREADS)
        return dr_fail(err, DR_ERR_ARGUMENT, "threads: at most %d", DR_MAX_THREADS);
    if (plan->options.threads == 0) plan->options.threads = dr_cpu_count();
    plan->poll = (dr_poll){tell_planning, run};
    plan->warn = warn;
    DR_TRY(dr_plan_make(plan, config, err));
    /* A stale last folder is refused before hours go into the first. */
    for (size_t i = 0; !plan->options.dry_run && i < plan->folders.count; i++)
        DR_TRY(dr_folder_check_final(plan, &plan->folders.items[i], err));
    for (size_t i = 0; i < plan->folders.count; i++) DR_TRY(build_folder(run, &plan->folders.items[i], err));
    return DR_OK;
}

dr_status dr_build(const dr_config *config, const dr_build_options *options, dr_style style, char **report,
                   dr_error *err) {
    build_run run = {.style = style, .json = {&run.report}, .warnings_json = {&run.warnings}};
    dr_json_list(&run.warnings_json, NULL);
    if (style == DR_STYLE_JSON) {
        dr_json_map_block(&run.json, NULL);
        dr_json_list_block(&run.json, "folders");
    }
    dr_status st = build_all(&run, config, options, err);
    if (style == DR_STYLE_JSON) {
        dr_json_close(&run.warnings_json);
        dr_json_close(&run.json);
        dr_json_raw(&run.json, "warnings", dr_buf_bytes(&run.warnings));
        dr_json_close(&run.json);
        run.report.failed |= run.warnings.failed;
    }
    if (report) *report = NULL;
    if (report && run.folders_done && dr_buf_take_text(&run.report, report, NULL) != DR_OK && st == DR_OK)
        st = dr_fail_nomem(err);
    dr_buf_free(&run.report);
    dr_buf_free(&run.warnings);
    dr_plan_free(&run.plan);
    return st;
}
