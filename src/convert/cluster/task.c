/* Packs one shard's part of a plan into bytes, and makes a plan of those bytes again. */
#include "convert/cluster/task.h"

#include <xxhash.h>

#include "base/version.h"
#include "convert/cluster/serialize.h"
#include "source/format.h"

/* What a task has between its config and its frames. */
typedef struct {
    bool frames_supplied;
    size_t dataset;
    const char *output, *root, *format, *place_word, *folder;
    dr_shard_plan shard;
    size_t class_count, source_class_count;
    dr_label *labels;
    const char **source_classes;
    int32_t *class_map;
    dr_shape_schema shapes;
} task_head;

/* Passes whether there are any, and gives them. */
static void *pass_optional_items(dr_serializer *serializer, const void *items, size_t count, size_t size) {
    size_t passed = items ? count : 0;
    void *room = dr_pass_array(serializer, items, &passed, size);
    serializer->broken |= passed && passed != count;
    return passed && !serializer->broken ? room : NULL;
}

static void pass_schema(dr_serializer *serializer, dr_shape_schema *schema) {
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++) dr_pass_flag(serializer, &schema->has[field]);
    DR_PASS(serializer, schema->keypoint_count);
    DR_PASS(serializer, schema->attribute_count);
    size_t points = schema->keypoint_count;
    serializer->broken |= points > DR_MOST_KEYPOINTS || schema->attribute_count > DR_MOST_ATTRIBUTES;
    const char **names = pass_optional_items(serializer, (const void *)schema->keypoint_names, points, sizeof *names);
    for (size_t i = 0; names && i < points; i++) dr_pass_text(serializer, &names[i]);
    int64_t *flip_idx = pass_optional_items(serializer, schema->flip_idx, points, sizeof *flip_idx);
    if (flip_idx) dr_pass_memory(serializer, flip_idx, points * sizeof *flip_idx);
    schema->keypoint_names = names;
    schema->flip_idx = flip_idx;
    for (size_t i = 0; !serializer->broken && i < schema->attribute_count; i++) {
        dr_pass_text(serializer, &schema->attributes[i].name);
        DR_PASS(serializer, schema->attributes[i].width);
        dr_pass_flag(serializer, &schema->attributes[i].is_whole);
        serializer->broken |= schema->attributes[i].width > DR_MOST_ATTRIBUTE_VALUES;
    }
}

static void pass_head(dr_serializer *serializer, task_head *head) {
    const char **texts[] = {&head->output,     &head->root,   &head->format,
                            &head->place_word, &head->folder, &head->shard.name};
    for (size_t i = 0; i < DR_COUNT(texts); i++) dr_pass_text(serializer, texts[i]);
    dr_pass_flag(serializer, &head->frames_supplied);
    DR_PASS(serializer, head->dataset);
    DR_PASS(serializer, head->shard.count);
    DR_PASS(serializer, head->shard.fingerprint);
    head->labels = dr_pass_array(serializer, head->labels, &head->class_count, sizeof *head->labels);
    for (size_t i = 0; i < head->class_count; i++) {
        DR_PASS(serializer, head->labels[i].id);
        dr_pass_text(serializer, &head->labels[i].name);
    }
    size_t *count = &head->source_class_count, mapped = *count;
    head->source_classes = dr_pass_array(serializer, (const void *)head->source_classes, count, sizeof(const char *));
    head->class_map = dr_pass_array(serializer, head->class_map, &mapped, sizeof *head->class_map);
    serializer->broken |= mapped != *count || head->shard.count == 0;
    for (size_t i = 0; i < *count && !serializer->broken; i++) {
        dr_pass_text(serializer, &head->source_classes[i]);
        DR_PASS(serializer, head->class_map[i]);
        serializer->broken |=
            head->class_map[i] != DR_CLASS_LEFT_OUT && (size_t)head->class_map[i] >= head->class_count;
    }
    pass_schema(serializer, &head->shapes);
}

static void *pass_optional(dr_serializer *serializer, const void *item, size_t size) {
    return pass_optional_items(serializer, item, 1, size);
}

/* An image in the planner's spool travels as `image`, since no other process can open that. */
static void pass_frame(dr_serializer *serializer, dr_source_frame *frame, uint64_t *source_id, dr_bytes *image) {
    dr_pass_text(serializer, &frame->id);
    dr_pass_text(serializer, &frame->image);
    dr_pass_text_or_null(serializer, &frame->original_id);
    dr_pass_text_or_null(serializer, &frame->labels);
    dr_pass_flag(serializer, &frame->in_fractions);
    dr_pass_flag(serializer, &frame->has_shapes_in_pixels);
    DR_PASS(serializer, frame->declared_size);
    DR_PASS(serializer, frame->surplus);
    DR_PASS(serializer, frame->window_number);
    dr_pass_memory(serializer, source_id, sizeof *source_id);
    size_t box_count = frame->box_count;
    frame->boxes = dr_pass_array(serializer, frame->boxes, &box_count, sizeof *frame->boxes);
    frame->box_count = (uint32_t)box_count;
    dr_pass_memory(serializer, frame->boxes, box_count * sizeof *frame->boxes);
    dr_fault *fault = pass_optional(serializer, frame->fault, sizeof *fault);
    frame->fault = fault;
    if (fault) {
        dr_pass_text(serializer, &fault->file);
        dr_pass_text(serializer, &fault->cause);
        DR_PASS(serializer, fault->place);
    }
    float *to_source = pass_optional(serializer, frame->to_source, 4 * sizeof *to_source);
    frame->to_source = to_source;
    if (to_source) dr_pass_memory(serializer, to_source, 4 * sizeof *to_source);
    dr_embedded_image *embedded = pass_optional(serializer, frame->embedded, sizeof *embedded);
    frame->embedded = embedded;
    if (embedded) {
        dr_pass_text_or_null(serializer, &embedded->file);
        DR_PASS(serializer, embedded->offset);
        DR_PASS(serializer, embedded->size);
        DR_PASS(serializer, embedded->hash);
        if (!embedded->file) dr_pass_bytes(serializer, image);
    }
}

static bool is_spooled(const dr_source_frame *frame) { return frame->embedded && !frame->embedded->file; }

static dr_status pack_shapes(dr_serializer *serializer, const dr_source *source, const dr_source_frame *frame,
                             dr_buf *scratch, dr_error *err) {
    DR_EACH_OF(box, frame->boxes, frame->box_count) {
        if (!box->shapes || frame->fault) continue;
        dr_buf_clear(scratch);
        DR_TRY(dr_source_read_shapes(source, box, scratch, err));
        dr_bytes bytes = dr_buf_bytes(scratch);
        dr_pass_bytes(serializer, &bytes);
    }
    return DR_OK;
}

static dr_status unpack_shapes(dr_serializer *serializer, const dr_dataset_plan *dataset, const dr_source_frame *frame,
                               dr_error *err) {
    dr_buf aligned = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && !frame->fault && i < frame->box_count; i++) {
        dr_bytes bytes;
        if (!frame->boxes[i].shapes) continue;
        dr_pass_bytes(serializer, &bytes);
        dr_buf_clear(&aligned);
        dr_buf_append(&aligned, bytes.data, bytes.size);
        serializer->broken |= !dr_shapes_are_sound(dr_buf_bytes(&aligned), &dataset->shapes);
        st = aligned.failed ? dr_fail_nomem(err) : dr_serializer_status(serializer, err);
        if (st == DR_OK) st = dr_source_spool_shapes(dataset->source, &frame->boxes[i], dr_buf_bytes(&aligned), err);
    }
    dr_buf_free(&aligned);
    return st;
}

static dr_status pack_frames(dr_serializer *serializer, const dr_folder_plan *folder, const dr_shard_plan *shard,
                             dr_error *err) {
    dr_buf spooled = {0};
    dr_status st = DR_OK;
    for (size_t position = shard->first; st == DR_OK && position < shard->first + shard->count; position++) {
        dr_source_frame frame = *dr_planned_frame(folder, position);
        if (is_spooled(&frame))
            st = dr_source_read_image(folder->dataset->source, &frame, (dr_image_version){0}, SIZE_MAX, &spooled, err);
        dr_bytes image = dr_buf_bytes(&spooled);
        pass_frame(serializer, &frame, &(uint64_t){dr_planned_source_id(folder, position)}, &image);
        if (st == DR_OK) st = pack_shapes(serializer, folder->dataset->source, &frame, &spooled, err);
    }
    dr_buf_free(&spooled);
    return st;
}

dr_status dr_task_pack(const dr_plan *plan, dr_bytes config, const char *directory, const dr_folder_plan *folder,
                       const dr_shard_plan *shard, dr_buf *out, dr_error *err) {
    const dr_source *source = folder->dataset->source;
    dr_path output = dr_path_join(directory, plan->settings.output), root = dr_path_join(directory, source->root);
    task_head head = {.frames_supplied = plan->options.next_frame != NULL,
                      .dataset = (size_t)(folder->dataset - plan->datasets),
                      .output = output.text,
                      .root = root.text,
                      .format = source->format->name,
                      .place_word = source->format->place_word,
                      .folder = folder->name,
                      .shard = *shard,
                      .class_count = plan->class_count,
                      .source_class_count = source->classes.list.count,
                      .labels = plan->labels,
                      .source_classes = source->classes.list.items,
                      .class_map = (int32_t *)folder->dataset->frame.class_map,
                      .shapes = folder->dataset->shapes};
    dr_serializer serializer = {.out = out};
    dr_buf_clear(out);
    dr_pass_text(&serializer, &(const char *){dr_build_identity()});
    dr_buf_append(out, config.data, config.size);
    pass_head(&serializer, &head);
    DR_TRY(pack_frames(&serializer, folder, shard, err));
    uint64_t hash = XXH3_64bits(out->data, out->size);
    DR_PASS(&serializer, hash);
    return dr_serializer_status(&serializer, err);
}

static dr_status open_serializer(dr_serializer *serializer, dr_error *err) {
    const char *identity;
    size_t size = serializer->in.size - sizeof(uint64_t);
    serializer->broken = serializer->in.size < sizeof(uint64_t) ||
                         XXH3_64bits(serializer->in.data, size) != dr_load_le64(serializer->in.data + size);
    dr_pass_text(serializer, &identity);
    DR_TRY(dr_serializer_status(serializer, err));
    if (dr_streq(identity, dr_build_identity())) return DR_OK;
    return dr_fail(err, DR_ERR_CONFLICT, "the task was planned by detrec %s, but this is %s; install the same on both",
                   identity, dr_build_identity());
}

static dr_status make_source(const dr_plan *plan, const task_head *head, dr_source **out, dr_error *err) {
    dr_source_options options = {.limits = plan->settings.limits, .threads = plan->options.threads};
    DR_TRY(dr_source_new("/", &options, out, err));
    dr_source *source = *out;
    source->root = head->root;
    dr_source_format format = {.name = head->format, .signs = "", .place_word = head->place_word};
    source->format = dr_arena_copy(&source->arena, &format, 1, sizeof format);
    for (size_t i = 0; i < head->source_class_count; i++)
        DR_TRY(dr_names_add(&source->classes, head->source_classes[i], &(uint32_t){0}, err));
    return dr_source_add_split(source, "", NULL, true, err);
}

static dr_status make_plan(dr_plan *plan, const task_head *head, dr_error *err) {
    plan->settings.output = head->output;
    plan->settings.datasets += head->dataset;
    plan->settings.dataset_count = 1;
    plan->labels = head->labels;
    plan->class_count = head->class_count;
    plan->classes = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *plan->classes);
    plan->datasets = dr_arena_alloc(&plan->arena, 1, sizeof *plan->datasets);
    dr_folder_plan *folder = DR_PUSH(&plan->folders);
    if (!plan->classes || !plan->datasets || !folder || !DR_PUSH(&folder->shards)) return dr_fail_nomem(err);
    for (size_t i = 0; i < plan->class_count; i++) plan->classes[i] = plan->labels[i].name;
    folder->name = head->folder;
    folder->shards.items[0] = head->shard;
    folder->frame_count = head->shard.count;
    folder->dataset = plan->datasets;
    folder->dataset->settings = plan->settings.datasets;
    DR_TRY(dr_plan_dataset(plan, folder->dataset, err));
    folder->dataset->frame.class_map = head->class_map;
    folder->dataset->shapes = head->shapes;
    DR_TRY(dr_plan_shape_layout(plan, folder->dataset, err));
    DR_TRY(make_source(plan, head, &folder->dataset->source, err));
    folder->split = folder->dataset->source->splits.items;
    return DR_OK;
}

static dr_status unpack_frames(dr_serializer *serializer, dr_folder_plan *folder, dr_error *err) {
    dr_source *source = folder->dataset->source;
    uint64_t *source_ids = dr_arena_alloc(serializer->arena, folder->frame_count, sizeof *source_ids);
    folder->order = dr_arena_alloc(serializer->arena, folder->frame_count, sizeof *folder->order);
    folder->source_ids = source_ids;
    if (!source_ids || !folder->order) return dr_fail_nomem(err);
    for (uint32_t i = 0; i < folder->frame_count; i++) {
        dr_bytes image = {0};
        dr_source_frame *frame = DR_PUSH(&folder->split->frames);
        if (!frame) return dr_fail_nomem(err);
        folder->order[i] = i;
        pass_frame(serializer, frame, &source_ids[i], &image);
        for (size_t k = 0; k < frame->box_count; k++) {
            const dr_box *box = &frame->boxes[k];
            serializer->broken |=
                box->drop || box->repairs || (!frame->fault && box->source_class >= source->classes.list.count);
        }
        DR_TRY(dr_serializer_status(serializer, err));
        if (is_spooled(frame)) DR_TRY(dr_source_embed(source, frame, image, NULL, 0, err));
        DR_TRY(unpack_shapes(serializer, folder->dataset, frame, err));
    }
    return DR_OK;
}

dr_status dr_task_unpack(dr_bytes task, dr_config *config, dr_plan *plan, dr_error *err) {
    dr_serializer serializer = {.in = task, .arena = &config->arena};
    task_head head = {0};
    DR_TRY(open_serializer(&serializer, err));
    DR_TRY(dr_unpack_config(&serializer, config, err));
    pass_head(&serializer, &head);
    DR_TRY(dr_serializer_status(&serializer, err));
    DR_TRY(dr_settings_read(config, head.frames_supplied, &plan->arena, &plan->settings, err));
    serializer.broken |= head.dataset >= plan->settings.dataset_count || head.shard.count > serializer.in.size;
    DR_TRY(dr_serializer_status(&serializer, err));
    DR_TRY(make_plan(plan, &head, err));
    return unpack_frames(&serializer, plan->folders.items, err);
}
