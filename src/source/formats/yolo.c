/* Finds a YOLO set's splits: from its descriptor, from lists such as train.txt, or from the folders alone. */
#include "source/formats/yolo.h"

#include "image/codec.h"
#include "text/number.h"

const dr_pair_rules dr_yolo_rules = {
    .label_names = (const char *const[]){"labels", NULL},
    .picture_names = (const char *const[]){"images", "JPEGImages", NULL},
    .beside_depth = -1,
    .has_backgrounds = true,
    .subfolders_are_splits = true,
};

/* A class number, and then fractions. */
static bool claims(const char *start) {
    dr_path row = dr_first_row_pattern(start);
    return strspn(row.text, "fi") > 0 && dr_starts_with(row.text + 1, "ffff") && !strchr(row.text, 't');
}

/* ---- Splits */

/* Whether the list's first picture is one of the pairs'. If not, the list is left over from another set. */
static bool lists_pictures(dr_source *source, const dr_claim *list, const dr_items *pairs) {
    if (!dr_is_frame_list(list)) return false;
    dr_path first = dr_forward_slashes(dr_first_row_of(source, list->file).text);
    for (size_t i = 0; i < pairs->count && dr_is_image_name(first.text); i++) {
        const dr_pair *pair = pairs->items[i];
        if (pair->how != DR_BY_STEM && dr_find_stem(pair->pictures, dr_path_name(first.text), NULL).file != DR_NO_FILE)
            return true;
    }
    return false;
}

/* Darknet's train.txt and test.txt part what would otherwise be one split. Those in the shallowest folder count. */
static dr_status split_by_lists(dr_source *source, dr_yolo_set *set, dr_error *err) {
    if (source->splits.count != 1 || !source->splits.items[0].has_no_word || source->options.is_cut_by_config)
        return DR_OK;
    const dr_items *pairs = source->splits.items[0].location;
    const dr_claim *first = NULL, *end = source->claims + source->claim_count;
    for (const dr_claim *claim = source->claims; claim < end; claim++)
        if ((!first || dr_path_depth(claim->file) < dr_path_depth(first->file)) && lists_pictures(source, claim, pairs))
            first = claim;
    size_t count = 0;
    for (const dr_claim *claim = first; claim && claim < end && claim->folder.path == first->folder.path; claim++)
        count += lists_pictures(source, claim, pairs);
    if (count < 2) return DR_OK;
    source->splits.count = 0;
    set->has_places = true;
    for (const dr_claim *claim = first; claim < end && claim->folder.path == first->folder.path; claim++) {
        if (!lists_pictures(source, claim, pairs)) continue;
        const char *file = dr_arena_strdup(&source->arena, claim->file);
        dr_listing places = {.names = (const char **)dr_arena_copy(&source->arena, (const void *)&file, 1, sizeof file),
                             .count = 1};
        DR_TRY(dr_source_add_split(source, dr_source_stem(source, dr_path_name(file)),
                                   dr_arena_copy(&source->arena, &places, 1, sizeof places), true, err));
    }
    return DR_OK;
}

static dr_status add_plain_splits(dr_source *source, dr_error *err) {
    static const char *const usual_folders[] = {"", "images", "labels", "train", "labels/train", "train/labels"};
    dr_pair_rules rules = dr_yolo_rules;
    /* With a list of classes, text files beside the pictures are labels, as labelImg and darknet keep them. */
    for (size_t i = 0; !source->entry && i < DR_COUNT(usual_folders); i++)
        if (dr_yolo_names_file(source, usual_folders[i])) rules.beside_depth = 2;
    return dr_find_pair_splits(source, &rules, err);
}

/* A descriptor below the root may be a trainer's example. It counts if all the labels lie below it. */
static bool describes_the_labels(const dr_source *source, const dr_yolo_set *set) {
    /* Roboflow puts a data.yaml beside DOTA's labels too. */
    if (!dr_has_own_claim(source)) return !set->folder[0] && !dr_has_claimed_folder(source);
    /* Only those in a split, since a trainer's results lie elsewhere. */
    DR_EACH_OF(split, source->splits.items, source->splits.count) {
        const dr_items *pairs = split->location;
        for (size_t i = 0; i < pairs->count; i++) {
            const dr_pair *pair = pairs->items[i];
            if (pair->claim && !dr_path_within(pair->labels.path, set->folder)) return false;
        }
    }
    return true;
}

static dr_status read_descriptor(dr_source *source, dr_yolo_set *set, const char *rival, dr_error *err) {
    bool were_usual = source->is_usual, lacked_pictures = source->lacks_pictures;
    source->is_usual = !set->folder[0] || were_usual;
    source->lacks_pictures = false;
    if (rival)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: both %s and %s describe a YOLO set; give the path of one of them",
                       source->root, set->descriptor, rival);
    DR_TRY(dr_yolo_read_descriptor(source, set, err));
    if (set->has_places || (source->splits.count && !lacked_pictures)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: it names no `train`, `val` or `test` images",
                   dr_source_path(source, set->descriptor).text);
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_yolo_set *set = dr_arena_alloc(&source->arena, 1, sizeof *set);
    const char *rival = NULL;
    if (!set) return dr_fail_nomem(err);
    source->details = set;
    dr_yolo_find_descriptor(source, set, &rival);
    DR_TRY(add_plain_splits(source, err));
    if (set->descriptor && !describes_the_labels(source, set)) {
        if (source->splits.count)
            DR_TRY(dr_source_warn(
                source,
                dr_path_format(
                    "not read: %s (a YOLO descriptor, apart from these labels; a dataset's `path` can name it)",
                    set->descriptor)
                    .text,
                err));
        *set = (dr_yolo_set){.folder = ""};
    }
    if (set->descriptor) DR_TRY(read_descriptor(source, set, rival, err));
    if (!set->has_places && !set->classes.names) DR_TRY(dr_yolo_find_names(source, set, err));
    if (!set->has_places) DR_TRY(split_by_lists(source, set, err));
    if (set->classes.names && !set->names_are_numbers) return DR_OK;
    if (set->descriptor && (set->has_places || set->names_are_numbers))
        return dr_source_warn(
            source, dr_path_format("%s has no `names`, so the numbers are the names", set->descriptor).text, err);
    return dr_source_warn(source, "no class names were found (`names`, or classes.txt), so the numbers are the names",
                          err);
}

/* ---- Frames */

/* Every number up to the largest becomes a class, so that class numbers stay the same in the records. */
static dr_status declare_numbers(dr_source *source, dr_error *err) {
    int64_t largest = -1, value;
    uint32_t number;
    for (size_t i = 0; i < source->classes.list.count; i++)
        if (dr_parse_int(source->classes.list.items[i], &value)) largest = DR_MAX(largest, value);
    for (int64_t id = 0; id <= largest; id++)
        DR_TRY(dr_source_declare_class(source, dr_path_format("%" PRId64, id).text, id, &number, err));
    return DR_OK;
}

/* A missing label file means background, so misplaced labels would otherwise pass for a set with no objects. */
static void require_labels(dr_source *source, dr_source_split *split) {
    for (size_t i = 0; i < split->frames.count; i++)
        if (split->frames.items[i].labels || split->frames.items[i].fault) return;
    if (split->frames.count == 0 || split->problem || !split->labelled || dr_equal_nocase(split->name, "test")) return;
    dr_path beside = dr_path_format("%s.txt", dr_path_stem(split->frames.items[0].image).text);
    dr_path in_labels = dr_yolo_label_path(beside.text);
    split->problem = dr_arena_printf(
        &source->arena, "%s: no annotations found for the %zu images of '%s'; for the first, looked for %s%s%s",
        source->root, split->frames.count, split->name, in_labels.text, in_labels.text[0] ? " and " : "", beside.text);
}

static dr_status add_paired_frames(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_pairs pairs;
    DR_TRY(dr_pairs_to_load(source, split, &dr_yolo_rules, *(const dr_items *)split->location, &pairs, err));
    for (size_t i = 0; i < pairs.count; i++)
        DR_TRY(dr_yolo_check_names(source, source->details, pairs.items[i].labels.path, err));
    return dr_add_picture_frames(source, split, &dr_yolo_rules, pairs, err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_yolo_set *set = source->details;
    DR_TRY(set->has_places ? dr_yolo_add_places(source, split, err) : add_paired_frames(source, split, err));
    for (size_t i = 0; i < split->frames.count; i++) split->frames.items[i].in_fractions = true;
    if (set->descriptor || !set->has_places) require_labels(source, split);
    DR_TRY(dr_split_read_labels(source, split, &(dr_label_reader){.parse = dr_yolo_parse, .context = set}, err));
    return set->classes.names ? DR_OK : declare_numbers(source, err);
}

const dr_source_format dr_yolo_format = {
    .name = "yolo",
    .signs = "data.yaml, obj.data or YOLO's label files",
    .ending = ".txt",
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
