/* KITTI tracking: <split>/image_02/<sequence>/<frame>.png with <split>/label_02/<sequence>.txt. A sequence is a drive.
 */
#include "source/formats/kitti.h"

#include "source/pairs.h"
#include "source/search.h"
#include "text/number.h"

typedef struct {
    int64_t frame;
    uint32_t line;
    uint32_t surplus; /* The rows of this frame that follow it, once the frame is over the limit. */
    bool claimed;
    char *rest; /* From the track on. */
} label_row;

typedef struct {
    dr_label_sheet file;  /* Holds the text, and a fault that spoils the whole sequence. */
    dr_label_sheet frame; /* One frame's rows. */
    DR_LIST(label_row) rows;
} sequence_reader;

typedef struct {
    dr_folder images, labels;
} split_folders;

/* A frame and a track, and then the row of the object set. */
static bool claims(const char *start) {
    dr_path row = dr_first_row_pattern(start);
    return strspn(row.text, "fi") == 2 && dr_kitti_is_row(row.text + 2);
}

/* The only folder of this name that has the meaning, or NULL. */
static const dr_folder *only_one(dr_source *source, const char *name, const char *meaning) {
    dr_tree named = dr_folders_named(source, name);
    const dr_folder *found = NULL;
    for (size_t i = 0; i < named.count; i++) {
        if (!dr_streq(dr_split_mark_of(named.folders[i].path).meaning, meaning)) continue;
        if (found) return NULL;
        found = &named.folders[i];
    }
    return found;
}

/* The folder of this name beside `folder`. Failing that, the only one with the same split's word, as when the labels
 * came in an archive of their own. */
static dr_folder fellow_folder(dr_source *source, dr_folder folder, const char *name) {
    dr_folder beside = dr_inventory_subfolder(source->inventory, dr_folder_of(folder.path).text, name);
    if (beside.holds->exists) return beside;
    const char *meaning = dr_split_mark_of(folder.path).meaning;
    const dr_folder *apart = only_one(source, name, meaning);
    return apart && only_one(source, dr_path_name(folder.path), meaning) ? *apart : beside;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_arena *arena = &source->inventory->arena;
    dr_tree named = dr_folders_named(source, "image_02");
    dr_offer *offers = dr_arena_alloc(arena, named.count, sizeof *offers);
    split_folders *folders = dr_arena_alloc(arena, named.count, sizeof *folders);
    if (!offers || !folders) return dr_fail_nomem(err);
    for (size_t i = 0; i < named.count; i++) {
        const char *home = dr_arena_strdup(arena, dr_folder_of(named.folders[i].path).text);
        folders[i] =
            (split_folders){.images = named.folders[i], .labels = fellow_folder(source, named.folders[i], "label_02")};
        offers[i] = dr_offer_of_folder(source, home, dr_split_mark_of(home));
        offers[i].labelled = folders[i].labels.holds->exists;
        offers[i].item = &folders[i];
        offers[i].is_usual = offers[i].depth <= 1;
        if (offers[i].depth == 1) offers[i].name = home;
    }
    return dr_add_offered_splits(source, offers, named.count, err);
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

static dr_status add_row(dr_label_sheet *sheet, label_row *row, dr_error *err) {
    const char *track = dr_field_next(&row->rest);
    if (track) dr_sheet_parse_attribute(sheet, row->line, "track_id", &track, 1, true);
    return dr_kitti_add_row(sheet, row->rest, row->line, 2, err);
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
        if (!dr_sheet_is_full(&reader->frame)) DR_TRY(add_row(&reader->frame, row, err));
        reader->frame.surplus += row->surplus;
    }
    return dr_sheet_enter(source, frame, &reader->frame, err);
}

static dr_status load_sequence(dr_source *source, dr_source_split *split, dr_folder sequence, const char *labels,
                               sequence_reader *reader, dr_error *err) {
    const char *folder = sequence.path, *name = dr_arena_strdup(&source->arena, dr_path_name(folder));
    dr_listing images = dr_inventory_files(source->inventory, sequence, NULL);
    DR_TRY(dr_poll_check(source->options.poll, err));
    DR_TRY(dr_inventory_require(source->inventory, sequence, err));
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

static dr_status load_sequences(dr_source *source, dr_source_split *split, const split_folders *folders,
                                sequence_reader *reader, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    dr_folder labels = folders->labels;
    dr_listing sequences = folders->images.holds->folders;
    DR_TRY(dr_inventory_require(inventory, folders->images, err));
    DR_TRY(dr_inventory_require(inventory, labels, err));
    dr_use_folder(source, labels);
    inventory->round++;
    DR_EACH_OF(name, sequences.names, sequences.count) {
        dr_path usual = dr_path_format("%s.txt", *name);
        ptrdiff_t found = dr_find_stem(labels, usual.text, ".txt").file;
        dr_inventory_take(inventory, labels, found);
        const char *file =
            dr_source_join(source, labels.path, found == DR_NO_FILE ? usual.text : labels.holds->files.names[found]);
        DR_TRY(load_sequence(source, split, dr_inventory_subfolder(inventory, folders->images.path, *name),
                             split->labelled ? file : NULL, reader, err));
    }
    return dr_report_untaken(source, split, labels, labels.holds->files, ".txt", "no sequence of images has this name",
                             err);
}

/* A sequence's name is that of its shards. */
static dr_status refuse_shared_names(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_names seen = {0};
    dr_status st = DR_OK;
    for (uint32_t i = 0, number; st == DR_OK && !split->problem && i < split->drives.count; i++) {
        st = dr_names_add(&seen, split->drives.items[i], &number, err);
        if (st == DR_OK && number != i)
            split->problem = dr_arena_printf(
                &source->arena, "%s: two folders of '%s' have a sequence '%s'; make each a dataset of a config",
                source->root, split->name, split->drives.items[i]);
    }
    dr_names_free(&seen);
    return st;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_items *folders = split->location;
    sequence_reader reader = {.file = {.source = source}, .frame = {.source = source}};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < folders->count; i++)
        st = load_sequences(source, split, folders->items[i], &reader, err);
    if (st == DR_OK && folders->count > 1) st = refuse_shared_names(source, split, err);
    dr_sheet_free(&reader.file);
    dr_sheet_free(&reader.frame);
    free(reader.rows.items);
    return st;
}

const dr_source_format dr_kitti_tracking_format = {
    .name = "kitti_tracking",
    .signs = "image_02/ beside label_02/",
    .ending = ".txt",
    .claims = claims,
    .has_fixed_pictures = true,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
