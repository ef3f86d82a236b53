/* Keeps a tree's pictures sorted by stem, and then by their folders read backwards, so that the longest tails of a path
 * lie side by side. */
#include "source/search.h"

#include <strings.h>

#include "base/words.h"
#include "image/codec.h"
#include "source/format.h"

/* Thousands of videos may each have a frame 0001. This many on either side of the best tail are compared. */
enum { NEIGHBOURS = 32 };

typedef struct {
    dr_folder folder;
    dr_split_mark mark;
} picture_folder;

typedef struct {
    const char *name;
    const picture_folder *in;
    uint32_t stem; /* A hash that ignores case. */
} picture;

struct dr_picture_index {
    const char *top;
    picture *pictures;
    size_t count;
};

static uint32_t hash_stem(const char *name) {
    uint32_t hash = 2166136261;
    for (size_t i = 0, length = dr_path_stem_length(name); i < length; i++)
        hash = (hash ^ (uint8_t)dr_lower(name[i])) * 16777619;
    return hash;
}

static int compare_backwards(const char *a, const char *b) {
    size_t i = strlen(a), k = strlen(b);
    for (; i > 0 && k > 0; i--, k--)
        if (dr_lower(a[i - 1]) != dr_lower(b[k - 1])) return dr_lower(a[i - 1]) - dr_lower(b[k - 1]);
    return DR_COMPARE(i, k);
}

static int by_stem_then_tail(const void *first, const void *second) {
    const picture *a = first, *b = second;
    if (a->stem != b->stem) return DR_COMPARE(a->stem, b->stem);
    int order = compare_backwards(a->in->folder.path, b->in->folder.path);
    if (!order) order = strcmp(a->in->folder.path, b->in->folder.path);
    return order ? order : strcmp(a->name, b->name);
}

static const struct dr_picture_index *index_of(dr_source *source, const char *top) {
    dr_inventory *inventory = source->inventory;
    for (size_t i = source->indexes.count; i-- > 0;)
        if (dr_streq(source->indexes.items[i]->top, top)) return source->indexes.items[i];
    dr_tree tree = dr_inventory_tree(inventory, top);
    size_t count = 0;
    for (size_t i = 0; i < tree.count; i++) count += tree.folders[i].holds->picture_count;
    struct dr_picture_index *index = dr_arena_alloc(&inventory->arena, 1, sizeof *index);
    picture_folder *folders = dr_arena_alloc(&inventory->arena, tree.count, sizeof *folders);
    picture *pictures = dr_arena_alloc(&inventory->arena, count, sizeof *pictures);
    struct dr_picture_index **slot = index && folders && pictures ? DR_PUSH(&source->indexes) : NULL;
    inventory->arena.failed |= !slot;
    if (!slot) return NULL;
    *index = (struct dr_picture_index){.top = dr_arena_strdup(&inventory->arena, top), .pictures = pictures};
    for (size_t i = 0; i < tree.count; i++) {
        folders[i] = (picture_folder){.folder = tree.folders[i], .mark = dr_split_mark_of(tree.folders[i].path)};
        dr_listing files = tree.folders[i].holds->files;
        DR_EACH_OF(name, files.names, files.count)
            if (dr_is_image_name(*name))
                pictures[index->count++] = (picture){.name = *name, .in = &folders[i], .stem = hash_stem(*name)};
    }
    qsort(pictures, index->count, sizeof *pictures, by_stem_then_tail);
    /* The whole tree's stays in reach of the loop above, however many others follow. */
    *slot = index;
    size_t last = source->indexes.count - 1;
    if (last > 0 && !source->indexes.items[last - 1]->top[0]) {
        *slot = source->indexes.items[last - 1];
        source->indexes.items[last - 1] = index;
    }
    return index;
}

/* The number of parts, from the end, in which two paths agree apart from case. */
static size_t common_tail(const char *first, const char *second) {
    size_t i = strlen(first), k = strlen(second), parts = 0;
    for (; i > 0 && k > 0 && dr_lower(first[i - 1]) == dr_lower(second[k - 1]); i--, k--)
        parts += first[i - 1] != '/' && (i == 1 || first[i - 2] == '/') && (k == 1 || second[k - 2] == '/');
    return parts;
}

typedef struct {
    const dr_search *search;
    const char *folder, *name; /* As stated. */
    const char *stated_meaning;
    dr_found best;
    int likeness; /* Of the best one's name. */
    const picture *rival;
} query;

static bool is_borrowed(const query *q, const picture_folder *in) {
    const char *own = q->search->meaning, *theirs = in->mark.meaning;
    return own[0] && theirs[0] && !dr_streq(own, theirs) && !dr_streq(q->stated_meaning, theirs);
}

static int64_t standing_of(const query *q, const picture_folder *in) {
    enum { STEP = 1 << 12 };
    const dr_search *search = q->search;
    const char *path = in->folder.path;
    size_t usual = 0;
    while (usual < search->usual.count && !dr_streq(search->usual.names[usual], path)) usual++;
    const size_t merits[] = {dr_path_within(path, search->home), common_tail(q->folder, path),
                             search->usual.count - usual,
                             2 * (in->mark.is_plain && dr_streq(in->mark.meaning, search->meaning)) +
                                 (search->usual_name && dr_equal_nocase(dr_path_name(path), search->usual_name))};
    int64_t standing = 1;
    for (size_t i = 0; i < DR_COUNT(merits); i++) standing = standing * STEP + (int64_t)merits[i];
    return standing;
}

static void consider(query *q, const picture *candidate) {
    size_t stem = dr_path_stem_length(q->name);
    if (dr_path_stem_length(candidate->name) != stem || strncasecmp(candidate->name, q->name, stem) != 0) return;
    int64_t standing = standing_of(q, candidate->in);
    int likeness = (strncmp(candidate->name, q->name, stem) == 0) + dr_streq(candidate->name, q->name);
    /* A file with another ending is often a mask. */
    int fit = 2 * !is_borrowed(q, candidate->in) + dr_equal_nocase(candidate->name, q->name) + 1;
    int order = fit != q->best.fit             ? fit - q->best.fit
                : standing != q->best.standing ? DR_COMPARE(standing, q->best.standing)
                                               : likeness - q->likeness;
    if (order == 0 && (candidate->in->folder.holds != q->best.folder.holds || candidate->name != q->best.name))
        q->rival = candidate;
    if (order <= 0) return;
    q->best = (dr_found){.folder = candidate->in->folder,
                         .name = candidate->name,
                         .fit = fit,
                         .standing = standing,
                         .is_borrowed = is_borrowed(q, candidate->in)};
    q->likeness = likeness;
    q->rival = NULL;
}

static void look_in(query *q, const char *top) {
    const struct dr_picture_index *index = index_of(q->search->source, top);
    if (!index) return;
    picture wanted = {.name = q->name, .in = &(picture_folder){.folder.path = q->folder}, .stem = hash_stem(q->name)};
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_stem_then_tail(&index->pictures[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low - DR_MIN(low, NEIGHBOURS); i < DR_MIN(low + NEIGHBOURS, index->count); i++)
        if (index->pictures[i].stem == wanted.stem) consider(q, &index->pictures[i]);
}

dr_found dr_search_picture(const dr_search *search, const char *stated) {
    dr_path folder = dr_folder_of(stated);
    query q = {.search = search,
               .folder = folder.text,
               .name = dr_path_name(stated),
               .stated_meaning = dr_split_mark_of(folder.text).meaning};
    look_in(&q, search->home);
    bool may_do_better =
        !q.best.name || q.best.is_borrowed || (dr_is_image_name(q.name) && !dr_equal_nocase(q.best.name, q.name));
    if (may_do_better && !dr_streq(search->home, search->scope)) look_in(&q, search->scope);
    if (q.rival) q.best.rival = dr_inventory_join(search->source->inventory, q.rival->in->folder.path, q.rival->name);
    return q.best;
}

const char *dr_search_tie(const dr_search *search, const char *file, const char *stated, dr_found found) {
    return dr_arena_printf(&search->source->arena, "%s: the picture '%s' could be %s or %s; " DR_IMAGES_SETTLES,
                           dr_source_path(search->source, file).text, stated,
                           dr_path_join(found.folder.path, found.name).text, found.rival);
}

/* ---- Folders and lists */

static bool leads_to_pictures(dr_tree tree, size_t top) {
    for (size_t i = top; i < tree.count && dr_path_within(tree.folders[i].path, tree.folders[top].path); i++)
        if (tree.folders[i].holds->picture_count) return true;
    return false;
}

static bool holds_other_split(dr_folder folder, const char *meaning) {
    for (size_t i = 0; i < folder.holds->folders.count; i++) {
        const char *theirs = dr_word_meaning(folder.holds->folders.names[i]);
        if (theirs[0] && !dr_streq(theirs, meaning)) return true;
    }
    return false;
}

static bool has_fitting_word(const char *path, const char *stated, const char *meaning) {
    const char *theirs = dr_split_mark_of(path).meaning, *own = dr_split_mark_of(stated).meaning;
    if (!meaning[0] || (theirs[0] && (dr_streq(theirs, meaning) || dr_streq(theirs, own)))) return true;
    /* Otherwise valid/images could become the images/ that train has. */
    return !theirs[0] && !(dr_streq(own, meaning) && !dr_streq(own, "train"));
}

const char *dr_search_place(dr_source *source, const char *stated, const char *meaning, const char **rival) {
    dr_path wanted = dr_path_format("%s", stated);
    for (size_t end = strlen(wanted.text); end > 0 && wanted.text[end - 1] == '/'; end--) wanted.text[end - 1] = 0;
    dr_tree tree =
        dr_inventory_tree(source->inventory, source->options.images && meaning[0] ? source->options.images : "");
    const char *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < tree.count; i++) {
        dr_listing files = tree.folders[i].holds->files;
        ptrdiff_t file = dr_match_word(dr_path_name(wanted.text), files.names, files.count);
        dr_path path = dr_path_join(tree.folders[i].path, file < 0 ? "" : files.names[file]);
        size_t tail = common_tail(wanted.text, path.text);
        if (tail == 0 || tail < longest || !has_fitting_word(path.text, wanted.text, meaning)) continue;
        if (file < 0 && (!meaning[0] || !leads_to_pictures(tree, i) || holds_other_split(tree.folders[i], meaning)))
            continue;
        if (tail == longest && dr_same_file(dr_source_path(source, best).text, dr_source_path(source, path.text).text))
            continue;
        *rival = tail == longest ? dr_arena_strdup(&source->arena, path.text) : NULL;
        if (!*rival) best = dr_arena_strdup(&source->arena, path.text);
        longest = tail;
    }
    return best;
}

dr_tree dr_folders_named(dr_source *source, const char *name) {
    dr_tree tree = source->entry ? (dr_tree){0} : dr_inventory_tree(source->inventory, "");
    size_t count = 0;
    for (size_t i = 0; i < tree.count; i++) count += dr_equal_nocase(dr_path_name(tree.folders[i].path), name);
    dr_folder *named = dr_arena_alloc(&source->inventory->arena, count, sizeof *named);
    count = 0;
    for (size_t i = 0; named && i < tree.count; i++)
        if (dr_equal_nocase(dr_path_name(tree.folders[i].path), name)) named[count++] = tree.folders[i];
    return (dr_tree){.folders = named, .count = count};
}
