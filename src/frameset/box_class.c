/* Which class a stored box has. A class text that the label map knows wins, as in the Object Detection API; else the
 * label decides. Where nothing declares the classes, a box's own text or label is its name. */
#include <inttypes.h>

#include "base/utf8.h"
#include "frameset/stored_frame.h"
#include "text/text.h"

/* The text as UTF-8, in the frame's scratch memory. One that is too long stays so. NULL without memory. */
static char *text_of(dr_stored_frame *frame, dr_bytes text) {
    text.size = DR_MIN(text.size, DR_MOST_NAME_BYTES + 1);
    dr_buf_clear(&frame->scratch);
    if (text.size && (memchr(text.data, 0, text.size) || !dr_utf8_valid(text)))
        dr_buf_printable(&frame->scratch, text);
    else
        dr_buf_append(&frame->scratch, text.data, text.size);
    dr_buf_append(&frame->scratch, "", 1);
    return frame->scratch.failed ? NULL : (char *)frame->scratch.data;
}

static const char *own_name(dr_stored_frame *frame, const dr_stated_class *stated) {
    char *text = text_of(frame, stated->text);
    if (text) text = dr_tidy_spaces(text);
    if (text && text[0]) return dr_arena_strdup(&frame->texts, text);
    return stated->has_label ? dr_arena_printf(&frame->texts, "%" PRId64, stated->label) : "(no class)";
}

static void explain_unknown(dr_stored_frame *frame, size_t box) {
    const dr_stated_class *stated = &frame->record.classes.items[box];
    const dr_classes *classes = &frame->part->classes;
    size_t count = classes->names.list.count ? classes->names.list.count : DR_MOST_CLASSES;
    dr_path cause;
    if (!frame->keys)
        cause = dr_path_format("its class, %g, is no whole number from 0 to %zu", stated->row_class, count - 1);
    else if (stated->text.size > DR_MOST_NAME_BYTES)
        cause = dr_path_format(DR_NAME_TOO_LONG);
    else if (!stated->has_label && !stated->text.size)
        cause = dr_path_format("it has neither a label nor a class text");
    else if (!stated->has_label && classes->names.list.count == 0)
        cause = dr_path_format("it has only a class text, unlike the first records; set `label_map`");
    else if (!stated->has_label)
        cause = dr_path_format("it has no label, and its class '%s' is not in the label map",
                               frame->class_names.items[box]);
    else if (classes->label_count)
        cause = dr_path_format("its label %" PRId64 " is no class of the label map", stated->label);
    else
        cause =
            dr_path_format("its label %" PRId64 " is outside %" PRId64 "..%" PRId64 "; other ids need a `label_map`",
                           stated->label, frame->keys->first_label, frame->keys->first_label + (int64_t)count - 1);
    dr_stored_frame_add_problem(frame, DR_PROBLEM_UNKNOWN_CLASS, box, "%s", cause.text);
}

static bool class_of_label(const dr_stored_frame *frame, const dr_stated_class *stated, uint32_t *out) {
    const dr_classes *classes = &frame->part->classes;
    if (!stated->has_label) return false;
    if (frame->keys) return dr_class_of_label(classes, stated->label, frame->keys->first_label, out);
    /* The tensors layout counts its classes from 0, whatever their ids in a label map. */
    *out = (uint32_t)stated->label;
    return classes->names.list.count == 0 || *out < classes->names.list.count;
}

/* Gives the part's own number for the class. */
static bool find_declared(dr_stored_frame *frame, size_t box, uint32_t *out) {
    const dr_stated_class *stated = &frame->record.classes.items[box];
    const dr_classes *classes = &frame->part->classes;
    uint32_t by_label = 0;
    bool knows_label = class_of_label(frame, stated, &by_label);
    /* The usual case, which needs no copy of the text and no search for it. */
    if (knows_label && dr_bytes_equal(stated->text, dr_bytes_of(classes->names.list.items[by_label]))) {
        *out = by_label;
        return true;
    }
    char *text = stated->text.size ? text_of(frame, stated->text) : NULL;
    bool knows_text = text && dr_class_of_text(classes, text, out);
    if (!knows_text) *out = by_label;

    bool label_differs = knows_text && stated->has_label && classes->label_count && (!knows_label || by_label != *out);
    if (label_differs && !knows_label)
        dr_stored_frame_add_problem(frame, DR_PROBLEM_OTHER_LABEL, box,
                                    "its text is '%s', but its label %" PRId64 " is no class of the label map",
                                    classes->names.list.items[*out], stated->label);
    else if (label_differs || (text && !knows_text && knows_label))
        dr_stored_frame_add_problem(frame, knows_text ? DR_PROBLEM_OTHER_LABEL : DR_PROBLEM_OTHER_TEXT, box,
                                    "its text is '%s', but its label %" PRId64 " is '%s' in the label map",
                                    own_name(frame, stated), stated->label, classes->names.list.items[by_label]);
    return knows_text || knows_label;
}

/* Sets the box's number if the set has one for it. */
static bool find_undeclared(dr_stored_frame *frame, size_t box) {
    const dr_stated_class *stated = &frame->record.classes.items[box];
    const dr_frameset *set = frame->part->set;
    uint32_t by_label, by_name;
    bool knows_label = class_of_label(frame, stated, &by_label);
    if (stated->text.size ? stated->text.size > DR_MOST_NAME_BYTES : !knows_label) return false;

    uint32_t *number = &frame->record.boxes.items[box].source_class;
    if (knows_label &&
        (set->classes.list.count == 0 || (set->labels_are_classes && by_label < set->classes.list.count)))
        *number = by_label;
    else if (dr_names_find(&set->classes, frame->class_names.items[box], &by_name))
        *number = by_name;
    /* Those who stream records take the names as they come. Those who index them need a number. */
    return *number != DR_NO_CLASS || !set->catalog;
}

dr_status dr_stored_frame_find_classes(dr_stored_frame *frame, dr_error *err) {
    const dr_frameset_part *part = frame->part;
    bool are_declared = part->classes.names.list.count > 0;
    for (size_t i = 0; i < frame->record.boxes.count; i++) {
        dr_box *box = &frame->record.boxes.items[i];
        const char **name = DR_PUSH(&frame->class_names);
        uint32_t own_number;
        if (!name) return dr_fail_nomem(err);
        if (are_declared && find_declared(frame, i, &own_number)) {
            box->source_class = part->class_numbers[own_number];
            *name = part->classes.names.list.items[own_number];
        } else {
            box->source_class = DR_NO_CLASS;
            *name = own_name(frame, &frame->record.classes.items[i]);
            if (are_declared || !find_undeclared(frame, i)) explain_unknown(frame, i);
        }
        DR_TRY(dr_buf_status(&frame->scratch, err));
    }
    return DR_OK;
}
