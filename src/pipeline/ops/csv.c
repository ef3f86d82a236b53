/* The rows of CSV files, strict or guessed, as packed rows. */
#include "pipeline/ops/csv.h"

#include "pipeline/records.h"
#include "table/feed.h"
#include "table/strict.h"
#include "table/table.h"

/* Each file that is parsed ahead holds some megabytes. */
enum { MOST_FILES_PARSED_AHEAD = 8 };

typedef struct {
    dr_dataset base;
    dr_row_source *source;
} csv_dataset;

typedef struct {
    dr_stage base;
    dr_row_feed *feeds; /* They take turns as interleave's slots do. */
    size_t current, open_feeds, files_opened;
} csv_stage;

static dr_status csv_open(dr_stage *stage, dr_error *err) {
    csv_stage *s = (csv_stage *)stage;
    const dr_row_source *source = ((const csv_dataset *)stage->dataset)->source;
    atomic_bool *cores_taken =
        source->cycle_length <= MOST_FILES_PARSED_AHEAD ? &stage->scope->pass->cores_taken : NULL;
    s->feeds = calloc(source->cycle_length, sizeof *s->feeds);
    if (!s->feeds) return dr_fail_nomem(err);
    for (size_t i = 0; i < source->cycle_length; i++)
        s->feeds[i] = (dr_row_feed){.source = source, .cores_taken = cores_taken};
    return DR_OK;
}

static dr_status csv_next_record(dr_stage *stage, dr_record *out, dr_error *err) {
    csv_stage *s = (csv_stage *)stage;
    const dr_row_source *source = ((const csv_dataset *)stage->dataset)->source;
    while (s->open_feeds > 0 || s->files_opened < source->pin_count) {
        dr_row_feed *feed = &s->feeds[s->current];
        if (!dr_feed_is_open(feed) && s->files_opened < source->pin_count) {
            DR_TRY(dr_feed_open(feed, s->files_opened++, err));
            s->open_feeds++;
        }
        dr_bytes row;
        bool was_open = dr_feed_is_open(feed);
        dr_status st = was_open ? dr_feed_next(feed, &row, err) : DR_END;
        if (st > DR_END) return st;
        s->current++;
        if (s->current == source->cycle_length) s->current = 0;
        if (st == DR_OK) {
            *out = dr_record_of_bytes(row);
            return st;
        }
        s->open_feeds -= was_open;
    }
    return DR_END;
}

static void csv_close(dr_stage *stage) {
    csv_stage *s = (csv_stage *)stage;
    for (size_t i = 0; s->feeds && i < ((const csv_dataset *)stage->dataset)->source->cycle_length; i++)
        dr_feed_free(&s->feeds[i]);
    free(s->feeds);
}

static void csv_destroy(dr_dataset *dataset) { dr_row_source_free(((csv_dataset *)dataset)->source); }

static const dr_operation csv_operation = {
    .dataset_size = sizeof(csv_dataset),
    .stage_size = sizeof(csv_stage),
    .destroy = csv_destroy,
    .open = csv_open,
    .next = dr_next_from_record,
    .next_record = csv_next_record,
    .close = csv_close,
};

/* Takes over the source, which `st` says was made or not. */
static dr_status make(dr_status st, dr_row_source *source, dr_dataset **out, dr_error *err) {
    csv_dataset draft = {.base = {.operation = &csv_operation, .cardinality = DR_CARDINALITY_UNKNOWN},
                         .source = source};
    *out = NULL;
    if (st == DR_OK) st = dr_element_new_spec(DR_BYTES, 0, NULL, &draft.base.spec, err);
    if (st != DR_OK) {
        dr_draft_discard(&draft.base);
        return st;
    }
    DR_TRY(dr_dataset_make(&draft.base, NULL, 0, out, err));
    st = dr_unpack_rows(out, source, err);
    if (st != DR_OK) {
        dr_dataset_free(*out);
        *out = NULL;
    }
    return st;
}

dr_status dr_dataset_csv(const char *const *paths, size_t count, const dr_element *defaults,
                         const dr_csv_options *options, dr_dataset **out, dr_error *err) {
    dr_row_source *source;
    dr_status st = dr_strict_source(paths, count, defaults, options, &source, err);
    return make(st, source, out, err);
}

dr_status dr_dataset_table(const char *const *paths, size_t count, const dr_table_options *options, dr_dataset **out,
                           dr_error *err) {
    dr_row_source *source;
    dr_status st = dr_table_source(paths, count, options, &source, err);
    return make(st, source, out, err);
}
