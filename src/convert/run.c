/* Runs a plan folder by folder, tells the caller of its events, and writes the report. */
#include "convert/run.h"

#include "base/threads.h"
#include "base/utf8.h"
#include "convert/folder.h"
#include "text/number.h"

static bool tell(void *context, dr_build_event event) {
    dr_run *run = context;
    const dr_build_options *options = &run->plan.options;
    if (event.kind == DR_BUILD_WARNING) {
        const char **kept = DR_PUSH(&run->warnings);
        if (kept) *kept = dr_arena_strdup(&run->plan.arena, event.text);
        run->plan.arena.failed |= !kept;
    }
    if (options->on_event && !run->stop_asked) options->on_event(options->context, &event);
    if (options->should_cancel && !run->stop_asked) run->stop_asked = options->should_cancel(options->context);
    return !run->stop_asked;
}

static bool tell_planning(void *run) { return tell(run, (dr_build_event){.kind = DR_BUILD_PLANNING, .text = ""}); }

dr_status dr_run_take_options(dr_run *run, const dr_build_options *options, dr_error *err) {
    dr_build_options *ours = &run->plan.options;
    DR_TRY(dr_copy_options(ours, sizeof *ours, options, err));
    if (ours->threads > DR_MAX_THREADS) return dr_fail(err, DR_ERR_ARGUMENT, "threads: at most %d", DR_MAX_THREADS);
    if (ours->threads == 0) ours->threads = dr_default_threads();
    if (ours->part && ours->part >= ours->part_count)
        return dr_fail(err, DR_ERR_ARGUMENT, "there is no part %" PRIu64 " among %" PRIu64 ", as they count from 0",
                       ours->part, ours->part_count);
    if (ours->commit && (ours->part_count || ours->dry_run))
        return dr_fail(err, DR_ERR_ARGUMENT, "a commit comes after the parts, and cannot be %s",
                       ours->dry_run ? "a dry run" : "one of them");
    run->plan.poll = (dr_poll){.ask = tell_planning, .context = run};
    run->plan.tell = tell;
    run->stop_asked = false;
    return DR_OK;
}

dr_status dr_run_take_means(dr_run *run, const dr_build_options *options, dr_error *err) {
    dr_build_options given, ours = run->plan.options;
    DR_TRY(dr_copy_options(&given, sizeof given, options, err));
    ours.struct_size = sizeof ours;
    ours.threads = given.threads;
    ours.context = given.context;
    ours.on_event = given.on_event;
    ours.should_cancel = given.should_cancel;
    return dr_run_take_options(run, &ours, err);
}

static void report_as_json(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                           const dr_folder_result *result, dr_json *json) {
    static const char *const outcomes[] = {"built", "current", "dry_run", "part"};
    dr_json_map_block(json, NULL);
    dr_json_text(json, "path", path);
    dr_json_text(json, "dataset", folder->dataset->settings->name);
    dr_json_text(json, "split", folder->settings.name);
    dr_json_text(json, "outcome", outcomes[result->outcome]);
    dr_json_count(json, "shards", result->shards);
    dr_json_count(json, "kept_shards", result->kept_shards);
    dr_json_count(json, "bytes", result->bytes);
    dr_json_texts(json, "classes", plan->classes, plan->class_count);
    const char *unkept[DR_MOST_SCHEMA_NAMES];
    size_t unkept_count = dr_unkept_names(plan, folder->dataset, unkept);
    if (unkept_count) dr_json_texts(json, "not_kept", unkept, unkept_count);
    dr_json_map_block(json, "counts");
    dr_counts_write(&result->counts, json);
    dr_json_close(json);
    dr_json_close(json);
}

static void report_as_text(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                           const dr_folder_result *result, dr_buf *out) {
    static const char *const outcomes[] = {"built", "current, so skipped", "dry run, nothing written",
                                           "this part is done, and --commit finishes the folder"};
    dr_buf_printable(out, dr_bytes_of(path));
    dr_buf_printf(out, ": %s; %" PRIu64 " %s", outcomes[result->outcome], result->shards,
                  result->shards == 1 ? "shard" : "shards");
    if (result->kept_shards) dr_buf_printf(out, " (%" PRIu64 " kept from an earlier run)", result->kept_shards);
    if (result->outcome != DR_OUTCOME_DRY_RUN) {
        dr_buf_puts(out, ", ");
        dr_buf_byte_size(out, result->bytes);
    }
    dr_buf_puts(out, "\n");
    if (result->counts.totals[DR_FRAMES_READ])
        dr_counts_describe(&result->counts, plan->classes, plan->class_count, out);
    const char *unkept[DR_MOST_SCHEMA_NAMES];
    if (!result->counts.totals[DR_BOXES_WRITTEN] || !dr_unkept_names(plan, folder->dataset, unkept)) return;
    dr_buf_puts(out, "  not kept         ");
    dr_describe_unkept(plan, folder->dataset, out);
    dr_buf_puts(out, "\n");
}

static dr_status run_folder(const dr_plan *plan, const dr_folder_plan *folder, dr_style style, dr_json *report,
                            dr_error *err) {
    dr_folder_result result = {0};
    dr_path path = dr_path_join(plan->settings.output, folder->name);
    dr_status st = dr_folder_build(plan, folder, &result, err);
    if (st == DR_OK && folder->split->labelled && !plan->options.part_count && !result.counts.totals[DR_BOXES_WRITTEN])
        dr_plan_warn(plan, "%s has no boxes at all", folder->name);
    if (st == DR_OK && style == DR_STYLE_JSON) report_as_json(plan, folder, path.text, &result, report);
    if (st == DR_OK && style != DR_STYLE_JSON) report_as_text(plan, folder, path.text, &result, report->out);
    dr_counts_free(&result.counts);
    return st;
}

dr_status dr_run_folders(dr_run *run, dr_style style, char **report, dr_error *err) {
    const dr_plan *plan = &run->plan;
    dr_buf text = {0};
    dr_json json = {.out = &text};
    if (style == DR_STYLE_JSON) {
        dr_json_map_block(&json, NULL);
        dr_json_list_block(&json, "folders");
    }
    /* A stale last folder is refused before hours go into the first. */
    dr_status st = plan->options.dry_run ? DR_OK : dr_folders_check(plan, err);
    if (st == DR_OK && !plan->options.dry_run && dr_plan_starts_afresh(plan)) st = dr_folders_start_afresh(plan, err);
    size_t done = 0;
    while (st == DR_OK && done < plan->folders.count) {
        st = run_folder(plan, &plan->folders.items[done], style, &json, err);
        if (st == DR_OK) done++;
    }
    if (style == DR_STYLE_JSON) {
        dr_json_close(&json);
        dr_json_texts(&json, "warnings", run->warnings.items, run->warnings.count);
        dr_json_close(&json);
    }
    text.failed |= plan->arena.failed;
    if (report && done && dr_buf_take_text(&text, report, NULL) != DR_OK && st == DR_OK) st = dr_fail_nomem(err);
    dr_buf_free(&text);
    return st;
}

void dr_run_free(dr_run *run) {
    free((void *)run->warnings.items);
    dr_plan_free(&run->plan);
}
