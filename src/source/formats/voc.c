/* An XML file for each image, in a folder of their own or beside the images. Lists in ImageSets/Main are the splits. */
#include "source/formats/voc.h"

#include "image/codec.h"
#include "source/pairs.h"

static const dr_pair_rules rules = {
    .label_names = (const char *const[]){"Annotations", "annots", "xmls", "xml", "labels", NULL},
    .picture_names = (const char *const[]){"JPEGImages", "images", "PNGImages", "imgs", "img", NULL},
    .beside_depth = 1,
    .kit = "VOCdevkit",
    .names_pictures = true,
};

static bool claims(const char *start) {
    return dr_text_has(start, (const char *[]){"<annotation>", "<annotationverified", "<bndbox>", NULL});
}

/* ---- Lists */

/* In a list for one class, each id is followed by 1, -1 or 0. */
static char *flag_of(char *line) {
    char *flag = line + strlen(line);
    while (flag > line && flag[-1] != ' ' && flag[-1] != '\t') flag--;
    return flag > line && (dr_streq(flag, "1") || dr_streq(flag, "-1") || dr_streq(flag, "0")) ? flag : NULL;
}

/* With NULL for `ids`, it only tells whether the list is one for a class. */
static dr_status read_list(dr_source *source, const char *list, dr_names *ids, bool *has_flags, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load_list(dr_source_path(source, list).text, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_buf_text(&text)};
    if (!ids) *has_flags = true;
    for (char *line; st == DR_OK && (line = dr_lines_next(&lines));) {
        char *flag = *has_flags ? flag_of(line) : NULL;
        *has_flags = flag != NULL;
        if (!ids) continue;
        if (flag) *flag = 0;
        line = dr_trim(line);
        bool has_ending = dr_is_image_name(line) || dr_ends_with_nocase(line, ".xml");
        st = dr_names_add(ids, dr_forward_slashes(has_ending ? dr_path_stem(line).text : line).text, &(uint32_t){0},
                          err);
    }
    if (lines.number == 0) *has_flags = false;
    dr_buf_free(&text);
    return st;
}

/* The lists that make one split. */
typedef struct {
    const char *name;
    dr_listing files;
    bool has_flags;
} split_lists;

static dr_status read_ids(dr_source *source, const split_lists *lists, dr_names *ids, dr_error *err) {
    for (size_t i = 0; i < lists->files.count; i++)
        DR_TRY(read_list(source, lists->files.names[i], ids, &(bool){lists->has_flags}, err));
    return DR_OK;
}

/* VOC also has a list for each class and split, such as cat_train.txt beside train.txt. */
static bool has_whole_list(const char *name, dr_listing lists) {
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_'))
        if (dr_match_word(at + 1, lists.names, lists.count) >= 0) return true;
    return false;
}

/* VoTT writes only the lists for each class, which together are the split's. `out` has room for one for each file. */
static dr_status group_lists(dr_source *source, dr_folder main, dr_listing files, split_lists *out, size_t *count,
                             dr_error *err) {
    dr_arena *arena = &source->inventory->arena;
    DR_EACH_OF(file, files.names, files.count) {
        if (has_whole_list(*file, files)) continue;
        const char *path = dr_inventory_join(source->inventory, main.path, *file),
                   *name = dr_source_stem(source, *file);
        const char *last_word = strrchr(name, '_');
        bool has_flags = false;
        if (last_word && dr_word_meaning(last_word + 1)[0]) DR_TRY(read_list(source, path, NULL, &has_flags, err));
        if (has_flags) name = last_word + 1;
        split_lists *lists = out;
        while (lists < out + *count && !dr_streq(lists->name, name)) lists++;
        if (lists == out + *count) {
            *lists = (split_lists){.name = name, .has_flags = has_flags};
            lists->files.names = (const char **)dr_arena_alloc(arena, has_flags ? files.count : 1, sizeof path);
            DR_TRY(dr_arena_status(arena, err));
            ++*count;
        }
        if (lists->has_flags || lists->files.count == 0) lists->files.names[lists->files.count++] = path;
    }
    return DR_OK;
}

/* ---- Splits */

typedef DR_LIST(dr_pair) pair_list;

static dr_status push(pair_list *list, dr_pair pair, dr_error *err) {
    dr_pair *slot = DR_PUSH(list);
    if (!slot) return dr_fail_nomem(err);
    *slot = pair;
    return DR_OK;
}

/* Marks the files that the lists name, and says whether there is one. */
static dr_status mark_listed(dr_source *source, dr_pairs set, const split_lists *lists, bool *in_a_list, bool *any,
                             dr_error *err) {
    dr_names ids = {0};
    dr_status st = read_ids(source, lists, &ids, err);
    uint32_t number;
    *any = false;
    DR_EACH_OF(pair, set.items, set.count) {
        for (size_t i = 0; i < pair->files.count; i++, in_a_list++) {
            dr_path id = dr_path_stem(dr_path_join(pair->prefix, pair->files.names[i]).text);
            if (dr_names_find(&ids, id.text, &number) || dr_names_find(&ids, dr_path_name(id.text), &number))
                *any = *in_a_list = true;
        }
    }
    dr_names_free(&ids);
    return st;
}

/* `set` is the pairs of one home. Below the root, as in VOC2007, the splits' names start with the home's. */
static dr_status add_by_lists(dr_source *source, dr_pairs set, pair_list *out, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    const char *home = set.items[0].home;
    dr_folder sets = dr_inventory_subfolder(inventory, home, "ImageSets");
    dr_folder main = dr_inventory_subfolder(inventory, sets.path, "Main");
    dr_listing files = dr_inventory_files(inventory, main, ".txt");
    size_t count = 0, file_count = 0, unlisted = 0;
    for (size_t i = 0; i < set.count; i++) file_count += set.items[i].files.count;
    split_lists *lists = dr_arena_alloc(&inventory->arena, files.count, sizeof *lists);
    bool *in_a_list = dr_arena_alloc(&inventory->arena, files.count ? file_count : 0, sizeof *in_a_list);
    if (!lists || !in_a_list) return dr_fail_nomem(err);
    DR_TRY(group_lists(source, main, files, lists, &count, err));
    for (size_t i = 0; count == 0 && i < set.count; i++) DR_TRY(push(out, set.items[i], err));
    if (count == 0) return DR_OK;

    dr_use_tree(source, sets.path);
    DR_EACH_OF(split, lists, count) {
        dr_listed listed = {.lists = split};
        listed.name = dr_arena_printf(&source->arena, "%s%s%s", dr_path_name(home), home[0] ? "_" : "", split->name);
        DR_TRY(mark_listed(source, set, split, in_a_list, &listed.labelled, err));
        for (size_t i = 0; i < set.count; i++) {
            set.items[i].listed = listed;
            DR_TRY(push(out, set.items[i], err));
        }
    }
    for (size_t i = 0; i < file_count; i++) unlisted += !in_a_list[i];
    dr_path text = dr_path_format("%zu XML files are in no list of %s, and so in no split", unlisted, main.path);
    return unlisted ? dr_source_warn(source, text.text, err) : DR_OK;
}

/* CVAT's labelmap.txt has `name:colour:parts:actions` for each class. */
static dr_status declare_classes(dr_source *source, const char *home, dr_error *err) {
    dr_path file = dr_path_join(home, "labelmap.txt");
    if (!dr_inventory_has_file(source->inventory, file.text)) return DR_OK;
    dr_buf text = {0};
    dr_status st = dr_text_load_list(dr_source_path(source, file.text).text, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_buf_text(&text)};
    for (char *line; st == DR_OK && (line = dr_lines_next(&lines));) {
        line[strcspn(line, ":")] = 0;
        if (line[0] && line[0] != '#' && !dr_streq(line, "background"))
            st = dr_source_declare_class(source, line, -1, &(uint32_t){0}, err);
    }
    dr_buf_free(&text);
    return st;
}

static dr_status add_splits(dr_source *source, pair_list *all, dr_error *err) {
    dr_pairs pairs;
    DR_TRY(dr_find_pairs(source, &rules, &pairs, err));
    for (size_t first = 0, end = 0; first < pairs.count; first = end) {
        while (end < pairs.count && dr_streq(pairs.items[end].home, pairs.items[first].home)) end++;
        DR_TRY(add_by_lists(source, (dr_pairs){.items = pairs.items + first, .count = end - first}, all, err));
    }
    pairs = (dr_pairs){.items = dr_arena_copy(&source->inventory->arena, all->items, all->count, sizeof(dr_pair)),
                       .count = all->count};
    DR_TRY(dr_source_status(source, err));
    DR_TRY(dr_add_pair_splits(source, &rules, pairs, err));
    for (size_t i = 0; i < source->splits.count; i++) {
        const dr_pair *pair = ((const dr_items *)source->splits.items[i].location)->items[0];
        DR_TRY(declare_classes(source, pair->home, err));
    }
    return DR_OK;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    pair_list all = {0};
    dr_status st = add_splits(source, &all, err);
    free(all.items);
    return st;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_items *offered = split->location;
    const dr_pair *first = offered->items[0];
    for (size_t i = 1; i < offered->count; i++) {
        const dr_pair *other = offered->items[i];
        if (other->listed.lists == first->listed.lists) continue;
        return dr_fail(err, DR_ERR_DATA,
                       "%s: the splits of %s and %s would both be named '%s'; give the path of one of them",
                       source->root, first->home, other->home, split->name);
    }
    if (!first->listed.lists) return dr_load_pairs(source, split, &rules, dr_voc_parse, err);
    dr_names ids = {0};
    dr_pairs pairs;
    dr_status st = dr_pairs_to_load(source, split, &rules, *offered, &pairs, err);
    if (st == DR_OK) st = read_ids(source, first->listed.lists, &ids, err);
    if (st == DR_OK) st = dr_load_label_frames(source, split, pairs, &ids, dr_voc_parse, err);
    dr_names_free(&ids);
    return st;
}

const dr_source_format dr_voc_format = {
    .name = "voc",
    .signs = "Pascal VOC's XML files",
    .ending = ".xml",
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
