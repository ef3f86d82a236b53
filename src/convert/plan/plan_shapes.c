/* Which shapes and attributes each dataset's records get, and which are left behind. */
#include "base/utf8.h"
#include "convert/plan/plan.h"

dr_status dr_plan_shape_layout(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err) {
    /* Nothing but detrec reads an unwritten record. */
    bool with_pngs = !plan->settings.spares_mask_pngs && !plan->is_unwritten;
    dataset->frame.shapes = &dataset->shapes;
    return dr_shape_layout_make(&dataset->shapes, with_pngs, &plan->settings.limits, &plan->arena,
                                &dataset->shape_layout, err);
}

/* Those that have a shape may all be bad, and skipped for it. */
static void add_first_fault(const dr_source *source, dr_error *err) {
    DR_EACH_OF(split, source->splits.items, source->splits.count) {
        DR_EACH_OF(frame, split->frames.items, split->frames.count) {
            if (!frame->fault || !err) continue;
            dr_error fault, said = *err;
            (void)dr_source_fail(source, frame->fault, &fault);
            dr_error_set(err, DR_ERR_ARGUMENT, "%s (bad frames do not count, such as %s)", said.message, fault.message);
            return;
        }
    }
}

/* A name that no dataset knows is more likely a slip than a wish. */
static dr_status check_name(const dr_plan *plan, const char *name, dr_error *err) {
    const dr_dataset_plan *end = plan->datasets + plan->settings.dataset_count;
    bool is_known = false;
    for (const dr_dataset_plan *dataset = plan->datasets; dataset < end; dataset++)
        is_known |= dr_shape_schema_has(&dataset->source->shapes, name);
    const dr_source *first = plan->datasets[0].source;
    if (!is_known) {
        dr_error_set(err, DR_ERR_ARGUMENT, "%s: no object has '%s'; %s",
                     plan->datasets[0].settings->path ? first->root : "frames", name,
                     dr_shape_schema_hint(&first->shapes, name).text);
        add_first_fault(first, err);
        return DR_ERR_ARGUMENT;
    }
    for (const dr_dataset_plan *dataset = plan->datasets; dataset < end; dataset++)
        if (!dr_shape_schema_has(&dataset->source->shapes, name))
            dr_plan_warn(plan, "%s: no object has '%s', so its records lack that", dataset->settings->name, name);
    return DR_OK;
}

/* A caller who has handed shapes in would not look for them in a summary. */
static dr_status warn_of_supplied(const dr_plan *plan, const dr_dataset_plan *dataset, dr_error *err) {
    dr_buf text = {0};
    dr_describe_unkept(plan, dataset, &text);
    if (text.size) dr_plan_warn(plan, "%s: not kept: %s", dataset->settings->name, dr_buf_text(&text));
    dr_status st = dr_buf_status(&text, err);
    dr_buf_free(&text);
    return st;
}

dr_status dr_plan_shapes(dr_plan *plan, dr_error *err) {
    const dr_shape_schema *keep = &plan->settings.keep;
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = keep->is_survey ? 0 : dr_shape_schema_names(keep, names);
    for (size_t i = 0; i < count; i++)
        if (!dr_shape_schema_has(&plan->optional, names[i])) DR_TRY(check_name(plan, names[i], err));
    for (dr_dataset_plan *dataset = plan->datasets; dataset < plan->datasets + plan->settings.dataset_count;
         dataset++) {
        dataset->shapes = dr_shape_schema_select(keep, &dataset->source->shapes);
        DR_TRY(dr_plan_shape_layout(plan, dataset, err));
        if (!dataset->settings->path) DR_TRY(warn_of_supplied(plan, dataset, err));
    }
    return DR_OK;
}

size_t dr_unkept_names(const dr_plan *plan, const dr_dataset_plan *dataset, const char *names[DR_MOST_SCHEMA_NAMES]) {
    size_t all = dr_shape_schema_names(&dataset->source->shapes, names), count = 0;
    for (size_t i = 0; i < all; i++)
        if (!dr_shape_schema_has(&plan->settings.keep, names[i])) names[count++] = names[i];
    return count;
}

void dr_shape_names_write(const char *const *names, size_t count, dr_buf *out) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (size_t i = 0; i < count; i++) {
        if (i > 0) dr_buf_puts(out, ", ");
        if (names[i][strspn(names[i], plain)])
            dr_buf_quoted(out, dr_bytes_of(names[i]));
        else
            dr_buf_puts(out, names[i]);
    }
}

void dr_describe_unkept(const dr_plan *plan, const dr_dataset_plan *dataset, dr_buf *out) {
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = dr_unkept_names(plan, dataset, names);
    if (count == 0) return;
    dr_shape_names_write(names, count, out);
    dr_buf_printf(out, " (list them in `keep`%s)",
                  plan->settings.layout == DR_LAYOUT_ENCODED ? "" : ", with `layout: encoded`");
}
