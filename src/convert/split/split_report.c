/* Each class's share in each split. */
#include "convert/split/split.h"

#include "base/utf8.h"

/* Frames by class and then by split. The last row is of all frames. */
typedef struct {
    const dr_split_job *job;
    uint64_t *frames;
    size_t class_count, split_count;
} shares;

static uint64_t *row_of(const shares *s, size_t class_number) { return s->frames + class_number * s->split_count; }

static uint64_t total_of(const shares *s, size_t class_number) {
    uint64_t total = 0;
    for (size_t split = 0; split < s->split_count; split++) total += row_of(s, class_number)[split];
    return total;
}

static void count_frames(const shares *s, size_t *last_frames) {
    const dr_split_job *job = s->job;
    for (size_t i = 0; i < job->pool->frame_count; i++) {
        const dr_source_frame *frame = dr_planned_frame(job->pool, i);
        row_of(s, s->class_count)[job->splits[i]]++;
        DR_EACH_OF(box, frame->boxes, frame->box_count) {
            int32_t own = dr_split_class_of(job, frame, box);
            if (own == DR_CLASS_LEFT_OUT || last_frames[own] == i + 1) continue;
            last_frames[own] = i + 1;
            row_of(s, (size_t)own)[job->splits[i]]++;
        }
    }
}

static void warn_of_lacking(const shares *s, const char *meaning, uint64_t least_frames) {
    const dr_plan *plan = &s->job->run.plan;
    size_t split = dr_split_that_means(s->job, meaning), lacking = 0, first = 0;
    for (size_t i = 0; split != SIZE_MAX && i < s->class_count; i++)
        if (total_of(s, i) >= least_frames && row_of(s, i)[split] == 0 && lacking++ == 0) first = i;
    if (lacking)
        dr_plan_warn(plan, "%s has no frame of %zu %s, such as '%s'%s", s->job->options.names[split], lacking,
                     lacking == 1 ? "class" : "classes", plan->classes[first],
                     s->job->options.stratify ? "" : "; --stratify spreads the classes");
}

/* A group that is larger than a split leaves no way to the fractions. */
static void warn_of_sizes(const shares *s) {
    const dr_split_job *job = s->job;
    double total = (double)job->pool->frame_count;
    for (size_t split = 0; split < s->split_count; split++) {
        double frames = (double)row_of(s, s->class_count)[split], wanted = job->options.fractions[split] * total;
        if (fabs(frames - wanted) <= 1 + wanted / 2) continue;
        dr_plan_warn(&job->run.plan,
                     "%s has %.0f%% of the frames and not %.0f%%, since groups stay whole, %searlier frames stay",
                     job->options.names[split], 100 * frames / total, 100 * job->options.fractions[split],
                     job->options.stratify ? "rare classes come first, and " : "and ");
        return;
    }
}

static void write_row(const shares *s, size_t class_number, const char *key, dr_json *json) {
    dr_json_map(json, key);
    for (size_t split = 0; split < s->split_count; split++)
        dr_json_count(json, s->job->options.names[split], row_of(s, class_number)[split]);
    dr_json_close(json);
}

static void write_json(const shares *s, dr_buf *out) {
    const dr_split_job *job = s->job;
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_count(&json, "frames", job->pool->frame_count);
    dr_json_count(&json, "new_frames", job->new_frames);
    dr_json_count(&json, "groups", job->group_count);
    dr_json_count(&json, "near_duplicates", job->near_duplicates);
    write_row(s, s->class_count, "splits", &json);
    dr_json_map_block(&json, "classes");
    for (size_t i = 0; i < s->class_count; i++) write_row(s, i, job->run.plan.classes[i], &json);
    dr_json_close(&json);
    dr_json_texts(&json, "warnings", job->run.warnings.items, job->run.warnings.count);
    dr_json_close(&json);
}

/* Names come last, since their width on a terminal is not known. */
static void write_line(const shares *s, size_t class_number, const char *name, dr_buf *out) {
    uint64_t total = total_of(s, class_number);
    if (total == 0) return;
    for (size_t split = 0; split < s->split_count; split++) {
        uint64_t frames = row_of(s, class_number)[split];
        dr_buf_printf(out, "%9" PRIu64 " %3" PRIu64 "%%", frames, (100 * frames + total / 2) / total);
    }
    dr_buf_puts(out, "   ");
    dr_buf_printable(out, dr_bytes_of(name));
    dr_buf_puts(out, "\n");
}

static void write_text(const shares *s, dr_buf *out) {
    const dr_split_job *job = s->job;
    dr_buf_printable(out, dr_bytes_of(dr_path_join(job->folder, DR_SPLIT_CONFIG).text));
    dr_buf_printf(out, ": %zu frames in %zu groups; %zu new, %zu near-duplicates\n", job->pool->frame_count,
                  job->group_count, job->new_frames, job->near_duplicates);
    for (size_t split = 0; split < s->split_count; split++)
        dr_buf_printable(out, dr_bytes_of(dr_path_format("%14s", job->options.names[split]).text));
    dr_buf_puts(out, "\n");
    write_line(s, s->class_count, "(all frames)", out);
    for (size_t i = 0; i < s->class_count; i++) write_line(s, i, job->run.plan.classes[i], out);
}

dr_status dr_split_write_report(dr_split_job *job, dr_style style, dr_buf *out, dr_error *err) {
    dr_arena *arena = &job->run.plan.arena;
    shares s = {.job = job, .class_count = job->run.plan.class_count, .split_count = job->options.split_count};
    size_t *last_frames = dr_arena_alloc(arena, s.class_count, sizeof *last_frames);
    s.frames = dr_arena_alloc(arena, (s.class_count + 1) * s.split_count, sizeof *s.frames);
    DR_TRY(dr_arena_status(arena, err));
    count_frames(&s, last_frames);
    warn_of_lacking(&s, "train", 1);
    warn_of_lacking(&s, "val", 3);
    warn_of_sizes(&s);
    if (style == DR_STYLE_JSON)
        write_json(&s, out);
    else
        write_text(&s, out);
    return DR_OK;
}
