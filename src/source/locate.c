/* Tries a stated path as the format's own tools would, and searches for those that this leaves. */
#include "source/locate.h"

#include "source/format.h"

/* ---- Searching */

/* The frames that state one folder. */
typedef struct {
    int fit;
    int64_t standing;
    const char *folder; /* Where the best of them lies. */
    bool has_masks;     /* Or whatever else shares its pictures' stems there. */
} stated_folder;

typedef struct {
    const dr_search *search;
    dr_source_split *split;
    dr_source_frame *frames;
    size_t count;
    const char *file;
    const char *const *stated;
    bool *is_found;
    dr_found *results;
    dr_names folders;    /* Each with a stated_folder. */
    dr_names last_parts; /* Of the stated folders. */
    dr_names files;      /* Those that frames have, each with its frame's number. */
} locator;

enum { SETTLED = -1 }; /* For a frame's number. */

static dr_status folder_stated_by(locator *l, size_t frame, stated_folder **out, dr_error *err) {
    uint32_t number;
    dr_bytes folder = {(const uint8_t *)l->stated[frame], (size_t)(dr_path_name(l->stated[frame]) - l->stated[frame])};
    size_t known = l->folders.list.count;
    DR_TRY(dr_names_add_bytes(&l->folders, folder, sizeof **out, &number, err));
    *out = dr_name_value(l->folders.list.items[number]);
    if (number < known) return DR_OK;
    return dr_names_add(&l->last_parts, dr_path_name(dr_folder_of(l->stated[frame]).text), &number, err);
}

/* Gives the number of the first frame that has the file. */
static dr_status enter_file(locator *l, const char *path, int64_t frame, int64_t *owner, dr_error *err) {
    uint32_t number;
    size_t before = l->files.list.count;
    DR_TRY(dr_names_add_bytes(&l->files, dr_bytes_of(path), sizeof frame, &number, err));
    int64_t *slot = dr_name_value(l->files.list.items[number]);
    if (number == before) *slot = frame;
    *owner = *slot;
    return DR_OK;
}

static dr_status enter_settled(locator *l, size_t frame, dr_error *err) {
    stated_folder *folder;
    int64_t owner;
    DR_TRY(folder_stated_by(l, frame, &folder, err));
    if (!folder->folder) {
        const char *image = l->frames[frame].image;
        dr_folder there = dr_inventory_folder(l->search->source->inventory, dr_folder_of(image).text);
        *folder = (stated_folder){.standing = INT64_MAX,
                                  .folder = there.path,
                                  .has_masks = dr_find_stem(there, dr_path_name(image), NULL).is_shared};
    }
    return enter_file(l, l->frames[frame].image, SETTLED, &owner, err);
}

static dr_status search_one(locator *l, size_t frame, dr_error *err) {
    stated_folder *folder;
    DR_TRY(folder_stated_by(l, frame, &folder, err));
    if (folder->standing == INT64_MAX) {
        /* Its fellows lie where they should, so only its case or its ending can differ. */
        dr_folder there = dr_inventory_folder(l->search->source->inventory, folder->folder);
        dr_stem_match match =
            dr_find_stem_nocase(l->search->source->inventory, there, dr_path_name(l->stated[frame]), NULL);
        if (match.file != DR_NO_FILE && !match.is_shared && !folder->has_masks)
            l->results[frame] =
                (dr_found){.folder = there, .name = there.holds->files.names[match.file], .standing = INT64_MAX};
        return DR_OK;
    }
    dr_found found = l->results[frame] = dr_search_picture(l->search, l->stated[frame]);
    if (found.fit > folder->fit || (found.fit == folder->fit && found.standing > folder->standing))
        *folder = (stated_folder){.fit = found.fit, .standing = found.standing, .folder = found.folder.path};
    return DR_OK;
}

/* Where a file states both cam1/ and cam2/, a picture that cam2/ lacks is not the one in cam1/. */
static bool is_in_other_stated_folder(const locator *l, const char *stated, dr_found found) {
    dr_path folder = dr_folder_of(stated);
    const char *own = dr_path_name(folder.text), *theirs = dr_path_name(found.folder.path);
    return own[0] && theirs[0] && !dr_equal_nocase(own, theirs) &&
           dr_names_find(&l->last_parts, theirs, &(uint32_t){0});
}

static dr_status accept_one(locator *l, size_t frame, dr_error *err) {
    dr_source *source = l->search->source;
    dr_found found = l->results[frame];
    stated_folder *folder;
    DR_TRY(folder_stated_by(l, frame, &folder, err));
    if (found.name && is_in_other_stated_folder(l, l->stated[frame], found)) return DR_OK;
    bool is_lent_alone = found.is_borrowed && found.fit < folder->fit;
    if (!found.name || found.standing != folder->standing || is_lent_alone) {
        if (folder->folder && folder->standing != INT64_MAX)
            l->frames[frame].image = dr_source_join(source, folder->folder, dr_path_name(l->stated[frame]));
        return DR_OK;
    }
    int64_t owner;
    const char *path = dr_source_join(source, found.folder.path, found.name);
    DR_TRY(enter_file(l, path, (int64_t)frame, &owner, err));
    if (owner == SETTLED) return DR_OK;
    if (found.rival) l->split->problem = dr_search_tie(l->search, l->file, l->stated[frame], found);
    if (!found.rival && !dr_streq(l->stated[owner], l->stated[frame]))
        l->split->problem =
            dr_arena_printf(&source->arena, "%s: both '%s' and '%s' would be the picture %s; " DR_IMAGES_SETTLES,
                            dr_source_path(source, l->file).text, l->stated[owner], l->stated[frame], path);
    const char *stated_meaning = dr_split_mark_of(dr_folder_of(l->stated[frame]).text).meaning;
    l->split->borrows |= found.is_borrowed || (stated_meaning[0] && !dr_split_mark_of(found.folder.path).end);
    l->frames[frame].image = path;
    l->is_found[frame] = true;
    return DR_OK;
}

static dr_status search_all(locator *l, dr_error *err) {
    dr_source *source = l->search->source;
    size_t moved = 0, example = 0;
    for (size_t i = 0; i < l->count; i++)
        if (l->is_found[i]) DR_TRY(enter_settled(l, i, err));
    for (size_t i = 0; i < l->count; i++) {
        if (i % 4096 == 0) DR_TRY(dr_poll_check(source->options.poll, err));
        if (!l->is_found[i]) DR_TRY(search_one(l, i, err));
    }
    for (size_t i = 0; i < l->count && !l->split->problem; i++) {
        if (l->is_found[i]) continue;
        DR_TRY(accept_one(l, i, err));
        if (l->is_found[i] && moved++ == 0) example = i;
    }
    if (moved == 0 || l->split->problem || l->split->was_searched) return DR_OK;
    l->split->was_searched = true;
    dr_path text = dr_path_format("%s: %zu of its pictures %s found by searching: '%s' is taken to be %s", l->file,
                                  moved, moved == 1 ? "was" : "were", l->stated[example], l->frames[example].image);
    return dr_source_warn(source, text.text, err);
}

dr_status dr_search_frames(const dr_search *search, dr_source_split *split, size_t first, const char *file,
                           const char *const *stated, bool *is_found, dr_error *err) {
    size_t count = split->frames.count - first;
    if (!memchr(is_found, false, count)) return DR_OK;
    locator l = {.search = search,
                 .split = split,
                 .frames = split->frames.items + first,
                 .count = count,
                 .file = file,
                 .stated = stated,
                 .is_found = is_found,
                 .results = calloc(count, sizeof(dr_found))};
    dr_status st = l.results ? search_all(&l, err) : dr_fail_nomem(err);
    free(l.results);
    dr_names_free(&l.folders);
    dr_names_free(&l.last_parts);
    dr_names_free(&l.files);
    return st;
}

dr_search dr_search_for_split(dr_source *source, const dr_source_split *split, const char *home, const char *top) {
    const char *images = split->images ? split->images : source->options.images;
    return (dr_search){.source = source,
                       .home = images ? images : home,
                       .scope = images ? images : top,
                       .meaning = split->has_no_word ? "" : dr_split_mark_of(split->name).meaning};
}

/* ---- Where the formats' own tools look */

static dr_listing usual_folders(dr_source *source, const dr_source_split *split, const char *home, const char *own) {
    dr_inventory *inventory = source->inventory;
    const char *name = split->name;
    const char *const places[][3] = {{home, name, ""}, {home, "images", name}, {home, name, "images"},
                                     {own, "", ""},    {own, "images", ""},    {home, "images", ""},
                                     {home, "", ""},   {own, "data", ""},      {home, "JPEGImages", ""}};
    dr_listing usual = {.names = (const char **)dr_arena_alloc(&inventory->arena, DR_COUNT(places), sizeof(char *))};
    for (size_t i = 0; usual.names && i < DR_COUNT(places); i++) {
        const char *path = dr_inventory_join(inventory, dr_path_join(places[i][0], places[i][1]).text, places[i][2]);
        size_t same = 0;
        while (same < usual.count && !dr_streq(usual.names[same], path)) same++;
        if (same == usual.count) usual.names[usual.count++] = path;
    }
    return usual;
}

static size_t find_in(dr_source *source, const char *folder, const char *const *stated, size_t count, bool *is_found) {
    size_t found = 0;
    if (!dr_inventory_folder(source->inventory, folder).holds->exists) return 0;
    for (size_t i = 0; i < count; i++) {
        is_found[i] =
            stated[i][0] != '/' && dr_inventory_has_file(source->inventory, dr_path_join(folder, stated[i]).text);
        found += is_found[i];
    }
    return found;
}

/* The first of those that have the most pictures, or NULL. */
static const char *choose_usual(const dr_search *search, const char *const *stated, size_t count, bool *is_found) {
    const char *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < search->usual.count && most < count; i++) {
        size_t found = find_in(search->source, search->usual.names[i], stated, count, is_found);
        if (found > most) best = search->usual.names[i];
        most = DR_MAX(most, found);
    }
    if (best && most < count) find_in(search->source, best, stated, count, is_found);
    return best;
}

static const char *none_found(dr_source *source, const dr_search *search, const char *file, const char *stated) {
    dr_buf tried = {0};
    for (size_t i = 0; i < search->usual.count; i++)
        dr_buf_printf(&tried, "%s, ", dr_source_path(source, search->usual.names[i]).text);
    const char *problem = dr_arena_printf(
        &source->arena, "%s: its images, such as '%s', are in none of: %sor any folder below %s; " DR_IMAGES_SETTLES,
        dr_source_path(source, file).text, stated, dr_buf_text(&tried), dr_source_path(source, search->scope).text);
    dr_buf_free(&tried);
    return problem;
}

static dr_search search_for_file(dr_source *source, const dr_source_split *split, const char *file) {
    const char *own = dr_arena_strdup(&source->inventory->arena, dr_folder_of(file).text);
    const char *above = dr_arena_strdup(&source->inventory->arena, dr_folder_of(own).text), *top = "";
    dr_path root_name = dr_path_from(dr_path_join(source->root, "..").text, source->root);
    if (!own[0] && dr_equal_nocase(dr_path_name(root_name.text), "annotations")) top = above = "..";
    bool holds_only_labels = !own[0] || dr_equal_nocase(dr_path_name(own), "annotations");
    dr_search search = dr_search_for_split(source, split, holds_only_labels ? above : own, top);
    bool is_set = split->images || source->options.images;
    search.usual =
        is_set ? usual_folders(source, split, search.home, search.home) : usual_folders(source, split, above, own);
    return search;
}

static dr_status locate(dr_source *source, dr_source_split *split, size_t first, const char *file, const char **stated,
                        bool *is_found, dr_error *err) {
    dr_source_frame *frames = split->frames.items + first;
    size_t count = split->frames.count - first;
    dr_search search = search_for_file(source, split, file);
    for (size_t i = 0; i < count; i++) stated[i] = frames[i].image;
    const char *usual = choose_usual(&search, stated, count, is_found);
    for (size_t i = 0; i < count; i++) {
        if (stated[i][0] == '/' && dr_is_file(stated[i])) {
            frames[i].image = dr_arena_strdup(&source->arena, dr_path_from(source->root, stated[i]).text);
            is_found[i] = true;
        } else if (usual) {
            frames[i].image = dr_source_join(source, usual, stated[i]);
        }
    }
    DR_TRY(dr_search_frames(&search, split, first, file, stated, is_found, err));
    if (!split->problem && !memchr(is_found, true, count))
        split->problem = none_found(source, &search, file, stated[0]);
    return DR_OK;
}

dr_status dr_locate_pictures(dr_source *source, dr_source_split *split, size_t first, const char *file, dr_error *err) {
    size_t count = split->frames.count - first;
    if (count == 0) return DR_OK;
    const char **stated = (const char **)calloc(count, sizeof *stated);
    bool *is_found = calloc(count, sizeof *is_found);
    dr_status st = stated && is_found ? locate(source, split, first, file, stated, is_found, err) : dr_fail_nomem(err);
    free((void *)stated);
    free(is_found);
    return st;
}

/* ---- Across files and splits */

/* Keeps for each of the split's pictures the first frame that has it. */
static dr_status index_by_picture(const dr_source_split *split, dr_names *pictures, dr_error *err) {
    DR_EACH_OF(frame, split->frames.items, split->frames.count) {
        uint32_t number;
        DR_TRY(dr_names_add_bytes(pictures, dr_bytes_of(frame->image), sizeof(void *), &number, err));
        const dr_source_frame **first = (const dr_source_frame **)dr_name_value(pictures->list.items[number]);
        if (!*first) *first = frame;
    }
    return DR_OK;
}

static const dr_source_frame *frame_with(const dr_names *pictures, const char *picture) {
    const dr_source_frame **first = (const dr_source_frame **)dr_names_value_of(pictures, dr_bytes_of(picture));
    return first ? *first : NULL;
}

dr_status dr_refuse_shared_pictures(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_names pictures = {0};
    dr_status st = index_by_picture(split, &pictures, err);
    for (size_t i = 0; st == DR_OK && i < split->frames.count && !split->problem; i++) {
        const dr_source_frame *frame = &split->frames.items[i], *first = frame_with(&pictures, frame->image);
        if (!first || !first->labels || !frame->labels || dr_streq(first->labels, frame->labels)) continue;
        split->problem = dr_arena_printf(&source->arena,
                                         "%s: both %s and %s label this picture; make one of them, or "
                                         "its folder, the dataset's `path`, with `images` for the pictures",
                                         dr_source_path(source, frame->image).text, first->labels, frame->labels);
    }
    dr_names_free(&pictures);
    return st;
}

static bool have_same_boxes(const dr_source_frame *a, const dr_source_frame *b) {
    if (a->box_count != b->box_count) return false;
    for (size_t i = 0; i < a->box_count; i++)
        if (a->boxes[i].left != b->boxes[i].left || a->boxes[i].top != b->boxes[i].top) return false;
    return true;
}

static dr_status compare_with_others(const dr_source *source, const dr_source_split *split, dr_names *images,
                                     dr_error *err) {
    DR_TRY(index_by_picture(split, images, err));
    DR_EACH_OF(other, source->splits.items, source->splits.count) {
        for (size_t i = 0; other != split && i < other->frames.count; i++) {
            const dr_source_frame *theirs = &other->frames.items[i];
            const dr_source_frame *ours = frame_with(images, theirs->image);
            if (!ours || have_same_boxes(ours, theirs)) continue;
            return dr_fail(err, DR_ERR_DATA,
                           "%s: the splits '%s' and '%s' give this picture different boxes, and '%s' has no such "
                           "picture of its own; " DR_IMAGES_SETTLES,
                           dr_source_path(source, theirs->image).text, other->name, split->name, split->name);
        }
    }
    return DR_OK;
}

dr_status dr_refuse_borrowed_pictures(const dr_source *source, dr_error *err) {
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < source->splits.count; i++) {
        dr_names images = {0};
        if (source->splits.items[i].borrows) st = compare_with_others(source, &source->splits.items[i], &images, err);
        dr_names_free(&images);
    }
    return st;
}
