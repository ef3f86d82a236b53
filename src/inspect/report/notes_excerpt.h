/* The first few lines of notes.jsonl for each reason, as rows of a table. The notes may be of any size. */
#pragma once

#include "frame/counts.h"

/* Start from {0}. */
typedef struct dr_notes_excerpt {
    dr_counts shown; /* By reason, in any one group. */
    uint64_t notes, rows, unreadable;
    bool is_file_missing;
    dr_buf table, line;
    dr_arena arena;
} dr_notes_excerpt;

dr_status dr_notes_excerpt_add_lines(dr_notes_excerpt *excerpt, dr_bytes lines, dr_error *err);
dr_status dr_notes_excerpt_add_file(dr_notes_excerpt *excerpt, const char *path, dr_error *err);
/* As HTML. */
void dr_notes_excerpt_write(const dr_notes_excerpt *excerpt, dr_buf *out);
void dr_notes_excerpt_free(dr_notes_excerpt *excerpt);
