/* Makes frames of a split's pairs, and accounts for the files that are left. */
#include "source/pairs.h"

#include "image/codec.h"
#include "source/locate.h"

static const char *name_of(dr_folder folder, ptrdiff_t file) { return folder.holds->files.names[file]; }

static const char *path_of(dr_source *source, dr_folder folder, ptrdiff_t file) {
    return dr_source_join(source, folder.path, name_of(folder, file));
}

static const char *id_of(dr_source *source, const dr_pair *pair, const char *name) {
    return dr_source_stem(source, pair->prefix[0] ? dr_path_join(pair->prefix, name).text : name);
}

/* The file in `there` with the stem of `name`, which is in `here`. It may differ in case, unless it has a closer one.
 */
static dr_stem_match partner_of(dr_inventory *inventory, const char *name, dr_folder here, const char *own_ending,
                                dr_folder there, const char *ending) {
    dr_stem_match match = dr_find_stem(there, name, ending);
    if (match.file != DR_NO_FILE || !there.holds->files.count) return match;
    match = dr_find_stem_nocase(inventory, there, name, ending);
    bool is_free = match.file != DR_NO_FILE && !match.is_shared &&
                   !dr_find_stem_nocase(inventory, here, name, own_ending).is_shared;
    return is_free ? match : (dr_stem_match){.file = DR_NO_FILE};
}

dr_status dr_report_untaken(dr_source *source, dr_source_split *split, dr_folder folder, dr_listing files,
                            const char *ending, const char *cause, dr_error *err) {
    const char *reason = ending ? "label_files_without_image" : "images_without_labels";
    DR_EACH_OF(name, files.names, files.count) {
        ptrdiff_t file = dr_has_ending(*name, ending) ? dr_find_stem(folder, *name, ending).file : DR_NO_FILE;
        if (file == DR_NO_FILE || dr_taken_in(folder, file) == source->inventory->round) continue;
        dr_inventory_take(source->inventory, folder, file);
        if (dr_equal_nocase(*name, "classes.txt")) continue;
        DR_TRY(dr_split_add_unmatched(split, reason, 1,
                                      (dr_fault){.file = path_of(source, folder, file), .cause = cause}, err));
    }
    return DR_OK;
}

static dr_status start_pairs(dr_source *source, dr_pairs pairs, dr_error *err) {
    DR_EACH_OF(pair, pairs.items, pairs.count) {
        dr_use_folder(source, pair->labels);
        DR_TRY(dr_inventory_require(source->inventory, pair->labels, err));
        DR_TRY(dr_inventory_require(source->inventory, pair->pictures, err));
        pair->pictures.holds->is_shared |= pair->shares_pictures;
    }
    DR_EACH_OF(pair, pairs.items, pairs.count) {
        if (pair->how != DR_BY_STEM || pair->problem || !pair->claim || source->options.images) continue;
        dr_path text = dr_path_format("the labels in %s/ are paired by their names with the pictures in %s/",
                                      pair->labels.path[0] ? pair->labels.path : ".",
                                      pair->pictures.path[0] ? pair->pictures.path : ".");
        return dr_source_warn(source, text.text, err);
    }
    return DR_OK;
}

static dr_status refuse_double_labels(dr_source *source, dr_source_split *split, dr_pairs pairs, dr_error *err) {
    for (size_t i = 0; i < pairs.count; i++)
        if (pairs.items[i].shares_pictures) return dr_refuse_shared_pictures(source, split, err);
    return DR_OK;
}

/* ---- A frame for each picture */

const char *dr_take_label_file(dr_source *source, dr_folder pictures, dr_folder labels, const char *picture) {
    dr_inventory *inventory = source->inventory;
    ptrdiff_t file = partner_of(inventory, picture, pictures, NULL, labels, source->format->ending).file;
    if (file == DR_NO_FILE) return NULL;
    dr_inventory_take(inventory, labels, file);
    return path_of(source, labels, file);
}

static int by_text(const void *key, const void *item) { return strcmp(key, *(const char *const *)item); }

static dr_status add_pictures(dr_source *source, dr_source_split *split, const dr_pair_rules *rules,
                              const dr_pair *pair, dr_error *err) {
    dr_listing files = pair->pictures.holds->files;
    bool looks_beside = rules->has_backgrounds && pair->how != DR_BY_STEM;
    looks_beside =
        looks_beside && pair->pictures.holds != pair->labels.holds && pair->pictures.holds->picture_count < files.count;
    if (looks_beside) dr_use_folder(source, pair->pictures);
    for (size_t i = 0; i < files.count; i++) {
        if (!dr_is_image_name(files.names[i])) continue;
        const char *labels = dr_take_label_file(source, pair->pictures, pair->labels, files.names[i]);
        const char *beside =
            looks_beside ? dr_take_label_file(source, pair->pictures, pair->pictures, files.names[i]) : NULL;
        if (labels && pair->how == DR_BY_STEM &&
            !bsearch(dr_path_name(labels), (const void *)pair->files.names, pair->files.count, sizeof(char *),
                     by_text)) {
            /* The search gave that file to another picture. */
            continue;
        }
        if (!labels) labels = beside;
        if (!labels && pair->shares_pictures) continue;
        const char *id = id_of(source, pair, files.names[i]);
        if (!labels && !rules->has_backgrounds && split->labelled)
            labels = dr_arena_printf(&source->arena, "%s%s",
                                     dr_path_stem(dr_path_join(pair->labels.path, files.names[i]).text).text,
                                     source->format->ending);
        if (pair->shares_pictures)
            dr_inventory_take(source->inventory, pair->pictures,
                              dr_find_stem(pair->pictures, files.names[i], NULL).file);
        DR_TRY(dr_split_add_frame(split, id, path_of(source, pair->pictures, (ptrdiff_t)i), labels, err));
    }
    return dr_poll_check(source->options.poll, err);
}

dr_status dr_add_picture_frames(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_pairs pairs,
                                dr_error *err) {
    const char *ending = source->format->ending, *cause = "no image has this name";
    const dr_pair *end = pairs.items + pairs.count;
    source->inventory->round++;
    DR_TRY(start_pairs(source, pairs, err));
    for (const dr_pair *pair = pairs.items; pair < end; pair++) DR_TRY(add_pictures(source, split, rules, pair, err));
    for (const dr_pair *pair = pairs.items; pair < end; pair++)
        if (pair->labels.holds != pair->pictures.holds)
            DR_TRY(dr_report_untaken(source, split, pair->labels, pair->files, ending, cause, err));
    for (const dr_pair *pair = pairs.items; pair < end; pair++)
        if (pair->labels.holds == pair->pictures.holds || (rules->has_backgrounds && pair->how != DR_BY_STEM))
            DR_TRY(dr_report_untaken(source, split, pair->pictures, pair->pictures.holds->files, ending, cause, err));
    return refuse_double_labels(source, split, pairs, err);
}

/* ---- A frame for each label file */

typedef struct {
    dr_source *source;
    dr_source_split *split;
    DR_LIST(const dr_pair *) pair_of; /* For each frame. */
} label_frames;

static dr_stem_match picture_of(dr_source *source, const dr_pair *pair, const char *label_name) {
    dr_stem_match match =
        partner_of(source->inventory, label_name, pair->labels, source->format->ending, pair->pictures, NULL);
    dr_inventory_take(source->inventory, pair->pictures, match.file);
    return match;
}

/* The name in a label file is often stale, so the file's own stem comes first. */
static void pair_with_picture(dr_source *source, dr_source_frame *frame, dr_label_sheet *sheet, void *context) {
    const label_frames *l = context;
    const dr_pair *pair = l->pair_of.items[frame - l->split->frames.items];
    dr_stem_match match = picture_of(source, pair, dr_path_name(frame->labels));
    if (match.file != DR_NO_FILE && !match.is_shared) return;
    dr_path name = dr_path_format("%s", dr_path_name(dr_forward_slashes(dr_buf_text(&sheet->image_name)).text));
    const char *folder = pair->pictures.path;
    /* A picture with a label file of its own is not this one's, whatever the file says. */
    bool is_another =
        match.file == DR_NO_FILE && dr_find_stem(pair->labels, name.text, source->format->ending).file != DR_NO_FILE;
    if (name.text[0] && dr_inventory_has_file(source->inventory, dr_path_join(folder, name.text).text)) {
        if (!is_another) {
            frame->image = dr_source_join(source, folder, name.text);
            dr_inventory_take(source->inventory, pair->pictures, dr_find_stem(pair->pictures, name.text, NULL).file);
            return;
        }
        dr_path cause =
            dr_path_format("no image has this file's stem, and '%s', which it names, has labels of its own", name.text);
        dr_source_set_fault(source, frame, (dr_fault){.file = frame->labels, .cause = cause.text});
        return;
    }
    dr_path cause = dr_path_format("%s image in %s/ has this file's stem, and none is called '%s'",
                                   match.is_shared ? "more than one" : "no", folder[0] ? folder : ".", name.text);
    dr_source_set_fault(source, frame, (dr_fault){.file = frame->labels, .cause = cause.text});
}

/* `name` is the label file's, which need not exist. */
static dr_status add_label_frame(label_frames *l, const dr_pair *pair, const char *id, const char *name,
                                 dr_error *err) {
    dr_source *source = l->source;
    ptrdiff_t file = dr_find_stem(pair->labels, name, source->format->ending).file;
    ptrdiff_t picture = picture_of(source, pair, name).file;
    const char *labels = file != DR_NO_FILE   ? path_of(source, pair->labels, file)
                         : l->split->labelled ? dr_source_join(source, pair->labels.path, name)
                                              : NULL;
    const char *image = picture != DR_NO_FILE ? path_of(source, pair->pictures, picture)
                                              : dr_source_join(source, pair->pictures.path, dr_path_stem(name).text);
    const dr_pair **slot = DR_PUSH(&l->pair_of);
    if (!slot) return dr_fail_nomem(err);
    *slot = pair;
    return dr_split_add_frame(l->split, id, image, labels, err);
}

static dr_status add_all(label_frames *l, dr_pairs pairs, dr_error *err) {
    DR_EACH_OF(pair, pairs.items, pairs.count) {
        DR_EACH_OF(name, pair->files.names, pair->files.count) {
            ptrdiff_t first = dr_find_stem(pair->labels, *name, l->source->format->ending).file;
            if (name_of(pair->labels, first) == *name)
                DR_TRY(add_label_frame(l, pair, id_of(l->source, pair, *name), *name, err));
        }
    }
    return DR_OK;
}

/* The pair whose file an id names. */
typedef struct {
    const dr_pair *pair, *rival;
    int merit;
} id_owner;

/* An id is a label file's path below its set's folder of labels, or else its name alone, best in the split's folder. */
static dr_status index_ids(const label_frames *l, const dr_pair *pair, bool is_bare, dr_names *ids, dr_error *err) {
    const char *meaning = dr_split_mark_of(pair->prefix).meaning;
    int merit = !is_bare ? 3 : meaning[0] && dr_streq(meaning, dr_split_mark_of(l->split->name).meaning) ? 2 : 1;
    for (size_t i = 0; i < pair->files.count; i++) {
        uint32_t number;
        dr_path id = dr_path_stem(dr_path_join(is_bare ? "" : pair->prefix, pair->files.names[i]).text);
        DR_TRY(dr_names_add_bytes(ids, dr_bytes_of(id.text), sizeof(id_owner), &number, err));
        id_owner *owner = dr_name_value(ids->list.items[number]);
        if (merit > owner->merit) *owner = (id_owner){.pair = pair, .merit = merit};
        if (merit == owner->merit && owner->pair != pair) owner->rival = pair;
    }
    return DR_OK;
}

/* For an id without a label file: the two folders that would hold its files. `any` is a pair of its set. */
static const dr_pair *pair_for_id(dr_inventory *inventory, const dr_pair *any, const char *id) {
    dr_path labels = dr_path_format("%s", any->labels.path), pictures = dr_path_format("%s", any->pictures.path);
    for (size_t i = dr_path_depth(any->prefix); i > 0; i--) {
        labels = dr_folder_of(labels.text);
        pictures = dr_folder_of(pictures.text);
    }
    dr_pair pair = {.labels = dr_inventory_folder(inventory, dr_folder_of(dr_path_join(labels.text, id).text).text),
                    .pictures =
                        dr_inventory_folder(inventory, dr_folder_of(dr_path_join(pictures.text, id).text).text)};
    if (pair.labels.holds == any->labels.holds && pair.pictures.holds == any->pictures.holds) return any;
    const dr_pair *kept = dr_arena_copy(&inventory->arena, &pair, 1, sizeof pair);
    return kept ? kept : any;
}

static dr_status add_listed(label_frames *l, dr_pairs pairs, const dr_names *listed, dr_names *ids, dr_error *err) {
    dr_source *source = l->source;
    DR_EACH_OF(pair, pairs.items, pairs.count) {
        DR_TRY(index_ids(l, pair, false, ids, err));
        if (pair->prefix[0]) DR_TRY(index_ids(l, pair, true, ids, err));
    }
    for (size_t i = 0; i < listed->list.count; i++) {
        const char *id = dr_arena_strdup(&source->arena, listed->list.items[i]);
        const id_owner *owner = dr_names_value_of(ids, dr_bytes_of(id));
        if (owner && owner->rival && !l->split->problem)
            l->split->problem = dr_arena_printf(
                &source->arena, "%s: the list of '%s' names '%s', which both %s and %s have; give its subfolder there",
                source->root, l->split->name, id, owner->pair->labels.path, owner->rival->labels.path);
        dr_path name = dr_path_format("%s%s", dr_path_name(id), source->format->ending);
        DR_TRY(add_label_frame(l, owner ? owner->pair : pair_for_id(source->inventory, pairs.items, id), id, name.text,
                               err));
    }
    return DR_OK;
}

dr_status dr_load_label_frames(dr_source *source, dr_source_split *split, dr_pairs pairs, const dr_names *listed,
                               dr_label_parser parse, dr_error *err) {
    label_frames l = {.source = source, .split = split};
    dr_names ids = {0};
    source->inventory->round++;
    dr_status st = start_pairs(source, pairs, err);
    if (st == DR_OK && pairs.count) st = listed ? add_listed(&l, pairs, listed, &ids, err) : add_all(&l, pairs, err);
    dr_names_free(&ids);
    dr_label_reader reader = {.parse = parse, .finish = pair_with_picture, .finish_context = &l};
    if (st == DR_OK) st = dr_split_read_labels(source, split, &reader, err);
    free((void *)l.pair_of.items);
    DR_TRY(st);
    const char *cause =
        dr_streq(source->format->ending, ".xml") ? "no XML file has this name" : "no label file has this name";
    for (const dr_pair *pair = pairs.items; !listed && pair < pairs.items + pairs.count; pair++)
        if (!pair->shares_pictures)
            DR_TRY(dr_report_untaken(source, split, pair->pictures, pair->pictures.holds->files, NULL, cause, err));
    return refuse_double_labels(source, split, pairs, err);
}

dr_status dr_load_pairs(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_label_parser parse,
                        dr_error *err) {
    dr_pairs pairs;
    DR_TRY(dr_pairs_to_load(source, split, rules, *(const dr_items *)split->location, &pairs, err));
    if (rules->names_pictures) return dr_load_label_frames(source, split, pairs, NULL, parse, err);
    DR_TRY(dr_add_picture_frames(source, split, rules, pairs, err));
    return dr_split_read_labels(source, split, &(dr_label_reader){.parse = parse}, err);
}

dr_status dr_warn_of_spare_pictures(dr_source *source, dr_error *err) {
    dr_tree tree = source->inventory->whole;
    size_t count = 0;
    dr_path example = {0};
    DR_EACH_OF(folder, tree.folders, tree.count) {
        dr_listing files = folder->holds->is_shared ? folder->holds->files : (dr_listing){0};
        for (size_t i = 0; i < files.count; i++)
            if (dr_is_image_name(files.names[i]) &&
                !dr_taken_in(*folder, dr_find_stem(*folder, files.names[i], NULL).file) && count++ == 0)
                example = dr_path_join(folder->path, files.names[i]);
    }
    if (count == 0) return DR_OK;
    dr_path text = dr_path_format("%s is in no split, as no list or label file names it (%zu such %s)", example.text,
                                  count, count == 1 ? "picture" : "pictures");
    return dr_source_warn(source, text.text, err);
}
