/* Reads and writes the lists, and writes the config that builds from them. No frame changes its list, and each list
 * appears whole, so a run that is killed leaves what the next can go on from. */
#include "convert/split/split.h"

#include "base/utf8.h"
#include "base/words.h"
#include "io/output.h"
#include "text/text.h"

/* The file that keeps the rule of that name for later runs. */
#define GROUP_BY_NAME "group_by"

static dr_path list_path(const dr_split_job *job, size_t split) {
    return dr_path_format("%s/%s.txt", job->folder, job->options.names[split]);
}

/* ---- Reading */

typedef struct {
    dr_split_job *job;
    dr_names ids, shorter_ids; /* The second has what frames were called before a namesake came. */
    dr_buf text;
    bool has_config;
    size_t gone;
} list_reader;

static dr_status check_folder(const list_reader *r, dr_arena *arena, dr_error *err) {
    const dr_split_job *job = r->job;
    dr_listing files;
    bool is_empty;
    if (!job->folder[0]) return dr_fail(err, DR_ERR_ARGUMENT, "the output folder has no name");
    if (!dr_path_exists(job->folder)) return DR_OK;
    DR_TRY(dr_folder_is_empty(job->folder, &is_empty, err));
    if (!is_empty && !r->has_config && !dr_is_file(list_path(job, 0).text))
        return dr_fail(err, DR_ERR_CONFLICT, "%s: is neither empty nor the folder of an earlier split; choose another",
                       job->folder);
    DR_TRY(dr_folder_list(job->folder, DR_LIST_FILES, arena, &files, err));
    DR_EACH_OF(name, files.names, files.count) {
        bool is_named = !dr_ends_with_nocase(*name, ".txt");
        for (size_t i = 0; i < job->options.split_count; i++)
            is_named |= dr_streq(*name, dr_path_name(list_path(job, i).text));
        if (!is_named)
            return dr_fail(err, DR_ERR_CONFLICT,
                           "%s: has %s, whose frames would move, since the fractions name no such split", job->folder,
                           *name);
    }
    return DR_OK;
}

/* A line of a list is trimmed. */
static bool can_be_listed(const char *id) {
    dr_path copy = dr_path_format("%s", id);
    return id[0] && dr_streq(dr_trim(copy.text), id) && !strpbrk(id, "\r\n") && dr_utf8_valid(dr_bytes_of(id));
}

static dr_status gather_ids(list_reader *r, dr_error *err) {
    const dr_folder_plan *pool = r->job->pool;
    for (size_t i = 0; i < pool->frame_count; i++) {
        const char *id = dr_planned_frame(pool, i)->id;
        uint32_t number;
        if (!can_be_listed(id))
            return dr_fail(err, DR_ERR_DATA, "%s: a list cannot name the frame '%s'; rename its files",
                           pool->dataset->source->root, id);
        const char *own = dr_split_own_id(r->job, i);
        if (own != id) DR_TRY(dr_names_add(&r->shorter_ids, own, &number, err));
        if (strchr(own, '/')) DR_TRY(dr_names_add(&r->shorter_ids, dr_path_name(own), &number, err));
    }
    return dr_gather_frame_names(pool, &r->ids, err);
}

static dr_status read_list(list_reader *r, uint32_t split, dr_error *err) {
    dr_split_job *job = r->job;
    dr_path path = list_path(job, split);
    if (!dr_path_exists(path.text)) {
        if (r->has_config)
            dr_plan_warn(&job->run.plan, "%s is missing, so any frames that it had are placed anew", path.text);
        return DR_OK;
    }
    DR_TRY(dr_text_load_list(path.text, &job->run.plan.settings.limits, &r->text, err));
    dr_lines lines = {.rest = (char *)r->text.data};
    for (const char *line; (line = dr_lines_next(&lines));) {
        const uint32_t *frame = dr_find_listed(job->pool, &r->ids, line);
        uint32_t number;
        /* Without the config the lists may be the user's own, and to write them anew must lose nothing. */
        if (!r->has_config && !dr_names_value_of(&r->ids, dr_bytes_of(line)))
            return dr_fail(err, DR_ERR_CONFLICT,
                           "%s:%" PRIu32
                           ": '%s' is no frame's id, and would be lost; remove the line if an earlier split "
                           "wrote this list, or else choose another folder",
                           path.text, lines.number, line);
        if (frame && job->splits[*frame] != DR_UNPLACED && job->splits[*frame] != split)
            return dr_fail(err, DR_ERR_DATA, "%s:%" PRIu32 ": '%s' is in %s.txt too", path.text, lines.number, line,
                           job->options.names[job->splits[*frame]]);
        if (!frame && dr_names_find(&r->shorter_ids, line, &number))
            return dr_fail(err, DR_ERR_DATA,
                           "%s:%" PRIu32
                           ": several frames are now called '%s'; write its folder before the one that is meant",
                           path.text, lines.number, line);
        if (frame) job->splits[*frame] = split;
        r->gone += !frame && line[0] != '#';
    }
    return DR_OK;
}

/* Or a run that forgot the flag would part the groups. */
static dr_status recall_grouping(list_reader *r, dr_error *err) {
    dr_split_job *job = r->job;
    dr_path path = dr_path_join(job->folder, GROUP_BY_NAME);
    if (job->options.group_by || !dr_is_file(path.text)) return DR_OK;
    DR_TRY(dr_text_load(path.text, &r->text, err));
    const char *rule = dr_buf_text(&r->text);
    int length = (int)strcspn(rule, "\r\n");
    if (length) job->options.group_by = dr_arena_printf(&job->run.plan.arena, "%.*s", length, rule);
    return dr_arena_status(&job->run.plan.arena, err);
}

static dr_status read_lists(list_reader *r, dr_error *err) {
    dr_split_job *job = r->job;
    dr_plan *plan = &job->run.plan;
    size_t found = 0;
    r->has_config = dr_is_file(dr_path_join(job->folder, DR_SPLIT_CONFIG).text);
    DR_TRY(check_folder(r, &plan->arena, err));
    DR_TRY(recall_grouping(r, err));
    DR_TRY(gather_ids(r, err));
    for (uint32_t split = 0; split < job->options.split_count; split++) DR_TRY(read_list(r, split, err));
    for (size_t i = 0; i < job->pool->frame_count; i++) {
        job->splits[i] = job->splits[*dr_find_listed(job->pool, &r->ids, dr_planned_frame(job->pool, i)->id)];
        found += job->splits[i] != DR_UNPLACED;
    }
    if (r->gone && !found)
        return dr_fail(err, DR_ERR_CONFLICT, "%s: its lists are of another dataset; choose another folder",
                       job->folder);
    if (r->gone)
        dr_plan_warn(plan, "the dataset no longer has %zu of the listed frames, so the lists lose them", r->gone);
    return DR_OK;
}

dr_status dr_split_read_lists(dr_split_job *job, dr_error *err) {
    list_reader r = {.job = job};
    dr_status st = read_lists(&r, err);
    dr_names_free(&r.ids);
    dr_names_free(&r.shorter_ids);
    dr_buf_free(&r.text);
    return st;
}

/* ---- The config */

/* On one line, in YAML's flow style. */
static void write_value(const dr_value *value, dr_buf *out) {
    if (value->kind == DR_VALUE_NULL) {
        dr_buf_puts(out, "null");
    } else if (value->kind == DR_VALUE_SCALAR) {
        dr_yaml_write_text(value->text, out);
    } else {
        dr_buf_puts(out, value->kind == DR_VALUE_MAP ? "{" : "[");
        DR_EACH(child, value) {
            if (child->key) dr_yaml_write_text(child->key, out);
            if (child->key) dr_buf_puts(out, ": ");
            write_value(child, out);
            if (child->next) dr_buf_puts(out, ", ");
        }
        dr_buf_puts(out, value->kind == DR_VALUE_MAP ? "}" : "]");
    }
}

/* Those of the user's keys that still hold. */
static void write_members(const dr_value *map, const char *indent, dr_buf *out) {
    static const char *const replaced[] = {"version", "output", "datasets", "path",
                                           "format",  "images", "splits",   "split_seed"};
    DR_EACH(member, map) {
        if (member->kind == DR_VALUE_NULL || dr_match_word(member->key, replaced, DR_COUNT(replaced)) >= 0) continue;
        dr_buf_printf(out, "%s%s: ", indent, member->key);
        write_value(member, out);
        dr_buf_puts(out, "\n");
    }
}

static void write_splits(const dr_split_job *job, dr_buf *out) {
    for (size_t split = 0; split < job->options.split_count; split++) {
        dr_buf_puts(out, "      ");
        dr_yaml_write_text(job->options.names[split], out);
        dr_buf_puts(out, ": {from: [");
        for (size_t i = 0; i < job->pool->origin_count; i++) {
            if (i > 0) dr_buf_puts(out, ", ");
            dr_yaml_write_text(job->pool->origins[i]->name, out);
        }
        dr_buf_puts(out, "], list: ");
        dr_yaml_write_text(dr_path_name(list_path(job, split).text), out);
        dr_buf_puts(out, "}\n");
    }
}

static dr_status write_config(dr_split_job *job, dr_buf *out, dr_error *err) {
    const dr_dataset_plan *dataset = job->pool->dataset;
    dr_value *top;
    DR_TRY(dr_config_merge(job->config, &job->run.plan.arena, &top, err));
    dr_buf_printf(out, "# Made by `detrec split`, which leaves it alone from now on.\nversion: %d\noutput: out\n",
                  DR_CONFIG_VERSION);
    write_members(top, "", out);
    dr_buf_puts(out, "datasets:\n  ");
    dr_yaml_write_text(dataset->settings->name, out);
    dr_buf_puts(out, ":\n    path: ");
    dr_yaml_write_text(dr_path_from(job->folder, dr_folder_path(dataset->settings->path).text).text, out);
    dr_buf_printf(out, "\n    format: %s\n", dataset->source->format->name);
    const char *images = dataset->source->options.images;
    if (images) {
        dr_buf_puts(out, "    images: ");
        dr_yaml_write_text(images[0] ? images : ".", out);
        dr_buf_puts(out, "\n");
    }
    write_members(dr_value_get(dr_value_get(top, "datasets"), dataset->settings->name), "    ", out);
    dr_buf_puts(out, "    splits:\n");
    write_splits(job, out);
    return dr_file_save(dr_path_join(job->folder, DR_SPLIT_CONFIG).text, out, err);
}

/* The user may have edited it. */
static dr_status check_config(const dr_split_job *job, const char *path, dr_buf *wanted, dr_error *err) {
    dr_buf stored = {0};
    write_splits(job, wanted);
    dr_status st = dr_text_load(path, &stored, err);
    dr_lines lines = {.rest = (char *)dr_buf_text(wanted)};
    for (const char *line; st == DR_OK && (line = dr_lines_next(&lines));)
        if (!strstr(dr_buf_text(&stored), line))
            dr_plan_warn(&job->run.plan,
                         "%s is left as it is, and its `splits` lack `%s`; remove it to have it made anew", path, line);
    dr_buf_free(&stored);
    return st;
}

static dr_status write_all(dr_split_job *job, dr_buf *text, dr_error *err) {
    dr_path config = dr_path_join(job->folder, DR_SPLIT_CONFIG);
    DR_TRY(dr_folder_make(job->folder, err));
    DR_TRY(dr_is_file(config.text) ? check_config(job, config.text, text, err) : write_config(job, text, err));
    if (job->options.group_by) {
        dr_buf_clear(text);
        dr_buf_printf(text, "%s\n", job->options.group_by);
        DR_TRY(dr_file_save(dr_path_join(job->folder, GROUP_BY_NAME).text, text, err));
    }
    for (size_t split = 0; split < job->options.split_count; split++) {
        dr_buf_clear(text);
        for (size_t i = 0; i < job->pool->frame_count; i++)
            if (job->splits[i] == split) dr_buf_printf(text, "%s\n", dr_planned_frame(job->pool, i)->id);
        DR_TRY(dr_file_save(list_path(job, split).text, text, err));
    }
    return dr_folder_sync(job->folder, err);
}

dr_status dr_split_write_files(dr_split_job *job, dr_error *err) {
    dr_buf text = {0};
    dr_status st = write_all(job, &text, err);
    dr_buf_free(&text);
    return st;
}
