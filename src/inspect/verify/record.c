/* One record: its features against the sidecar's schema, and the problems of its frames as faults or notes. */

#include "inspect/feature_array.h"
#include "inspect/verify/verify.h"

static const dr_verify_fault_kind fault_of_problem[DR_PROBLEM_COUNT] = {
    [DR_PROBLEM_BAD_SOURCE] = DR_FAULT_SOURCE,     [DR_PROBLEM_MALFORMED] = DR_FAULT_MESSAGE,
    [DR_PROBLEM_OTHER_MESSAGE] = DR_FAULT_MESSAGE, [DR_PROBLEM_NOT_A_FRAME] = DR_FAULT_SCHEMA,
    [DR_PROBLEM_SEQUENCE] = DR_FAULT_SCHEMA,       [DR_PROBLEM_BAD_FEATURES] = DR_FAULT_SCHEMA,
    [DR_PROBLEM_NO_IMAGE] = DR_FAULT_IMAGE,        [DR_PROBLEM_OTHER_FORMAT] = DR_FAULT_IMAGE,
    [DR_PROBLEM_BAD_IMAGE] = DR_FAULT_IMAGE,       [DR_PROBLEM_SIZE_BEFORE_TURNING] = DR_FAULT_IMAGE,
    [DR_PROBLEM_BAD_EDGES] = DR_FAULT_BOX,         [DR_PROBLEM_UNKNOWN_CLASS] = DR_FAULT_LABEL,
    [DR_PROBLEM_WRONG_SIZE] = DR_FAULT_IMAGE,      [DR_PROBLEM_TURNED] = DR_FAULT_IMAGE,
    [DR_PROBLEM_OTHER_LABEL] = DR_FAULT_LABEL,     [DR_PROBLEM_OTHER_TEXT] = DR_FAULT_LABEL,
    [DR_PROBLEM_REVERSED] = DR_FAULT_BOX,          [DR_PROBLEM_NO_AREA] = DR_FAULT_BOX,
    [DR_PROBLEM_OUTSIDE] = DR_FAULT_BOX,           [DR_PROBLEM_BAD_SHAPE] = DR_FAULT_BOX,
};

static void add_note(dr_checker *c, dr_problem_kind kind) {
    switch (kind) {
    case DR_PROBLEM_OTHER_MESSAGE: c->seen[DR_SEEN_OTHER_MESSAGES]++; break;
    case DR_PROBLEM_NO_IMAGE: c->seen[DR_SEEN_NO_PICTURE]++; break;
    case DR_PROBLEM_OTHER_FORMAT: c->seen[DR_SEEN_OTHER_FORMATS]++; break;
    case DR_PROBLEM_TURNED: c->seen[DR_SEEN_TURNED]++; break;
    default: break;
    }
}

/* Goes before a fault's message, where the record's number does not lead to the frame. */
static dr_path frame_prefix(const dr_stored_frame *frame, size_t step) {
    if (frame->frame_count > 1) return dr_path_format("step %zu: ", step);
    if (!frame->part->maker || !frame->frame_count) return dr_path_format("%s", "");
    return dr_path_format("frame '%.*s': ", (int)DR_MIN(frame->id.size, 200), (const char *)frame->id.data);
}

/* Lists the problems of the boxes, or the others. Gives the number of faults. */
static size_t list_problems(dr_checker *c, size_t step, bool of_boxes) {
    const dr_stored_frame *frame = &c->stored;
    size_t faults = 0;
    for (size_t i = 0; i < frame->problems.count; i++) {
        const dr_problem *problem = &frame->problems.items[i];
        if ((problem->box != DR_NO_BOX) != of_boxes) continue;
        if (!dr_problem_is_fault(frame->part, problem->kind)) {
            add_note(c, problem->kind);
            continue;
        }
        dr_verify_fault_kind kind = fault_of_problem[problem->kind];
        DR_FAULT(c, kind, "%s%s", frame_prefix(frame, step).text, problem->text);
        c->seen[DR_SEEN_UNCOUNTABLE] += kind != DR_FAULT_IMAGE && kind != DR_FAULT_BOX;
        faults++;
    }
    return faults;
}

static bool may_be_absent(const dr_field *field) {
    for (size_t axis = 0; axis < field->rank; axis++)
        if (field->shape[axis] < 0) return true;
    return false;
}

static bool fits_schema(dr_checker *c) {
    const dr_store *store = c->run->store;
    size_t faults_before = c->faults->list.count, count;
    for (size_t i = 0; i < store->schema.count; i++) {
        const dr_field *field = &store->schema.fields[i];
        const dr_feature *feature = dr_example_find(c->stored.example, field->name);
        dr_error cause;
        if (!feature && !may_be_absent(field))
            DR_FAULT(c, DR_FAULT_SCHEMA, "the feature '%s' is missing", field->name);
        else if (feature && dr_feature_array_of(feature, field, &(dr_feature_array){0}, &cause) != DR_OK)
            DR_FAULT(c, DR_FAULT_SCHEMA, "%s", cause.message);
    }
    bool fits = c->faults->list.count == faults_before;
    const dr_feature *features = dr_example_features(c->stored.example, &count);
    for (size_t i = 0; store->manifest.document && i < count; i++)
        if (!dr_schema_find(store->schema, features[i].name))
            DR_FAULT(c, DR_FAULT_SCHEMA, "the feature '%.*s' is not in the schema of " DR_MANIFEST_NAME,
                     (int)DR_MIN(features[i].name.size, 200),
                     features[i].name.size ? (const char *)features[i].name.data : "");
    return fits;
}

static dr_status check_image(dr_checker *c, dr_error *err) {
    dr_stored_frame *frame = &c->stored;
    c->seen[DR_SEEN_IMAGES] += frame->has_pixels || dr_has_problem(frame, DR_PROBLEM_BAD_IMAGE);
    if (!frame->has_pixels || !frame->keys) return DR_OK;
    const int64_t *listed = c->run->store->manifest.size;
    if (listed[0] && ((size_t)listed[0] != frame->size[0] || (size_t)listed[1] != frame->size[1]))
        DR_FAULT(c, DR_FAULT_IMAGE,
                 "the image is %zux%zu, but " DR_MANIFEST_NAME " says %" PRId64 "x%" PRId64 " (height x width)",
                 frame->size[0], frame->size[1], listed[0], listed[1]);
    if (c->run->job->watch.options.skip_decoding) return DR_OK;
    dr_status st = dr_stored_frame_decode(frame, &(dr_image){0}, err);
    dr_decoder_release(&frame->decoder);
    return st;
}

static void count_boxes(dr_checker *c) {
    const dr_frameset_part *part = c->run->part;
    const dr_frame_record *record = &c->stored.record;
    c->seen[DR_SEEN_BOXES] += record->boxes.count;
    if (c->stored.keys && (!part->classes.names.list.count || part->classes_failure.status != DR_OK))
        c->seen[DR_SEEN_UNMAPPED_BOXES] += record->boxes.count;
    for (size_t i = 0; i < record->boxes.count; i++) {
        uint32_t number = record->boxes.items[i].source_class;
        if (number < part->set->classes.list.count) c->by_class[number]++;
    }
}

static dr_status check_frame(dr_checker *c, size_t step, dr_error *err) {
    if (step > 0) DR_TRY(dr_stored_frame_read_step(&c->stored, step, err));
    DR_TRY(check_image(c, err));
    count_boxes(c);
    list_problems(c, step, false);
    size_t box_faults = list_problems(c, step, true);
    if (c->stored.keys || dr_has_problem(&c->stored, DR_PROBLEM_BAD_FEATURES)) return DR_OK;
    return dr_verify_tensors(c, box_faults == 0, err);
}

dr_status dr_verify_record(dr_checker *c, const dr_record *record, bool holds_examples, dr_error *err) {
    const dr_frameset_part *part = c->run->part;
    dr_stored_frame *frame = &c->stored;
    frame->shapes.wanted = dr_part_shapes(part);
    frame->shapes.pngs = c->run->job->watch.options.skip_decoding ? DR_PNG_HEADERS_ONLY : DR_PNGS_ALWAYS;
    DR_TRY(dr_stored_frame_read(frame, part, record, err));
    c->seen[DR_SEEN_RECORDS] += !dr_has_problem(frame, DR_PROBLEM_BAD_SOURCE);
    if (!holds_examples && !dr_part_holds_frames(part) && dr_has_problem(frame, DR_PROBLEM_MALFORMED)) {
        c->seen[DR_SEEN_NOT_EXAMPLES]++;
        return DR_OK;
    }
    if (frame->is_example) {
        bool fits = fits_schema(c);
        c->seen[DR_SEEN_UNCOUNTABLE] += !fits;
        /* The problem of arrays that do not fit would only repeat the schema's fault. */
        if (part->is_plain_arrays || (!fits && part->tensors.boxes)) return DR_OK;
    }
    if (frame->frame_count == 0) list_problems(c, 0, false);
    for (size_t step = 0; step < frame->frame_count; step++) DR_TRY(check_frame(c, step, err));
    return DR_OK;
}
