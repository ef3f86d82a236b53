/* Gathers an overview: from the sidecars of a whole built folder, and otherwise by a pass over the records. */
#include "inspect/info/overview.h"

#include "inspect/scan.h"
#include "record/framing.h"
#include "record/index.h"

/* A whole built folder is not read for the sizes of its images alone. */
enum { SAMPLED_IMAGES = 1000 };

static bool has_schema(const dr_store *store) { return store->sidecar || store->is_unwritten; }

/* A record that is no Example has one problem, which says what it is instead. */
static dr_status add_non_example(dr_overview *o, dr_error *err) {
    dr_problem_kind kind = o->frame.problems.items[0].kind;
    if (kind == DR_PROBLEM_OTHER_MESSAGE)
        o->other_records++;
    else if (kind == DR_PROBLEM_BAD_SOURCE)
        o->bad_frames++;
    else
        return dr_stored_frame_refuse(&o->frame, err);
    return DR_OK;
}

static void count_records(dr_overview *o, size_t file, uint64_t count) {
    o->records += count;
    o->split_frames[o->part->set->files.items[o->part->first_file + file].split] += count;
}

static dr_status visit(void *context, const dr_walked_record *walked, dr_error *err) {
    dr_overview *o = context;
    const dr_frameset_part *part = o->part;
    dr_stored_frame *frame = &o->frame;
    if (o->is_sampling && o->summary.heights.count >= SAMPLED_IMAGES) return DR_END;
    if (!o->is_sampling) count_records(o, walked->file, 1);
    if (!o->is_sampling && !part->maker) dr_extent_add(&o->summary.record_bytes, walked->record.size, 1);

    DR_TRY(dr_stored_frame_read(frame, part, &walked->record, err));
    if (frame->made.counts) dr_counts_merge(&o->counts, frame->made.counts);
    if (!frame->is_example) return add_non_example(o, err);
    dr_status st = has_schema(o->store) ? DR_OK : dr_guess_from(&o->guess, frame->example, err);
    if (st != DR_OK) return dr_record_fail(&walked->record, st, err);
    for (size_t step = 0; step < frame->frame_count && !part->is_plain_arrays; step++) {
        if (step > 0) DR_TRY(dr_stored_frame_read_step(frame, step, err));
        o->bad_frames += dr_has_problem(frame, DR_PROBLEM_BAD_FEATURES);
        o->turned_images += dr_has_problem(frame, DR_PROBLEM_TURNED);
        DR_TRY(dr_summary_add_frame(&o->summary, frame, err));
    }
    return DR_OK;
}

static dr_status read_records(dr_overview *o, dr_error *err) {
    for (size_t i = 0; i < o->part_count; i++) {
        o->part = o->parts[i];
        dr_status st = dr_store_walk(o->part->store, o->watch, visit, o, err);
        if (st != DR_END) DR_TRY(st);
    }
    return dr_counts_status(&o->counts, err);
}

/* Takes the sizes of the records from the index files. False unless they are all there, with a line for each record. */
static bool read_indexes(dr_overview *o) {
    dr_extent sizes = {0};
    dr_store_expect_indexes(o->store);
    for (size_t i = 0; i < o->store->files.count; i++) {
        uint64_t offset, size;
        if (dr_file_load(dr_index_path(o->store->files.names[i]).text, UINT32_MAX, &o->index, NULL) != DR_OK)
            return false;
        const char *text = dr_buf_text(&o->index);
        while (dr_index_next(&text, &offset, &size) == DR_OK && size >= DR_RECORD_OVERHEAD)
            dr_extent_add(&sizes, size - DR_RECORD_OVERHEAD, 1);
    }
    if (sizes.count != (uint64_t)o->store->length) return false;
    o->summary.record_bytes = sizes;
    if (sizes.count) count_records(o, 0, sizes.count);
    return true;
}

static dr_status summarise(dr_overview *o, dr_error *err) {
    const dr_manifest *manifest = &o->store->manifest;
    o->is_sampling = manifest->document && !o->store->is_unwritten && (o->has_counts || o->parts[0]->is_plain_arrays) &&
                     read_indexes(o);
    if (!o->is_sampling) return read_records(o, err);
    if (manifest->size[0])
        DR_TRY(
            dr_summary_add_images(&o->summary, (size_t)manifest->size[0], (size_t)manifest->size[1], o->records, err));
    else if (o->has_counts)
        DR_TRY(read_records(o, err));
    dr_tally *classes = &o->summary.classes;
    for (size_t i = 0; i < classes->amounts.count; i++)
        classes->amounts.items[i] = dr_counts_get(&o->counts, DR_BY_CLASS, classes->names.list.items[i]);
    o->summary.boxes.total = o->counts.totals[DR_BOXES_WRITTEN];
    return DR_OK;
}

/* What is known before any record is read. */
static dr_status add_part(dr_overview *o, const dr_frameset_part *part, dr_error *err) {
    const dr_names *classes = &part->classes.names;
    for (size_t i = 0; i < classes->list.count; i++)
        DR_TRY(dr_tally_add(&o->summary.classes, classes->list.items[i], 0, err));
    if (part->maker) {
        dr_counts_merge(&o->counts, &part->maker->counts);
        return DR_OK;
    }
    for (size_t i = 0; i < part->store->files.count; i++)
        dr_extent_add(&o->file_bytes, part->store->pins[i].stamp.size, 1);
    return DR_OK;
}

dr_status dr_overview_gather(dr_overview *o, dr_error *err) {
    const dr_store *store = o->store;
    o->frame = dr_stored_frame_make();
    o->guess.describes = true;
    o->part = o->parts[0];
    for (size_t i = 0; i < o->part_count; i++) DR_TRY(add_part(o, o->parts[i], err));
    const dr_value *accounts = store->is_unwritten ? NULL : dr_store_accounts(store);
    if (accounts) DR_TRY(dr_counts_read(accounts, &o->counts, err));
    o->has_counts = accounts || store->is_unwritten;
    DR_TRY(summarise(o, err));
    o->schema = has_schema(store) ? store->schema : dr_guess_schema(&o->guess);
    return DR_OK;
}

void dr_overview_free(dr_overview *o) {

    dr_counts_free(&o->counts);
    dr_guess_free(&o->guess);
    dr_summary_free(&o->summary);
    dr_stored_frame_free(&o->frame);
    dr_buf_free(&o->index);
}
