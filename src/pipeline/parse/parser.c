/* Checks feature requests and turns them into a parser's columns. */
#include "pipeline/parse/parser.h"

#include "tensor/dtype.h"
#include "tensor/spec.h"

static dr_status check_field(const dr_field *field, dr_error *err) {
    if (field->stored < DR_FEATURE_BYTES || field->stored > DR_FEATURE_INT64 || !dr_dtype_size(field->dtype) ||
        (!dr_field_is_raw(field) && field->dtype != dr_feature_kind_dtype(field->stored)))
        return dr_fail(err, DR_ERR_ARGUMENT, "a list holds float32, int64 or bytes, and only bytes hold a raw array");
    if (field->rank > DR_MAX_RANK) return dr_fail(err, DR_ERR_ARGUMENT, "more than %d dimensions", DR_MAX_RANK);
    return DR_OK;
}

static dr_status measure_column(dr_column *column, dr_error *err) {
    dr_field *field = &column->field, known = *field;
    size_t bytes;
    column->varying = -1;
    for (size_t axis = 0; axis < field->rank && column->varying < 0; axis++) {
        if (field->shape[axis] != -1) continue;
        column->varying = (ptrdiff_t)axis;
        known.shape[axis] = 1;
    }
    if (!dr_array_bytes(field->dtype, known.shape, field->rank, &bytes))
        return dr_fail(err, DR_ERR_ARGUMENT, "no feature can be %s",
                       dr_describe_array(field->dtype, field->rank, field->shape).text);
    column->values = bytes / dr_dtype_size(field->dtype);
    column->is_direct = column->varying < 0 && field->dtype != DR_BYTES && !(column->flags & DR_PARSE_STEPS);
    column->row = (dr_array){.dtype = field->dtype, .rank = field->rank, .count = column->values};
    column->row_bytes = bytes;
    memcpy(column->row.shape, field->shape, sizeof field->shape);
    return DR_OK;
}

static dr_status make_column(const dr_feature_request *request, dr_column *column, dr_error *err) {
    *column = (dr_column){
        .field = request->field, .flags = request->flags, .default_value = dr_element_retain(request->default_value)};
    DR_TRY(check_field(&column->field, err));
    if (column->flags > (DR_PARSE_VAR_LEN | DR_PARSE_STEPS | DR_PARSE_ALLOW_MISSING))
        return dr_fail(err, DR_ERR_ARGUMENT, "a flag is set that detrec %s does not know", dr_version());
    if (column->flags & DR_PARSE_VAR_LEN) {
        column->flags |= DR_PARSE_ALLOW_MISSING;
        column->field.rank = 1;
        column->field.shape[0] = -1;
    }
    DR_TRY(measure_column(column, err));
    if (!column->default_value) return DR_OK;
    const dr_array *given = dr_element_array(column->default_value);
    bool pads = column->varying >= 0 || column->flags & DR_PARSE_STEPS;
    if (given && given->data && given->dtype == column->field.dtype &&
        (pads ? given->rank == 0 : given->count == column->values))
        return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "the default is %s, where %s is needed",
                   dr_describe(column->default_value).text,
                   dr_describe_array(column->field.dtype, pads ? 0 : column->field.rank, column->field.shape).text);
}

static dr_status add_columns(dr_parser *parser, const dr_feature_request *requests, size_t count, uint64_t steps,
                             dr_error *err) {
    dr_names *numbers = steps ? &parser->list_numbers : &parser->feature_numbers;
    for (size_t i = 0, first = parser->count; i < count; i++) {
        if ((requests[i].flags & DR_PARSE_STEPS) != steps) continue;
        const char *name = dr_arena_strdup(&parser->arena, requests[i].field.name);
        uint32_t number;
        DR_TRY(dr_arena_status(&parser->arena, err));
        DR_TRY(dr_names_add_bytes(numbers, dr_bytes_of(name), 0, &number, err));
        if (first + number < parser->count) return dr_fail(err, DR_ERR_ARGUMENT, "'%s' is asked for twice", name);
        parser->keys[parser->count] = name;
        dr_column *column = &parser->columns[parser->count++];
        dr_status st = make_column(&requests[i], column, err);
        column->field.name = name;
        if (st != DR_OK) return dr_fail_within(err, st, "feature '%s'", name);
    }
    return dr_arena_status(&parser->arena, err);
}

dr_status dr_parser_new(const dr_feature_request *requests, size_t count, dr_parser **out, dr_error *err) {
    dr_parser *parser = malloc(sizeof *parser);
    *out = parser;
    if (!parser) return dr_fail_nomem(err);
    *parser = (dr_parser){.references = 1};
    parser->columns = dr_arena_alloc(&parser->arena, count, sizeof *parser->columns);
    parser->keys = dr_arena_alloc(&parser->arena, count + 1, sizeof *parser->keys);
    dr_status st = parser->columns && parser->keys ? add_columns(parser, requests, count, 0, err) : dr_fail_nomem(err);
    parser->feature_count = parser->count;
    if (st == DR_OK) st = add_columns(parser, requests, count, DR_PARSE_STEPS, err);
    if (st != DR_OK) {
        dr_parser_free(parser);
        *out = NULL;
    }
    return st;
}

dr_status dr_parser_of_schema(dr_schema schema, bool is_guess, dr_parser **out, dr_error *err) {
    dr_feature_request *requests = calloc(schema.count + 1, sizeof *requests);
    *out = NULL;
    if (!requests) return dr_fail_nomem(err);
    for (size_t i = 0; i < schema.count; i++) {
        const dr_field *field = &schema.fields[i];
        bool is_list = is_guess && field->rank == 2;
        bool may_be_absent = !dr_field_is_raw(field) && field->rank == 1 && field->shape[0] == -1;
        requests[i] = (dr_feature_request){.field = *field};
        if (is_list) requests[i].flags = DR_PARSE_STEPS | DR_PARSE_VAR_LEN;
        if (may_be_absent) requests[i].flags = DR_PARSE_ALLOW_MISSING;
    }
    dr_status st = dr_parser_new(requests, schema.count, out, err);
    free(requests);
    if (st == DR_OK) {
        (*out)->is_flat = true;
        (*out)->is_guess = is_guess;
    }
    return st;
}

void dr_parser_convert_image(dr_parser *parser, dr_image_values values, bool channels_first) {
    for (size_t i = 0; i < parser->count; i++) {
        dr_column *column = &parser->columns[i];
        if (!dr_streq(column->field.name, "image") || !column->is_direct || column->field.dtype != DR_UINT8) continue;
        column->to_float = values != DR_IMAGE_UINT8;
        column->scale = dr_plain_scale(values == DR_IMAGE_SIGNED);
        column->to_planes = channels_first && column->field.rank == 3;
        if (column->to_float) {
            column->row.dtype = DR_FLOAT32;
            column->row_bytes *= sizeof(float);
        }
        for (size_t axis = 0; column->to_planes && axis < 3; axis++)
            column->row.shape[axis] = column->field.shape[(axis + 2) % 3];
    }
}

dr_parser *dr_parser_retain(dr_parser *parser) {
    atomic_fetch_add(&parser->references, 1);
    return parser;
}

void dr_parser_free(dr_parser *parser) {
    if (!parser || atomic_fetch_sub(&parser->references, 1) != 1) return;
    for (size_t i = 0; i < parser->count; i++) dr_element_free(parser->columns[i].default_value);
    dr_names_free(&parser->feature_numbers);
    dr_names_free(&parser->list_numbers);
    dr_arena_free(&parser->arena);
    free(parser);
}

dr_status dr_parser_assemble(const dr_parser *parser, dr_element **parts, dr_element **out, dr_error *err) {
    size_t first = parser->is_flat ? parser->count : parser->feature_count, rest = parser->count - first;
    enum { FEATURES, LISTS };
    dr_element *dicts[2] = {0};
    dr_status st = dr_element_wrap(DR_ELEMENT_DICT, parser->keys, parts, first, rest ? &dicts[FEATURES] : out, err);
    if (rest &&
        dr_element_wrap(DR_ELEMENT_DICT, parser->keys + first, parts + first, rest, &dicts[LISTS], err) != DR_OK)
        st = DR_ERR_NOMEM;
    for (size_t i = 0; i < parser->count; i++) parts[i] = NULL;
    if (rest && st == DR_OK) return dr_element_new_tuple(dicts, 2, out, err);
    dr_elements_free(dicts, 2);
    return st;
}

dr_status dr_column_spec(const dr_column *column, dr_element **out, dr_error *err) {
    dr_element *step;
    DR_TRY(dr_element_new_spec(column->row.dtype, column->row.rank, column->row.shape, &step, err));
    step->var_len = column->flags & DR_PARSE_VAR_LEN;
    dr_status st = DR_OK;
    if (column->flags & DR_PARSE_STEPS)
        st = dr_spec_stacked(step, -1, NULL, out, err);
    else
        *out = dr_element_retain(step);
    dr_element_free(step);
    return st;
}
