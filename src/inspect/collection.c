/* Opens the input and the output of show, report and anchors. */
#include "inspect/collection.h"

#include "base/words.h"
#include "image/codec.h"

/* Records without a sidecar have to be read before anything can be said of them. */
static dr_status check_layout(const dr_frameset_part *part, dr_error *err) {
    if (!part->store->sidecar || dr_part_holds_frames(part)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA,
                   "%s: these are not detection records, which have `image/encoded`, or the arrays `image` uint8 "
                   "[H, W, 3] and `bboxes` float32 [N, 5]",
                   part->store->path);
}

static uint64_t stated_length(const dr_frameset *set) {
    uint64_t length = 0;
    for (size_t i = 0; i < set->parts.count; i++) {
        if (set->parts.items[i]->store->length < 0) return 0;
        length += (uint64_t)set->parts.items[i]->store->length;
    }
    return length;
}

dr_status dr_collection_open(dr_collection *c, const char *path, const dr_records_options *options, dr_error *err) {
    c->path = path = dr_hide_secrets(path);
    c->name = dr_arena_strdup(&c->arena, dr_path_own_name(path).text);
    DR_TRY(dr_watch_start(&c->watch, options, err));
    DR_TRY(dr_inputs_open(path, &c->watch, NULL, c->surveys_shapes, &c->set, err));
    const dr_frameset *set = c->set;
    for (size_t i = 0; i < set->parts.count; i++) DR_TRY(check_layout(set->parts.items[i], err));
    if (set->files.count == 0) return dr_fail(err, DR_ERR_DATA, "%s: there are no records", path);
    DR_TRY(dr_frameset_check_classes(set, err));
    uint32_t number;
    for (size_t i = 0; i < set->classes.list.count; i++)
        DR_TRY(dr_names_add(&c->classes, set->classes.list.items[i], &number, err));
    c->length = stated_length(set);
    c->is_compressed = dr_arena_alloc(&c->arena, set->files.count + 1, sizeof *c->is_compressed);
    return dr_arena_status(&c->arena, err);
}

const dr_frameset_part *dr_collection_part_of(const dr_collection *c, size_t split) {
    const dr_frameset_file *file = c->set->files.items;
    while (file->split != split) file++;
    return file->part;
}

dr_status dr_collection_warn_of_exif(dr_collection *c, dr_error *err) {
    return dr_inputs_warn_of_exif(c->set, &c->watch, c->turned_images, err);
}

dr_status dr_collection_open_output(dr_collection *c, const char *path, const char *ending, dr_output *output,
                                    dr_error *err) {
    /* This also keeps every sidecar safe. */
    DR_TRY(dr_result_check_ending(path, ending, err));
    const dr_frameset *set = c->set;
    for (size_t i = 0; dr_is_image_name(path) && i < set->parts.count; i++) {
        const dr_record_maker *maker = set->parts.items[i]->maker;
        if (maker && maker->reads_from(maker, dr_path_parent(path).text))
            return dr_fail(err, DR_ERR_ARGUMENT, "%s: would lie among the dataset's images; choose another folder",
                           path);
    }
    dr_listing inputs = {.names = dr_arena_alloc(&c->arena, set->files.count + 1, sizeof *inputs.names)};
    if (!inputs.names) return dr_fail_nomem(err);
    for (size_t i = 0; i < set->files.count; i++) inputs.names[inputs.count++] = set->files.items[i].path;
    if (c->watch.options.label_map) inputs.names[inputs.count++] = c->watch.options.label_map;
    return dr_result_open(output, path, inputs, true, err);
}

dr_status dr_collection_poll(dr_collection *c, dr_error *err) { return dr_poll_check(dr_watch_poll(&c->watch), err); }

void dr_collection_free(dr_collection *c) {
    dr_frameset_free(c->set);
    dr_names_free(&c->classes);
    dr_arena_free(&c->arena);
}
