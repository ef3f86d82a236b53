/* dr_records_anchors(): one pass samples the boxes' shapes, and a second scores both sets of anchors on every box. */
#include <math.h>

#include <detrec/explore.h>

#include "base/utf8.h"
#include "frame/target_options.h"
#include "inspect/anchors/kmeans.h"
#include "inspect/figures.h"
#include "inspect/fitting.h"
#include "inspect/frame_scan.h"
#include "inspect/reservoir.h"

enum { MOST_SHAPES = 50000 };

typedef struct {
    dr_anchors_options options;
    dr_collection collection;
    dr_fitting *fittings; /* For each split. They agree in size and anchors. */
    dr_frame frame;
    dr_reservoir sample;
    dr_box_shape *shapes;
    dr_target_options fitted;
    dr_anchor_score present_score, fitted_score;
    uint64_t stored_boxes, bad_records;
} anchor_job;

static dr_status choose_fittings(anchor_job *job, dr_error *err) {
    dr_collection *c = &job->collection;
    const dr_frameset *set = c->set;
    job->fittings = dr_arena_alloc(&c->arena, set->splits.count, sizeof *job->fittings);
    if (!job->fittings) return dr_fail_nomem(err);
    for (size_t i = 0; i < set->splits.count; i++)
        DR_TRY(dr_fitting_choose(dr_collection_part_of(c, i), job->options.size, job->options.fit, &job->fittings[i],
                                 err));
    for (size_t i = 0; i < set->parts.count; i++) {
        dr_fitting fitting;
        DR_TRY(dr_fitting_choose(set->parts.items[i], job->options.size, job->options.fit, &fitting, err));
        if (dr_fittings_agree(job->fittings, &fitting)) continue;
        const dr_frameset_part *first = dr_collection_part_of(c, 0), *other = set->parts.items[i];
        bool share_name = dr_streq(dr_part_name(first), dr_part_name(other));
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: %s and %s differ in size or anchors; name one of them", c->path,
                       share_name ? dr_part_place(first).text : dr_part_name(first),
                       share_name ? dr_part_place(other).text : dr_part_name(other));
    }
    return DR_OK;
}

static dr_status take_strides(const dr_anchors_options *options, dr_target_options *fitted, dr_error *err) {
    if (options->stride_count > DR_MAX_STRIDES)
        return dr_fail(err, DR_ERR_ARGUMENT, "there can be at most %d strides", DR_MAX_STRIDES);
    fitted->stride_count = options->stride_count;
    for (size_t i = 0; i < fitted->stride_count; i++) {
        if (options->strides[i] <= (i ? options->strides[i - 1] : 0) || options->strides[i] > DR_MAX_SIDE)
            return dr_fail(err, DR_ERR_ARGUMENT, "strides must rise, from 1 to at most %d", DR_MAX_SIDE);
        fitted->strides[i] = (int64_t)options->strides[i];
    }
    if (!options->count && fitted->anchor_count % fitted->stride_count) fitted->anchor_count = 3 * fitted->stride_count;
    if (fitted->anchor_count % fitted->stride_count == 0) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "%zu anchors cannot be shared evenly among %zu strides", fitted->anchor_count,
                   fitted->stride_count);
}

static dr_status choose_strides(anchor_job *job, dr_error *err) {
    dr_target_options *fitted = &job->fitted;
    if (job->options.count > DR_MAX_ANCHORS)
        return dr_fail(err, DR_ERR_ARGUMENT, "there can be at most %d anchors", DR_MAX_ANCHORS);
    *fitted = job->fittings->options.targets;
    if (fitted->stride_count == 0) DR_TRY(dr_target_options_read(NULL, fitted, err));
    if (job->options.count) fitted->anchor_count = job->options.count;
    if (job->options.stride_count) DR_TRY(take_strides(&job->options, fitted, err));
    while (fitted->stride_count > 1 && fitted->anchor_count % fitted->stride_count) {
        fitted->stride_count--;
        memmove(fitted->strides, fitted->strides + 1, fitted->stride_count * sizeof *fitted->strides);
    }
    return dr_fitting_check(job->fittings, fitted, err);
}

static dr_status sample_shapes(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    (void)index;
    anchor_job *job = context;
    job->stored_boxes += view->boxes.count;
    job->bad_records += dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD);
    DR_TRY(dr_fitting_apply(&job->fittings[view->split], view, &job->frame, err));
    DR_EACH_KEPT(box, &job->frame) {
        size_t slot;
        if (dr_reservoir_admits(&job->sample, &slot)) dr_fitted_shape(&job->frame, box, job->shapes[slot].sides);
    }
    return dr_anchor_score_add(&job->present_score, &job->fittings->options.targets, &job->frame, err);
}

static dr_status score_fitted(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    (void)index;
    anchor_job *job = context;
    DR_TRY(dr_fitting_apply(&job->fittings[view->split], view, &job->frame, err));
    return dr_anchor_score_add(&job->fitted_score, &job->fitted, &job->frame, err);
}

static void write_pairs(const dr_target_options *targets, dr_buf *out) {
    for (size_t i = 0; i < targets->anchor_count; i++)
        dr_buf_printf(out, "%s[%lld, %lld]", i ? ", " : "[", llround(targets->anchors[i][0]),
                      llround(targets->anchors[i][1]));
    dr_buf_puts(out, "]\n");
}

/* `anchors_for` is spelled out because a preset's own would rescale these anchors. */
static void write_yaml(const anchor_job *job, dr_buf *out) {
    const int64_t *size = job->fittings->options.size;
    if (!job->fittings->is_as_stored)
        dr_buf_printf(out, "layout: tensors\nsize: [%" PRId64 ", %" PRId64 "]\nfit: %s\n", size[0], size[1],
                      dr_fitting_fit_name(job->fittings));
    dr_buf_puts(out, "targets:\n  strides: ");
    for (size_t i = 0; i < job->fitted.stride_count; i++)
        dr_buf_printf(out, "%s%" PRId64, i ? ", " : "[", job->fitted.strides[i]);
    dr_buf_puts(out, "]\n  anchors: ");
    write_pairs(&job->fitted, out);
    dr_buf_printf(out, "  anchors_for: [%" PRId64 ", %" PRId64 "]\n", size[0], size[1]);
}

static void write_score(const char *key, const dr_target_options *targets, const dr_anchor_score *score,
                        dr_json *json) {
    if (targets->stride_count == 0) {
        dr_json_text(json, key, NULL);
        return;
    }
    dr_json_map_block(json, key);
    dr_target_options_write(targets, json);
    dr_json_double(json, "mean_iou", dr_share(score->iou_sum, score->boxes));
    dr_json_double(json, "recall", dr_share((double)score->recalled, score->boxes));
    dr_json_count(json, "collisions", score->collisions);
    dr_json_close(json);
}

static void write_json(const anchor_job *job, dr_buf *out) {
    dr_json json = {.out = out};
    dr_buf yaml = {0};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", job->collection.path);
    dr_json_count(&json, "frames", job->collection.length);
    dr_json_count(&json, "bad_records", job->bad_records);
    dr_json_count(&json, "boxes", job->fitted_score.boxes);
    dr_json_count(&json, "boxes_left_out", job->stored_boxes - job->fitted_score.boxes);
    dr_json_ints(&json, "size", job->fittings->options.size, 2);
    dr_json_text(&json, "fit", dr_fitting_fit_name(job->fittings));
    dr_json_bool(&json, "present_is_stored", job->fittings->has_stored_anchors);
    write_score("present", &job->fittings->options.targets, &job->present_score, &json);
    write_score("fitted", &job->fitted, &job->fitted_score, &json);
    write_yaml(job, &yaml);
    dr_json_bytes(&json, "yaml", dr_buf_bytes(&yaml));
    dr_warnings_write(job->collection.set, &json);
    dr_json_close(&json);
    out->failed |= yaml.failed;
    dr_buf_free(&yaml);
}

static void write_row(const char *name, const dr_target_options *targets, const dr_anchor_score *score, dr_buf *out) {
    if (targets->stride_count == 0) return;
    dr_buf_printf(out, "  %-8s %7zu %9s %10s %11s\n", name, targets->anchor_count,
                  dr_figure_fixed(dr_share(score->iou_sum, score->boxes), 3).text,
                  dr_figure_percent(score->recalled, score->boxes).text, dr_figure_count(score->collisions).text);
}

static void write_text(const anchor_job *job, dr_buf *out) {
    const dr_fitting *fitting = job->fittings;
    const dr_target_options *present = &fitting->options.targets;
    uint64_t left_out = job->stored_boxes - job->fitted_score.boxes;
    dr_buf_printable(out, dr_bytes_of(job->collection.path));
    dr_buf_printf(out, ": %s in %s, at %" PRId64 "x%" PRId64 " (%s)\n", DR_BOXES(job->fitted_score.boxes),
                  DR_FRAMES(job->collection.length), fitting->options.size[0], fitting->options.size[1],
                  fitting->is_as_stored ? "as stored" : dr_fitting_fit_name(fitting));
    if (fitting->is_size_assumed)
        dr_buf_puts(out, "  The records have no fixed size; give your model's as --size HxW.\n");
    if (left_out)
        dr_buf_printf(out, "  Left out, as by a build: %s (crowds, invalid, cropped away or over max_boxes).\n",
                      DR_BOXES(left_out));
    if (job->bad_records)
        dr_buf_printf(out, "  Left out: %s that cannot be read; `detrec report` tells why.\n",
                      DR_FRAMES(job->bad_records));
    dr_buf_printf(out, "\n  %-8s %7s %9s %10s %11s\n", "", "anchors", "mean IoU", "recall@.5", "collisions");
    write_row(fitting->has_stored_anchors ? "present" : "default", present, &job->present_score, out);
    write_row("fitted", &job->fitted, &job->fitted_score, out);
    if (present->stride_count) {
        dr_buf_puts(out, fitting->has_stored_anchors ? "\n# Present: " : "\n# No anchors are stored. The default: ");
        write_pairs(present, out);
    }
    dr_buf_puts(out, "\n# For the config, in place of the same keys. Pairs are (height, width).\n");
    write_yaml(job, out);
}

static dr_status fit_anchors(anchor_job *job, dr_error *err) {
    dr_collection *c = &job->collection;
    c->watch.planned *= 2; /* One pass samples the boxes, and one scores the fit. */
    DR_TRY(choose_fittings(job, err));
    DR_TRY(choose_strides(job, err));
    job->sample = (dr_reservoir){.capacity = MOST_SHAPES, .random = dr_random_make(job->options.seed, 0)};
    job->shapes = dr_arena_alloc(&c->arena, MOST_SHAPES, sizeof *job->shapes);
    if (!job->shapes) return dr_fail_nomem(err);
    DR_TRY(dr_frames_scan(c, sample_shapes, job, err));
    DR_TRY(dr_collection_warn_of_exif(c, err));
    if (job->sample.seen == 0) return dr_fail(err, DR_ERR_DATA, "%s: there is no box to fit anchors to", c->path);
    DR_TRY(dr_kmeans_anchors(c, job->shapes, dr_reservoir_count(&job->sample), job->options.seed,
                             &job->fittings->options.targets, &job->fitted, err));
    return dr_frames_scan(c, score_fitted, job, err);
}

dr_status dr_records_anchors(const char *path, const dr_anchors_options *options, dr_style style, char **report,
                             dr_error *err) {
    anchor_job job = {.frame = dr_frame_make()};
    dr_buf text = {0};
    dr_status st = dr_copy_options(&job.options, sizeof job.options, options, err);
    if (st == DR_OK) st = dr_collection_open(&job.collection, path, job.options.reading, err);
    if (st == DR_OK) st = fit_anchors(&job, err);
    if (st == DR_OK && style == DR_STYLE_JSON) write_json(&job, &text);
    if (st == DR_OK && style != DR_STYLE_JSON) write_text(&job, &text);
    dr_frame_free(&job.frame);
    dr_collection_free(&job.collection);
    return dr_result_return(st, &text, report, err);
}
