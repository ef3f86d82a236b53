/* Loads and parses label files on worker threads, and gives each frame its boxes in frame order. */
#include "source/label_files.h"

#include <stdarg.h>
#include <stdio.h>

#include "text/number.h"

/* There are several sheets for each thread, so a rare large file is not kept in them. */
enum { KEPT_TEXT_BYTES = 1 << 20 };

void dr_sheet_fault(dr_label_sheet *sheet, uint32_t place, const char *format, ...) {
    if (sheet->faulty) return;
    char cause[sizeof sheet->fault.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    dr_error_set(&sheet->fault, DR_ERR_DATA, "%s", cause);
    sheet->faulty = true;
    sheet->fault_place = place;
}

void dr_sheet_clear(dr_label_sheet *sheet) {
    sheet->boxes.count = sheet->surplus = 0;
    memset(sheet->declared_size, 0, sizeof sheet->declared_size);
    sheet->faulty = false;
    dr_buf_clear(&sheet->class_names);
    dr_buf_clear(&sheet->image_name);
    dr_sheet_shapes_clear(&sheet->shapes);
}

static dr_status finish_load(dr_label_sheet *sheet, dr_status st, uint32_t line, const dr_error *cause, dr_error *err) {
    dr_sheet_clear(sheet);
    if (st == DR_OK) return st;
    if (st != DR_ERR_NOT_FOUND && st != DR_ERR_DATA) return dr_fail(err, st, "%s", cause->message);
    dr_sheet_fault(sheet, line, "%s", st == DR_ERR_NOT_FOUND ? "the label file is missing" : cause->message);
    dr_buf_free(&sheet->text);
    return dr_buf_reset(&sheet->text, 0) ? DR_OK : dr_fail_nomem(err);
}

dr_status dr_sheet_load(dr_label_sheet *sheet, const char *file, dr_error *err) {
    const dr_source *source = sheet->source;
    dr_error cause;
    dr_status st =
        dr_text_read_document(dr_source_path(source, file).text, &source->options.limits, &sheet->text, &cause);
    return finish_load(sheet, st, 0, &cause, err);
}

dr_status dr_sheet_load_list(dr_label_sheet *sheet, const char *file, dr_error *err) {
    const dr_source *source = sheet->source;
    dr_error cause;
    uint32_t line;
    dr_status st =
        dr_text_read_list(dr_source_path(source, file).text, &source->options.limits, &sheet->text, &line, &cause);
    return finish_load(sheet, st, line, &cause, err);
}

dr_status dr_sheet_lines(dr_label_sheet *sheet, dr_lines *lines, dr_error *err) {
    dr_error cause;
    uint32_t line;
    dr_status st = dr_text_decode(&sheet->text, &line, &cause);
    if (st == DR_OK) st = dr_text_check_lines(&sheet->text, &sheet->source->options.limits, &line, &cause);
    if (st == DR_ERR_DATA) dr_sheet_fault(sheet, line, "%s", cause.message);
    if (st != DR_OK && st != DR_ERR_DATA) return dr_fail(err, st, "%s", cause.message);
    *lines = (dr_lines){.rest = (char *)dr_buf_text(&sheet->text)};
    return DR_OK;
}

dr_status dr_sheet_add(dr_label_sheet *sheet, const char *class_name, dr_box box, dr_error *err) {
    int64_t limit = sheet->source->options.limits.boxes;
    if (sheet->boxes.count == (size_t)limit) {
        dr_sheet_fault(sheet, box.place, DR_TOO_MANY_BOXES, limit);
        sheet->surplus++;
        return DR_OK;
    }
    dr_box *slot = DR_PUSH(&sheet->boxes);
    if (!slot) return dr_fail_nomem(err);
    *slot = box;
    if (class_name && strnlen(class_name, DR_MOST_NAME_BYTES + 1) > DR_MOST_NAME_BYTES)
        dr_sheet_fault(sheet, box.place, DR_NAME_TOO_LONG);
    if (!class_name || sheet->faulty) class_name = "";
    dr_buf_append(&sheet->class_names, class_name, strlen(class_name) + 1);
    return dr_buf_status(&sheet->class_names, err);
}

bool dr_sheet_number(dr_label_sheet *sheet, uint32_t place, const char *what, const char *text, double *out) {
    if (dr_parse_finite(text, out)) return true;
    dr_sheet_fault(sheet, place, "%s is '%.80s', which is not a finite number%s", what, text,
                   strchr(text, ',') ? "; the decimal mark is a point" : "");
    return false;
}

bool dr_parse_side(const char *text, uint32_t *out) {
    int64_t side = 0;
    if (text[0] && (!dr_parse_whole(text, &side) || side > UINT32_MAX)) return false;
    *out = (uint32_t)DR_MAX(side, 0);
    return true;
}

bool dr_is_set(const char *text) {
    double number;
    return dr_parse_finite(text, &number) ? number != 0 : dr_equal_nocase(text, "true") || dr_equal_nocase(text, "yes");
}

dr_status dr_sheet_enter(dr_source *source, dr_source_frame *frame, dr_label_sheet *sheet, dr_error *err) {
    frame->boxes = dr_arena_copy(&source->arena, sheet->boxes.items, sheet->boxes.count, sizeof(dr_box));
    if (!frame->boxes) return dr_fail_nomem(err);
    frame->box_count = (uint32_t)sheet->boxes.count;
    frame->surplus = sheet->surplus;
    memcpy(frame->declared_size, sheet->declared_size, sizeof frame->declared_size);
    DR_TRY(dr_sheet_enter_shapes(source, sheet, frame->boxes, frame->box_count, err));
    dr_fault fault = {.file = frame->labels, .place = sheet->fault_place, .cause = sheet->fault.message};
    if (sheet->faulty) dr_source_set_fault(source, frame, fault);
    /* Nothing in a bad file is trusted, so its names do not become classes. */
    const char *name = (const char *)sheet->class_names.data;
    for (dr_box *box = frame->boxes; !sheet->faulty && box < frame->boxes + frame->box_count; box++) {
        DR_TRY(dr_source_class(source, name, &box->source_class, err));
        source->class_details.items[box->source_class].region |= (box->flags & DR_BOX_REGION) != 0;
        name += strlen(name) + 1;
    }
    return DR_OK;
}

dr_status dr_warn_of_encoding(dr_source *source, const char *file, dr_error *err) {
    dr_path text = dr_path_format("%s: it is decoded as its XML declaration says, but is valid UTF-8 too; if names "
                                  "come out garbled, mend the `encoding` in such files",
                                  dr_source_path(source, file).text);
    return dr_source_warn(source, text.text, err);
}

void dr_sheet_free(dr_label_sheet *sheet) {
    free(sheet->boxes.items);
    dr_buf_free(&sheet->text);
    dr_buf_free(&sheet->class_names);
    dr_buf_free(&sheet->image_name);
    dr_buf_free(&sheet->scratch);
    dr_sheet_shapes_free(&sheet->shapes);
}

typedef struct {
    dr_source *source;
    dr_source_frame *frames;
    const dr_label_reader *reader;
    dr_label_sheet *sheets;
    const char *first_maybe_utf8;
} label_job;

static dr_status parse_file(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    const label_job *job = context;
    dr_label_sheet *sheet = &job->sheets[slot];
    sheet->source = job->source;
    sheet->frame = &job->frames[index];
    if (!sheet->frame->labels) return DR_OK;
    sheet->may_be_utf8 = false;
    DR_TRY(dr_sheet_load(sheet, sheet->frame->labels, err));
    dr_status st = sheet->faulty ? DR_OK : job->reader->parse(sheet, job->reader->context, err);
    if (sheet->text.capacity > KEPT_TEXT_BYTES) dr_buf_free(&sheet->text);
    return st;
}

static dr_status enter_file(void *context, size_t index, size_t slot, dr_error *err) {
    label_job *job = context;
    dr_source_frame *frame = &job->frames[index];
    if (!frame->labels) return DR_OK;
    DR_TRY(dr_sheet_enter(job->source, frame, &job->sheets[slot], err));
    if (job->sheets[slot].may_be_utf8 && !job->first_maybe_utf8) job->first_maybe_utf8 = frame->labels;
    if (job->reader->finish) job->reader->finish(job->source, frame, &job->sheets[slot], job->reader->finish_context);
    return DR_OK;
}

dr_status dr_split_read_labels(dr_source *source, dr_source_split *split, const dr_label_reader *reader,
                               dr_error *err) {
    size_t threads = source->options.threads, slots = dr_ordered_slots(threads);
    DR_TRY(dr_arena_status(&source->arena, err));
    label_job job = {.source = source,
                     .frames = split->frames.items,
                     .reader = reader,
                     .sheets = calloc(slots, sizeof(dr_label_sheet))};
    if (!job.sheets) return dr_fail_nomem(err);
    dr_ordered_job ordered = {.count = split->frames.count,
                              .threads = threads,
                              .make = parse_file,
                              .take = enter_file,
                              .context = &job,
                              .poll = source->options.poll};
    dr_status st = dr_ordered_run(&ordered, err);
    if (st == DR_OK && job.first_maybe_utf8) st = dr_warn_of_encoding(source, job.first_maybe_utf8, err);
    for (size_t i = 0; i < slots; i++) dr_sheet_free(&job.sheets[i]);
    free(job.sheets);
    return st;
}
