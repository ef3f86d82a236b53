/* Reads the start of enough files in each folder to know what it holds, and later names what nobody has read. */
#include "source/claims.h"

#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "image/codec.h"
#include "io/folder.h"
#include "source/format.h"
#include "store/manifest.h"
#include "text/number.h"
#include "text/text.h"

enum { START_BYTES = 32 << 10 };

/* ---- A file's start */

/* Without a BOM and NULs, which leaves the ASCII of UTF-16 too. What is no readable file is empty. */
static void read_start(dr_source *source, const char *file, char start[START_BYTES]) {
    dr_path path = dr_source_path(source, file);
    size_t size = 0, kept = 0;
    dr_file *opened;
    dr_error cause;
    dr_status st = dr_file_open(path.text, &opened, &cause);
    if (st == DR_OK) {
        st = dr_file_read(opened, start, START_BYTES - 1, &size, &cause);
        dr_file_close(opened);
    }
    if (st != DR_OK && dr_is_file(path.text) && !dr_is_denied(path.text, R_OK)) source->inventory->failure = cause;
    dr_bytes bytes = {(const uint8_t *)start, size};
    size_t first = dr_is_utf16(bytes) ? 2 : dr_bytes_start_with(bytes, DR_UTF8_BOM) ? DR_UTF8_BOM_BYTES : 0;
    for (size_t i = first; i < size; i++)
        if (start[i]) start[kept++] = start[i];
    start[kept] = 0;
}

bool dr_text_has(const char *text, const char *const *marks) {
    char packed[START_BYTES];
    size_t kept = 0;
    for (; *text && kept < sizeof packed - 1; text++)
        if ((uint8_t)*text > ' ') packed[kept++] = *text;
    packed[kept] = 0;
    while (*marks && !strcasestr(packed, *marks)) marks++;
    return *marks != NULL;
}

bool dr_file_has(dr_source *source, const char *file, const char *const *marks) {
    char start[START_BYTES];
    read_start(source, file, start);
    return dr_text_has(start, marks);
}

static dr_path first_row(const char *text) {
    for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t\r\n")) text += strcspn(text, "\r\n");
    return dr_path_format("%.*s", (int)strcspn(text, "\r\n"), text);
}

dr_path dr_first_row_of(dr_source *source, const char *file) {
    char start[START_BYTES];
    read_start(source, file, start);
    dr_path row = first_row(start);
    return dr_path_format("%s", dr_trim(row.text));
}

dr_path dr_first_row_pattern(const char *text) {
    dr_path row = first_row(text), pattern = {0};
    char *rest = row.text, *letter = pattern.text;
    double value;
    for (const char *field; (field = dr_field_next(&rest)) && field[0] != '#';)
        *letter++ = (char)(!dr_parse_finite(field, &value) ? 't'
                           : fabs(value) <= 2              ? 'f'
                           : value == floor(value)         ? 'i'
                                                           : 'n');
    return pattern;
}

/* ---- What we know and do not read */

static const char FRAME_LIST[] = "a list of frames";

static const char *unread_json(const char *start) {
    const struct {
        const char *kind, *const *marks;
    } known[] = {
        {"Label Studio's JSON", (const char *[]){"\"rectanglelabels\"", "\"polygonlabels\"", "\"result\":[", NULL}},
        {"BDD100K's JSON", (const char *[]){"\"box2d\":", "\"poly2d\":", NULL}},
        {"VGG Image Annotator's JSON", (const char *[]){"\"shape_attributes\":", NULL}},
        {"VoTT's JSON", (const char *[]){"\"asset\":{", NULL}},
        {"Create ML's JSON", (const char *[]){"\"coordinates\":{", NULL}},
        {"Supervisely's JSON", (const char *[]){"\"classTitle\":", NULL}},
        {"boxes in JSON of an unknown form", (const char *[]){"\"bbox\":", NULL}},
    };
    for (size_t i = 0; i < DR_COUNT(known); i++)
        if (dr_text_has(start, known[i].marks)) return known[i].kind;
    return NULL;
}

static const char *unread_text(const char *start) {
    dr_path row = first_row(start);
    size_t commas = 0, length = strlen(row.text);
    if (row.text[strspn(row.text, "0123456789,.- ")]) return NULL;
    for (size_t i = 0; i + 1 < length; i++) commas += row.text[i] == ',';
    return commas == 7 ? "VisDrone's format" : commas == 8 || commas == 9 ? "MOT's format" : NULL;
}

static const char *unread_table(const char *start) {
    const char *const edges[] = {"xmin", "x_min", "xmax", "x_max", "bbox", NULL};
    dr_path row = first_row(start);
    bool names_pictures = dr_text_has(start, (const char *[]){".jpg", ".jpeg", ".png", NULL});
    size_t separators = 0;
    for (const char *c = row.text; *c; c++) separators += strchr(",;\t", *c) != NULL;
    if (!dr_text_has(row.text, edges) && !(names_pictures && separators >= 4)) return NULL;
    return "a table with a score or an angle, or without columns for an image, a class, xmin, ymin, xmax and ymax";
}

static bool is_list_of_frames(const char *name, const char *start) {
    if (!dr_ends_with_nocase(name, ".txt") || !dr_split_word(name)[0]) return false;
    dr_path row = first_row(start);
    return dr_is_image_name(dr_trim(row.text)) ||
           (strlen(dr_first_row_pattern(start).text) == 1 && !strchr(row.text, ','));
}

bool dr_is_frame_list(const dr_claim *claim) { return claim->kind == FRAME_LIST; }

/* ---- Looking through the folders */

typedef struct {
    dr_source *source;
    const dr_source_format *const *formats;
    DR_LIST(dr_claim) claims;
    char start[START_BYTES];
} survey;

static dr_claim identify(survey *s, dr_folder folder, const char *name, const char *ending) {
    dr_claim claim = {.folder = folder, .ending = ending, .is_folder = true};
    claim.file = dr_inventory_join(s->source->inventory, folder.path, name);
    read_start(s->source, claim.file, s->start);
    claim.is_blank = !s->start[strspn(s->start, " \t\r\n")];
    for (const dr_source_format *const *each = s->formats; *each && !claim.format; each++) {
        const dr_source_format *format = *each;
        if (!format->claims || !dr_streq(format->ending, ending)) continue;
        if (format->claims(s->start) || (format->claims_name && format->claims_name(name))) claim.format = format;
    }
    if (claim.format) {
        claim.kind = claim.format->signs;
        claim.is_folder = !claim.format->has_set_files;
    } else if (is_list_of_frames(name, s->start)) {
        claim.kind = FRAME_LIST;
        claim.is_folder = false;
    } else if (dr_streq(ending, ".json")) {
        claim.kind = unread_json(s->start);
    } else if (dr_streq(ending, ".txt")) {
        claim.kind = unread_text(s->start);
    } else if (dr_streq(ending, ".csv")) {
        claim.kind = unread_table(s->start);
        claim.is_folder = !claim.kind;
    }
    return claim;
}

static void add_claim(survey *s, dr_claim claim) {
    dr_claim *slot = DR_PUSH(&s->claims);
    if (slot) *slot = claim;
    s->source->inventory->arena.failed |= !slot;
}

static bool is_never_labels(const char *name) {
    return strncasecmp(name, "readme", 6) == 0 || strncasecmp(name, "licen", 5) == 0 ||
           strncasecmp(name, "class", 5) == 0;
}

static bool may_describe_a_set(const survey *s, const char *name) {
    for (const dr_source_format *const *format = s->formats; *format; format++)
        if ((*format)->claims_name && (*format)->claims_name(name)) return true;
    return dr_label_split_word(name)[0];
}

/* A folder with a file for each frame is known by one of them. Others may lie among those, as a COCO file does that was
 * made from them. They have no picture's name. Of each sort, only so many are looked at. */
static void survey_files(survey *s, dr_folder folder, const char *ending) {
    enum { PLAIN, WITH_PICTURE, LIKE_A_SET };
    /* An empty file, such as a background's, tells nothing, and so costs less. */
    enum { PATIENCE = 1024, COST = 16 };
    int patience[] = {PATIENCE, PATIENCE, PATIENCE};
    bool is_for_labels = (strcasestr(folder.path, "label") || strcasestr(folder.path, "annot")) &&
                         !dr_is_built_folder(s->source->inventory, folder.path);
    dr_claim known = {0}, unknown = {0};
    dr_listing files = folder.holds->files;
    DR_EACH_OF(name, files.names, files.count) {
        if (!dr_ends_with_nocase(*name, ending)) continue;
        if (known.format && !folder.holds->picture_count && dr_streq(ending, ".txt")) break;
        bool has_picture = folder.holds->picture_count && dr_find_stem(folder, *name, NULL).file != DR_NO_FILE;
        int sort = has_picture ? WITH_PICTURE : may_describe_a_set(s, *name) ? LIKE_A_SET : PLAIN;
        if ((known.file && has_picture) || patience[sort] <= 0) continue;
        dr_claim claim = identify(s, folder, *name, ending);
        if (!claim.is_folder) {
            add_claim(s, claim);
            continue;
        }
        patience[sort] -= claim.is_blank ? 1 : COST;
        if (claim.kind && (!known.file || has_picture || (claim.format && !known.format))) known = claim;
        bool is_suspect = has_picture || (is_for_labels && !is_never_labels(*name));
        if (is_suspect && (!unknown.file || (unknown.is_blank && !claim.is_blank))) unknown = claim;
    }
    if (known.file || unknown.file) add_claim(s, known.file ? known : unknown);
}

bool dr_is_built_folder(dr_inventory *inventory, const char *path) {
    return dr_ends_with_nocase(path, DR_UNFINISHED_SUFFIX) ||
           dr_inventory_has_file(inventory, dr_path_join(path, DR_MANIFEST_NAME).text);
}

dr_status dr_find_claims(dr_source *source, const dr_source_format *const *formats, dr_error *err) {
    static const char *const endings[] = {".json", ".xml", ".txt", ".csv"};
    dr_inventory *inventory = source->inventory;
    survey *s = calloc(1, sizeof *s);
    if (!s) return dr_fail_nomem(err);
    s->source = source;
    s->formats = formats;
    dr_tree tree = source->entry ? (dr_tree){0} : dr_inventory_tree(inventory, "");
    dr_status st = tree.count ? dr_inventory_require(inventory, tree.folders[0], err) : DR_OK;
    for (size_t i = 0; st == DR_OK && i < tree.count; i++) {
        st = dr_poll_check(inventory->poll, err);
        for (size_t k = 0; k < DR_COUNT(endings); k++) survey_files(s, tree.folders[i], endings[k]);
    }
    for (size_t k = 0; source->entry && k < DR_COUNT(endings); k++) {
        if (!dr_ends_with_nocase(source->entry, endings[k])) continue;
        dr_claim claim = identify(s, (dr_folder){.path = "", .holds = &inventory->nothing}, source->entry, endings[k]);
        if (!claim.is_folder || !claim.format) add_claim(s, claim);
    }
    source->claims = dr_arena_copy(&inventory->arena, s->claims.items, s->claims.count, sizeof(dr_claim));
    source->claim_count = source->claims ? s->claims.count : 0;
    free(s->claims.items);
    free(s);
    return st == DR_OK ? dr_inventory_status(inventory, err) : st;
}

bool dr_has_own_claim(const dr_source *source) {
    DR_EACH_OF(claim, source->claims, source->claim_count)
        if (claim->format == source->format) return true;
    return false;
}

bool dr_has_claimed_folder(const dr_source *source) {
    DR_EACH_OF(claim, source->claims, source->claim_count)
        if (claim->format && claim->is_folder && dr_streq(claim->ending, source->format->ending)) return true;
    return false;
}

/* ---- What was read */

void dr_use_file(dr_source *source, const char *path) {
    source->arena.failed |= dr_names_add(&source->used, path, &(uint32_t){0}, NULL) != DR_OK;
}

void dr_use_tree(dr_source *source, const char *path) {
    dr_tree tree = dr_inventory_tree(source->inventory, path);
    for (size_t i = 0; i < tree.count; i++)
        dr_use_file(source, dr_path_format("%s/", tree.folders[i].holds->path).text);
}

static bool is_used(const dr_source *source, const dr_claim *claim) {
    uint32_t number;
    const char *folder = claim->folder.holds->exists ? claim->folder.holds->path : "";
    if (dr_names_find(&source->used, dr_path_format("%s/", folder).text, &number)) return true;
    if (!claim->is_folder) return dr_names_find(&source->used, claim->file, &number);
    const char *ending = source->format ? source->format->ending : NULL;
    return ending && dr_streq(claim->ending, ending) && dr_names_find(&source->used, folder, &number);
}

static dr_status warn_of_kind(dr_source *source, const dr_claim *first, const bool *is_unread, dr_error *err) {
    enum { MOST_NAMED = 4 };
    dr_buf text = {0};
    size_t count = 0;
    dr_buf_puts(&text, "not read: ");
    for (const dr_claim *claim = first; claim < source->claims + source->claim_count; claim++) {
        if (claim->kind != first->kind || !is_unread[claim - source->claims] || ++count > MOST_NAMED) continue;
        dr_buf_printf(&text, "%s%s", count > 1 ? ", " : "", claim->file);
        if (claim->is_folder && dr_inventory_files(source->inventory, claim->folder, claim->ending).count > 1)
            dr_buf_puts(&text, " and its like");
    }
    if (count > MOST_NAMED) dr_buf_printf(&text, " and %zu more", count - MOST_NAMED);
    if (!first->kind)
        dr_buf_puts(&text, " (perhaps labels, but of no format that detrec knows)");
    else if (dr_is_frame_list(first))
        dr_buf_printf(&text, " (%s; in a config, a split takes one as its `list`)", first->kind);
    else if (!first->format)
        dr_buf_printf(&text, " (%s, which detrec does not read)", first->kind);
    else if (first->format == source->format)
        dr_buf_printf(&text, " (%s, but in no split; a dataset's `path` can name them)", first->kind);
    else
        dr_buf_printf(&text, " (%s, which `format: %s` would read)", first->kind, first->format->name);
    dr_status st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_source_warn(source, dr_buf_text(&text), err);
    dr_buf_free(&text);
    return st;
}

dr_status dr_warn_of_unread(dr_source *source, bool with_own, bool with_lists, dr_error *err) {
    bool *is_unread = dr_arena_alloc(&source->inventory->arena, source->claim_count, sizeof *is_unread);
    if (!is_unread) return dr_fail_nomem(err);
    for (size_t i = 0; i < source->claim_count; i++) {
        const dr_claim *claim = &source->claims[i];
        bool may_be_own = claim->format == source->format || !claim->kind;
        is_unread[i] = (claim->kind || !claim->is_blank) && (with_own || !may_be_own) &&
                       (with_lists || !dr_is_frame_list(claim)) && !is_used(source, claim);
    }
    for (size_t i = 0; i < source->claim_count; i++) {
        if (!is_unread[i]) continue;
        DR_TRY(warn_of_kind(source, &source->claims[i], is_unread, err));
        for (size_t k = i + 1; k < source->claim_count; k++)
            is_unread[k] &= source->claims[k].kind != source->claims[i].kind;
    }
    dr_tree tree = source->inventory->whole;
    for (size_t i = 0; i < tree.count; i++) {
        if (!tree.folders[i].holds->is_denied) continue;
        return dr_source_warn(source,
                              dr_path_format("not read: %s/, which may not be listed", tree.folders[i].path).text, err);
    }
    return DR_OK;
}
