/* Collects faults, and writes them as JSON or a line each. */
#include "inspect/verify/faults.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

static const char *const kind_names[] = {
    [DR_FAULT_DAMAGE] = "damage", [DR_FAULT_MESSAGE] = "message", [DR_FAULT_SIDECAR] = "sidecar",
    [DR_FAULT_SCHEMA] = "schema", [DR_FAULT_IMAGE] = "image",     [DR_FAULT_BOX] = "box",
    [DR_FAULT_LABEL] = "label",   [DR_FAULT_TARGETS] = "targets", [DR_FAULT_SOURCE] = "source",
};

void dr_verify_faults_add(dr_verify_faults *faults, dr_verify_fault fault) {
    dr_verify_fault *slot = DR_PUSH(&faults->list);
    faults->arena.failed |= !slot;
    fault.message = dr_arena_strdup(&faults->arena, fault.message);
    if (!fault.has_record) fault.file = dr_arena_strdup(&faults->arena, fault.file);
    if (slot) *slot = fault;
}

void dr_verify_fault_at(dr_verify_faults *faults, dr_verify_fault_kind kind, const dr_record *record,
                        const char *format, ...) {
    char message[sizeof(dr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dr_verify_faults_add(faults, (dr_verify_fault){.kind = kind,
                                                   .file = record->file->name,
                                                   .message = message,
                                                   .has_record = true,
                                                   .has_offset = true,
                                                   .record = record->number,
                                                   .offset = record->offset});
}

void dr_verify_fault_in(dr_verify_faults *faults, dr_verify_fault_kind kind, const char *file, const char *format,
                        ...) {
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
    dr_verify_faults_add(faults, (dr_verify_fault){.kind = kind, .file = file, .message = name});
}

static void write_number(dr_json *json, const char *key, bool is_known, uint64_t number) {
    if (is_known)
        dr_json_count(json, key, number);
    else
        dr_json_text(json, key, NULL);
}

void dr_verify_faults_write(const dr_verify_faults *faults, dr_json *json) {
    dr_json_list_block(json, "faults");
    for (size_t i = 0; i < faults->list.count; i++) {
        const dr_verify_fault *fault = &faults->list.items[i];
        dr_json_map(json, NULL);
        dr_json_text(json, "file", fault->file);
        write_number(json, "record", fault->has_record, fault->record);
        write_number(json, "offset", fault->has_offset, fault->offset);
        dr_json_text(json, "kind", kind_names[fault->kind]);
        dr_json_text(json, "message", fault->message);
        dr_json_close(json);
    }
    dr_json_close(json);
}

void dr_verify_faults_describe(const dr_verify_faults *faults, dr_buf *out) {
    for (size_t i = 0; i < faults->list.count; i++) {
        const dr_verify_fault *fault = &faults->list.items[i];
        dr_buf_printable(out, dr_bytes_of(fault->file));
        if (fault->has_record) dr_buf_printf(out, ": record %" PRIu64, fault->record);
        if (fault->has_offset) dr_buf_printf(out, " at offset %" PRIu64, fault->offset);
        dr_buf_puts(out, ": ");
        dr_buf_printable(out, dr_bytes_of(fault->message));
        dr_buf_puts(out, "\n");
    }
}

void dr_verify_faults_clear(dr_verify_faults *faults) {
    faults->list.count = 0;
    dr_arena_reset(&faults->arena);
}

void dr_verify_faults_free(dr_verify_faults *faults) {
    free(faults->list.items);

    dr_arena_free(&faults->arena);
}
