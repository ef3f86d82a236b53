/* Lists of class names, in which a class's number is its line. */
#include "source/formats/yolo.h"

dr_status dr_yolo_read_names(dr_source *source, const char *file, dr_yolo_names *out, dr_error *err) {
    dr_buf text = {0};
    dr_path path = dr_source_path(source, file);
    dr_status st = dr_text_load_list(path.text, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_arena_strdup(&source->arena, st == DR_OK ? dr_buf_text(&text) : "")};
    size_t most = DR_MIN(text.size + 1, DR_YOLO_MOST_CLASSES), named = 0;
    dr_buf_free(&text);
    DR_TRY(st);
    out->file = dr_arena_strdup(&source->arena, file);
    out->names = (const char **)dr_arena_alloc(&source->arena, most, sizeof *out->names);
    if (!out->names || source->arena.failed) return dr_fail_nomem(err);
    /* Python on Windows may end a line in \r\r\n, which is no blank line. */
    for (char *end = lines.rest; (end = strstr(end, "\r\r\n"));) *end = ' ';
    for (const char *line; (line = dr_lines_next(&lines)); named++) {
        if (lines.number > most)
            return dr_fail(err, DR_ERR_DATA, "%s: more than %d class names", path.text, DR_YOLO_MOST_CLASSES);
        out->count = lines.number;
        out->names[out->count - 1] = line;
    }
    dr_path warning = dr_path_format("%s has blank lines among its names; each counts as a class number", file);
    return named < out->count ? dr_source_warn(source, warning.text, err) : DR_OK;
}

dr_status dr_yolo_declare_names(dr_source *source, const dr_yolo_names *names, dr_error *err) {
    dr_names seen = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < names->count; i++) {
        const char *name = names->names[i];
        uint32_t number;
        if (!name) continue;
        if (dr_names_find(&seen, name, &number))
            st = dr_source_warn(
                source, dr_path_format("two class numbers are named '%s'; they become one class", name).text, err);
        if (st == DR_OK) st = dr_names_add(&seen, name, &number, err);
        if (st == DR_OK) st = dr_source_declare_class(source, name, (int64_t)i, &number, err);
    }
    dr_names_free(&seen);
    return st;
}

const char *dr_yolo_names_file(dr_source *source, const char *folder) {
    static const char *const usual[] = {"classes.txt", "obj.names", "classes.names", "_darknet.labels"};
    dr_folder there = dr_inventory_folder(source->inventory, folder);
    for (size_t i = 0; i < DR_COUNT(usual); i++) {
        ptrdiff_t file = dr_match_word(usual[i], there.holds->files.names, there.holds->files.count);
        if (file >= 0) return dr_inventory_join(source->inventory, there.path, there.holds->files.names[file]);
    }
    return NULL;
}

/* The first number to which they give different names, or -1. */
static ptrdiff_t first_difference(const dr_yolo_names *a, const dr_yolo_names *b) {
    for (size_t i = 0; i < DR_MIN(a->count, b->count); i++)
        if (!dr_streq(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "")) return (ptrdiff_t)i;
    return -1;
}

static dr_status warn_of_difference(dr_source *source, const dr_yolo_names *own, const dr_yolo_names *other,
                                    const char *outcome, dr_error *err) {
    ptrdiff_t number = first_difference(own, other);
    if (number < 0) return DR_OK;
    const char *first = own->names[number], *second = other->names[number];
    dr_path text = dr_path_format("class %td is '%s' in %s, but '%s' in %s; %s", number, first ? first : "", own->file,
                                  second ? second : "", other->file, outcome);
    return dr_source_warn(source, text.text, err);
}

static dr_status check_list(dr_source *source, const dr_yolo_set *set, const char *file, dr_error *err) {
    dr_yolo_names other = {0};
    dr_status st = dr_yolo_read_names(source, file, &other, NULL);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    return st == DR_OK ? warn_of_difference(source, &set->classes, &other, "the first counts", err) : DR_OK;
}

dr_status dr_yolo_check_names(dr_source *source, const dr_yolo_set *set, const char *folder, dr_error *err) {
    if (!set->descriptor || !set->classes.names || set->names_are_numbers) return DR_OK;
    for (dr_path path = dr_path_format("%s", folder);; path = dr_folder_of(path.text)) {
        /* Each folder is looked through once, and then counts as having a list that was read. */
        dr_path key = dr_path_join(path.text, "classes.txt");
        if (dr_names_find(&source->used, key.text, &(uint32_t){0})) return DR_OK;
        dr_use_file(source, key.text);
        const char *file = dr_yolo_names_file(source, path.text);
        if (file) DR_TRY(check_list(source, set, file, err));
        if (!path.text[0] || dr_streq(path.text, "/")) return DR_OK;
    }
}

/* ---- Without a descriptor */

typedef struct {
    dr_source *source;
    dr_names folders; /* Those looked at, each with the address of its list, or NULL. */
    DR_LIST(dr_yolo_names *) lists;
} names_search;

static dr_status list_in(names_search *s, const char *folder, dr_yolo_names **out, dr_error *err) {
    size_t known = s->folders.list.count;
    uint32_t number;
    DR_TRY(dr_names_add_bytes(&s->folders, dr_bytes_of(folder), sizeof(void *), &number, err));
    dr_yolo_names **slot = (dr_yolo_names **)dr_name_value(s->folders.list.items[number]);
    const char *file = number == known ? dr_yolo_names_file(s->source, folder) : NULL;
    if (file) {
        dr_yolo_names **entry = DR_PUSH(&s->lists);
        *slot = dr_arena_alloc(&s->source->arena, 1, sizeof **slot);
        if (!entry || !*slot) return dr_fail_nomem(err);
        *entry = *slot;
        DR_TRY(dr_yolo_read_names(s->source, file, *slot, err));
    }
    *out = *slot;
    return DR_OK;
}

/* Reads every list on the way to the pair's two folders. The deepest is the nearest, and the labels' before the
 * pictures'. */
static dr_status nearest_list(names_search *s, const dr_pair *pair, const dr_yolo_names **nearest, dr_error *err) {
    const char *ways[] = {pair->labels.path, pair->pictures.path};
    for (size_t i = 0; i < DR_COUNT(ways); i++) {
        for (dr_path folder = dr_path_format("%s", ways[i]);; folder = dr_folder_of(folder.text)) {
            dr_yolo_names *list;
            DR_TRY(list_in(s, folder.text, &list, err));
            if (list && (!*nearest || dr_path_depth(list->file) > dr_path_depth((*nearest)->file))) *nearest = list;
            if (!folder.text[0] || dr_streq(folder.text, "/")) break;
        }
    }
    return DR_OK;
}

static size_t rank_of(const dr_yolo_names *list) {
    return 2 * dr_path_depth(list->file) + !dr_streq(dr_split_mark_of(list->file).meaning, "train");
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const struct dr_yolo_folder *)a)->path, ((const struct dr_yolo_folder *)b)->path);
}

static dr_status find_names(names_search *s, dr_yolo_set *set, dr_error *err) {
    dr_source *source = s->source;
    size_t pair_count = 0;
    const char *unnamed = NULL;
    for (size_t i = 0; i < source->splits.count; i++)
        pair_count += ((const dr_items *)source->splits.items[i].location)->count;
    set->folders = dr_arena_alloc(&source->inventory->arena, pair_count, sizeof *set->folders);
    if (!set->folders) return dr_fail_nomem(err);
    for (size_t i = 0; i < source->splits.count; i++) {
        const dr_items *pairs = source->splits.items[i].location;
        for (size_t k = 0; k < pairs->count; k++) {
            const dr_pair *pair = pairs->items[k];
            struct dr_yolo_folder *folder = &set->folders[set->folder_count];
            if (pair->claim) DR_TRY(nearest_list(s, pair, &folder->names, err));
            folder->path = pair->labels.path;
            set->folder_count += folder->names != NULL;
            /* Other splits of a set go by the list of train. */
            if (pair->claim && !folder->names && !dr_split_mark_of(folder->path).end) unnamed = folder->path;
        }
    }
    if (s->lists.count == 0) return DR_OK;
    qsort(set->folders, set->folder_count, sizeof *set->folders, by_path);
    const dr_yolo_names *first = s->lists.items[0];
    for (size_t i = 1; i < s->lists.count; i++)
        if (rank_of(s->lists.items[i]) < rank_of(first)) first = s->lists.items[i];
    set->classes = *first;
    if (unnamed)
        DR_TRY(dr_source_warn(
            source, dr_path_format("%s/ has no list of classes, and goes by %s", unnamed, first->file).text, err));
    DR_TRY(dr_yolo_declare_names(source, first, err));
    for (size_t i = 0; i < s->lists.count; i++) {
        dr_yolo_names *list = s->lists.items[i];
        /* labelImg's list grows as classes are met, so a folder that was done early has a shorter one. */
        if (first_difference(first, list) < 0 && list->count <= first->count) {
            *list = set->classes;
            continue;
        }
        DR_TRY(warn_of_difference(source, first, list, "each folder of labels goes by the list that is nearest to it",
                                  err));
        DR_TRY(dr_yolo_declare_names(source, list, err));
    }
    return DR_OK;
}

dr_status dr_yolo_find_names(dr_source *source, dr_yolo_set *set, dr_error *err) {
    names_search s = {.source = source};
    dr_status st = find_names(&s, set, err);
    dr_names_free(&s.folders);
    free((void *)s.lists.items);
    return st;
}

const dr_yolo_names *dr_yolo_names_for(const dr_yolo_set *set, const char *label_file) {
    if (set->folder_count == 0) return &set->classes;
    dr_path path = dr_folder_of(label_file);
    const struct dr_yolo_folder *found =
        bsearch(&(struct dr_yolo_folder){.path = path.text}, set->folders, set->folder_count, sizeof *found, by_path);
    return found ? found->names : &set->classes;
}
