/* Guesses each file's number notation and each column's type from a sample of rows. */
#include "table/table.h"

#include "base/ordered.h"
#include "base/threads.h"

enum { MOST_THREADS = 16 }; /* Each needs stats of its own for every column. */

typedef struct {
    const char *path;
    uint64_t line;
    size_t column;
    dr_excerpt text;
} located_cell;

typedef void (*cell_visitor)(void *context, const dr_table *table, const dr_row_cursor *at, size_t column,
                             dr_bytes text);

static located_cell locate_cell(const dr_row_cursor *at, size_t column, dr_bytes text) {
    return (located_cell){
        .path = at->reader.path, .line = at->reader.line, .column = column, .text = dr_excerpt_of(text)};
}

/* Bad rows and damage are left for the pass to report, where they can be skipped. */
static dr_status visit_sample(const dr_table *table, size_t index, uint64_t rows, cell_visitor visit, void *context,
                              dr_error *err) {
    const dr_table_file *file = &table->files[index];
    dr_row_cursor at = {.file = index};
    dr_status st = table->base.open(&table->base, &at, err);
    for (uint64_t row = 0; st == DR_OK && row < rows; row++) {
        st = dr_csv_layout_read(&at.reader, &file->layout, err);
        for (size_t i = 0; st == DR_OK && i < table->base.columns.count; i++)
            visit(context, table, &at, i, at.reader.record.fields.items[file->fields[i]].text);
        if (st == DR_ERR_DATA || st == DR_ERR_CORRUPT) st = DR_OK;
    }
    dr_csv_close(&at.reader);
    return st == DR_END ? DR_OK : st;
}

static const dr_notation GROUPED[] = {
    {.decimal = '.', .thousands = ','}, {.decimal = ',', .thousands = '.'},  {.decimal = '.', .thousands = ' '},
    {.decimal = ',', .thousands = ' '}, {.decimal = '.', .thousands = '\''},
};

typedef struct {
    uint64_t points, commas;             /* Fields in which that mark can only be the decimal one. */
    uint64_t grouped[DR_COUNT(GROUPED)]; /* Fields such as 1,234.5, which show both marks. */
    located_cell ambiguous;              /* Such as 1,234. */
} mark_counts;

static void count_marks(void *context, const dr_table *table, const dr_row_cursor *at, size_t column, dr_bytes text) {
    mark_counts *counts = context;
    double value;
    if (!table->guessed[column] && table->base.columns.dtypes[column] == DR_BYTES) return;
    if (at->reader.syntax.separator == ',' &&
        !at->reader.record.fields.items[table->files[at->file].fields[column]].quoted)
        return;
    bool has_point = memchr(text.data, '.', text.size), has_comma = memchr(text.data, ',', text.size);
    if (!has_point && !has_comma) return;
    uint8_t thousands = table->files[at->file].notation.thousands;
    for (size_t i = 0; !thousands && i < DR_COUNT(GROUPED); i++)
        counts->grouped[i] += (GROUPED[i].decimal == '.' ? has_point : has_comma) &&
                              !dr_field_real(text, (dr_notation){.decimal = GROUPED[i].decimal}, false, &value) &&
                              dr_field_real(text, GROUPED[i], false, &value);
    dr_notation point = {.decimal = '.', .thousands = thousands ? thousands : ','};
    dr_notation comma = {.decimal = ',', .thousands = thousands ? thousands : '.'};
    bool as_point = dr_field_real(text, point, false, &value);
    bool as_comma = dr_field_real(text, comma, false, &value);
    counts->points += as_point && !as_comma && has_point;
    counts->commas += as_comma && !as_point && has_comma;
    /* Semicolons come from countries where a point groups thousands. Elsewhere 1.234 is what it seems. */
    if (as_point && as_comma && !counts->ambiguous.path && (has_comma || at->reader.syntax.separator == ';'))
        counts->ambiguous = locate_cell(at, column, text);
}

static dr_status find_notation(dr_table *table, size_t index, dr_error *err) {
    dr_table_file *file = &table->files[index];
    mark_counts counts = {0};
    /* Between commas, 1,5 is as likely a list as a number, and such fields are too rare to look far for. */
    bool has_commas = file->layout.syntax.separator == ',';
    uint64_t rows =
        has_commas && table->sample_rows != UINT64_MAX ? DR_MIN(table->sample_rows, 1000) : table->sample_rows;
    DR_TRY(visit_sample(table, index, rows, count_marks, &counts, err));
    file->notation.decimal = counts.commas > counts.points && !has_commas ? ',' : '.';
    for (size_t i = 0; i < DR_COUNT(GROUPED); i++) {
        if (!counts.grouped[i] ||
            (GROUPED[i].decimal == '.' ? counts.commas > counts.points : counts.points > counts.commas))
            continue;
        file->notation = GROUPED[i];
        return DR_OK;
    }
    const located_cell *cell = &counts.ambiguous;
    if (has_commas || counts.points || counts.commas || !cell->path) return DR_OK;
    char mark = strchr(cell->text.text, ',') ? ',' : '.';
    return dr_fail(err, DR_ERR_DATA,
                   "%s:%" PRIu64 ": column '%s': '%s' can be read in two ways; set decimal='%c' or thousands='%c'",
                   cell->path, cell->line, table->base.columns.names[cell->column], cell->text.text, mark, mark);
}

typedef struct {
    uint64_t counts[DR_CELL_KINDS];
    located_cell first_text, first_foreign;
    bool texts_differ;
} column_stats;

static void count_kinds(void *context, const dr_table *table, const dr_row_cursor *at, size_t column, dr_bytes text) {
    column_stats *stats = (column_stats *)context + column;
    if (!table->guessed[column]) return;
    dr_cell_kind kind = dr_cell_kind_of(text, table->files[at->file].notation, table->missing);
    bool is_first = stats->counts[kind] == 0;
    stats->counts[kind]++;
    if (kind == DR_CELL_FOREIGN && is_first) stats->first_foreign = locate_cell(at, column, text);
    if (kind != DR_CELL_TEXT) return;
    if (is_first) stats->first_text = locate_cell(at, column, text);
    stats->texts_differ = stats->texts_differ || !dr_streq(stats->first_text.text.text, dr_excerpt_of(text).text);
}

/* Gives the field that leaves the type in doubt, or NULL. */
static const located_cell *choose_type(const column_stats *stats, dr_dtype *out) {
    const uint64_t *n = stats->counts;
    uint64_t texts = n[DR_CELL_TEXT], missing = n[DR_CELL_EMPTY] + n[DR_CELL_MISSING];
    uint64_t numbers = n[DR_CELL_INTEGER] + n[DR_CELL_LARGE] + n[DR_CELL_REAL] + n[DR_CELL_FOREIGN];
    *out = DR_BYTES;
    if (n[DR_CELL_CODE] && !n[DR_CELL_REAL]) return NULL;
    if (texts) {
        /* A few words among numbers, or one repeated word, may well be typos or marks for a gap. */
        bool few = texts * 10 <= numbers || (texts <= 2 && texts <= numbers);
        return few || (!stats->texts_differ && numbers * 10 >= texts) ? &stats->first_text : NULL;
    }
    if (n[DR_CELL_FOREIGN]) return &stats->first_foreign;
    if (n[DR_CELL_LARGE] && missing && !n[DR_CELL_REAL]) return NULL;
    *out = numbers && !missing && !n[DR_CELL_REAL] ? DR_INT64 : DR_FLOAT64;
    return NULL;
}

typedef struct {
    dr_table *table;
    column_stats *stats; /* For each column: first of all files so far, and then of each slot's file. */
    bool has_guessed_types;
} guess_job;

static dr_status sample_file(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    const guess_job *s = context;
    size_t columns = s->table->base.columns.count;
    column_stats *stats = memset(s->stats + (slot + 1) * columns, 0, columns * sizeof *stats);
    if (!s->table->files[index].notation.decimal) DR_TRY(find_notation(s->table, index, err));
    return s->has_guessed_types ? visit_sample(s->table, index, s->table->sample_rows, count_kinds, stats, err) : DR_OK;
}

static dr_status add_stats(void *context, size_t index, size_t slot, dr_error *err) {
    (void)index;
    (void)err;
    const guess_job *s = context;
    size_t columns = s->table->base.columns.count;
    for (column_stats *sum = s->stats; sum < s->stats + columns; sum++) {
        const column_stats *file = sum + (slot + 1) * columns;
        if (!sum->counts[DR_CELL_FOREIGN]) sum->first_foreign = file->first_foreign;
        if (!sum->counts[DR_CELL_TEXT]) sum->first_text = file->first_text;
        if (file->counts[DR_CELL_TEXT])
            sum->texts_differ |= file->texts_differ || !dr_streq(sum->first_text.text.text, file->first_text.text.text);
        for (size_t kind = 0; kind < DR_CELL_KINDS; kind++) sum->counts[kind] += file->counts[kind];
    }
    return DR_OK;
}

static dr_status choose_types(dr_table *table, const column_stats *stats, const dr_table_options *options,
                              dr_error *err) {
    dr_columns *columns = &table->base.columns;
    for (size_t i = 0; i < columns->count; i++) {
        const located_cell *cell = table->guessed[i] ? choose_type(&stats[i], &columns->dtypes[i]) : NULL;
        const char *name = columns->names[i];
        if (!cell) continue;
        if (cell == &stats[i].first_foreign)
            return dr_table_fail_number(cell->path, cell->line, name, dr_bytes_of(cell->text.text), err);
        dr_error warning;
        dr_error_set(&warning, DR_ERR_DATA,
                     "%s:%" PRIu64 ": column '%s' is read as text, since '%s' stands among its numbers; add that to "
                     "na_values if it marks a gap, or set dtypes={'%s': bytes}",
                     cell->path, cell->line, name, cell->text.text, name);
        if (options->on_warning) options->on_warning(options->context, warning.message);
    }
    return DR_OK;
}

dr_status dr_table_guess(dr_table *table, const dr_table_options *options, dr_error *err) {
    size_t files = table->base.pin_count, columns = table->base.columns.count,
           cores = files > 1 ? dr_default_threads() : 1;
    size_t threads = DR_MIN(DR_MIN(cores, files), MOST_THREADS);
    guess_job s = {.table = table,
                   .stats = calloc((dr_ordered_slots(threads) + 1) * columns, sizeof(column_stats)),
                   .has_guessed_types = memchr(table->guessed, true, columns) != NULL};
    if (!s.stats) return dr_fail_nomem(err);
    dr_ordered_job job = {.count = files, .threads = threads, .make = sample_file, .take = add_stats, .context = &s};
    dr_status st = dr_ordered_run(&job, err);
    if (st == DR_OK) st = choose_types(table, s.stats, options, err);
    free(s.stats);
    return st;
}
