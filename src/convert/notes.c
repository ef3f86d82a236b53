/* Writes the lines of notes.jsonl. */
#include "convert/notes.h"

void dr_note_write(const dr_source *source, const dr_note *note, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map(&json, NULL);
    dr_json_text(&json, "file", note->where.file);
    dr_json_text(&json, "place",
                 note->where.place ? dr_path_format("%s %" PRIu32, source->format->place_word, note->where.place).text
                                   : "file");
    dr_json_text(&json, "reason", note->reason);
    dr_json_text(&json, "what", note->what);
    dr_json_text(&json, "action", note->action);
    if (note->frame) dr_json_text(&json, "frame", note->frame);
    if (note->class_name) dr_json_text(&json, "class", note->class_name);
    if (note->where.cause) dr_json_text(&json, "detail", note->where.cause);
    dr_json_close(&json);
    dr_buf_puts(out, "\n");
}

static void note_box(const dr_source *source, const dr_source_frame *input, const dr_box *box, const char *action,
                     const char *reason, dr_buf *out) {
    const char *class_name = source->classes.list.items[box->source_class];
    dr_note note = {.what = "box",
                    .action = action,
                    .reason = reason,
                    .frame = input->id,
                    .class_name = class_name,
                    .where = {.file = input->labels, .place = box->place}};
    dr_note_write(source, &note, out);
}

void dr_note_boxes(const dr_source *source, const dr_source_frame *input, const dr_frame *frame, dr_buf *out) {
    for (const dr_box *box = frame->boxes; box < frame->boxes + frame->box_count; box++) {
        if (box->drop != DR_KEPT) {
            /* Boxes that went with their frame are covered by its note. */
            if (box->drop != frame->drop && !dr_box_left_out(box))
                note_box(source, input, box, "dropped", dr_drop_name(box->drop), out);
            continue;
        }
        for (dr_repair repair = 0; repair < DR_REPAIR_COUNT; repair++)
            if (box->repairs >> repair & 1) note_box(source, input, box, "repaired", dr_repair_name(repair), out);
        if (box->flags & DR_BOX_COLLIDED) note_box(source, input, box, "collided", "collision", out);
    }
}

uint64_t dr_notes_for(const dr_counts *counts) {
    uint64_t notes = dr_group_total(counts, DR_FRAMES_DROPPED) + dr_group_total(counts, DR_FRAMES_REPAIRED) +
                     dr_group_total(counts, DR_REPAIRED) + counts->totals[DR_COLLISIONS];
    for (dr_drop drop = 0; drop < DR_DROP_COUNT; drop++) {
        const char *reason = dr_drop_name(drop);
        bool went_with_frames = dr_counts_get(counts, DR_FRAMES_DROPPED, reason) > 0;
        if (!went_with_frames && !dr_box_left_out(&(dr_box){.drop = (uint8_t)drop}))
            notes += dr_counts_get(counts, DR_DROPPED, reason);
    }
    return notes;
}
