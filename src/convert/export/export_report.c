/* An export's accounts, and what its format could not hold. */
#include "convert/export/export.h"

#include "base/utf8.h"

static const char *const change_names[DR_CHANGE_COUNT] = {[DR_CHANGE_ROUNDED] = "rounded_to_pixels",
                                                          [DR_CHANGE_NOT_DIFFICULT] = "difficult_not_marked",
                                                          [DR_CHANGE_JOINED] = "parts_joined",
                                                          [DR_CHANGE_BOX_AS_OUTLINE] = "box_as_outline",
                                                          [DR_CHANGE_OUTLINE_CLIPPED] = "outline_clipped"};

/* The shapes and attributes of all datasets that are not written. Gives their number. */
static size_t find_unwritten(const dr_export_job *job, const char *names[DR_MOST_SCHEMA_NAMES]) {
    const dr_plan *plan = &job->run.plan;
    size_t count = 0;
    DR_EACH_OF(dataset, plan->datasets, plan->settings.dataset_count) {
        const char *own[DR_MOST_SCHEMA_NAMES];
        size_t own_count = dr_unkept_names(plan, dataset, own);
        for (size_t i = 0; i < own_count && count < DR_MOST_SCHEMA_NAMES; i++) {
            size_t known = 0;
            while (known < count && !dr_streq(names[known], own[i])) known++;
            if (known == count) names[count++] = own[i];
        }
    }
    return count;
}

static void write_json(const dr_export_job *job, bool is_sidecar, dr_buf *out) {
    const char *unwritten[DR_MOST_SCHEMA_NAMES];
    size_t unwritten_count = find_unwritten(job, unwritten);
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_count(&json, "export_version", 1);
    if (!is_sidecar) dr_json_text(&json, "path", job->run.plan.settings.output);
    dr_json_text(&json, "to", job->writer->name);
    dr_json_texts(&json, "classes", job->set.classes, job->set.class_count);
    dr_json_texts(&json, "not_written", unwritten, unwritten_count);
    dr_json_map_block(&json, "splits");
    for (size_t i = 0; i < job->set.split_count; i++) {
        dr_json_map_block(&json, job->set.splits[i].name);
        dr_counts_write(&job->splits[i].counts, &json);
        dr_json_map(&json, "changed");
        for (size_t k = 0; k < DR_CHANGE_COUNT; k++)
            if (job->splits[i].changes[k]) dr_json_count(&json, change_names[k], job->splits[i].changes[k]);
        dr_json_close(&json);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    if (!is_sidecar) dr_json_texts(&json, "warnings", job->run.warnings.items, job->run.warnings.count);
    dr_json_close(&json);
}

static void write_text(const dr_export_job *job, dr_buf *out) {
    const dr_plan *plan = &job->run.plan;
    for (size_t i = 0; i < job->set.split_count; i++) {
        dr_buf_printable(out, dr_bytes_of(plan->settings.output));
        dr_buf_printf(out, ": %s, as %s\n", job->set.splits[i].name, job->writer->name);
        dr_counts_describe(&job->splits[i].counts, plan->classes, plan->class_count, out);
        for (size_t k = 0; k < DR_CHANGE_COUNT; k++)
            if (job->splits[i].changes[k])
                dr_buf_printf(out, "    changed        %s %" PRIu64 "\n", change_names[k], job->splits[i].changes[k]);
    }
    const char *unwritten[DR_MOST_SCHEMA_NAMES];
    size_t count = find_unwritten(job, unwritten);
    if (count == 0) return;
    dr_buf_puts(out, "Not written: ");
    dr_shape_names_write(unwritten, count, out);
    dr_buf_printf(out, " (%s)\n", job->writer->holds);
}

void dr_export_write_report(const dr_export_job *job, dr_style style, bool is_sidecar, dr_buf *out) {
    if (style == DR_STYLE_JSON)
        write_json(job, is_sidecar, out);
    else
        write_text(job, out);
}
