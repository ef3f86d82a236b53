/* The folders and lists that a descriptor names, and the frames in them. */
#include "source/formats/yolo.h"

#include "source/locate.h"

static bool try_path(const dr_source *source, const char *path, dr_buf *tried) {
    if (dr_path_exists(dr_source_path(source, path).text)) return true;
    dr_path listed = dr_path_format("'%s'", path);
    if (tried && !strstr(dr_buf_text(tried), listed.text))
        dr_buf_printf(tried, "%s%s", tried->size ? ", " : "", listed.text);
    return false;
}

const char *dr_yolo_resolve(dr_source *source, const dr_yolo_set *set, const char *folder, const char *written,
                            dr_buf *tried) {
    dr_path turned = dr_forward_slashes(written), base = dr_path_join(set->folder, set->base ? set->base : "");
    const char *path = turned.text, *found = NULL;
    while (dr_starts_with(path, "./")) path += 2;
    /* In a list, ./ means the list's own folder. The descriptor's own paths come with the very same `folder`. */
    bool starts_at_base = set->base && (path == turned.text || folder == set->folder);
    /* Roboflow writes ../ and CVAT data/ before what lies right beside the file. */
    const char *stripped = dr_starts_with(path, "../") ? path + 3 : dr_starts_with(path, "data/") ? path + 5 : path;
    const struct {
        const char *folder, *path;
    } tries[] = {{starts_at_base ? base.text : folder, path},
                 {set->base ? base.text : folder, path},
                 {folder, path},
                 {set->folder, path},
                 {folder, stripped},
                 {set->folder, stripped}};
    dr_path candidate;
    for (size_t i = 0; !found && i < DR_COUNT(tries); i++) {
        candidate = dr_path_join(tries[i].folder, tries[i].path);
        if (try_path(source, candidate.text, tried)) found = candidate.text;
    }
    if (found && found[0] != '/') return dr_arena_strdup(&source->arena, found);
    if (!found && !dr_is_url(path) && !(set->base && dr_is_url(set->base))) {
        candidate = dr_path_join(set->base ? set->base : "", path);
        found = dr_path_exists(candidate.text) ? candidate.text : dr_path_exists(path) ? path : NULL;
    }
    if (!found && tried) dr_buf_puts(tried, " from the dataset's folder, and from the working directory");
    return found ? dr_arena_strdup(&source->arena, dr_path_from(source->root, found).text) : NULL;
}

dr_path dr_yolo_label_path(const char *path) {
    static const struct {
        const char *images, *labels;
    } folder_pairs[] = {{"images", "labels"}, {"Images", "Labels"}, {"JPEGImages", "labels"}};
    for (size_t start = strlen(path); start-- > 0;) {
        if (start > 0 && path[start - 1] != '/') continue;
        size_t length = strcspn(path + start, "/");
        for (size_t i = 0; i < DR_COUNT(folder_pairs); i++)
            if (length == strlen(folder_pairs[i].images) && dr_starts_with(path + start, folder_pairs[i].images))
                return dr_path_format("%.*s%s%s", (int)start, path, folder_pairs[i].labels, path + start + length);
    }
    return dr_path_format("%s", "");
}

/* The folder of labels for one of pictures. Its names may differ in case, as they can where the set was made. */
static dr_folder labels_for(dr_inventory *inventory, const char *pictures) {
    dr_path path = dr_yolo_label_path(pictures);
    if (!path.text[0]) return (dr_folder){.path = "", .holds = &inventory->nothing};
    return dr_inventory_subfolder(inventory, "", path.text);
}

/* ---- Folders */

static dr_status add_folder_frames(dr_source *source, dr_source_split *split, const char *place, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    dr_folder top = dr_inventory_folder(inventory, place), top_labels = labels_for(inventory, top.path);
    dr_tree pictures = dr_inventory_tree(inventory, top.path);
    dr_tree labels = top_labels.holds->exists ? dr_inventory_tree(inventory, top_labels.path) : (dr_tree){0};
    dr_pairs pairs = {.items = dr_arena_alloc(&inventory->arena, pictures.count + labels.count, sizeof(dr_pair))};
    if (!pairs.items) return dr_fail_nomem(err);
    DR_EACH_OF(folder, pictures.folders, pictures.count) {
        dr_folder own = labels_for(inventory, folder->path);
        pairs.items[pairs.count++] = (dr_pair){.labels = own,
                                               .pictures = *folder,
                                               .files = own.holds->files,
                                               .prefix = dr_path_after(folder->path, strlen(top.path))};
        if (own.holds->exists) DR_TRY(dr_yolo_check_names(source, source->details, own.path, err));
        DR_TRY(dr_yolo_check_names(source, source->details, folder->path, err));
    }
    /* So that labels in a subfolder that has no pictures are reported. */
    DR_EACH_OF(folder, labels.folders, labels.count)
        pairs.items[pairs.count++] = (dr_pair){
            .labels = *folder, .pictures = {.path = "", .holds = &inventory->nothing}, .files = folder->holds->files};
    return dr_add_picture_frames(source, split, &dr_yolo_rules, pairs, err);
}

/* ---- Lists */

static dr_status find_label_file(dr_source *source, dr_source_frame *frame, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    const char *name = dr_path_name(frame->image);
    dr_folder own = dr_inventory_folder(inventory, dr_folder_of(frame->image).text);
    dr_inventory_take(inventory, own, dr_find_stem(own, name, NULL).file);
    own.holds->is_shared = true;
    const dr_folder places[] = {labels_for(inventory, own.path), own};
    for (size_t i = 0; !frame->labels && i < DR_COUNT(places); i++) {
        DR_TRY(dr_inventory_require(inventory, places[i], err));
        frame->labels = dr_take_label_file(source, own, places[i], name);
        /* A list may name what the inventory takes for no picture, such as a name without an ending. */
        dr_path file = dr_path_format("%s.txt", dr_path_stem(dr_path_join(places[i].path, name).text).text);
        if (!frame->labels && places[i].holds->exists && dr_inventory_has_file(inventory, file.text))
            frame->labels = dr_arena_strdup(&source->arena, file.text);
        if (!frame->labels) continue;
        dr_use_folder(source, places[i]);
        DR_TRY(dr_yolo_check_names(source, source->details, places[i].path, err));
    }
    return DR_OK;
}

typedef struct {
    dr_buf text, tried;
    DR_LIST(const char *) stated;
    DR_LIST(bool) is_found;
} list_reader;

static dr_status add_line(dr_source *source, dr_source_split *split, list_reader *r, const char *list, const char *line,
                          uint32_t number, dr_error *err) {
    dr_buf_clear(&r->tried);
    const char *found = dr_yolo_resolve(source, source->details, dr_folder_of(list).text, line, &r->tried);
    const char **stated = DR_PUSH(&r->stated);
    bool *is_found = DR_PUSH(&r->is_found);
    if (!stated || !is_found) return dr_fail_nomem(err);
    *stated = strchr(line, '\\') ? dr_arena_strdup(&source->inventory->arena, dr_forward_slashes(line).text) : line;
    *is_found = found != NULL;
    const char *image = found ? found : dr_arena_strdup(&source->arena, dr_path_name(*stated));
    DR_TRY(dr_split_add_frame(split, dr_source_stem(source, dr_path_name(image)), image, NULL, err));
    if (found) return DR_OK;
    dr_path cause = dr_path_format("the image is missing; tried %s", dr_buf_text(&r->tried));
    dr_source_set_fault(source, &split->frames.items[split->frames.count - 1],
                        (dr_fault){.file = list, .place = number, .cause = cause.text});
    return DR_OK;
}

static dr_status add_listed_frames(dr_source *source, dr_source_split *split, const char *list, list_reader *r,
                                   dr_error *err) {
    const dr_yolo_set *set = source->details;
    size_t first = split->frames.count;
    dr_use_file(source, list);
    DR_TRY(dr_text_load_list(dr_source_path(source, list).text, &source->options.limits, &r->text, err));
    dr_lines lines = {.rest = (char *)dr_buf_text(&r->text)};
    for (const char *line; (line = dr_lines_next(&lines));) {
        DR_TRY(dr_poll_check(source->options.poll, err));
        DR_TRY(add_line(source, split, r, list, line, lines.number, err));
    }
    if (r->stated.count == 0) return DR_OK;
    dr_search search = dr_search_for_split(source, split, set->folder, "");
    DR_TRY(dr_search_frames(&search, split, first, list, r->stated.items, r->is_found.items, err));
    source->inventory->round++;
    for (size_t i = 0; i < r->stated.count; i++) {
        dr_source_frame *frame = &split->frames.items[first + i];
        if (!r->is_found.items[i]) {
            frame->image = dr_path_name(frame->image);
            continue;
        }
        frame->fault = NULL;
        DR_TRY(find_label_file(source, frame, err));
    }
    return DR_OK;
}

dr_status dr_yolo_add_places(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_listing *places = split->location;
    bool has_lists = false;
    for (size_t i = 0; i < places->count; i++) has_lists |= dr_is_file(dr_source_path(source, places->names[i]).text);
    if (split->images && !has_lists) {
        split->problem = NULL;
        dr_folder own = dr_inventory_subfolder(source->inventory, split->images, split->name);
        return add_folder_frames(source, split, own.holds->exists ? own.path : split->images, err);
    }
    dr_status st = DR_OK;
    for (const char **place = places->names; st == DR_OK && place < places->names + places->count; place++) {
        list_reader r = {0};
        st = dr_is_folder(dr_source_path(source, *place).text) ? add_folder_frames(source, split, *place, err)
                                                               : add_listed_frames(source, split, *place, &r, err);
        dr_buf_free(&r.text);
        dr_buf_free(&r.tried);
        free((void *)r.stated.items);
        free(r.is_found.items);
    }
    return st;
}
