/* Finds a COCO dataset's JSON files, and the folder that holds each one's images. */
#include "source/formats/coco.h"

#define INSTANCES "instances_"

static bool is_coco(dr_source *source, const char *file) {
    const char *name = dr_path_name(file);
    return dr_starts_with(name, INSTANCES) || dr_ends_with_nocase(name, ".coco.json") ||
           dr_source_file_has(source, file,
                              (const char *[]){"\"images\":[{", "\"annotations\":[{", "\"categories\":[{", NULL});
}

static const char *split_name(dr_source *source, const char *file_name, bool alone, const char *name_if_alone) {
    const char *stem = dr_source_stem(source, file_name);
    if (dr_starts_with(stem, INSTANCES)) return stem + strlen(INSTANCES);
    bool names_a_split = strstr(stem, "train") || strstr(stem, "val") || strstr(stem, "test");
    return alone && !names_a_split ? name_if_alone : stem;
}

static dr_status add_folder(dr_source *source, const char *folder, const char *name_if_alone, dr_error *err) {
    dr_listing files;
    DR_TRY(dr_source_list_files(source, folder, ".json", &files, err));
    /* COCO's own folder also has captions and key points for the same images. */
    bool has_instances = false;
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++) has_instances |= dr_starts_with(files.names[i], INSTANCES);
    for (size_t i = 0; i < files.count; i++)
        if (has_instances ? dr_starts_with(files.names[i], INSTANCES)
                          : is_coco(source, dr_path_join(folder, files.names[i]).text))
            files.names[count++] = files.names[i];
    for (size_t i = 0; i < count; i++)
        DR_TRY(dr_source_add_split(source, split_name(source, files.names[i], count == 1, name_if_alone),
                                   dr_source_join(source, folder, files.names[i]), true, err));
    return DR_OK;
}

dr_status dr_coco_find_splits(dr_source *source, dr_error *err) {
    if (source->entry) {
        if (!dr_ends_with_nocase(source->entry, ".json") || !is_coco(source, source->entry)) return DR_OK;
        return dr_source_add_split(source, split_name(source, source->entry, true, "train"), source->entry, true, err);
    }
    const char *annotations = dr_source_subfolder(source, "", (const char *[]){"annotations", NULL});
    if (annotations) DR_TRY(add_folder(source, annotations, "train", err));
    if (source->splits.count == 0) DR_TRY(add_folder(source, "", "train", err));
    dr_listing folders = {0};
    if (source->splits.count == 0) DR_TRY(dr_source_list(source, "", DR_LIST_FOLDERS, &folders, err));
    for (size_t i = 0; i < folders.count; i++) DR_TRY(add_folder(source, folders.names[i], folders.names[i], err));
    return DR_OK;
}

static const char *used_part(const char *file_name, bool name_only) {
    return name_only ? dr_path_name(file_name) : file_name;
}

/* Several are tried, so that a few missing images do not hide their folder. */
static bool holds_images(const dr_source *source, const dr_source_split *split, const char *folder, bool name_only) {
    enum { TRIES = 20 };
    for (size_t i = 0; i < split->frames.count; i += split->frames.count / TRIES + 1) {
        const char *name = used_part(split->frames.items[i].image, name_only);
        if (name[0] != '/' && dr_is_file(dr_source_path(source, dr_path_join(folder, name).text).text)) return true;
    }
    return false;
}

/* The folders where exports put the images, likeliest first, and then any other folder beside the annotations. */
static dr_status list_candidates(dr_source *source, const dr_source_split *split, dr_names *candidates, dr_error *err) {
    dr_path own = dr_path_parent(split->location);
    bool within_annotations =
        source->entry &&
        dr_equal_nocase(dr_path_name(dr_path_from(dr_path_join(source->root, "..").text, source->root).text),
                        "annotations");
    const char *top = within_annotations ? ".." : ".";
    const struct {
        const char *base, *folder, *subfolder;
    } likely[] = {{top, split->name, ""}, {top, "images", split->name}, {top, split->name, "images"},
                  {own.text, "", ""},     {own.text, "images", ""},     {top, "images", ""},
                  {top, "", ""}};
    dr_listing others;
    uint32_t number;
    for (size_t i = 0; i < DR_COUNT(likely); i++) {
        dr_path folder = dr_path_join(likely[i].base, likely[i].folder);
        DR_TRY(dr_names_add(candidates, dr_path_join(folder.text, likely[i].subfolder).text, &number, err));
    }
    DR_TRY(dr_source_list(source, top, DR_LIST_FOLDERS, &others, err));
    for (size_t i = 0; i < others.count; i++) {
        /* Another split's folder may well use the same file names for other pictures. */
        bool taken = false;
        for (size_t k = 0; k < source->splits.count; k++)
            taken |= dr_streq(others.names[i], source->splits.items[k].name);
        if (!taken) DR_TRY(dr_names_add(candidates, dr_path_join(top, others.names[i]).text, &number, err));
    }
    return DR_OK;
}

static dr_status locate(dr_source *source, dr_source_split *split, dr_names *candidates, dr_error *err) {
    DR_TRY(list_candidates(source, split, candidates, err));
    size_t count = candidates->list.count, choice = 0;
    /* On the second round, the folders in a file_name are taken to be those of another machine. */
    while (choice < 2 * count && !holds_images(source, split, candidates->list.items[choice % count], choice >= count))
        choice++;
    for (dr_source_frame *frame = split->frames.items;
         choice < 2 * count && frame < split->frames.items + split->frames.count; frame++)
        frame->image =
            dr_source_join(source, candidates->list.items[choice % count], used_part(frame->image, choice >= count));
    if (choice < 2 * count) return DR_OK;
    dr_buf tried = {0};
    for (size_t i = 0; i < count; i++)
        dr_buf_printf(&tried, "%s%s", i ? ", " : "", dr_source_path(source, candidates->list.items[i]).text);
    const char *cause = dr_arena_printf(&source->arena, "its images, such as '%s', are in none of: %s",
                                        split->frames.items[0].image, dr_buf_text(&tried));
    dr_buf_free(&tried);
    split->problem = dr_arena_printf(&source->arena, "%s: %s", dr_source_path(source, split->location).text, cause);
    return DR_OK;
}

dr_status dr_coco_locate_images(dr_source *source, dr_source_split *split, dr_error *err) {
    if (split->frames.count == 0) return DR_OK;
    for (dr_source_frame *frame = split->frames.items; frame < split->frames.items + split->frames.count; frame++)
        if (frame->image[0] == '/' && dr_is_file(frame->image))
            frame->image = dr_arena_strdup(&source->arena, dr_path_from(source->root, frame->image).text);
    dr_names candidates = {0};
    dr_status st = locate(source, split, &candidates, err);
    dr_names_free(&candidates);
    return st;
}
