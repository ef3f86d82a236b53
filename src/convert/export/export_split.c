/* Threads write each frame's own files, and what goes into shared ones is taken in order. */
#include "convert/export/export.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/words.h"
#include "convert/convert.h"
#include "convert/sidecars.h"
#include "source/format.h"

typedef struct split_writer split_writer;

typedef struct {
    const split_writer *writer;
    dr_converted converted;
    dr_frame_texts texts;
    bool is_recoded; /* Only because the format needs a JPEG. */
} frame_slot;

struct split_writer {
    dr_export_job *job;
    dr_export_split *split;
    dr_split_places places; /* In the staging folder. */
    dr_output file;
    dr_buf second_parts, text;
    bool has_first_part;

    /* Of the folder that is being written. */
    const dr_folder_plan *folder;
    const dr_export_name *names;
    dr_converter *converters;
    frame_slot *slots;
    dr_pixel_shelf shelf;
    atomic_size_t frames_done;
};

/* ---- One frame */

/* A file that is left as it is keeps its ending, since its tools go by the content. */
static const char *ending_of(const split_writer *w, const dr_finished_frame *finished, const dr_source_frame *input) {
    if (finished->is_untouched && !w->job->writer->needs_jpeg && dr_is_image_name(input->image))
        return input->image + dr_path_stem_length(input->image) + 1;
    return finished->codec == &dr_jpeg_codec ? "jpg" : finished->codec->name;
}

static dr_status write_picture(const split_writer *w, const dr_finished_frame *finished, const dr_source_frame *input,
                               const char *name, dr_error *err) {
    dr_path path = dr_path_join(w->places.pictures.text, name), target;
    if (!w->job->links || !finished->is_untouched || input->embedded)
        return dr_file_create(path.text, finished->image, err);
    const dr_source *source = w->folder->dataset->source;
    dr_path own = dr_path_join(source->directory, dr_source_path(source, input->image).text);
    if (!dr_is_on_disk(own.text)) return dr_file_create(path.text, finished->image, err);
    if (!realpath(own.text, target.text)) return dr_fail_errno(err, own.text, "open");
    return symlink(target.text, path.text) == 0 ? DR_OK : dr_fail_errno(err, path.text, "link");
}

static dr_status write_frame(void *context, const dr_finished_frame *finished, dr_error *err) {
    frame_slot *slot = context;
    const split_writer *w = slot->writer;
    const dr_format_writer *writer = w->job->writer;
    const dr_source_frame *input = dr_planned_frame(w->folder, finished->position);
    const dr_export_name *name = &w->names[finished->position];
    const dr_frame *frame = finished->frame;
    dr_frame_texts *texts = &slot->texts;
    dr_path picture = dr_path_format("%s.%s", name->stem, ending_of(w, finished, input));
    dr_written_frame written = {.set = &w->job->set,
                                .frame = frame,
                                .shapes = &w->folder->dataset->shapes,
                                .stem = name->stem,
                                .picture = picture.text,
                                .id = name->id,
                                .first_object = name->first_object};
    DR_TRY(dr_masks_check_size(dr_frame_count_runs(frame), frame->size, &w->job->run.plan.settings.limits, err));
    DR_TRY(writer->write_frame(&written, texts, err));
    if (texts->labels.failed || texts->parts[0].failed || texts->parts[1].failed) return dr_fail_nomem(err);
    DR_EACH_KEPT(box, frame) {
        texts->changes[DR_CHANGE_NOT_DIFFICULT] += !writer->holds_difficult && box->flags & DR_BOX_DIFFICULT;
    }
    slot->is_recoded = finished->codec != finished->own_codec && writer->needs_jpeg;
    DR_TRY(write_picture(w, finished, input, picture.text, err));
    if (!writer->label_ending) return DR_OK;
    dr_path labels = dr_path_format("%s/%s%s", w->places.labels.text, name->stem, writer->label_ending);
    return dr_file_create(labels.text, dr_buf_bytes(&texts->labels), err);
}

static dr_status make_frame(void *context, size_t position, size_t worker, size_t number, dr_error *err) {
    const split_writer *w = context;
    frame_slot *slot = &w->slots[number];
    dr_buf_clear(&slot->texts.labels);
    for (size_t i = 0; i < 2; i++) dr_buf_clear(&slot->texts.parts[i]);
    memset(slot->texts.changes, 0, sizeof slot->texts.changes);
    slot->writer = w;
    w->converters[worker].sink = (dr_frame_sink){
        .only_codec = w->job->writer->needs_jpeg ? &dr_jpeg_codec : NULL, .take = write_frame, .context = slot};
    return dr_convert(&w->converters[worker], position, &slot->converted, err);
}

static dr_status write_text(dr_output *output, const dr_buf *text, dr_error *err) {
    DR_TRY(dr_buf_status(text, err));
    return text->size ? dr_output_write(output, text->data, text->size, err) : DR_OK;
}

static dr_status add_parts(split_writer *w, const dr_buf parts[2], dr_error *err) {
    const char *separator = w->job->writer->separator ? w->job->writer->separator : "";
    if (parts[1].size && w->second_parts.size) dr_buf_puts(&w->second_parts, separator);
    if (parts[1].size) dr_buf_append(&w->second_parts, parts[1].data, parts[1].size);
    if (parts[0].size && w->has_first_part) DR_TRY(dr_output_write(&w->file, separator, strlen(separator), err));
    w->has_first_part |= parts[0].size > 0;
    return write_text(&w->file, &parts[0], err);
}

static dr_status take_frame(void *context, size_t position, size_t number, dr_error *err) {
    split_writer *w = context;
    frame_slot *slot = &w->slots[number];
    const dr_source_frame *input = dr_planned_frame(w->folder, position);
    const dr_source *source = w->folder->dataset->source;
    const char *stem = w->names[position].stem;
    if (slot->converted.counts.totals[DR_FRAMES_WRITTEN]) {
        if (!dr_streq(stem, input->id)) dr_converted_note_repair(&slot->converted, source, input, "renamed", stem);
        if (slot->is_recoded) dr_converted_note_repair(&slot->converted, source, input, "made_jpeg", NULL);
        for (size_t i = 0; i < DR_CHANGE_COUNT; i++) w->split->changes[i] += slot->texts.changes[i];
        DR_TRY(add_parts(w, slot->texts.parts, err));
    }
    dr_counts_merge(&w->split->counts, &slot->converted.counts);
    w->frames_done++;
    return write_text(&w->job->notes, &slot->converted.notes, err);
}

/* ---- One of the plan's folders */

static bool report_progress(void *context) {
    const split_writer *w = context;
    const dr_plan *plan = &w->job->run.plan;
    dr_build_event event = {
        .kind = DR_BUILD_PROGRESS, .text = w->folder->name, .done = w->frames_done, .total = w->folder->frame_count};
    return plan->tell(plan->poll.context, event);
}

static void free_slot(frame_slot *slot) {
    dr_converted_free(&slot->converted);
    dr_buf_free(&slot->texts.labels);
    for (size_t i = 0; i < 2; i++) dr_buf_free(&slot->texts.parts[i]);
    dr_mask_free(&slot->texts.mask);
    dr_buf_free(&slot->texts.scratch);
}

static dr_status write_frames(split_writer *w, dr_error *err) {
    const dr_plan *plan = &w->job->run.plan;
    size_t threads = dr_converter_threads(plan, w->folder), slot_count = dr_ordered_slots(threads);
    w->frames_done = 0;
    w->slots = calloc(slot_count, sizeof *w->slots);
    w->converters = dr_converters_make(plan, w->folder, threads, &w->shelf);
    dr_ordered_job job = {.count = w->folder->frame_count,
                          .threads = threads,
                          .make = make_frame,
                          .take = take_frame,
                          .context = w,
                          .poll = {.ask = report_progress, .context = w}};
    dr_status st = w->slots && w->converters ? dr_ordered_run(&job, err) : dr_fail_nomem(err);
    dr_converters_free(w->converters, threads);
    for (size_t i = 0; w->slots && i < slot_count; i++) free_slot(&w->slots[i]);
    free(w->slots);
    return st == DR_OK ? dr_poll_check(job.poll, err) : st;
}

static dr_status write_folder(split_writer *w, dr_error *err) {
    DR_TRY(write_frames(w, err));
    dr_count_unmatched(w->folder, &w->split->counts);
    dr_buf_clear(&w->text);
    for (size_t i = 0; i < w->folder->unmatched.count; i++) dr_note_unmatched(w->folder, i, &w->text);
    return write_text(&w->job->notes, &w->text, err);
}

/* ---- The split */

static dr_status make_places(split_writer *w, const dr_written_split *split, dr_error *err) {
    w->places = w->job->writer->places(split);
    dr_path *const paths[] = {&w->places.pictures, &w->places.labels, &w->places.file};
    for (size_t i = 0; i < DR_COUNT(paths); i++) {
        if (!paths[i]->text[0]) continue;
        *paths[i] = dr_path_join(w->job->staging.work.text, paths[i]->text);
        DR_TRY(dr_folder_make(paths[i] == &w->places.file ? dr_path_parent(paths[i]->text).text : paths[i]->text, err));
    }
    return w->places.file.text[0] ? dr_output_open(&w->file, w->places.file.text, err) : DR_OK;
}

static dr_status write_split_text(split_writer *w, size_t number, dr_error *err) {
    dr_buf_clear(&w->text);
    if (w->job->writer->write_split_text) w->job->writer->write_split_text(&w->job->set, number, &w->text);
    return write_text(&w->file, &w->text, err);
}

static dr_status write_split(split_writer *w, const dr_written_split *split, dr_error *err) {
    const dr_plan *plan = &w->job->run.plan;
    DR_TRY(make_places(w, split, err));
    DR_TRY(write_split_text(w, 0, err));
    for (size_t i = 0; i < plan->folders.count; i++) {
        w->folder = &plan->folders.items[i];
        w->names = w->job->names[i];
        if (dr_export_split_has(w->split, w->folder)) DR_TRY(write_folder(w, err));
    }
    DR_TRY(dr_counts_status(&w->split->counts, err));
    if (w->split->counts.totals[DR_FRAMES_WRITTEN] == 0)
        return dr_fail(err, DR_ERR_DATA,
                       "the split '%s' is empty: `on_error`, `empty_frames` or `overflow` skips all of its frames",
                       w->split->name);
    DR_TRY(write_split_text(w, 1, err));
    DR_TRY(write_text(&w->file, &w->second_parts, err));
    DR_TRY(write_split_text(w, 2, err));
    return w->file.path ? dr_output_commit(&w->file, err) : DR_OK;
}

dr_status dr_export_write_split(dr_export_job *job, size_t number, dr_error *err) {
    split_writer w = {.job = job, .split = &job->splits[number], .shelf.lock = PTHREAD_MUTEX_INITIALIZER};
    dr_status st = write_split(&w, &job->set.splits[number], err);
    dr_output_discard(&w.file);
    dr_buf_free(&w.second_parts);
    dr_buf_free(&w.text);
    dr_pixel_shelf_free(&w.shelf);
    return st;
}
