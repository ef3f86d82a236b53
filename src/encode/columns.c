/* A dict of columns to float32 (X, y), each column through an encoder of its own. */
#include "base/words.h"
#include "encode/settings.h"
#include "encode/values.h"

typedef struct {
    const char *name;
    dr_encoder *encoder; /* NULL passes the numbers on. */
} column;

typedef struct {
    dr_encoder base;
    column *columns; /* Those of X in order, and then the label. */
    size_t count, feature_count;
    char *label;
} columns;

static dr_status init_column(column *c, const dr_element *settings, dr_error *err) {
    if (!settings || (settings->kind == DR_ELEMENT_DICT && settings->part_count == 0)) return DR_OK;
    DR_TRY(dr_encoder_new(settings, &c->encoder, err));
    const dr_encoder *e = c->encoder;
    if (e->kind == &dr_columns_kind) return dr_fail(err, DR_ERR_ARGUMENT, "Columns cannot hold Columns");
    const dr_array *mode = dr_setting_array(e, "output_mode");
    bool gives_ids = !mode || dr_bytes_equal(*(const dr_bytes *)mode->data, dr_bytes_of("int"));
    if (e->kind == &dr_text_vectorization_kind && gives_ids && !dr_setting_array(e, "output_sequence_length"))
        return dr_fail(err, DR_ERR_ARGUMENT, "X has a fixed width, so ids of text need output_sequence_length");
    return DR_OK;
}

static dr_status init(dr_encoder *encoder, dr_error *err) {
    columns *all = (columns *)encoder;
    const dr_element *given = dr_element_find(encoder->settings, "columns");
    const dr_array *label = dr_setting_array(encoder, "label");
    if (label) {
        const dr_bytes *name = label->data;
        all->label = strndup((const char *)name->data, name->size);
        if (!all->label) return dr_fail_nomem(err);
    }
    all->columns = calloc((given ? given->part_count : 0) + 1, sizeof *all->columns);
    if (!all->columns) return dr_fail_nomem(err);
    for (size_t i = 0; given && i < given->part_count; i++)
        if (!label || !dr_streq(given->keys[i], all->label)) all->columns[all->count++].name = given->keys[i];
    all->feature_count = all->count;
    if (!given || all->feature_count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "X needs a column");
    if (label) all->columns[all->count++].name = all->label;
    for (column *c = all->columns; c < all->columns + all->count; c++) {
        dr_status st = init_column(c, dr_element_find(given, c->name), err);
        if (st != DR_OK) return dr_fail_within(err, st, "column '%s'", c->name);
        encoder->needs_adapt |= c->encoder && c->encoder->needs_adapt;
    }
    return DR_OK;
}

static void destroy(dr_encoder *encoder) {
    columns *all = (columns *)encoder;
    for (size_t i = 0; i < all->count; i++) dr_encoder_free(all->columns[i].encoder);
    free(all->columns);
    free(all->label);
}

/* The row count of an unbatched input, which is one where some column is a scalar. */
enum { SINGLE_ROW = -1 };

/* Checks the first `count` columns. */
static dr_status count_rows(const columns *all, size_t count, const dr_element *input, int64_t *rows, dr_error *err) {
    for (size_t i = 0; i < count; i++) {
        const char *name = all->columns[i].name;
        const dr_element *part = dr_element_find(input, name);
        if (!part)
            return dr_fail(err, DR_ERR_ARGUMENT, "there is no column '%s'; %s", name,
                           dr_hint_for(name, input->keys, input->part_count).text);
        if (part->kind != DR_ELEMENT_ARRAY || !part->array.data)
            return dr_fail(err, DR_ERR_ARGUMENT, "column '%s' is %s, not a dense array", name, dr_describe(part).text);
        if (i == 0 || part->array.rank == 0) *rows = part->array.rank ? part->array.shape[0] : SINGLE_ROW;
    }
    for (size_t i = 1; *rows != SINGLE_ROW && i < count; i++) {
        int64_t own = dr_element_find(input, all->columns[i].name)->array.shape[0];
        if (own != *rows)
            return dr_fail(err, DR_ERR_ARGUMENT, "column '%s' has %" PRId64 " rows, and '%s' %" PRId64,
                           all->columns[0].name, *rows, all->columns[i].name, own);
    }
    return DR_OK;
}

static int64_t row_width(const dr_array *array, size_t first_axis) {
    int64_t width = 1;
    for (size_t axis = first_axis; axis < array->rank; axis++) width *= array->shape[axis];
    return width;
}

/* A view of the column as [rows, values], so that no encoder takes the rows for features or for one document. */
static dr_element as_matrix(const dr_element *input, const column *c, int64_t rows) {
    const dr_array *array = &dr_element_find(input, c->name)->array;
    bool single = rows == SINGLE_ROW;
    return (dr_element){.array = {.dtype = array->dtype,
                                  .rank = 2,
                                  .shape = {single ? 1 : rows, row_width(array, !single)},
                                  .count = array->count,
                                  .data = array->data}};
}

/* Sets the columns side by side. A label of one value a row loses that axis. */
static dr_status join(const dr_array *parts, size_t count, int64_t rows, bool is_label, dr_element **out,
                      dr_error *err) {
    enum { ROWS, WIDTH };
    int64_t shape[2] = {[ROWS] = rows == SINGLE_ROW ? 1 : rows};
    for (size_t i = 0; i < count; i++) shape[WIDTH] += row_width(&parts[i], 1);
    size_t first_axis = rows == SINGLE_ROW, axes = is_label && shape[WIDTH] == 1 ? 1 : 2;
    DR_TRY(dr_array_alloc(DR_FLOAT32, axes - first_axis, shape + first_axis, NULL, out, err));
    for (size_t i = 0, offset = 0, width; i < count; i++, offset += width) {
        const dr_array part = parts[i];
        width = part.data ? (size_t)row_width(&part, 1) : 0;
        for (size_t row = 0; row < (size_t)shape[ROWS]; row++) {
            float *to = (float *)(*out)->array.data + row * (size_t)shape[WIDTH] + offset;
            for (size_t k = 0; k < width; k++) to[k] = (float)dr_real_at(&part, row * width + k);
        }
    }
    return DR_OK;
}

static dr_status encode_all(const columns *all, size_t count, const dr_element *input, int64_t rows,
                            dr_element **encoded, dr_array *parts, dr_element **out, dr_error *err) {
    for (size_t i = 0; i < count; i++) {
        const column *c = &all->columns[i];
        dr_element matrix = as_matrix(input, c, rows);
        dr_status st = c->encoder ? dr_encoder_apply(c->encoder, &matrix, &encoded[i], err) : DR_OK;
        parts[i] = encoded[i] ? encoded[i]->array : matrix.array;
        if (st == DR_OK && parts[i].dtype == DR_BYTES)
            st = dr_fail(err, DR_ERR_ARGUMENT, "holds text; give it an encoder, such as StringLookup");
        if (st == DR_OK) st = dr_expect_numbers(&parts[i], err);
        if (st != DR_OK) return dr_fail_within(err, st, "column '%s'", c->name);
    }
    DR_TRY(join(parts, all->feature_count, rows, false, out, err));
    if (count == all->feature_count) return DR_OK;
    dr_element *label;
    DR_TRY(join(parts + all->feature_count, 1, rows, true, &label, err));
    return dr_element_new_tuple((dr_element *[]){*out, label}, 2, out, err);
}

static dr_status apply(const dr_encoder *encoder, const dr_element *input, dr_element **out, dr_error *err) {
    const columns *all = (const columns *)encoder;
    int64_t rows = 0;
    /* Rows to predict for have no label, and give X alone. */
    size_t count = all->label && dr_element_find(input, all->label) ? all->count : all->feature_count;
    DR_TRY(count_rows(all, count, input, &rows, err));
    dr_element **encoded = calloc(all->count + 1, sizeof(dr_element *));
    dr_array *parts = calloc(all->count + 1, sizeof *parts);
    dr_status st =
        encoded && parts ? encode_all(all, count, input, rows, encoded, parts, out, err) : dr_fail_nomem(err);
    if (encoded) dr_elements_free(encoded, all->count);
    free(encoded);
    free(parts);
    return st;
}

typedef struct {
    dr_encoder_fit *fits; /* For each column. Those that learn nothing have no encoder. */
} fit_state;

static dr_status fit_add(const dr_encoder *encoder, void *state, const dr_element *input, dr_error *err) {
    const columns *all = (const columns *)encoder;
    fit_state *s = state;
    int64_t rows = 0;
    DR_TRY(count_rows(all, all->count, input, &rows, err));
    if (!s->fits) {
        s->fits = calloc(all->count + 1, sizeof *s->fits);
        if (!s->fits) return dr_fail_nomem(err);
        for (size_t i = 0; i < all->count; i++)
            if (all->columns[i].encoder && dr_can_adapt(all->columns[i].encoder))
                s->fits[i].encoder = all->columns[i].encoder;
    }
    for (size_t i = 0; i < all->count; i++) {
        if (!s->fits[i].encoder) continue;
        dr_element matrix = as_matrix(input, &all->columns[i], rows);
        dr_status st = dr_encoder_fit_add(&s->fits[i], &matrix, err);
        if (st != DR_OK) return dr_fail_within(err, st, "column '%s'", all->columns[i].name);
    }
    return DR_OK;
}

/* The settings of each column of `given`, with what it has learnt. */
static dr_status finish_columns(const columns *all, dr_encoder_fit *fits, const dr_element *given, dr_element **parts,
                                dr_error *err) {
    for (size_t i = 0, feature = 0; i < given->part_count; i++) {
        bool is_label = all->label && dr_streq(given->keys[i], all->label);
        dr_encoder_fit *fit = &fits[is_label ? all->feature_count : feature++];
        dr_status st = fit->encoder ? dr_encoder_fit_finish(fit, &parts[i], err) : DR_OK;
        if (st != DR_OK) return dr_fail_within(err, st, "column '%s'", given->keys[i]);
        if (!fit->encoder) parts[i] = dr_element_retain(given->parts[i]);
    }
    return DR_OK;
}

static dr_status fit_finish(const dr_encoder *encoder, void *state, dr_element **settings, dr_error *err) {
    const dr_element *given = dr_element_find(*settings, "columns");
    dr_element **parts = calloc(given->part_count, sizeof(dr_element *)), *fitted;
    if (!parts) return dr_fail_nomem(err);
    dr_status st = finish_columns((const columns *)encoder, ((fit_state *)state)->fits, given, parts, err);
    if (st == DR_OK)
        st = dr_element_wrap(DR_ELEMENT_DICT, given->keys, parts, given->part_count, &fitted, err);
    else
        dr_elements_free(parts, given->part_count);
    free(parts);
    return st == DR_OK ? dr_settings_put(settings, "columns", fitted, err) : st;
}

static void fit_free(const dr_encoder *encoder, void *state) {
    dr_encoder_fit *fits = ((fit_state *)state)->fits;
    for (size_t i = 0; fits && i < ((const columns *)encoder)->count; i++) dr_encoder_fit_free(&fits[i]);
    free(fits);
}

static const dr_setting settings[] = {{"columns", .holds_encoders = true}, {"label", DR_BYTES}, {0}};

const dr_encoder_kind dr_columns_kind = {
    .name = "Columns",
    .size = sizeof(columns),
    .settings = settings,
    .init = init,
    .destroy = destroy,
    .apply = apply,
    .takes_dicts = true,
    .fit_size = sizeof(fit_state),
    .fit_add = fit_add,
    .fit_finish = fit_finish,
    .fit_free = fit_free,
};
