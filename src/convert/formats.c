/* The table of formats, and finding which one a folder has. */
#include "convert/formats.h"

#include "source/claims.h"
#include "source/format.h"

/* A file goes to the first that claims it. */
#define EACH_FORMAT(X)                                                                                                 \
    X(kitti)                                                                                                           \
    X(kitti_tracking) X(coco) X(voc) X(yolo) X(cityscapes) X(tfrecord) X(cvat) X(labelme) X(dota) X(csv) X(images)

#define DECLARE(name) extern const dr_source_format dr_##name##_format;
#define ADDRESS(name) &dr_##name##_format,
#define NAME(name) #name,
EACH_FORMAT(DECLARE)
static const dr_source_format *const formats[] = {EACH_FORMAT(ADDRESS) NULL};
static const char *const format_names[] = {EACH_FORMAT(NAME) NULL};

const char *const *dr_source_format_names(void) { return format_names; }

static bool has_labels(const dr_source *source) {
    for (size_t i = 0; i < source->splits.count; i++)
        if (source->splits.items[i].labelled) return true;
    return false;
}

static void name_contents(const dr_source *survey, dr_buf *text) {
    enum { MOST_NAMED = 6 };
    const dr_contents *root = survey->inventory->whole.count ? survey->inventory->whole.folders[0].holds : NULL;
    const char *separator = ". The folder holds ";
    for (int folders = 1; root && folders >= 0; folders--) {
        dr_listing entries = folders ? root->folders : root->files;
        for (size_t i = 0; i < DR_MIN(entries.count, MOST_NAMED); i++) {
            dr_buf_printf(text, "%s%s%s", separator, entries.names[i], folders ? "/" : "");
            separator = ", ";
        }
        if (entries.count > MOST_NAMED) dr_buf_printf(text, " and %zu more", entries.count - MOST_NAMED);
    }
}

static dr_status fail_none_fits(dr_source *survey, const char *path, const dr_source_format *named, dr_error *err) {
    DR_TRY(dr_warn_of_unread(survey, true, false, err));
    dr_buf text = {0};
    for (size_t i = 0; i < survey->warnings.count; i++) dr_buf_printf(&text, "; %s", survey->warnings.items[i]);
    if (named) dr_buf_printf(&text, ". Looked for %s", named->signs);
    for (size_t i = 0; !named && formats[i]; i++)
        if (formats[i]->precedence != DR_ONLY_BY_NAME)
            dr_buf_printf(&text, "%s%s", i ? ", " : ". Looked for the formats ", formats[i]->name);
    name_contents(survey, &text);
    dr_error_set(err, DR_ERR_DATA,
                 "%s: " DR_NO_ANNOTATIONS "%s. Set the dataset's `path` to the folder that has them%s", path,
                 dr_buf_text(&text), named ? "" : "; the format `images` takes pictures alone");
    dr_buf_free(&text);
    return DR_ERR_DATA;
}

/* A format's reading of the folder, or its failure to read what is surely its own. */
typedef struct {
    dr_source *source;
    dr_precedence precedence;
    dr_error failure;
} reading;

/* The inventory stays the survey's. */
static void discard(reading *r) {
    if (r->source) r->source->inventory = NULL;
    dr_source_free(r->source);
    r->source = NULL;
}

static dr_precedence precedence_of(const dr_source *source) {
    dr_precedence own = source->format->precedence;
    if (source->lacks_pictures) return DR_LABELS_ALONE;
    if (source->is_usual) return own;
    return own == DR_TRAINERS_OWN ? DR_TRAINERS_OWN_ELSEWHERE : own == DR_RECORDS ? DR_RECORDS_ELSEWHERE : own;
}

/* Leaves the reading without a source if the format does not fit. */
static dr_status try_format(const dr_source *survey, const char *path, const dr_source_format *format, bool is_named,
                            reading *out, dr_error *err) {
    DR_TRY(dr_source_new(path, &survey->options, &out->source, err));
    dr_source *source = out->source;
    source->format = format;
    source->is_named = is_named;
    source->inventory = survey->inventory;
    source->claims = survey->claims;
    source->claim_count = survey->claim_count;
    dr_status st = format->find_splits(source, &out->failure);
    DR_TRY(dr_source_status(source, err));
    if (st != DR_OK && st != DR_ERR_DATA && st != DR_ERR_ARGUMENT) return dr_fail(err, st, "%s", out->failure.message);
    out->failure.status = st;
    out->precedence = precedence_of(source);
    /* Images alone fit many formats, so they count only when the user has named one. */
    if (st == DR_OK && (is_named ? source->splits.count == 0 : !has_labels(source))) discard(out);
    return DR_OK;
}

static void note_rival(reading *best, const reading *rival) {
    const dr_source_format *first = best->source->format, *second = rival->source->format;
    if (best->failure.status != DR_OK) return;
    best->failure = rival->failure;
    if (rival->failure.status != DR_OK) return;
    dr_error_set(&best->failure, DR_ERR_ARGUMENT,
                 "%s: fits two formats, with %s (%s) and with %s (%s). Give --format, or set the dataset's `format`",
                 best->source->root, first->signs, first->name, second->signs, second->name);
}

/* Only formats of a precedence up to `last` are tried. */
static dr_status find_best(const dr_source *survey, const char *path, const dr_source_format *named, dr_precedence last,
                           reading *best, dr_error *err) {
    for (const dr_source_format *const *format = formats; *format; format++) {
        if (named ? *format != named : (*format)->precedence > (best->source ? best->precedence : last)) continue;
        reading next = {0};
        dr_status st = try_format(survey, path, *format, named != NULL, &next, err);
        if (st == DR_OK && next.source && best->source && next.precedence == best->precedence) note_rival(best, &next);
        if (st == DR_OK && next.source && (!best->source || next.precedence < best->precedence)) {
            discard(best);
            *best = next;
        } else {
            discard(&next);
        }
        DR_TRY(st);
    }
    return DR_OK;
}

/* A source of no format, which has the inventory and the claims. */
static dr_status make_survey(const char *path, const dr_source_options *options, size_t most_depth, dr_source **out,
                             dr_error *err) {
    if (dr_is_url(path)) return dr_fail(err, DR_ERR_ARGUMENT, "%s: " DR_NO_DATASET_AT_URL, dr_hide_secrets(path));
    DR_TRY(dr_path_stat(path, &(dr_path_info){0}, err));
    DR_TRY(dr_source_new(path, options, out, err));
    dr_inventory *inventory = (*out)->inventory = calloc(1, sizeof *inventory);
    if (!inventory) return dr_fail_nomem(err);
    inventory->root = dr_arena_strdup(&inventory->arena, (*out)->root);
    inventory->poll = options->poll;
    inventory->most_depth = most_depth;
    return dr_find_claims(*out, formats, err);
}

dr_status dr_source_open(const char *path, const char *format, const dr_source_options *options, dr_source **out,
                         dr_error *err) {
    *out = NULL;
    size_t format_count = DR_COUNT(formats) - 1;
    ptrdiff_t match = format ? dr_match_word(format, format_names, format_count) : (ptrdiff_t)format_count;
    if (match < 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown format '%s'; %s", format,
                       dr_hint_for(format, format_names, format_count).text);
    dr_source *survey = NULL;
    reading best = {0};
    dr_status st = make_survey(path, options, SIZE_MAX, &survey, err);
    if (st == DR_OK) st = find_best(survey, path, formats[match], DR_LABELS_ALONE, &best, err);
    if (st == DR_OK && !best.source) st = fail_none_fits(survey, path, formats[match], err);
    if (st == DR_OK && best.failure.status != DR_OK) st = dr_fail(err, best.failure.status, "%s", best.failure.message);
    if (st == DR_OK) {
        *out = best.source;
        survey->inventory = NULL;
    } else {
        discard(&best);
    }
    dr_source_free(survey);
    return st;
}

const char *dr_label_format_of(const char *folder) {
    enum { USUAL_DEPTH = 2 }; /* As in train/labels. */
    dr_source_options options = {.limits = DR_DEFAULT_LIMITS, .threads = 1};
    dr_source *survey = NULL;
    reading best = {0};
    dr_status st = make_survey(folder, &options, USUAL_DEPTH, &survey, NULL);
    if (st == DR_OK) st = find_best(survey, folder, NULL, DR_TRAINERS_OWN, &best, NULL);
    const char *found =
        st == DR_OK && best.source && best.precedence == DR_TRAINERS_OWN ? best.source->format->name : NULL;
    discard(&best);
    dr_source_free(survey);
    return found;
}
