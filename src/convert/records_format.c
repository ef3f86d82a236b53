/* Records with the Object Detection API's keys as a source, to mend, remap or resize them. */
#include <math.h>

#include "base/utf8.h"
#include "record/framing.h"
#include "source/label_files.h"
#include "source/spool.h"
#include "store/encoded_layout.h"
#include "store/store.h"

typedef struct {
    const char *folder;
    dr_listing files;
} record_files;

typedef struct {
    dr_source *source;
    dr_source_split *split;
    dr_label *labels;
    size_t label_count;
    dr_example *example;
    dr_label_sheet sheet;
} records_reader;

/* `train.record`, `train-00000-of-00004.tfrecord` and `train_shard_00001.tfrecord` are all of `train`. */
static size_t split_name_length(const char *name) {
    size_t length = strcspn(name, ".");
    for (const char *const *mark = (const char *[]){"-0", "_0", "_shard_", NULL}; *mark; mark++)
        if (strstr(name, *mark)) length = DR_MIN(length, (size_t)(strstr(name, *mark) - name));
    return length;
}

static dr_status add_split(dr_source *source, const char *name, const char *folder, dr_listing files, dr_error *err) {
    return dr_source_add_split(source, name[0] ? name : "train",
                               dr_arena_copy(&source->arena, &(record_files){folder, files}, 1, sizeof(record_files)),
                               true, err);
}

static dr_status list_records(dr_source *source, const char *folder, dr_listing *files, dr_error *err) {
    *files = (dr_listing){&source->entry, 1};
    if (!source->entry) DR_TRY(dr_source_list(source, folder, DR_LIST_FILES, files, err));
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++)
        if (dr_looks_like_records(files->names[i])) files->names[count++] = files->names[i];
    files->count = count;
    return DR_OK;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_listing files, folders;
    DR_TRY(list_records(source, "", &files, err));
    /* A built folder is one split, whose files are named after drives. */
    if (files.count > 0 && dr_is_file(dr_source_path(source, DR_MANIFEST_NAME).text))
        return add_split(source, "train", "", files, err);
    for (size_t first = 0, end = 0; first < files.count; first = end) {
        size_t length = split_name_length(files.names[first]);
        while (end < files.count && split_name_length(files.names[end]) == length &&
               strncmp(files.names[end], files.names[first], length) == 0)
            end++;
        DR_TRY(add_split(source, dr_arena_strndup(&source->arena, files.names[first], length), "",
                         (dr_listing){files.names + first, end - first}, err));
    }
    if (source->entry || files.count > 0) return DR_OK;
    DR_TRY(dr_source_list(source, "", DR_LIST_FOLDERS, &folders, err));
    for (size_t i = 0; i < folders.count; i++) {
        DR_TRY(list_records(source, folders.names[i], &files, err));
        if (files.count > 0 && !dr_ends_with_nocase(folders.names[i], DR_UNFINISHED_SUFFIX))
            DR_TRY(add_split(source, folders.names[i], folders.names[i], files, err));
    }
    return DR_OK;
}

static dr_status load_label_map(records_reader *r, const char *folder, dr_error *err) {
    dr_source *source = r->source;
    dr_listing maps;
    uint32_t number;
    DR_TRY(dr_source_list_files(source, folder, ".pbtxt", &maps, err));
    if (maps.count == 0) return folder[0] ? load_label_map(r, "", err) : DR_OK;
    ptrdiff_t usual = dr_match_word(DR_LABEL_MAP_NAME, maps.names, maps.count);
    if (usual >= 0) maps = (dr_listing){maps.names + usual, 1};
    if (maps.count > 1)
        return dr_source_remark(
            source,
            dr_path_format("%s and %s could both be the label map, so neither is used", maps.names[0], maps.names[1])
                .text,
            err);
    DR_TRY(dr_label_map_load(dr_source_path(source, dr_path_join(folder, maps.names[0]).text).text,
                             &source->options.limits, &source->arena, &r->labels, &r->label_count, err));
    for (const dr_label *label = r->labels; label < r->labels + r->label_count; label++)
        if (label->id != 0 || !dr_streq(label->name, "background"))
            DR_TRY(dr_source_declare_class(source, label->name, label->id, &number, err));
    return DR_OK;
}

/* The text wins, as in the Object Detection API. Without it, or a label map, the number is the name. */
static dr_path class_name(records_reader *r, const dr_encoded_view *view, size_t i) {
    dr_bytes text = view->texts ? view->texts[i] : (dr_bytes){0};
    if (text.size > 0) {
        if (!dr_utf8_valid(text)) dr_sheet_fault(&r->sheet, (uint32_t)i + 1, "its class text is not UTF-8");
        return dr_path_format("%.*s", (int)DR_MIN(text.size, DR_MOST_NAME_BYTES + 1), (const char *)text.data);
    }
    for (size_t k = 0; view->labels && k < r->label_count; k++)
        if (r->labels[k].id == view->labels[i]) return dr_path_format("%s", r->labels[k].name);
    if (!view->labels || r->label_count)
        dr_sheet_fault(&r->sheet, (uint32_t)i + 1, "it has no class text, and no label that the label map knows");
    return dr_path_format("%" PRId64, view->labels ? view->labels[i] : 0);
}

static dr_status add_boxes(records_reader *r, const dr_encoded_view *view, dr_error *err) {
    for (size_t i = 0; i < view->box_count && !dr_sheet_is_full(&r->sheet); i++) {
        dr_box box = dr_encoded_box(view, i);
        if (!isfinite(box.top + box.left + box.bottom + box.right))
            dr_sheet_fault(&r->sheet, box.place, "an edge is not a finite number");
        if (fmax(box.right, box.bottom) > 2)
            dr_sheet_fault(&r->sheet, box.place,
                           "its edges are far outside 0..1, where records hold fractions of the image");
        dr_path name = class_name(r, view, i);
        DR_TRY(dr_sheet_add(&r->sheet, name.text, box, err));
        uint32_t number;
        bool numbered = !r->sheet.faulty && view->labels && !r->label_count;
        if (numbered) DR_TRY(dr_source_declare_class(r->source, name.text, view->labels[i], &number, err));
    }
    return DR_OK;
}

static const char *kept_text(dr_source *source, dr_bytes text) {
    return dr_arena_strndup(&source->arena, (const char *)text.data, text.size);
}

static dr_status read_frame(records_reader *r, dr_source_frame *frame, dr_bytes payload, const char *file,
                            uint64_t payload_offset, dr_error *err) {
    dr_source *source = r->source;
    dr_encoded_view view;
    dr_error cause;
    dr_status st = dr_example_parse(r->example, payload, &cause);
    if (st == DR_OK) st = dr_encoded_view_of(r->example, &view, &cause);
    if (st == DR_ERR_DATA) dr_sheet_fault(&r->sheet, 0, "%s", cause.message);
    if (st != DR_OK) return st == DR_ERR_DATA ? DR_OK : dr_fail_nomem(err);
    if (view.filename.size)
        frame->image = kept_text(source, view.filename), frame->id = dr_source_stem(source, dr_path_name(frame->image));
    if (view.original_id.size) frame->original_id = kept_text(source, view.original_id);
    frame->in_fractions = true;
    memcpy(r->sheet.declared_size, view.size, sizeof view.size);
    DR_TRY(dr_source_embed(source, frame, view.encoded, file,
                           payload_offset + (uint64_t)(view.encoded.data - payload.data), err));
    return add_boxes(r, &view, err);
}

static dr_status read_records(records_reader *r, const char *file, const char *path, dr_reader *reader, dr_error *err) {
    dr_source *source = r->source;
    bool seekable = dr_reader_compression(reader) == DR_COMPRESSION_NONE;
    for (uint64_t record = 0;; record++) {
        dr_bytes payload;
        dr_error cause;
        DR_TRY(dr_poll_check(source->options.poll, err));
        dr_status st = dr_reader_next(reader, &payload, &cause);
        if (st != DR_OK && st != DR_ERR_CORRUPT) return st == DR_END ? DR_OK : dr_fail(err, st, "%s", cause.message);
        const char *id = dr_arena_printf(&source->arena, "%s_%" PRIu64, dr_path_name(file), record);
        const char *labels = st == DR_OK ? dr_arena_printf(&source->arena, "%s: record %" PRIu64, file, record) : file;
        DR_TRY(dr_split_add_frame(r->split, id, id, labels, err));
        dr_source_frame *frame = &r->split->frames.items[r->split->frames.count - 1];
        dr_sheet_clear(&r->sheet);
        /* The reader's message starts with the path, which notes must not hold. */
        if (st != DR_OK)
            dr_sheet_fault(&r->sheet, 0, "%s",
                           cause.message + (dr_starts_with(cause.message, path) ? strlen(path) + 2 : 0));
        if (st == DR_OK)
            DR_TRY(read_frame(r, frame, payload, seekable ? file : NULL, dr_reader_offset(reader) + DR_RECORD_HEADER,
                              err));
        DR_TRY(dr_sheet_enter(source, frame, &r->sheet, err));
    }
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const record_files *found = split->location;
    records_reader r = {source, split, .sheet = {source}};
    dr_reader_options options = {sizeof options, (uint64_t)source->options.limits.record_bytes};
    dr_status st = dr_example_new(&r.example, err);
    if (st == DR_OK) st = load_label_map(&r, found->folder, err);
    for (size_t i = 0; st == DR_OK && i < found->files.count; i++) {
        const char *file = dr_source_join(source, found->folder, found->files.names[i]);
        dr_path path = dr_source_path(source, file);
        dr_reader *reader;
        st = dr_reader_open(path.text, &options, &reader, err);
        if (st == DR_OK) st = read_records(&r, file, path.text, reader, err);
        dr_reader_free(reader);
    }
    dr_example_free(r.example);
    dr_sheet_free(&r.sheet);
    return st;
}

const dr_source_format dr_tfrecord_format = {"tfrecord",  "TFRecord files", "box",
                                             find_splits, load_split,       .last_resort = true};
