/* Parses one Example, checks its features against a parser's columns, and copies their values out. */
#include "pipeline/parse/unpack.h"

#include "store/guess.h"
#include "tensor/stack.h"

static dr_status prepare_picker(dr_picker *picker, const dr_parser *parser, dr_error *err) {
    picker->features = calloc(parser->feature_count + 1, sizeof *picker->features);
    if (!picker->features) return dr_fail_nomem(err);
    picker->count = parser->feature_count;
    picker->numbers = &parser->feature_numbers;
    for (size_t i = 0; i < picker->count; i++) picker->features[i].name = dr_bytes_of(parser->keys[i]);
    return DR_OK;
}

static dr_status parse_in_full(dr_unpacker *unpacker, const dr_parser *parser, dr_bytes payload, dr_error *err) {
    if (!unpacker->example) DR_TRY(dr_example_new(&unpacker->example, err));
    DR_TRY(dr_example_parse(unpacker->example, payload, err));
    for (size_t i = 0; i < parser->feature_count; i++) {
        const dr_feature *found = dr_example_find(unpacker->example, parser->keys[i]);
        dr_feature *own = &unpacker->picker.features[i];
        dr_bytes name = own->name;
        *own = found ? *found : (dr_feature){0};
        own->name = name;
    }
    return DR_OK;
}

dr_status dr_unpack_start(dr_unpacker *unpacker, const dr_parser *parser, const dr_record *record, dr_error *err) {
    dr_bytes payload = {record->payload, record->size};
    if (!unpacker->picker.features) DR_TRY(prepare_picker(&unpacker->picker, parser, err));
    if (!record->payload) DR_TRY(dr_open_files_fetch(unpacker->files, &unpacker->fetcher, record, &payload, err));
    unpacker->parsed_in_full =
        !dr_example_pick(&unpacker->picker, payload) || (parser->is_guess && unpacker->picker.saw_others);
    dr_status st = unpacker->parsed_in_full ? parse_in_full(unpacker, parser, payload, err) : DR_OK;
    return st == DR_OK ? st : dr_record_fail(record, st, err);
}

static dr_status fail_count(const dr_column *column, size_t count, const char *unit, dr_error *err) {
    const dr_field *field = &column->field;
    return dr_fail(err, DR_ERR_DATA, "feature '%s' has %zu %s, which do not make %s", field->name, count, unit,
                   dr_describe_array(field->dtype, field->rank, field->shape).text);
}

/* The feature's values in the column's own type, and how many they are. */
static dr_status find_values(const dr_column *column, const dr_feature *feature, const void **values, size_t *count,
                             dr_error *err) {
    const dr_field *field = &column->field;
    *values = feature->values;
    *count = feature->count;
    if (feature->kind == DR_FEATURE_NONE) {
        *count = 0;
        if (column->varying >= 0 && column->flags & DR_PARSE_ALLOW_MISSING) return DR_OK;
        if (!column->default_value || column->varying >= 0 || column->flags & DR_PARSE_STEPS)
            return dr_fail(err, DR_ERR_DATA, "feature '%s' is missing", field->name);
        *values = column->default_value->array.data;
        *count = column->values;
        return DR_OK;
    }
    if (feature->kind != field->stored)
        return dr_fail(err, DR_ERR_DATA, "feature '%s' is a list of %s, not of %s", field->name,
                       dr_feature_kind_name(feature->kind), dr_feature_kind_name(field->stored));
    size_t unit = 1;
    if (dr_field_is_raw(field)) {
        if (feature->count != 1) return fail_count(column, feature->count, "byte strings", err);
        const dr_bytes *raw = feature->values;
        *values = raw->data;
        *count = raw->size;
        unit = dr_dtype_size(field->dtype);
    }
    size_t whole = column->values * unit;
    if (column->varying >= 0 && whole ? *count % whole != 0 : *count != whole)
        return fail_count(column, *count, dr_field_is_raw(field) ? "bytes" : "values", err);
    if (unit > 1) *count /= unit;
    return DR_OK;
}

dr_status dr_unpack_any_direct(dr_unpacker *unpacker, const dr_parser *parser, size_t number, void *row,
                               dr_error *err) {
    const dr_column *column = &parser->columns[number];
    const void *values;
    size_t count;
    DR_TRY(find_values(column, &unpacker->picker.features[number], &values, &count, err));
    if (count == 0) return DR_OK;
    if (column->to_planes) {
        uint8_t *planes = column->to_float ? dr_buf_reset(&unpacker->planes, count) : row;
        if (!planes) return dr_fail_nomem(err);
        enum { CHANNEL_AXIS = 2 };
        size_t channels = (size_t)column->field.shape[CHANNEL_AXIS];
        dr_to_planes(values, count / channels, channels, planes, count / channels, unpacker->cpu);
        values = planes;
    }
    if (column->to_float)
        unpacker->to_float(values, count, &column->scale, row);
    else if (!column->to_planes)
        unpacker->copy(row, values, column->row_bytes);
    return DR_OK;
}

static dr_status make_array(const dr_column *column, const void *values, size_t count, dr_element **out,
                            dr_error *err) {
    dr_array array = column->row;
    if (column->varying >= 0) array.shape[column->varying] = column->values ? (int64_t)(count / column->values) : 0;
    DR_TRY(dr_element_new_array(array.dtype, array.rank, array.shape, values, out, err));
    (*out)->var_len = column->flags & DR_PARSE_VAR_LEN;
    return DR_OK;
}

static dr_status unpack_feature(const dr_column *column, const dr_feature *feature, dr_element **out, dr_error *err) {
    const void *values;
    size_t count;
    DR_TRY(find_values(column, feature, &values, &count, err));
    return make_array(column, values, count, out, err);
}

static dr_status no_steps(const dr_column *column, dr_element **out, dr_error *err) {
    int64_t shape[DR_MAX_RANK + 1] = {0};
    for (size_t axis = 0; axis < column->row.rank; axis++) shape[axis + 1] = DR_MAX(column->row.shape[axis], 0);
    if (!(column->flags & DR_PARSE_VAR_LEN))
        return dr_element_new_array(column->row.dtype, column->row.rank + 1, shape, NULL, out, err);
    dr_element *splits;
    DR_TRY(make_array(column, NULL, 0, out, err));
    dr_status st = dr_element_new_array(DR_INT64, 1, (int64_t[]){1}, NULL, &splits, err);
    if (st == DR_OK) return dr_element_new_ragged(*out, splits, out, err);
    dr_elements_free(out, 1);
    return st;
}

static dr_status unpack_steps(const dr_column *column, const dr_feature_list *list, dr_element **out, dr_error *err) {
    if (!list && !(column->flags & DR_PARSE_ALLOW_MISSING))
        return dr_fail(err, DR_ERR_DATA, "feature list '%s' is missing", column->field.name);
    if (!list || list->count == 0) return no_steps(column, out, err);
    dr_element **steps = calloc(list->count, sizeof(dr_element *));
    if (!steps) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < list->count; i++) {
        st = unpack_feature(column, &list->steps[i], &steps[i], err);
        if (st != DR_OK) dr_error_prefix(err, "step %zu", i);
    }
    if (st == DR_OK) st = dr_stack(steps, list->count, NULL, NULL, out, err);
    dr_elements_free(steps, list->count);
    free(steps);
    return st;
}

dr_status dr_unpack_column(dr_unpacker *unpacker, const dr_parser *parser, size_t column, dr_element **out,
                           dr_error *err) {
    const dr_column *c = &parser->columns[column];
    if (column < parser->feature_count) return unpack_feature(c, &unpacker->picker.features[column], out, err);
    return unpack_steps(c, unpacker->parsed_in_full ? dr_example_find_list(unpacker->example, c->field.name) : NULL,
                        out, err);
}

dr_status dr_blank_column(const dr_column *column, dr_element **out, dr_error *err) {
    return column->flags & DR_PARSE_STEPS ? no_steps(column, out, err) : make_array(column, NULL, 0, out, err);
}

const dr_bytes *dr_unpack_find_unknown(const dr_unpacker *unpacker, const dr_parser *parser) {
    if (!parser->is_guess || !unpacker->parsed_in_full) return NULL;
    size_t count;
    const dr_feature *features = dr_example_features(unpacker->example, &count);
    for (size_t i = 0; i < count; i++)
        if (features[i].kind && dr_names_find_bytes(&parser->feature_numbers, features[i].name) < 0)
            return &features[i].name;
    const dr_feature_list *lists = dr_example_lists(unpacker->example, &count);
    for (size_t i = 0; i < count; i++)
        if (dr_list_kind_of(&lists[i]) && dr_names_find_bytes(&parser->list_numbers, lists[i].name) < 0)
            return &lists[i].name;
    return NULL;
}

/* Reads the record again, with a parser that has a column for everything in it. */
static dr_status unpack_with_unknown(const dr_unpacker *unpacker, const dr_parser *parser, const dr_record *record,
                                     dr_element **out, dr_error *err) {
    dr_guess guess = {0};
    dr_unpacker own = {0};
    dr_parser *wider = NULL;
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < parser->count; i++)
        st = dr_guess_add(&guess, dr_bytes_of(parser->keys[i]), parser->columns[i].field.stored,
                          i >= parser->feature_count, err);
    if (st == DR_OK) st = dr_guess_from(&guess, unpacker->example, err);
    if (st != DR_OK) dr_record_blame(record, err);
    if (st == DR_OK) st = dr_parser_of_schema(dr_guess_schema(&guess), true, &wider, err);
    if (st == DR_OK) st = dr_unpack_record(&own, wider, record, out, err);
    dr_unpacker_free(&own);
    dr_parser_free(wider);
    dr_guess_free(&guess);
    return st;
}

dr_status dr_unpack_record(dr_unpacker *unpacker, const dr_parser *parser, const dr_record *record, dr_element **out,
                           dr_error *err) {
    DR_TRY(dr_unpack_start(unpacker, parser, record, err));
    if (dr_unpack_find_unknown(unpacker, parser)) return unpack_with_unknown(unpacker, parser, record, out, err);
    dr_element **parts = calloc(parser->count + 1, sizeof(dr_element *));
    if (!parts) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < parser->count; i++)
        st = dr_unpack_column(unpacker, parser, i, &parts[i], err);
    if (st == DR_OK) st = dr_parser_assemble(parser, parts, out, err);
    dr_elements_free(parts, parser->count);
    free(parts);
    return st == DR_OK ? st : dr_record_fail(record, st, err);
}

void dr_unpacker_free(dr_unpacker *unpacker) {
    dr_fetcher_free(&unpacker->fetcher);
    free(unpacker->picker.features);
    dr_buf_free(&unpacker->picker.values);
    dr_example_free(unpacker->example);
    dr_buf_free(&unpacker->planes);
}
