/* Frames stay together that have one id, one drive, one match of a pattern, or nearly one picture. */
#include "convert/split/split.h"

#include <regex.h>
#include <stdatomic.h>

#include "base/disjoint_sets.h"
#include "image/perceptual_hash.h"

/* Joins a frame to the first that had this key. */
static dr_status join_by_key(const dr_split_job *job, dr_names *keys, dr_bytes key, uint32_t frame, dr_error *err) {
    void *first;
    DR_TRY(dr_names_keep_first(keys, key, &frame, sizeof frame, &first, err));
    dr_sets_join(job->parents, *(const uint32_t *)first, frame);
    return DR_OK;
}

/* The part in the pattern's first brackets, or else all that it matches. No data if it does not match. */
static dr_bytes match_of(const regex_t *pattern, const char *text) {
    regmatch_t parts[2];
    if (regexec(pattern, text, DR_COUNT(parts), parts, 0) != 0) return (dr_bytes){0};
    regmatch_t part = parts[parts[1].rm_so >= 0];
    return (dr_bytes){.data = (const uint8_t *)text + part.rm_so, .size = (size_t)(part.rm_eo - part.rm_so)};
}

static dr_status join_matches(const dr_split_job *job, const regex_t *pattern, dr_names *keys, dr_error *err) {
    size_t unmatched = 0;
    const char *example = NULL;
    for (uint32_t i = 0; i < job->pool->frame_count; i++) {
        const dr_source_frame *frame = dr_planned_frame(job->pool, i);
        dr_bytes key = match_of(pattern, dr_split_own_id(job, i));
        if (!key.data) key = match_of(pattern, frame->image);
        if (key.data) DR_TRY(join_by_key(job, keys, key, i, err));
        if (!key.data && unmatched++ == 0) example = frame->id;
    }
    if (unmatched == job->pool->frame_count)
        return dr_fail(err, DR_ERR_ARGUMENT, "split: '%s' matches no frame's id, such as %s, nor any picture's path",
                       job->options.group_by, example);
    if (unmatched)
        dr_plan_warn(&job->run.plan, "'%s' does not match %zu of the frames, such as %s, so each is a group of its own",
                     job->options.group_by, unmatched, example);
    return DR_OK;
}

static dr_status join_by_pattern(const dr_split_job *job, dr_names *keys, dr_error *err) {
    const char *text = job->options.group_by;
    regex_t pattern;
    char cause[200];
    if (!text[0] || strpbrk(text, "\r\n"))
        return dr_fail(err, DR_ERR_ARGUMENT, "split: a pattern is one line, and not empty");
    if (strstr(text, "\\d")) return dr_fail(err, DR_ERR_ARGUMENT, "split: a POSIX pattern has no \\d; write [0-9]");
    int failure = regcomp(&pattern, text, REG_EXTENDED);
    if (failure) {
        regerror(failure, &pattern, cause, sizeof cause);
        return dr_fail(err, DR_ERR_ARGUMENT, "split: '%s' is no regular expression: %s", text, cause);
    }
    dr_status st = join_matches(job, &pattern, keys, err);
    regfree(&pattern);
    return st;
}

static dr_status join_drives(const dr_split_job *job, dr_error *err) {
    if (job->pool->split->drives.count < 2)
        return dr_fail(err, DR_ERR_ARGUMENT, "split: %s has no drives to group by; give a pattern for the frames' ids",
                       job->pool->dataset->source->root);
    for (uint32_t i = 1; i < job->pool->frame_count; i++)
        if (dr_planned_frame(job->pool, i)->drive == dr_planned_frame(job->pool, i - 1)->drive)
            dr_sets_join(job->parents, i - 1, i);
    return DR_OK;
}

/* ---- Near-duplicates */

typedef struct {
    const dr_split_job *job;
    dr_hasher *hashers;
    dr_perceptual_hash *hashes;
    atomic_size_t done;
} hashing;

/* A bad picture is left to the build. */
static dr_status hash_frame(void *context, size_t position, size_t worker, size_t slot, dr_error *err) {
    (void)slot;
    hashing *h = context;
    const dr_folder_plan *pool = h->job->pool;
    dr_hasher *hasher = &h->hashers[worker];
    dr_image_header header;
    h->done++;
    dr_status st = dr_planned_image_read(&h->job->run.plan, pool->dataset, dr_planned_frame(pool, position),
                                         pool->image_versions[position], SIZE_MAX, &hasher->file, &header, err);
    if (st != DR_OK) return st == DR_ERR_DATA ? DR_OK : st;
    if (pool->dataset->settings->ignore_exif) header.orientation = 1;
    return dr_hash_file(hasher, dr_buf_bytes(&hasher->file), header, &h->hashes[position], err);
}

static bool report_progress(void *context) {
    const hashing *h = context;
    const dr_plan *plan = &h->job->run.plan;
    dr_build_event event = {.kind = DR_BUILD_PROGRESS, .text = "", .done = h->done, .total = h->job->pool->frame_count};
    return plan->tell(plan->poll.context, event);
}

static dr_status join_near_duplicates(dr_split_job *job, dr_error *err) {
    const dr_plan *plan = &job->run.plan;
    uint32_t count = (uint32_t)job->pool->frame_count;
    size_t threads = dr_threads_within_budget(plan->options.threads, job->pool->record_bytes);
    hashing h = {.job = job, .hashers = dr_hashers_make(threads), .hashes = calloc(count, sizeof *h.hashes)};
    uint32_t *alike = calloc(count, sizeof *alike);
    dr_ordered_job work = {.count = count,
                           .threads = threads,
                           .make = hash_frame,
                           .context = &h,
                           .poll = {.ask = report_progress, .context = &h}};
    dr_status st = h.hashers && h.hashes && alike ? dr_ordered_run(&work, err) : dr_fail_nomem(err);
    if (st == DR_OK) st = dr_poll_check(work.poll, err);
    for (uint32_t i = 0; st == DR_OK && i < count; i++) alike[i] = i;
    if (st == DR_OK) st = dr_join_near_duplicates(h.hashes, count, alike, plan->poll, err);
    for (uint32_t i = 0; st == DR_OK && i < count; i++) {
        job->near_duplicates += alike[i] != i;
        dr_sets_join(job->parents, i, alike[i]);
    }
    dr_hashers_free(h.hashers, threads);
    free(h.hashes);
    free(alike);
    return st;
}

dr_status dr_split_find_groups(dr_split_job *job, dr_error *err) {
    const char *rule = job->options.group_by;
    dr_names keys = {0};
    dr_status st = DR_OK;
    for (uint32_t i = 0; st == DR_OK && i < job->pool->frame_count; i++)
        st = join_by_key(job, &keys, dr_bytes_of(dr_planned_frame(job->pool, i)->id), i, err);
    dr_names_free(&keys);
    if (st == DR_OK && rule) st = dr_streq(rule, "drive") ? join_drives(job, err) : join_by_pattern(job, &keys, err);
    dr_names_free(&keys);
    return st == DR_OK && !job->options.ignore_duplicates ? join_near_duplicates(job, err) : st;
}
