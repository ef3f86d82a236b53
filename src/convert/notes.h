/* notes.jsonl: a line for each frame or box that was dropped or changed, with its file, place and reason. */
#pragma once

#include "frame/counts.h"
#include "source/source.h"

#define DR_NOTES_NAME "notes.jsonl"

typedef struct dr_note {
    const char *what;   /* "frame", "box" or "labels" */
    const char *action; /* "dropped", "repaired", "collided" or "unmatched" */
    const char *reason;
    const char *frame, *class_name; /* Each may be NULL. */
    dr_fault where;                 /* Its cause may be NULL. */
} dr_note;

void dr_note_write(const dr_source *source, const dr_note *note, dr_buf *out);
/* Notes each box of a frame that has been through its steps, where there is something to say. */
void dr_note_boxes(const dr_source *source, const dr_source_frame *input, const dr_frame *frame, dr_buf *out);
/* How many notes the frames and boxes of these accounts have. */
uint64_t dr_notes_for(const dr_counts *counts);
