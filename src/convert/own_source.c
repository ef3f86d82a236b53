/* Follows each file of the sources to the folders that it lies in, by its name and through its links. */
#include "convert/own_source.h"

#include <sys/stat.h>

#include "source/format.h"
#include "source/spool.h"

typedef struct {
    const char *folder;
    dr_names cleared; /* Folders of the sources that do not lie in it. */
} search;

static bool has_ancestor(dr_path path, const char *folder) {
    for (;; path = dr_path_parent(path.text)) {
        if (dr_same_file(path.text, folder)) return true;
        if (!path.text[1] || dr_streq(dr_path_name(path.text), "..")) return false;
    }
}

static dr_status refuse_within(const char *path, const char *folder, const char *blamed, dr_error *err) {
    dr_path named;
    DR_TRY(dr_path_absolute(path, &named, err));
    if (!has_ancestor(named, folder) && !(dr_path_exists(path) && has_ancestor(dr_path_resolve(path), folder)))
        return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT,
                   "%s: the build would replace this folder, and with it its own source %s; choose another output",
                   folder, blamed);
}

static dr_status check_file(search *s, const dr_source *source, const char *name, dr_error *err) {
    struct stat info;
    uint32_t number;
    dr_path path = dr_source_path(source, name), parent = dr_path_parent(path.text);
    if (lstat(path.text, &info) == 0 && S_ISLNK(info.st_mode))
        return refuse_within(path.text, s->folder, path.text, err);
    if (dr_names_find(&s->cleared, parent.text, &number)) return DR_OK;
    DR_TRY(refuse_within(parent.text, s->folder, path.text, err));
    return dr_names_add(&s->cleared, parent.text, &number, err);
}

static dr_status check_source(search *s, const dr_plan *plan, const dr_source *source, dr_error *err) {
    DR_TRY(refuse_within(source->root, s->folder, source->root, err));
    if (source->entry) DR_TRY(check_file(s, source, source->entry, err));
    for (size_t i = 0; i < source->record_files.count; i++)
        DR_TRY(refuse_within(source->record_files.items[i], s->folder, source->record_files.items[i], err));
    for (const dr_source_split *split = source->splits.items; split < source->splits.items + source->splits.count;
         split++) {
        for (size_t i = 0; i < split->frames.count; i++) {
            const dr_source_frame *frame = &split->frames.items[i];
            if (i % 1024 == 0) DR_TRY(dr_poll_check(plan->poll, err));
            if (frame->image && !frame->embedded) DR_TRY(check_file(s, source, frame->image, err));
            if (frame->labels) DR_TRY(check_file(s, source, frame->labels, err));
        }
    }
    return DR_OK;
}

dr_status dr_refuse_own_source(const dr_plan *plan, const dr_workspace *space, dr_error *err) {
    const char *folders[] = {space->final.text, space->work.text, space->replaced.text};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < DR_COUNT(folders); i++) {
        if (!dr_is_folder(folders[i])) continue;
        search s = {.folder = folders[i]};
        const char *config = plan->settings.file;
        if (dr_is_file(config)) st = refuse_within(config, s.folder, config, err);
        for (size_t k = 0; st == DR_OK && k < plan->settings.dataset_count; k++)
            if (plan->datasets[k].source) st = check_source(&s, plan, plan->datasets[k].source, err);
        dr_names_free(&s.cleared);
    }
    return st;
}
