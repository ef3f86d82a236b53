/* An XML file for each image: in Annotations/ or beside the images, at the root or in a folder for each split. */
#include "source/formats/voc.h"

#include "image/codec.h"

typedef struct {
    const char *annotations, *images;
    dr_listing files; /* The XML files. */
    const char *list; /* From ImageSets/Main, or NULL for all files. */
} voc_folders;

static dr_status read_list(dr_source *source, const char *list, dr_names *ids, dr_error *err) {
    dr_buf text = {0};
    uint32_t number;
    dr_status st = dr_text_load_list(dr_source_path(source, list).text, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_buf_text(&text)};
    for (const char *line; st == DR_OK && (line = dr_lines_next(&lines));) {
        bool has_ending = dr_is_image_name(line) || dr_ends_with_nocase(line, ".xml");
        st = dr_names_add(ids, dr_forward_slashes(has_ending ? dr_path_stem(line).text : line).text, &number, err);
    }
    dr_buf_free(&text);
    return st;
}

/* VOC also has a list for each class and split, such as cat_train.txt beside train.txt. */
static bool is_class_list(const char *name, dr_listing lists) {
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_'))
        if (dr_match_word(at + 1, lists.names, lists.count) >= 0) return true;
    return false;
}

/* Marks the files that a list names, and says whether there is one. */
static dr_status mark_listed(dr_source *source, const voc_folders *folders, bool *in_a_list, bool *any, dr_error *err) {
    dr_names ids = {0};
    dr_status st = read_list(source, folders->list, &ids, err);
    uint32_t number;
    *any = false;
    for (size_t i = 0; i < folders->files.count; i++)
        if (dr_names_find(&ids, dr_path_stem(folders->files.names[i]).text, &number)) *any = in_a_list[i] = true;
    dr_names_free(&ids);
    return st;
}

static dr_status add_split(dr_source *source, const char *name, voc_folders folders, bool labelled, dr_error *err) {
    return dr_source_add_split(source, name, dr_arena_copy(&source->arena, &folders, 1, sizeof folders), labelled, err);
}

/* In a folder below the root, such as VOC2007, the splits' names start with the folder's. */
static dr_status add_listed_splits(dr_source *source, const char *top, const char *sets, voc_folders folders,
                                   dr_error *err) {
    dr_listing lists;
    DR_TRY(dr_source_list_files(source, sets, ".txt", &lists, err));
    bool *in_a_list = dr_arena_alloc(&source->arena, folders.files.count, sizeof *in_a_list), labelled;
    if (!in_a_list) return dr_fail_nomem(err);
    for (size_t i = 0; i < lists.count; i++) {
        if (is_class_list(lists.names[i], lists)) continue;
        folders.list = dr_source_join(source, sets, lists.names[i]);
        DR_TRY(mark_listed(source, &folders, in_a_list, &labelled, err));
        const char *name = dr_arena_printf(&source->arena, "%s%s%s", dr_path_name(top), top[0] ? "_" : "",
                                           dr_path_stem(lists.names[i]).text);
        DR_TRY(add_split(source, name, folders, labelled, err));
    }
    size_t unlisted = 0;
    for (size_t i = 0; folders.list && i < folders.files.count; i++) unlisted += !in_a_list[i];
    return unlisted
               ? dr_source_warn(
                     source,
                     dr_path_format("%zu XML files are in no list of %s, and so in no split", unlisted, sets).text, err)
               : DR_OK;
}

/* CVAT's labelmap.txt has `name:colour:parts:actions` for each class. */
static dr_status declare_classes(dr_source *source, const char *top, dr_error *err) {
    dr_buf text = {0};
    uint32_t number;
    dr_status st = dr_text_load_list(dr_source_path(source, dr_path_join(top, "labelmap.txt").text).text,
                                     &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_buf_text(&text)};
    for (char *line; st == DR_OK && (line = dr_lines_next(&lines));) {
        line[strcspn(line, ":")] = 0;
        if (line[0] && line[0] != '#' && !dr_streq(line, "background"))
            st = dr_source_declare_class(source, line, -1, &number, err);
    }
    dr_buf_free(&text);
    return st == DR_ERR_NOT_FOUND ? DR_OK : st;
}

static dr_status find_files(dr_source *source, const char *top, voc_folders *folders, dr_error *err) {
    const char *annotations =
        dr_source_subfolder(source, top, (const char *[]){"Annotations", "annots", "xmls", "xml", "labels", NULL});
    const char *images =
        dr_source_subfolder(source, top, (const char *[]){"JPEGImages", "images", "PNGImages", "imgs", "img", NULL});
    *folders = (voc_folders){.annotations = annotations, .images = images ? images : top};
    if (annotations) DR_TRY(dr_source_list_tree(source, annotations, ".xml", &folders->files, err));
    if (folders->files.count == 0) {
        folders->annotations = top;
        DR_TRY(dr_source_list_files(source, top, ".xml", &folders->files, err));
    }
    static const char *const marks[] = {"<annotation>", "<annotationverified", "<bndbox>", NULL};
    if (folders->annotations != top && dr_streq(dr_path_name(folders->annotations), "Annotations") && images &&
        dr_streq(dr_path_name(images), "JPEGImages"))
        return DR_OK;
    for (size_t i = 0; i < DR_MIN(folders->files.count, 8); i++)
        if (dr_source_file_has(source, dr_path_join(folders->annotations, folders->files.names[i]).text, marks))
            return DR_OK;
    folders->files.count = 0;
    return DR_OK;
}

static dr_status add_splits_in(dr_source *source, const char *top, dr_error *err) {
    voc_folders folders;
    DR_TRY(find_files(source, top, &folders, err));
    if (folders.files.count == 0) return DR_OK;
    DR_TRY(declare_classes(source, top, err));
    size_t before = source->splits.count;
    const char *sets = dr_source_subfolder(source, top, (const char *[]){"ImageSets", NULL});
    if (sets) sets = dr_source_subfolder(source, sets, (const char *[]){"Main", NULL});
    if (sets) DR_TRY(add_listed_splits(source, top, sets, folders, err));
    bool names_a_split = top[0] && !dr_equal_nocase(dr_path_name(top), "images");
    return source->splits.count > before
               ? DR_OK
               : add_split(source, names_a_split ? dr_path_name(top) : "train", folders, true, err);
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    if (source->entry) return DR_OK;
    DR_TRY(add_splits_in(source, "", err));
    if (source->splits.count > 0) return DR_OK;
    const char *kit = dr_source_subfolder(source, "", (const char *[]){"VOCdevkit", NULL});
    dr_listing folders;
    DR_TRY(dr_source_list(source, kit ? kit : "", DR_LIST_FOLDERS, &folders, err));
    for (size_t i = 0; i < folders.count; i++)
        DR_TRY(add_splits_in(source, dr_source_join(source, kit ? kit : "", folders.names[i]), err));
    return DR_OK;
}

typedef struct {
    const voc_folders *folders;
    dr_stems images, files;
    dr_names ids;
} pairing;

/* <filename> is often stale, so the XML's own stem comes first. */
static void pair_with_image(dr_source *source, dr_source_frame *frame, dr_label_sheet *sheet, void *context) {
    pairing *p = context;
    const struct dr_stem_file *found = dr_stems_claim(&p->images, frame->id);
    const char *folder =
        dr_source_join(source, p->folders->images, strchr(frame->id, '/') ? dr_path_parent(frame->id).text : "");
    dr_path name = dr_path_format("%s", dr_path_name(dr_forward_slashes(dr_buf_text(&sheet->image_name)).text));
    if (found && !found->shared) {
        frame->image = found->path;
    } else if (name.text[0] && dr_is_file(dr_source_path(source, dr_path_join(folder, name.text).text).text)) {
        frame->image = dr_source_join(source, folder, name.text);
        dr_stems_claim(&p->images, dr_path_stem(dr_path_join(dr_path_parent(frame->id).text, name.text).text).text);
    } else {
        dr_path cause = dr_path_format("%s image in %s/ has this file's stem, and none is called '%s'",
                                       found ? "more than one" : "no", folder[0] ? folder : ".", name.text);
        dr_source_set_fault(source, frame, (dr_fault){.file = frame->labels, .cause = cause.text});
    }
}

static dr_status add_frames(dr_source *source, dr_source_split *split, pairing *p, dr_error *err) {
    const voc_folders *folders = p->folders;
    bool nested = false;
    for (size_t i = 0; i < folders->files.count; i++) nested |= strchr(folders->files.names[i], '/') != NULL;
    DR_TRY(dr_stems_add_folder(&p->images, source, folders->images, NULL, nested, err));
    DR_TRY(dr_stems_add(&p->files, source, folders->annotations, folders->files, err));
    if (folders->list) DR_TRY(read_list(source, folders->list, &p->ids, err));
    const dr_names *ids = folders->list ? &p->ids : &p->files.stems;
    for (size_t i = 0; i < ids->list.count; i++) {
        const char *id = dr_arena_strdup(&source->arena, ids->list.items[i]);
        const struct dr_stem_file *file = dr_stems_claim(&p->files, id), *image = dr_stems_claim(&p->images, id);
        const char *labels =
            file              ? file->path
            : split->labelled ? dr_arena_printf(&source->arena, "%s.xml", dr_path_join(folders->annotations, id).text)
                              : NULL;
        DR_TRY(dr_split_add_frame(split, id, image ? image->path : dr_source_join(source, folders->images, id), labels,
                                  err));
    }
    dr_label_reader reader = {.parse = dr_voc_parse, .finish = pair_with_image, .finish_context = p};
    DR_TRY(dr_split_read_labels(source, split, &reader, err));
    return folders->list ? DR_OK
                         : dr_stems_report_unclaimed(&p->images, split, "images_without_labels",
                                                     "no XML file has this name", err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    pairing p = {.folders = split->location};
    dr_status st = add_frames(source, split, &p, err);
    dr_stems_free(&p.images);
    dr_stems_free(&p.files);
    dr_names_free(&p.ids);
    return st;
}

const dr_source_format dr_voc_format = {
    .name = "voc",
    .signs = "XML files in Annotations/ or beside the images",
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
