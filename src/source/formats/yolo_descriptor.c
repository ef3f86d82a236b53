/* Reads an Ultralytics YAML or a darknet .data file: the classes, and where each split's pictures are. */
#include "source/formats/yolo.h"

#include "source/search.h"
#include "text/number.h"
#include "text/yaml_read.h"

/* Finds what a path of the descriptor means. Failing that, it gives NULL, and a message in *problem. */
static const char *find_place(dr_source *source, const dr_yolo_set *set, const char *key, const char *written,
                              const char **problem) {
    dr_buf tried = {0};
    const char *found = dr_yolo_resolve(source, set, set->folder, written, &tried), *rival = NULL;
    dr_path descriptor = dr_source_path(source, set->descriptor);
    if (!found) {
        dr_path stated = dr_path_join(set->base ? set->base : "", dr_forward_slashes(written).text);
        found = dr_search_place(source, stated.text, dr_word_meaning(key), &rival);
        dr_path text = dr_path_format("%s: '%s' is not there, and is taken to be %s", set->descriptor, written,
                                      found ? found : "");
        if (found && !rival) source->arena.failed |= dr_source_warn(source, text.text, NULL) != DR_OK;
    }
    if (rival)
        *problem = dr_arena_printf(&source->arena, "%s: %s: '%s' could be %s or %s; mend the path. " DR_IMAGES_SETTLES,
                                   descriptor.text, key, written, found, rival);
    else if (!found)
        *problem = dr_arena_printf(&source->arena, "%s: %s: '%s' is not found; tried %s", descriptor.text, key, written,
                                   dr_buf_text(&tried));
    dr_buf_free(&tried);
    return rival ? NULL : found;
}

/* ---- Classes */

static dr_status read_names_value(dr_source *source, const dr_value *names, dr_yolo_set *set, dr_error *err) {
    dr_yolo_names *out = &set->classes;
    const char *problem = NULL;
    out->file = set->descriptor;
    if (names->kind == DR_VALUE_LIST) return dr_value_texts(names, &source->arena, &out->names, &out->count, err);
    const char *file = names->kind == DR_VALUE_SCALAR ? find_place(source, set, "names", names->text, &problem) : NULL;
    if (file) return dr_yolo_read_names(source, file, out, err);
    if (problem) return dr_fail(err, DR_ERR_DATA, "%s", problem);
    if (names->kind != DR_VALUE_MAP)
        return dr_value_fail(names, err, DR_ERR_DATA, "expected a list, a map or a file's name, found '%s'",
                             names->text);
    int64_t number;
    DR_EACH(name, names) {
        if (!dr_parse_int(name->key, &number) || number < 0 || number >= DR_YOLO_MOST_CLASSES)
            return dr_value_fail(name, err, DR_ERR_DATA, "expected a class number as the key");
        out->count = DR_MAX(out->count, (size_t)number + 1);
    }
    out->names = (const char **)dr_arena_alloc(&source->arena, out->count, sizeof *out->names);
    if (!out->names) return dr_fail_nomem(err);
    DR_EACH(name, names) {
        if (dr_parse_int(name->key, &number)) DR_TRY(dr_value_text(name, &out->names[number], err));
    }
    return DR_OK;
}

static dr_status read_classes(dr_source *source, const dr_value *top, dr_yolo_set *set, dr_error *err) {
    const dr_value *names = dr_value_get(top, "names"), *count = dr_value_get(top, "nc");
    dr_yolo_names *classes = &set->classes;
    int64_t class_count = 0;
    if (names) DR_TRY(read_names_value(source, names, set, err));
    if (count) DR_TRY(dr_value_int(count, 0, DR_YOLO_MOST_CLASSES, &class_count, err));
    if (names && count && (size_t)class_count != classes->count)
        return dr_value_fail(count, err, DR_ERR_DATA, "it is %" PRId64 ", but there are %zu names", class_count,
                             classes->count);
    if (!names && class_count) {
        set->names_are_numbers = true;
        classes->file = set->descriptor;
        classes->names = (const char **)dr_arena_alloc(&source->arena, (size_t)class_count, sizeof *classes->names);
        for (; classes->names && classes->count < (size_t)class_count; classes->count++)
            classes->names[classes->count] = dr_arena_printf(&source->arena, "%zu", classes->count);
    }
    DR_TRY(dr_arena_status(&source->arena, err));
    DR_TRY(dr_yolo_declare_names(source, classes, err));
    return dr_yolo_check_names(source, set, set->folder, err);
}

/* ---- Key points */

/* A list of names, or a map with one for each class. */
static dr_status declare_keypoint_names(dr_source *source, const dr_value *value, size_t count, dr_error *err) {
    const char **names;
    if (value->kind == DR_VALUE_MAP) {
        DR_EACH(of_class, value) { DR_TRY(declare_keypoint_names(source, of_class, count, err)); }
        return DR_OK;
    }
    if (value->count != count) return dr_value_fail(value, err, DR_ERR_DATA, "expected %zu names", count);
    DR_TRY(dr_value_texts(value, &source->arena, &names, &count, err));
    dr_source_declare_keypoints(source, count, names);
    return DR_OK;
}

static dr_status read_keypoints(dr_source *source, const dr_value *top, dr_yolo_set *set, dr_error *err) {
    enum { KEYPOINTS, FIELDS_EACH };
    const dr_value *shape = dr_value_get(top, "kpt_shape"), *names = dr_value_get(top, "kpt_names");
    const dr_value *flip_idx = dr_value_get(top, "flip_idx");
    const dr_shape_schema *keep = source->options.keep;
    int64_t numbers[2];
    if (!shape) return DR_OK;
    DR_TRY(dr_value_ints(shape, 2, 1, 100000, numbers, err));
    set->keypoint_fields = numbers[KEYPOINTS] * numbers[FIELDS_EACH];
    set->fields_per_keypoint = numbers[FIELDS_EACH];
    if (!keep || !keep->has[DR_KEYPOINTS] || keep->is_survey) return DR_OK;
    size_t count = (size_t)numbers[KEYPOINTS];
    if (names) DR_TRY(declare_keypoint_names(source, names, count, err));
    if (!flip_idx || (flip_idx->kind == DR_VALUE_LIST && flip_idx->count == 0)) return DR_OK;
    return dr_flip_idx_read(flip_idx, count, &source->arena, &source->shapes.flip_idx, err);
}

/* ---- Splits */

/* Benchmarks withhold the labels of their test split. */
static bool has_labels(dr_source *source, const char *place) {
    if (dr_is_file(dr_source_path(source, place).text)) return true;
    dr_tree tree = dr_inventory_tree(source->inventory, place);
    DR_EACH_OF(folder, tree.folders, tree.count) {
        dr_path labels = dr_yolo_label_path(folder->path);
        if (labels.text[0] && dr_inventory_subfolder(source->inventory, "", labels.text).holds->exists) return true;
        if (dr_inventory_files(source->inventory, *folder, ".txt").count) return true;
    }
    return false;
}

static dr_status add_split(dr_source *source, dr_yolo_set *set, const dr_value *value, dr_error *err) {
    const char *only = value->text, *problem = NULL;
    dr_listing written = {.names = &only, .count = 1};
    if (value->kind != DR_VALUE_SCALAR)
        DR_TRY(dr_value_texts(value, &source->arena, &written.names, &written.count, err));
    if (written.count == 0 || !written.names[0][0]) return DR_OK;
    /* With the setting, the labels are found as without a descriptor, since its folders are not the pictures'. */
    if (source->options.images && !dr_ends_with_nocase(written.names[0], ".txt")) return DR_OK;
    /* The descriptor's splits take the place of those that the folders alone would give. */
    if (!set->has_places) source->splits.count = 0;
    set->has_places = true;
    dr_listing *places = dr_arena_alloc(&source->arena, 1, sizeof *places);
    if (places) places->names = (const char **)dr_arena_alloc(&source->arena, written.count, sizeof *places->names);
    if (!places || !places->names) return dr_fail_nomem(err);
    for (size_t i = 0; i < written.count; i++) {
        places->names[places->count] = find_place(source, set, value->key, written.names[i], &problem);
        places->count += places->names[places->count] != NULL;
    }
    bool is_test = dr_equal_nocase(value->key, "test");
    /* Exports name a test split that they lack. */
    if (is_test && places->count == 0)
        return dr_source_warn(source, dr_path_format("there is no test split at '%s'", written.names[0]).text, err);
    DR_TRY(dr_source_add_split(source, value->key, places, !is_test || has_labels(source, places->names[0]), err));
    source->splits.items[source->splits.count - 1].problem = problem;
    return DR_OK;
}

/* `download` may hold a script. Like every other key that is not read here, it is never looked at. */
static dr_status read_description(dr_source *source, const dr_value *top, dr_yolo_set *set, dr_error *err) {
    static const char *const split_keys[] = {"train", "val", "valid", "validation", "test", "default"};
    const dr_value *base = dr_value_get(top, "path");
    if (base) set->base = dr_arena_strdup(&source->arena, dr_forward_slashes(base->text).text);
    DR_TRY(read_classes(source, top, set, err));
    DR_TRY(read_keypoints(source, top, set, err));
    DR_EACH(member, top) {
        /* CVAT writes its subsets' names, such as Train and Validation. */
        if (member->key && member->kind != DR_VALUE_NULL &&
            dr_match_word(member->key, split_keys, DR_COUNT(split_keys)) >= 0)
            DR_TRY(add_split(source, set, member, err));
    }
    if (source->splits.count == 0) set->has_places = false;
    return DR_OK;
}

/* ---- The file */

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
        return dr_file_has(source, file, (const char *[]){"train=", "valid=", NULL});
    if (dr_file_has(source, file, (const char *[]){"datasets:", "datasets\":", "backbone:", NULL}))
        return false; /* A config, or a model. */
    return dr_streq(dr_path_name(file), "data.yaml") ||
           (dr_file_has(source, file, (const char *[]){"names:", "names\":", "nc:", NULL}) &&
            dr_file_has(source, file, (const char *[]){"train", "val", NULL}));
}

static void consider(dr_source *source, dr_yolo_set *set, const char *folder, const char *name, const char **rival) {
    if (!dr_ends_with_nocase(name, ".data") && !dr_ends_with_nocase(name, ".yaml") &&
        !dr_ends_with_nocase(name, ".yml"))
        return;
    const char *file = dr_source_join(source, folder, name);
    /* The shallower one wins, and then the one with the usual name. */
    size_t rank = 2 * dr_path_depth(file) + !dr_streq(name, "data.yaml"), best = SIZE_MAX;
    if (set->descriptor)
        best = 2 * dr_path_depth(set->descriptor) + !dr_streq(dr_path_name(set->descriptor), "data.yaml");
    if (rank > best || !describes_a_set(source, file)) return;
    *rival = rank == best ? file : NULL;
    if (*rival) return;
    set->descriptor = file;
    set->folder = folder;
}

void dr_yolo_find_descriptor(dr_source *source, dr_yolo_set *set, const char **rival) {
    set->folder = "";
    if (source->entry) consider(source, set, "", source->entry, rival);
    dr_tree tree = source->entry ? (dr_tree){0} : dr_inventory_tree(source->inventory, "");
    DR_EACH_OF(folder, tree.folders, tree.count)
        for (size_t i = 0; folder->holds->picture_count < folder->holds->files.count && i < folder->holds->files.count;
             i++)
            consider(source, set, folder->path, folder->holds->files.names[i], rival);
}

dr_status dr_yolo_read_descriptor(dr_source *source, dr_yolo_set *set, dr_error *err) {
    dr_path path = dr_source_path(source, set->descriptor);
    dr_value *top;
    DR_TRY(dr_ends_with_nocase(path.text, ".data")
               ? load_darknet(source, path.text, &top, err)
               : dr_yaml_load(path.text, &source->options.limits, &source->arena, &top, err));
    return read_description(source, top, set, err);
}
