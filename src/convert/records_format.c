/* Records as the source of a build, to mend, remap or resize them. The frame set reads them. */
#include <inttypes.h>

#include "base/utf8.h"
#include "frameset/splits.h"
#include "frameset/stored_frame.h"
#include "image/channels.h"
#include "image/codec.h"
#include "record/framing.h"
#include "source/claims.h"
#include "source/label_files.h"
#include "store/record_files.h"

enum { MOST_NAMED_FEATURES = 20, ANY_SPLIT = -1 };

/* The files of a split: those in a range of the set's list that belong to one of its splits. */
typedef struct {
    size_t first, end;
    ptrdiff_t split;
} file_choice;

typedef struct {
    dr_source *source;
    dr_source_split *split;
    dr_stored_frame stored;
    dr_label_sheet sheet;
    dr_buf rgb;
    dr_shape_schema kept;                 /* Of the part that is being read. */
    dr_names uncopied;                    /* The names of features that a build leaves behind. */
    bool was_warned_of[DR_PROBLEM_COUNT]; /* Each kind is told once for a split. */
} records_reader;

/* ---- Splits */

static void warn_of_sidecar(void *source, const char *file, const char *message) {
    (void)file;
    ((dr_source *)source)->arena.failed |= dr_source_warn(source, message, NULL) != DR_OK;
}

static dr_status add_split(dr_source *source, const char *name, file_choice files, dr_error *err) {
    const file_choice *location = dr_arena_copy(&source->arena, &files, 1, sizeof files);
    return dr_source_add_split(source, name[0] ? name : "train", location, files.split != ANY_SPLIT, err);
}

/* A config may pick the files that share a stem, such as `night` of night-00000-of-00004.tfrecord. */
static dr_status add_aliases(dr_source *source, const dr_frameset *set, dr_error *err) {
    dr_names taken = {0};
    uint32_t number;
    dr_status st = dr_names_add(&taken, "", &number, err);
    for (size_t i = 0; st == DR_OK && i < source->splits.count; i++)
        st = dr_names_add(&taken, source->splits.items[i].name, &number, err);
    for (size_t first = 0, end = 0; st == DR_OK && first < set->files.count; first = end) {
        const char *path = set->files.items[first].path, *name = dr_path_name(path);
        while (end < set->files.count && dr_shards_share_stem(path, set->files.items[end].path)) end++;
        const char *stem = dr_arena_strndup(&source->arena, name, dr_shard_stem_length(name));
        if (dr_names_find(&taken, stem, &number)) continue;
        st = dr_names_add(&taken, stem, &number, err);
        if (st == DR_OK)
            st = add_split(source, stem, (file_choice){.first = first, .end = end, .split = ANY_SPLIT}, err);
        if (st == DR_OK) source->splits.items[source->splits.count - 1].is_alias = true;
    }
    dr_names_free(&taken);
    return st;
}

/* Names such as fit.record and holdout.record may mean splits, though they lack the words. */
static dr_status warn_of_merging(dr_source *source, const dr_frameset *set, dr_error *err) {
    const char *first = NULL;
    DR_EACH_OF(file, set->files.items, set->files.count) {
        if (set->splits.items[file->split].word[0]) continue;
        if (!first) first = file->path;
        if (dr_shards_share_stem(first, file->path)) continue;
        dr_path text =
            dr_path_format("%s and %s have no word such as train or val, so they are one split; a config can "
                           "part them, with the start of each name as `from`",
                           dr_path_name(first), dr_path_name(file->path));
        return dr_source_warn(source, text.text, err);
    }
    return DR_OK;
}

static bool has_records_in(dr_source *source, dr_folder folder) {
    for (size_t i = 0; i < folder.holds->files.count; i++) {
        const char *name = folder.holds->files.names[i];
        if (!dr_is_image_name(name) &&
            dr_is_record_file(dr_source_path(source, dr_path_join(folder.path, name).text).text))
            return true;
    }
    return false;
}

/* Sets the source's `details` to the folder whose records or subfolders are the splits, or NULL. Gives a folder of
 * records that is none of those, or NULL. */
static const char *find_folder(dr_source *source) {
    dr_tree tree = dr_inventory_tree(source->inventory, "");
    const char **with_records = (const char **)dr_arena_alloc(&source->inventory->arena, tree.count, sizeof(char *));
    const char *best = NULL;
    size_t count = 0, best_rank = SIZE_MAX, pictures = 0;
    for (const dr_folder *folder = tree.folders; with_records && folder < tree.folders + tree.count; folder++) {
        pictures += folder->holds->picture_count;
        if (!has_records_in(source, *folder)) continue;
        with_records[count++] = folder->path;
        /* The shallowest counts, but any other before a build's output. */
        bool is_built = folder->path[0] && dr_is_built_folder(source->inventory, folder->path);
        size_t rank = dr_path_depth(folder->path) + (is_built ? tree.count : 0);
        if (rank < best_rank) best = folder->path;
        best_rank = DR_MIN(best_rank, rank);
    }
    if (!best) return NULL;
    /* A folder that was built from the labels around it must not take their place in the next build. */
    source->is_usual = dr_path_depth(best) <= 1 && (best_rank == dr_path_depth(best) || pictures == 0);
    source->details = dr_arena_strdup(&source->arena, dr_folder_of(best).text);
    for (size_t i = 0; i < count; i++)
        if (!dr_streq(dr_folder_of(with_records[i]).text, source->details) &&
            !dr_is_built_folder(source->inventory, with_records[i]))
            return with_records[i];
    return NULL;
}

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_path path = source->entry ? dr_source_path(source, source->entry) : dr_path_format("%s", source->root);
    bool has_records = source->is_usual = source->entry && dr_is_record_file(path.text);
    const char *apart = source->entry ? NULL : find_folder(source);
    /* This knows an empty or unfinished build too. */
    if (!source->entry) DR_TRY(dr_folder_has_records(path.text, true, &has_records, err));
    if (has_records) source->details = "";
    if (!source->details) return DR_OK;
    path = dr_path_join(path.text, source->details);
    if (apart && !has_records)
        return dr_fail(
            err, DR_ERR_DATA,
            "%s: there are records both below %s and in %s; give the path of one, or make each a dataset of a config",
            source->root, (const char *)source->details, apart);
    if (apart) DR_TRY(dr_source_warn(source, dr_path_format("not read: the records in %s/", apart).text, err));

    /* A folder with a damaged sidecar is just what a user may want to build again. */
    dr_leniency leniency = {.tell = warn_of_sidecar, .context = source};
    dr_frameset_options options = {.reader.max_record_bytes = (uint64_t)source->options.limits.record_bytes,
                                   .limits = source->options.limits,
                                   .ignore_exif = source->options.ignore_exif,
                                   .leniency = &leniency};
    dr_frameset *set;
    dr_status st = dr_frameset_new(path.text, &options, &set, err);
    source->state = set;
    DR_TRY(st);
    DR_TRY(dr_frameset_add_records(set, (dr_listing){.names = &set->path, .count = 1}, err));
    for (size_t i = 0; i < set->files.count; i++) {
        const char **file = DR_PUSH(&source->record_files);
        if (!file) return dr_fail_nomem(err);
        *file = set->files.items[i].path;
    }
    for (size_t i = 0; i < set->splits.count; i++) {
        file_choice files = {.end = set->files.count, .split = (ptrdiff_t)i};
        DR_TRY(add_split(source, set->splits.items[i].stem, files, err));
    }
    const dr_store *first = set->is_one_store ? set->parts.items[0]->store : NULL;
    if (!first || first->sidecar || !set->splits.count || !set->splits.items[0].word) return DR_OK;
    DR_TRY(warn_of_merging(source, set, err));
    return add_aliases(source, set, err);
}

static void free_set(void *set) { dr_frameset_free(set); }

/* ---- Frames */

static dr_status declare_classes(dr_source *source, const dr_frameset_part *part, dr_error *err) {
    const dr_classes *classes = &part->classes;
    const dr_error *failure = &part->classes_failure;
    uint32_t number;
    if (failure->status == DR_ERR_ARGUMENT)
        DR_TRY(dr_source_warn(source, "two .pbtxt files could both be the label map, so neither is used", err));
    else if (failure->status != DR_OK)
        return dr_fail(err, failure->status, "%s", failure->message);
    for (size_t i = 0; i < classes->label_count; i++)
        if (dr_names_find(&classes->names, classes->labels[i].name, &number))
            DR_TRY(dr_source_declare_class(source, classes->labels[i].name, classes->labels[i].id, &number, err));
    for (size_t i = 0; classes->label_count == 0 && i < classes->names.list.count; i++)
        DR_TRY(dr_source_declare_class(source, classes->names.list.items[i], (int64_t)i + 1, &number, err));
    return DR_OK;
}

/* A build numbers the classes anew, so a name is all that a box needs. */
static bool has_own_name(const dr_stored_frame *stored, size_t box) {
    const dr_stated_class *stated = &stored->record.classes.items[box];
    if (stated->text.size) return stated->text.size <= DR_MOST_NAME_BYTES;
    return stated->has_label && stored->part->classes.names.list.count == 0;
}

static dr_status warn_once(records_reader *r, const dr_source_frame *frame, const dr_problem *problem, dr_error *err) {
    if (r->was_warned_of[problem->kind]) return DR_OK;
    r->was_warned_of[problem->kind] = true;
    const char *outcome = problem->kind == DR_PROBLEM_UNKNOWN_CLASS ? "; it is built as a class of that name" : "";
    return dr_source_warn(r->source, dr_path_format("%s: %s%s", frame->labels, problem->text, outcome).text, err);
}

static dr_status take_problem(records_reader *r, const dr_source_frame *frame, const dr_problem *problem,
                              dr_error *err) {
    switch (problem->kind) {
    /* The build's own steps meet these, by its settings. */
    case DR_PROBLEM_NO_IMAGE:
    case DR_PROBLEM_OTHER_FORMAT:
    case DR_PROBLEM_BAD_IMAGE:
    case DR_PROBLEM_SIZE_BEFORE_TURNING:
    case DR_PROBLEM_WRONG_SIZE:
    case DR_PROBLEM_REVERSED:
    case DR_PROBLEM_NO_AREA:
    case DR_PROBLEM_OUTSIDE: return DR_OK;
    default: break;
    }
    uint32_t place = problem->box == DR_NO_BOX ? 0 : r->stored.record.boxes.items[problem->box].place;
    if (problem->kind == DR_PROBLEM_BAD_SHAPE) {
        dr_sheet_shape_fault(&r->sheet, place, "%s", problem->cause);
        return DR_OK;
    }
    bool is_mended = problem->kind == DR_PROBLEM_UNKNOWN_CLASS && has_own_name(&r->stored, problem->box);
    if (is_mended || !dr_problem_is_fatal(problem->kind)) return warn_once(r, frame, problem, err);
    dr_sheet_fault(&r->sheet, place, "%s", problem->cause);
    return DR_OK;
}

static dr_status add_boxes(records_reader *r, dr_error *err) {
    const dr_stored_frame *stored = &r->stored;
    const dr_frame_record *record = &stored->record;
    dr_sheet_meet_schema(&r->sheet, &stored->part->shapes);
    r->sheet.surplus = (uint32_t)(record->stated_boxes - record->boxes.count);
    for (size_t i = 0; i < record->boxes.count; i++) {
        const dr_stated_class *stated = &record->classes.items[i];
        dr_box box = record->boxes.items[i];
        uint32_t number;
        dr_sheet_copy_shapes(&r->sheet, dr_shapes_of(dr_stored_frame_shapes(stored), &box));
        box.source_class = box.shapes = 0;
        DR_TRY(dr_sheet_add(&r->sheet, stored->class_names.items[i], box, err));
        /* Without a label map, the labels still tell the order of the classes. */
        if (!r->sheet.faulty && stated->has_label && stored->part->classes.names.list.count == 0)
            DR_TRY(dr_source_declare_class(r->source, stored->class_names.items[i], stated->label, &number, err));
    }
    return DR_OK;
}

static dr_status note_uncopied(records_reader *r, dr_error *err) {
    size_t count;
    const dr_feature *features = dr_example_features(r->stored.example, &count);
    for (size_t i = 0; i < count && r->uncopied.list.count <= MOST_NAMED_FEATURES; i++) {
        uint32_t number;
        if (features[i].count && !dr_encoded_reads(r->stored.keys, features[i].name) &&
            !dr_shape_features_include(&r->stored.part->shapes, features[i].name))
            DR_TRY(dr_names_add_bytes(&r->uncopied, features[i].name, 0, &number, err));
    }
    return DR_OK;
}

static dr_status warn_of_uncopied(records_reader *r, dr_error *err) {
    enum { LONGEST_SHOWN = 100 };
    if (r->uncopied.list.count == 0) return DR_OK;
    dr_buf *text = &r->sheet.scratch;
    dr_buf_clear(text);
    dr_buf_printf(text, "the records of '%s' have features that a build does not copy: ", r->split->name);
    for (size_t i = 0; i < r->uncopied.list.count; i++) {
        dr_bytes name = i < MOST_NAMED_FEATURES ? dr_name_bytes(r->uncopied.list.items[i]) : dr_bytes_of("and more");
        name.size = DR_MIN(name.size, LONGEST_SHOWN);
        if (i > 0) dr_buf_puts(text, ", ");
        dr_buf_printable(text, name);
    }
    DR_TRY(dr_source_warn(r->source, dr_buf_text(text), err));
    return dr_buf_status(text, err);
}

/* As a bitmap, the tensors layout's pixels take the same path as any file. */
static dr_status embed_pixels(records_reader *r, dr_source_frame *frame, dr_error *err) {
    const dr_stored_frame *stored = &r->stored;
    dr_image image;
    DR_TRY(dr_image_make(&r->rgb, stored->size[0], stored->size[1], &image, err));
    memcpy(image.pixels, stored->record.image.data, stored->record.image.size);
    if (stored->part->is_bgr) dr_image_swap_red_blue(image, dr_cpu_detect());
    DR_TRY(dr_bmp_encode(image.pixels, image.height, image.width, &r->sheet.scratch, err));
    return dr_source_embed(r->source, frame, dr_buf_bytes(&r->sheet.scratch), NULL, 0, err);
}

static const char *kept_text(dr_source *source, dr_bytes text) {
    return dr_arena_strndup(&source->arena, (const char *)text.data, text.size);
}

/* `file` is NULL where the image cannot be read again at its place. */
static dr_status take_frame(records_reader *r, dr_source_frame *frame, const char *file, dr_error *err) {
    dr_source *source = r->source;
    const dr_stored_frame *stored = &r->stored;
    const dr_frame_record *record = &stored->record;
    for (size_t i = 0; i < stored->problems.count; i++) DR_TRY(take_problem(r, frame, &stored->problems.items[i], err));
    /* A picture alone, as in a set for classification, is a frame only among others that have boxes. */
    if (!dr_part_holds_frames(stored->part) && stored->keys == &dr_tfds_keys)
        dr_sheet_fault(&r->sheet, 0, "it has no " DR_ENCODED_IMAGE_KEY ", and no boxes under TFDS's keys");
    frame->id = kept_text(source, stored->id);
    frame->in_fractions = frame->has_shapes_in_pixels = true;
    if (record->filename.size) frame->image = kept_text(source, record->filename);
    if (record->original_id.size) frame->original_id = kept_text(source, record->original_id);
    if (record->has_to_source)
        frame->to_source = dr_arena_copy(&source->arena, record->to_source, 1, sizeof record->to_source);
    memcpy(r->sheet.declared_size, record->size, sizeof record->size);
    DR_TRY(add_boxes(r, err));
    if (!record->image.data) return DR_OK;
    if (!stored->keys) return embed_pixels(r, frame, err);
    DR_TRY(note_uncopied(r, err));
    uint64_t offset = stored->place.offset + DR_RECORD_HEADER + (uint64_t)(record->image.data - stored->payload.data);
    return dr_source_embed(source, frame, record->image, file, offset, err);
}

/* `name` starts at the source's root. */
static dr_status read_records(records_reader *r, const dr_frameset_file *file, const char *name, dr_reader *reader,
                              dr_error *err) {
    dr_source *source = r->source;
    bool is_seekable = dr_reader_compression(reader) == DR_COMPRESSION_NONE;
    for (uint64_t number = 0;; number++) {
        dr_bytes payload;
        dr_error cause;
        DR_TRY(dr_poll_check(source->options.poll, err));
        dr_status st = dr_reader_next(reader, &payload, &cause);
        if (st == DR_END) return DR_OK;
        if (st != DR_OK && st != DR_ERR_CORRUPT) return dr_fail(err, st, "%s", cause.message);

        const char *id = dr_arena_printf(&source->arena, "%s_%" PRIu64, dr_path_name(name), number);
        const char *labels = st == DR_OK ? dr_arena_printf(&source->arena, "%s: record %" PRIu64, name, number) : name;
        DR_TRY(dr_split_add_frame(r->split, id, id, labels, err));
        dr_source_frame *frame = &r->split->frames.items[r->split->frames.count - 1];
        dr_sheet_clear(&r->sheet);
        if (st == DR_OK) {
            dr_record record = {.file = file->pin,
                                .number = number,
                                .offset = dr_reader_offset(reader),
                                .size = payload.size,
                                .payload = payload.size ? payload.data : (const uint8_t *)""};
            DR_TRY(dr_stored_frame_read(&r->stored, file->part, &record, err));
            DR_TRY(take_frame(r, frame, is_seekable ? name : NULL, err));
        } else {
            /* The reader's message starts with the path, which notes must not hold. */
            size_t skipped = dr_starts_with(cause.message, file->path) ? strlen(file->path) + strlen(": ") : 0;
            dr_sheet_fault(&r->sheet, 0, "%s", cause.message + skipped);
        }
        DR_TRY(dr_sheet_enter(source, frame, &r->sheet, err));
    }
}

static dr_status start_part(records_reader *r, const dr_frameset_part *part, dr_error *err) {
    dr_source *source = r->source;
    DR_TRY(declare_classes(source, part, err));
    if (!source->options.keep) return DR_OK;
    r->kept = dr_shape_schema_select(source->options.keep, &part->shapes);
    r->stored.shapes.wanted = &r->kept;
    size_t count = r->kept.keypoint_count;
    /* Another number is refused with each object that has it. */
    if (count == 0 || dr_source_declare_keypoints(source, count, r->kept.keypoint_names)) return DR_OK;
    const int64_t *known = source->shapes.flip_idx, *own = r->kept.flip_idx;
    if (!own || source->has_other_keypoint_names || r->kept.is_survey) return DR_OK;
    if (known && memcmp(known, own, count * sizeof *own) != 0)
        return dr_fail(err, DR_ERR_DATA, "%s: its flip_idx is not that of the folders before it; build them apart",
                       part->store->path);
    source->shapes.flip_idx = own;
    return DR_OK;
}

static dr_status read_files(records_reader *r, const dr_frameset *set, const file_choice *files, dr_error *err) {
    const dr_frameset_part *last_part = NULL;
    for (const dr_frameset_file *file = set->files.items + files->first; file < set->files.items + files->end; file++) {
        if (files->split != ANY_SPLIT && file->split != (size_t)files->split) continue;
        if (file->part != last_part) DR_TRY(start_part(r, file->part, err));
        last_part = file->part;
        dr_path folder = dr_path_parent(file->path);
        folder = dr_path_join(r->source->details, set->is_one_store ? "" : dr_path_name(folder.text));
        const char *name = dr_source_join(r->source, folder.text, dr_path_name(file->path));
        dr_reader *reader;
        DR_TRY(dr_reader_open_pinned(file->pin, &set->options.reader, &reader, err));
        dr_status st = read_records(r, file, name, reader, err);
        dr_reader_free(reader);
        DR_TRY(st);
    }
    return warn_of_uncopied(r, err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    records_reader r = {.source = source, .split = split, .stored = dr_stored_frame_make(), .sheet.source = source};
    dr_status st = read_files(&r, source->state, split->location, err);
    dr_stored_frame_free(&r.stored);
    dr_sheet_free(&r.sheet);
    dr_buf_free(&r.rgb);
    dr_names_free(&r.uncopied);
    return st;
}

const dr_source_format dr_tfrecord_format = {.name = "tfrecord",
                                             .signs = "TFRecord files",
                                             .has_fixed_pictures = true,
                                             .place_word = "box",
                                             .find_splits = find_splits,
                                             .load_split = load_split,
                                             .free_state = free_set,
                                             .precedence = DR_RECORDS};
