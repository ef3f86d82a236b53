/* Picks notes from a folder's notes.jsonl or from a dataset's frames, and writes them into the report. */
#include "inspect/report/notes_excerpt.h"

#include "inspect/figures.h"
#include "inspect/report/html.h"
#include "io/file.h"
#include "text/json_read.h"
#include "text/text.h"

enum { ROWS_PER_REASON = 5, MOST_ROWS = 80, LONGEST_LINE = 16384 };

static void write_row(const dr_value *note, dr_buf *out) {
    const char *class_name = dr_value_text_of(note, "class"), *detail = dr_value_text_of(note, "detail");
    dr_html_within(out, "<tr><td>", dr_value_text_of(note, "reason"), "<div class=\"soft\">");
    dr_html_within(out, "", class_name[0] ? class_name : dr_value_text_of(note, "what"), ", ");
    dr_html_within(out, "", dr_value_text_of(note, "action"), "</div><td>");
    dr_html_within(out, "", dr_value_text_of(note, "file"), "<div class=\"soft\">");
    dr_html_within(out, "", dr_value_text_of(note, "place"), detail[0] ? ": " : "");
    dr_html_within(out, "", detail, "</div>\n");
}

static dr_status take_line(dr_notes_excerpt *e, char *line, dr_error *err) {
    dr_value *note;
    if (dr_bytes_start_with(dr_bytes_of(line), DR_UTF8_BOM)) line += strlen(DR_UTF8_BOM);
    line = dr_trim(line);
    if (!line[0]) return DR_OK;
    dr_arena_reset(&e->arena);
    dr_status st = dr_json_parse(dr_bytes_of(line), "note", &e->arena, &note, NULL);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    const char *reason = st == DR_OK ? dr_value_text_of(note, "reason") : "";
    if (reason[0])
        e->notes++;
    else
        e->unreadable++;
    if (!reason[0] || e->rows == MOST_ROWS || dr_counts_get(&e->shown, DR_DROPPED, reason) == ROWS_PER_REASON)
        return DR_OK;
    dr_counts_add(&e->shown, DR_DROPPED, reason, 1);
    e->rows++;
    write_row(note, &e->table);
    return dr_counts_status(&e->shown, err);
}

dr_status dr_notes_excerpt_add_lines(dr_notes_excerpt *e, dr_bytes lines, dr_error *err) {
    for (size_t start = 0; start < lines.size;) {
        const uint8_t *newline = memchr(lines.data + start, '\n', lines.size - start);
        size_t end = newline ? (size_t)(newline - lines.data) : lines.size;
        dr_buf_clear(&e->line);
        dr_buf_append(&e->line, lines.data + start, end - start);
        dr_buf_append(&e->line, "", 1);
        DR_TRY(dr_buf_status(&e->line, err));
        DR_TRY(take_line(e, (char *)e->line.data, err));
        start = end + 1;
    }
    return DR_OK;
}

/* Only the start of a line that is too long is looked at. */
static dr_status take_lines(dr_notes_excerpt *e, dr_file *file, dr_error *err) {
    char text[LONGEST_LINE];
    size_t held = 0, got;
    for (bool is_tail = false;;) {
        DR_TRY(dr_file_read(file, text + held, sizeof text - held, &got, err));
        held += got;
        if (held == 0) return DR_OK;
        const char *last = memrchr(text, '\n', held), *first = memchr(text, '\n', held);
        size_t end = last ? (size_t)(last + 1 - text) : held, start = 0;
        if (is_tail) start = first ? (size_t)(first - text) : end;
        DR_TRY(
            dr_notes_excerpt_add_lines(e, (dr_bytes){.data = (const uint8_t *)text + start, .size = end - start}, err));
        is_tail = !last;
        held -= end;
        memmove(text, text + end, held);
    }
}

dr_status dr_notes_excerpt_add_file(dr_notes_excerpt *e, const char *path, dr_error *err) {
    dr_path_info info;
    dr_file *file;
    dr_status st = dr_file_stat(path, &info, err);
    if (dr_is_fatal(st) && !dr_is_not_found(st)) return st;
    if (st != DR_OK || info.kind != DR_PATH_FILE) {
        e->is_file_missing = true;
        return DR_OK;
    }
    DR_TRY(dr_file_open(path, &file, err));
    st = take_lines(e, file, err);
    dr_file_close(file);
    return st;
}

void dr_notes_excerpt_write(const dr_notes_excerpt *e, dr_buf *out) {
    if (e->is_file_missing) dr_buf_puts(out, "<p class=\"warning\">notes.jsonl is missing.</p>\n");
    if (e->unreadable)
        dr_buf_printf(out, "<p class=\"warning\">notes.jsonl has %s that cannot be read as UTF-8 JSON.</p>\n",
                      dr_figure_of(e->unreadable, "line", "lines").text);
    out->failed |= e->table.failed;
    if (e->rows == 0) return;
    dr_buf_printf(out,
                  "<details><summary>%" PRIu64 " of %s in notes.jsonl</summary><table class=\"words\">"
                  "<tr><th>Reason<th>Where\n",
                  e->rows, dr_figure_of(e->notes, "note", "notes").text);
    dr_buf_append(out, e->table.data, e->table.size);
    dr_buf_puts(out, "</table></details>\n");
}

void dr_notes_excerpt_free(dr_notes_excerpt *e) {
    dr_counts_free(&e->shown);
    dr_buf_free(&e->table);
    dr_buf_free(&e->line);
    dr_arena_free(&e->arena);
}
