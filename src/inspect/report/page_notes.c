/* The first few lines of notes.jsonl for each reason. The file may be of any size. */
#include <stdio.h>

#include "inspect/report/page.h"
#include "text/json_read.h"
#include "text/text.h"

enum { ROWS_PER_REASON = 5, MOST_ROWS = 80, LONGEST_LINE = 16384 };

typedef struct {
    dr_counts shown; /* By reason, in any one group. */
    uint64_t notes, rows, unreadable;
    dr_buf table;
    dr_arena arena;
} excerpt;

static void write_row(const dr_value *note, dr_buf *out) {
    const char *kind = dr_value_text_of(note, "class"), *detail = dr_value_text_of(note, "detail");
    dr_html_within(out, "<tr><td>", dr_value_text_of(note, "reason"), "<div class=\"soft\">");
    dr_html_within(out, "", kind[0] ? kind : dr_value_text_of(note, "what"), ", ");
    dr_html_within(out, "", dr_value_text_of(note, "action"), "</div><td>");
    dr_html_within(out, "", dr_value_text_of(note, "file"), "<div class=\"soft\">");
    dr_html_within(out, "", dr_value_text_of(note, "place"), detail[0] ? ": " : "");
    dr_html_within(out, "", detail, "</div>\n");
}

static dr_status take_line(excerpt *e, char *line, dr_error *err) {
    dr_value *note;
    if (dr_bytes_start_with(dr_bytes_of(line), DR_UTF8_BOM)) line += strlen(DR_UTF8_BOM);
    line = dr_trim(line);
    if (!line[0]) return DR_OK;
    dr_arena_reset(&e->arena);
    dr_status st = dr_json_parse(dr_bytes_of(line), "note", &e->arena, &note, NULL);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    const char *reason = st == DR_OK ? dr_value_text_of(note, "reason") : "";
    ++*(reason[0] ? &e->notes : &e->unreadable);
    if (!reason[0] || e->rows == MOST_ROWS || dr_counts_get(&e->shown, DR_DROPPED, reason) == ROWS_PER_REASON)
        return DR_OK;
    dr_counts_add(&e->shown, DR_DROPPED, reason, 1);
    e->rows++;
    write_row(note, &e->table);
    return dr_counts_status(&e->shown, err);
}

static dr_status read_notes(excerpt *e, const char *path, dr_error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return dr_fail_errno(err, path, "open");
    char line[LONGEST_LINE];
    dr_status st = DR_OK;
    for (bool is_tail = false; st == DR_OK && fgets(line, sizeof line, file);) {
        bool is_cut = strlen(line) == sizeof line - 1 && line[sizeof line - 2] != '\n';
        if (!is_tail) st = take_line(e, line, err);
        is_tail = is_cut;
    }
    if (st == DR_OK && ferror(file)) st = dr_fail_errno(err, path, "read");
    fclose(file);
    return st;
}

dr_status dr_page_notes(const dr_split_stats *split, dr_buf *out, dr_error *err) {
    dr_path path = dr_path_join(dr_path_parent(split->split->store.sidecar).text, "notes.jsonl");
    if (!dr_is_file(path.text)) {
        dr_buf_puts(out, "<p class=\"warning\">notes.jsonl is missing.</p>\n");
        return DR_OK;
    }
    excerpt e = {0};
    dr_status st = read_notes(&e, path.text, err);
    if (e.unreadable)
        dr_buf_printf(out, "<p class=\"warning\">notes.jsonl has %s that cannot be read as UTF-8 JSON.</p>\n",
                      dr_figure_of(e.unreadable, "line", "lines").text);
    if (e.rows)
        dr_buf_printf(out,
                      "<details><summary>%" PRIu64 " of %s in notes.jsonl</summary><table class=\"words\">"
                      "<tr><th>Reason<th>Where\n%s</table></details>\n",
                      e.rows, dr_figure_of(e.notes, "note", "notes").text, dr_buf_text(&e.table));
    out->failed |= e.table.failed;
    dr_buf_free(&e.table);
    dr_counts_free(&e.shown);
    dr_arena_free(&e.arena);
    return st;
}
