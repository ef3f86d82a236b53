/* KITTI tracking: <split>/image_02/<sequence>/<frame>.png with <split>/label_02/<sequence>.txt. A sequence is a drive.
 */
#include "source/formats/kitti.h"

#include "text/number.h"

typedef struct {
    int64_t frame;
    uint32_t line;
    uint32_t surplus; /* The rows of this frame that follow it, once the frame is over the limit. */
    bool claimed;
    char *rest; /* From the class name on. */
} label_row;

typedef struct {
    dr_label_sheet file;  /* Holds the text, and a fault that spoils the whole sequence. */
    dr_label_sheet frame; /* One frame's rows. */
    DR_LIST(label_row) rows;
} sequence_reader;

static dr_status find_splits(dr_source *source, dr_error *err) {
    return dr_kitti_find_splits(source, "image_02", "label_02", err);
}

static int by_frame_then_line(const void *first, const void *second) {
    const label_row *a = first, *b = second;
    return a->frame != b->frame ? (a->frame < b->frame ? -1 : 1) : (a->line > b->line) - (a->line < b->line);
}

static dr_status read_rows(sequence_reader *reader, const char *file, dr_error *err) {
    dr_lines lines;
    DR_TRY(dr_sheet_load_list(&reader->file, file, err));
    DR_TRY(dr_sheet_lines(&reader->file, &lines, err));
    int64_t run = 0; /* Rows of one frame in a row. */
    for (char *text; (text = dr_lines_next(&lines));) {
        const char *number = dr_field_next(&text);
        dr_field_next(&text); /* The track. */
        int64_t frame = -1;
        /* Nobody can tell which frame such a row belongs to, so none of the sequence's frames is known to be whole. */
        if (!dr_parse_int(number, &frame))
            dr_sheet_fault(&reader->file, lines.number, "the row starts with '%.80s', not a frame number", number);
        label_row *row = run ? &reader->rows.items[reader->rows.count - 1] : NULL;
        run = row && row->frame == frame ? run + 1 : 1;
        if (row && run > reader->file.source->options.limits.boxes + 1) {
            row->surplus++;
            continue;
        }
        row = DR_PUSH(&reader->rows);
        if (!row) return dr_fail_nomem(err);
        *row = (label_row){.frame = frame, .line = lines.number, .rest = text};
    }
    if (reader->rows.count) qsort(reader->rows.items, reader->rows.count, sizeof(label_row), by_frame_then_line);
    return DR_OK;
}

static size_t first_row_of(const sequence_reader *reader, int64_t frame) {
    size_t low = 0, high = reader->rows.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (reader->rows.items[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static dr_status label_frame(dr_source *source, dr_source_frame *frame, sequence_reader *reader, dr_error *err) {
    int64_t number;
    if (!dr_parse_int(dr_path_name(frame->id), &number)) {
        dr_fault fault = {.file = frame->image, .cause = "the image's name is not a frame number"};
        dr_source_set_fault(source, frame, fault);
        return DR_OK;
    }
    dr_sheet_clear(&reader->frame);
    if (reader->file.faulty) dr_sheet_fault(&reader->frame, reader->file.fault_place, "%s", reader->file.fault.message);
    for (size_t i = first_row_of(reader, number); i < reader->rows.count && reader->rows.items[i].frame == number;
         i++) {
        label_row *row = &reader->rows.items[i];
        if (row->claimed) {
            dr_fault fault = {.file = frame->image, .cause = "another image has the same frame number"};
            dr_source_set_fault(source, frame, fault);
            return DR_OK;
        }
        row->claimed = true;
        if (!dr_sheet_is_full(&reader->frame)) DR_TRY(dr_kitti_add_row(&reader->frame, row->rest, row->line, 2, err));
        reader->frame.surplus += row->surplus;
    }
    return dr_sheet_enter(source, frame, &reader->frame, err);
}

static dr_status load_sequence(dr_source *source, dr_source_split *split, const char *name, const char *labels,
                               sequence_reader *reader, dr_error *err) {
    const char *folder = dr_source_join(source, ((const dr_kitti_folders *)split->location)->images, name);
    dr_listing images;
    DR_TRY(dr_poll_check(source->options.poll, err));
    DR_TRY(dr_source_list_files(source, folder, NULL, &images, err));
    DR_TRY(dr_split_add_drive(split, name, err));
    reader->rows.count = 0;
    if (labels) DR_TRY(read_rows(reader, labels, err));
    for (size_t i = 0; i < images.count; i++) {
        const char *id = dr_source_stem(source, dr_path_join(name, images.names[i]).text);
        DR_TRY(dr_split_add_frame(split, id, dr_source_join(source, folder, images.names[i]), labels, err));
        if (labels) DR_TRY(label_frame(source, &split->frames.items[split->frames.count - 1], reader, err));
    }
    uint64_t unclaimed = 0;
    for (size_t i = 0; i < reader->rows.count; i++)
        if (!reader->rows.items[i].claimed) unclaimed += 1 + reader->rows.items[i].surplus;
    if (unclaimed == 0) return DR_OK;
    const char *cause =
        dr_arena_printf(&source->arena, "%" PRIu64 " rows are for frames that have no image", unclaimed);
    dr_fault where = {.file = labels, .cause = cause};
    return dr_split_add_unmatched(split, "labels_without_image", unclaimed, where, err);
}

static dr_status load_sequences(dr_source *source, dr_source_split *split, dr_stems *labels, sequence_reader *reader,
                                dr_error *err) {
    const dr_kitti_folders *folders = split->location;
    dr_listing sequences;
    DR_TRY(dr_source_list(source, folders->images, DR_LIST_FOLDERS, &sequences, err));
    DR_TRY(dr_kitti_list_labels(source, folders, labels, err));
    for (size_t i = 0; i < sequences.count; i++) {
        const char *file =
            folders->labels ? dr_arena_printf(&source->arena, "%s/%s.txt", folders->labels, sequences.names[i]) : NULL;
        const struct dr_stem_file *found = dr_stems_claim(labels, sequences.names[i]);
        DR_TRY(load_sequence(source, split, sequences.names[i], found ? found->path : file, reader, err));
    }
    return dr_stems_report_unclaimed(labels, split, "label_files_without_image", "no sequence of images has this name",
                                     err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_stems labels = {0};
    sequence_reader reader = {.file = {.source = source}, .frame = {.source = source}};
    dr_status st = load_sequences(source, split, &labels, &reader, err);
    dr_stems_free(&labels);
    dr_sheet_free(&reader.file);
    dr_sheet_free(&reader.frame);
    free(reader.rows.items);
    return st;
}

const dr_source_format dr_kitti_tracking_format = {
    .name = "kitti_tracking",
    .signs = "image_02/ beside label_02/",
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
