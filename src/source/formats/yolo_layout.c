/* Finds a YOLO dataset's splits and class names, from data.yaml, a Darknet .data file or the folders alone. */
#include "source/formats/yolo.h"

#include "text/number.h"
#include "text/yaml_read.h"

enum { MOST_CLASSES = 1000000 };

static bool try_path(const dr_source *source, const char *path, dr_buf *tried) {
    if (dr_path_exists(dr_source_path(source, path).text)) return true;
    dr_path listed = dr_path_format("'%s'", path);
    if (tried && !strstr(dr_buf_text(tried), listed.text))
        dr_buf_printf(tried, "%s%s", tried->size ? ", " : "", listed.text);
    return false;
}

const char *dr_yolo_resolve(dr_source *source, const dr_yolo_set *set, const char *folder, const char *written,
                            dr_buf *tried) {
    dr_path turned = dr_forward_slashes(written);
    const char *path = turned.text, *found = NULL;
    while (dr_starts_with(path, "./")) path += 2;
    /* Roboflow writes ../ and CVAT data/ before what lies right beside the file. */
    const char *stripped = dr_starts_with(path, "../") ? path + 3 : dr_starts_with(path, "data/") ? path + 5 : path;
    const struct {
        const char *folder, *path;
    } tries[] = {
        {set->base ? set->base : folder, path}, {folder, path}, {"", path}, {folder, stripped}, {"", stripped}};
    dr_path candidate;
    for (size_t i = 0; !found && i < DR_COUNT(tries); i++) {
        candidate = dr_path_join(tries[i].folder, tries[i].path);
        if (try_path(source, candidate.text, tried)) found = candidate.text;
    }
    if (found && found[0] != '/') return dr_arena_strdup(&source->arena, found);
    if (!found) {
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

static dr_status declare_names(dr_source *source, const dr_yolo_set *set, dr_error *err) {
    for (size_t i = 0; i < set->name_count; i++) {
        uint32_t number;
        if (!set->names[i]) continue;
        if (dr_names_find(&source->classes, set->names[i], &number))
            DR_TRY(dr_source_warn(
                source, dr_path_format("two class numbers are named '%s'; they become one class", set->names[i]).text,
                err));
        DR_TRY(dr_source_declare_class(source, set->names[i], (int64_t)i, &number, err));
    }
    return DR_OK;
}

static dr_status read_names_file(dr_source *source, const char *file, dr_yolo_set *set, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load_list(dr_source_path(source, file).text, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_arena_strdup(&source->arena, st == DR_OK ? dr_buf_text(&text) : "")};
    size_t most = DR_MIN(text.size / 2 + 1, MOST_CLASSES);
    dr_buf_free(&text);
    DR_TRY(st);
    set->names = dr_arena_alloc(&source->arena, most, sizeof *set->names);
    if (!set->names || source->arena.failed) return dr_fail_nomem(err);
    for (const char *line; (line = dr_lines_next(&lines));) {
        if (set->name_count == most)
            return dr_fail(err, DR_ERR_DATA, "%s: more than %d class names", dr_source_path(source, file).text,
                           MOST_CLASSES);
        set->names[set->name_count++] = line;
    }
    return DR_OK;
}

static dr_status read_names_value(dr_source *source, const dr_value *names, dr_yolo_set *set, dr_error *err) {
    if (names->kind == DR_VALUE_LIST) return dr_value_texts(names, &source->arena, &set->names, &set->name_count, err);
    const char *file = names->kind == DR_VALUE_SCALAR ? dr_yolo_resolve(source, set, "", names->text, NULL) : NULL;
    if (file) return read_names_file(source, file, set, err);
    if (names->kind != DR_VALUE_MAP)
        return dr_value_fail(names, err, DR_ERR_DATA, "expected a list, a map or a file's name, found '%s'",
                             names->text);
    int64_t number;
    DR_EACH(name, names) {
        if (!dr_parse_int(name->key, &number) || number < 0 || number >= MOST_CLASSES)
            return dr_value_fail(name, err, DR_ERR_DATA, "expected a class number as the key");
        set->name_count = DR_MAX(set->name_count, (size_t)number + 1);
    }
    set->names = dr_arena_alloc(&source->arena, set->name_count, sizeof *set->names);
    if (!set->names) return dr_fail_nomem(err);
    DR_EACH(name, names) {
        if (dr_parse_int(name->key, &number)) DR_TRY(dr_value_text(name, &set->names[number], err));
    }
    return DR_OK;
}

/* Exports name a test split that they lack, and benchmarks withhold its labels. */
static dr_status add_test_split(dr_source *source, const char *name, const dr_yolo_location *location, dr_error *err) {
    const char *place = dr_yolo_resolve(source, location->set, "", location->places[0], NULL);
    if (!place)
        return dr_source_warn(source, dr_path_format("there is no test split at '%s'", location->places[0]).text, err);
    dr_path in_labels = dr_yolo_label_path(place);
    bool beside = false;
    bool is_list = dr_is_file(dr_source_path(source, place).text);
    if (!is_list) DR_TRY(dr_source_has_files(source, place, ".txt", &beside, err));
    return dr_source_add_split(
        source, name, location,
        is_list || beside || (in_labels.text[0] && dr_is_folder(dr_source_path(source, in_labels.text).text)), err);
}

static dr_status add_split(dr_source *source, const dr_yolo_set *set, const char *name, const dr_value *places,
                           dr_error *err) {
    dr_yolo_location *location = dr_arena_alloc(&source->arena, 1, sizeof *location);
    if (!location) return dr_fail_nomem(err);
    const char **only_place = dr_arena_copy(&source->arena, (const void *)&places->text, 1, sizeof places->text);
    *location = (dr_yolo_location){.set = set, .places = only_place, .place_count = 1};
    if (places->kind != DR_VALUE_SCALAR)
        DR_TRY(dr_value_texts(places, &source->arena, &location->places, &location->place_count, err));
    if (!location->places) return dr_fail_nomem(err);
    if (location->place_count == 0 || !location->places[0][0]) return DR_OK;
    return dr_equal_nocase(name, "test") ? add_test_split(source, name, location, err)
                                         : dr_source_add_split(source, name, location, true, err);
}

/* `download` may hold a script. Like every other key that is not read here, it is never looked at. */
static dr_status read_description(dr_source *source, const dr_value *top, dr_yolo_set *set, dr_error *err) {
    static const char *const split_keys[] = {"train", "val", "valid", "validation", "test", "default"};
    const dr_value *base = dr_value_get(top, "path"), *names = dr_value_get(top, "names");
    const dr_value *count = dr_value_get(top, "nc"), *shape = dr_value_get(top, "kpt_shape");
    enum { KEYPOINTS, FIELDS_EACH };
    int64_t class_count, keypoint_shape[2];
    if (base) set->base = dr_arena_strdup(&source->arena, dr_forward_slashes(base->text).text);
    if (names) DR_TRY(read_names_value(source, names, set, err));
    if (names && count) DR_TRY(dr_value_int(count, 0, MOST_CLASSES, &class_count, err));
    if (names && count && (size_t)class_count != set->name_count)
        return dr_value_fail(count, err, DR_ERR_DATA, "it is %" PRId64 ", but there are %zu names", class_count,
                             set->name_count);
    if (shape) DR_TRY(dr_value_ints(shape, 2, 1, 100000, keypoint_shape, err));
    if (shape) set->keypoint_fields = keypoint_shape[KEYPOINTS] * keypoint_shape[FIELDS_EACH];
    DR_TRY(declare_names(source, set, err));
    DR_EACH(member, top) {
        /* CVAT writes its subsets' names, such as Train and Validation. */
        if (member->key && member->kind != DR_VALUE_NULL &&
            dr_match_word(member->key, split_keys, DR_COUNT(split_keys)) >= 0)
            DR_TRY(add_split(source, set, member->key, member, err));
    }
    return source->splits.count ? DR_OK
                                : dr_value_fail(top, err, DR_ERR_DATA, "it names no `train`, `val` or `test` images");
}

/* Darknet's `key = value` lines, as the map that a YAML file would give. */
static dr_status load_darknet(dr_source *source, const char *path, dr_value **top, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load_list(path, &source->options.limits, &text, err);
    dr_lines lines = {.rest = (char *)dr_arena_strdup(&source->arena, st == DR_OK ? dr_buf_text(&text) : "")};
    dr_buf_free(&text);
    DR_TRY(st);
    *top = dr_value_add(&source->arena, NULL, NULL, DR_VALUE_MAP);
    if (!*top) return dr_fail_nomem(err);
    (*top)->file = dr_arena_strdup(&source->arena, path);
    for (char *line; (line = dr_lines_next(&lines));) {
        char *equals = strchr(line, '=');
        if (!equals) continue;
        *equals = 0;
        dr_value *value = dr_value_add(&source->arena, *top, dr_trim(line), DR_VALUE_SCALAR);
        if (value) {
            value->text = dr_trim(equals + 1);
            value->line = lines.number;
        }
    }
    return dr_arena_status(&source->arena, err);
}

static bool describes_a_set(dr_source *source, const char *file) {
    if (dr_ends_with_nocase(file, ".data"))
        return dr_source_file_has(source, file, (const char *[]){"train=", "valid=", NULL});
    if (!dr_ends_with_nocase(file, ".yaml") && !dr_ends_with_nocase(file, ".yml")) return false;
    if (dr_source_file_has(source, file, (const char *[]){"datasets:", "datasets\":", "backbone:", NULL}))
        return false; /* A config, or a model. */
    return dr_streq(file, "data.yaml") ||
           (dr_source_file_has(source, file, (const char *[]){"names:", "names\":", "nc:", NULL}) &&
            dr_source_file_has(source, file, (const char *[]){"train", "val", NULL}));
}

static dr_status find_descriptor(dr_source *source, const char **found, dr_error *err) {
    dr_listing files = {.names = &source->entry, .count = 1};
    if (!source->entry) DR_TRY(dr_source_list(source, "", DR_LIST_FILES, &files, err));
    const char *second = NULL;
    for (size_t i = 0; i < files.count; i++) {
        if (!describes_a_set(source, files.names[i])) continue;
        if (*found)
            second = files.names[i];
        else
            *found = files.names[i];
        if (!dr_streq(files.names[i], "data.yaml")) continue;
        *found = files.names[i];
        return DR_OK;
    }
    if (!second) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "%s: both %s and %s describe a YOLO set; give the path of one of them",
                   source->root, *found, second);
}

/* Adds a split if `images` has labels in the matching labels folder, or beside the images when `beside` allows. */
static dr_status add_plain_split(dr_source *source, const dr_yolo_set *set, const char *name, const char *images,
                                 bool beside, dr_error *err) {
    dr_path in_labels = dr_yolo_label_path(images);
    bool has_images, has_labels = false;
    DR_TRY(dr_source_has_files(source, images, NULL, &has_images, err));
    if (in_labels.text[0]) DR_TRY(dr_source_has_files(source, in_labels.text, ".txt", &has_labels, err));
    if (beside && !has_labels) DR_TRY(dr_source_has_files(source, images, ".txt", &has_labels, err));
    if (!has_images || !has_labels) return DR_OK;
    return add_split(source, set, name, &(dr_value){.kind = DR_VALUE_SCALAR, .text = images[0] ? images : "."}, err);
}

/* Without a descriptor: images/ with labels/, either of them by split; or labelImg's one folder with classes.txt. */
static dr_status find_plain_splits(dr_source *source, dr_yolo_set *set, dr_error *err) {
    static const char *const name_files[] = {"classes.txt",
                                             "obj.names",
                                             "classes.names",
                                             "labels/classes.txt",
                                             "images/classes.txt",
                                             "labels/train/classes.txt",
                                             "train/labels/classes.txt",
                                             "train/classes.txt",
                                             "train/_darknet.labels"};
    enum { FILES_IN_ROOT = 3 }; /* The first of those above. */
    size_t names = 0;
    while (names < DR_COUNT(name_files) && !dr_is_file(dr_source_path(source, name_files[names]).text)) names++;
    bool named = names < DR_COUNT(name_files);
    dr_listing folders;
    DR_TRY(add_plain_split(source, set, "train", "images", named, err));
    if (source->splits.count == 0)
        DR_TRY(add_plain_split(source, set, "train", "", named && names < FILES_IN_ROOT, err));
    for (int within_images = 1; within_images >= 0 && source->splits.count == 0; within_images--) {
        DR_TRY(dr_source_list(source, within_images ? "images" : "", DR_LIST_FOLDERS, &folders, err));
        for (size_t i = 0; i < folders.count; i++) {
            const char *name = folders.names[i];
            const char *images = dr_arena_printf(&source->arena, within_images ? "images/%s" : "%s/images", name);
            DR_TRY(add_plain_split(source, set, name, dr_is_folder(dr_source_path(source, images).text) ? images : name,
                                   named, err));
        }
    }
    if (source->splits.count == 0 || !named) return DR_OK;
    DR_TRY(read_names_file(source, name_files[names], set, err));
    return declare_names(source, set, err);
}

static dr_status read_descriptor(dr_source *source, dr_yolo_set *set, dr_error *err) {
    dr_path path = dr_source_path(source, set->descriptor);
    dr_value *top;
    DR_TRY(dr_ends_with_nocase(path.text, ".data")
               ? load_darknet(source, path.text, &top, err)
               : dr_yaml_load(path.text, &source->options.limits, &source->arena, &top, err));
    return read_description(source, top, set, err);
}

dr_status dr_yolo_find_splits(dr_source *source, dr_error *err) {
    dr_yolo_set *set = dr_arena_alloc(&source->arena, 1, sizeof *set);
    if (!set) return dr_fail_nomem(err);
    DR_TRY(find_descriptor(source, &set->descriptor, err));
    if (!set->descriptor && source->entry) return DR_OK;
    DR_TRY(set->descriptor ? read_descriptor(source, set, err) : find_plain_splits(source, set, err));
    return set->names
               ? DR_OK
               : dr_source_warn(
                     source, "no class names were found (`names`, or classes.txt), so the numbers are the names", err);
}
