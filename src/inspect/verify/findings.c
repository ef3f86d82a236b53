#include "inspect/verify/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

static const char *const kind_names[] = {"damage", "message", "sidecar", "schema", "image", "box", "label", "targets"};

void dr_findings_add(dr_findings *findings, dr_finding finding) {
    dr_finding *slot = DR_PUSH(&findings->list);
    findings->arena.failed |= !slot;
    finding.message = dr_arena_strdup(&findings->arena, finding.message);
    if (!finding.has_place) finding.file = dr_arena_strdup(&findings->arena, finding.file);
    if (slot) *slot = finding;
}

void dr_found_at(dr_findings *findings, dr_finding_kind kind, const dr_record *record, const char *format, ...) {
    char message[sizeof(dr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dr_findings_add(findings, (dr_finding){kind, record->path, message, true, record->number, record->offset});
}

void dr_found_in(dr_findings *findings, dr_finding_kind kind, const char *file, const char *format, ...) {
    char message[sizeof(dr_error)], name[sizeof(dr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *cause = message;
    size_t length = strlen(dr_printable(file, name, sizeof name));
    if (strncmp(message, name, length) == 0 && message[length] == ':') cause += length + 1;
    bool has_line = cause != message && *cause >= '0' && *cause <= '9';
    snprintf(name, sizeof name, "%s%.2000s", has_line ? "line " : "", cause + (*cause == ' '));
    dr_findings_add(findings, (dr_finding){kind, file, name});
}

static void write_number(dr_json *json, const char *key, bool is_known, uint64_t number) {
    if (is_known)
        dr_json_count(json, key, number);
    else
        dr_json_text(json, key, NULL);
}

void dr_findings_write(const dr_findings *findings, dr_json *json) {
    dr_json_list_block(json, "faults");
    for (size_t i = 0; i < findings->list.count; i++) {
        const dr_finding *finding = &findings->list.items[i];
        dr_json_map(json, NULL);
        dr_json_text(json, "file", finding->file);
        write_number(json, "record", finding->has_place, finding->record);
        write_number(json, "offset", finding->has_place, finding->offset);
        dr_json_text(json, "kind", kind_names[finding->kind]);
        dr_json_text(json, "message", finding->message);
        dr_json_close(json);
    }
    dr_json_close(json);
}

void dr_findings_describe(const dr_findings *findings, dr_buf *out) {
    for (size_t i = 0; i < findings->list.count; i++) {
        const dr_finding *finding = &findings->list.items[i];
        dr_buf_printable(out, dr_bytes_of(finding->file));
        if (finding->has_place)
            dr_buf_printf(out, ": record %" PRIu64 " at offset %" PRIu64, finding->record, finding->offset);
        dr_buf_puts(out, ": ");
        dr_buf_printable(out, dr_bytes_of(finding->message));
        dr_buf_puts(out, "\n");
    }
}

void dr_findings_free(dr_findings *findings) {
    free(findings->list.items);

    dr_arena_free(&findings->arena);
}
