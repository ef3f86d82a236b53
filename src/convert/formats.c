/* The table of formats, and finding which one a folder has. */
#include "convert/formats.h"

#include "source/format.h"

#define EACH_FORMAT(X) X(kitti) X(kitti_tracking) X(coco) X(voc) X(yolo) X(cityscapes) X(tfrecord)

#define DECLARE(name) extern const dr_source_format dr_##name##_format;
#define ADDRESS(name) &dr_##name##_format,
#define NAME(name) #name,
EACH_FORMAT(DECLARE)
static const dr_source_format *const formats[] = {EACH_FORMAT(ADDRESS)};
static const char *const format_names[] = {EACH_FORMAT(NAME) NULL};

const char *const *dr_source_format_names(void) { return format_names; }

static bool has_labels(const dr_source *source) {
    for (size_t i = 0; i < source->splits.count; i++)
        if (source->splits.items[i].labelled) return true;
    return false;
}

static dr_status fail_none_fits(const char *path, const char *format, dr_error *err) {
    dr_buf text = {0};
    dr_arena arena = {0};
    for (size_t i = 0; i < DR_COUNT(formats); i++)
        if (!format || dr_streq(format, formats[i]->name))
            dr_buf_printf(&text, "%s%s (%s)", text.size ? "; " : "", formats[i]->signs, formats[i]->name);
    enum { MOST_NAMED = 6 };
    const char *separator = ". The folder holds ";
    for (int folders = 1; folders >= 0; folders--) {
        dr_listing entries;
        if (dr_folder_list(path, folders ? DR_LIST_FOLDERS : DR_LIST_FILES, &arena, &entries, NULL) != DR_OK) break;
        for (size_t i = 0; i < DR_MIN(entries.count, MOST_NAMED); i++) {
            dr_buf_printf(&text, "%s%s%s", separator, entries.names[i], folders ? "/" : "");
            separator = ", ";
        }
        if (entries.count > MOST_NAMED) dr_buf_printf(&text, " and %zu more", entries.count - MOST_NAMED);
    }
    dr_error_set(err, DR_ERR_DATA,
                 "%s: " DR_NO_ANNOTATIONS ". Looked for %s. Set the dataset's `path` to the folder that has them", path,
                 dr_buf_text(&text));
    dr_arena_free(&arena);
    dr_buf_free(&text);
    return DR_ERR_DATA;
}

/* Keeps `candidate` in *found if it fits, and frees it otherwise. */
static dr_status try_format(dr_source *candidate, bool named, dr_source **found, dr_error *err) {
    dr_status st = candidate->format->find_splits(candidate, err);
    if (st == DR_OK) st = dr_arena_status(&candidate->arena, err);
    /* Images alone fit many formats, so they count only when the user has named one. */
    bool fits = st == DR_OK && (named ? candidate->splits.count > 0 : has_labels(candidate));
    if (fits && !*found) {
        *found = candidate;
        return DR_OK;
    }
    if (fits)
        st =
            dr_fail(err, DR_ERR_ARGUMENT,
                    "%s: fits two formats, with %s (%s) and with %s (%s). Give --format, or set the dataset's `format`",
                    candidate->root, (*found)->format->signs, (*found)->format->name, candidate->format->signs,
                    candidate->format->name);
    dr_source_free(candidate);
    return st;
}

dr_status dr_source_open(const char *path, const char *format, const dr_source_options *options, dr_source **out,
                         dr_error *err) {
    *out = NULL;
    if (format) {
        ptrdiff_t match = dr_match_word(format, format_names, DR_COUNT(formats));
        if (match < 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "unknown format '%s'; %s", format,
                           dr_hint_for(format, format_names, DR_COUNT(formats)).text);
        format = format_names[match];
    }
    uint64_t size;
    dr_status st = dr_file_size(path, &size, err);
    for (size_t i = 0; st == DR_OK && i < DR_COUNT(formats); i++) {
        if (format ? !dr_streq(format, formats[i]->name) : *out && formats[i]->last_resort) continue;
        dr_source *candidate;
        st = dr_source_new(path, options, &candidate, err);
        if (st != DR_OK) {
            dr_source_free(candidate);
            break;
        }
        candidate->format = formats[i];
        st = try_format(candidate, format != NULL, out, err);
    }
    if (st == DR_OK && !*out) st = fail_none_fits(path, format, err);
    if (st != DR_OK) {
        dr_source_free(*out);
        *out = NULL;
    }
    return st;
}

const char *dr_label_format_of(const char *folder) {
    dr_source_options options = {.limits = DR_DEFAULT_LIMITS, .threads = 1};
    const char *found = NULL;
    for (size_t i = 0; !found && i < DR_COUNT(formats); i++) {
        dr_source *source = NULL;
        dr_error unwanted;
        if (!formats[i]->last_resort && dr_source_new(folder, &options, &source, &unwanted) == DR_OK) {
            source->format = formats[i];
            if (formats[i]->find_splits(source, &unwanted) == DR_OK && has_labels(source)) found = formats[i]->name;
        }
        dr_source_free(source);
    }
    return found;
}
