/* dr_store_print(): records as text or JSON, with large arrays summed up. */
#include <detrec/inspect.h>

#include <math.h>

#include "base/utf8.h"
#include "inspect/feature_array.h"
#include "inspect/scan.h"
#include "record/framing.h"

enum { MOST_JSON_VALUES = 4096, MOST_TEXT_VALUES = 64, FIRST_VALUES = 6 };

typedef struct {
    const dr_store *store;
    uint64_t left;
    dr_style style;
    dr_text_sink sink;
    void *context;
    size_t most_values; /* Arrays and strings beyond this are summed up. */
    dr_example *example;
    dr_buf text, name;
    dr_json json;
} printer;

static void write_checksum(printer *p, dr_bytes bytes) {
    dr_json_count(&p->json, "bytes", bytes.size);
    dr_json_text(&p->json, "crc32c", dr_path_format("%08" PRIx32, dr_crc32c(0, bytes.data, bytes.size)).text);
}

static void write_string(printer *p, const char *key, dr_bytes bytes) {
    if (bytes.size <= 4 * p->most_values && dr_utf8_valid(bytes)) {
        dr_json_bytes(&p->json, key, bytes);
        return;
    }
    dr_json_map(&p->json, key);
    write_checksum(p, bytes);
    dr_json_close(&p->json);
}

static float half_to_float(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : ldexpf((float)(exponent ? fraction + 1024 : fraction), DR_MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static void write_element(printer *p, const char *key, const dr_feature_array *a, size_t index) {
    size_t size = dr_dtype_size(a->dtype);
    union {
        dr_bytes string;
        uint64_t bits;
        float single;
        double real;
    } element = {{0}};
    memcpy(&element, a->data + index * size, size);
    switch (a->dtype) {
    case DR_BYTES: write_string(p, key, element.string); break;
    case DR_BOOL: dr_json_bool(&p->json, key, element.bits); break;
    case DR_FLOAT16: dr_json_float(&p->json, key, half_to_float(element.bits)); break;
    case DR_FLOAT32: dr_json_float(&p->json, key, element.single); break;
    case DR_FLOAT64: dr_json_double(&p->json, key, element.real); break;
    case DR_INT8:
    case DR_INT16:
    case DR_INT32:
    case DR_INT64: dr_json_int(&p->json, key, (int64_t)(element.bits << (64 - 8 * size)) >> (64 - 8 * size)); break;
    default: dr_json_count(&p->json, key, element.bits);
    }
}

/* Writes the part from `axis` on, starting at element *next. */
static void write_nested(printer *p, const char *key, const dr_feature_array *a, size_t axis, size_t *next) {
    if (axis == a->rank) {
        write_element(p, key, a, (*next)++);
        return;
    }
    dr_json_list(&p->json, key);
    for (int64_t i = 0; a->count && i < a->shape[axis]; i++) write_nested(p, NULL, a, axis + 1, next);
    dr_json_close(&p->json);
}

static bool row_is_zero(const dr_feature_array *a, size_t first, size_t length) {
    size_t size = dr_dtype_size(a->dtype);
    for (size_t i = first * size; i < (first + length) * size; i++)
        if (a->data[i]) return false;
    return true;
}

/* Boxes and target maps are mostly zeros, so their few real rows can be shown whatever their size. */
static bool is_sparse(const dr_feature_array *a) {
    enum { LONGEST_ROW = 16, MOST_ROWS = 1000 };
    if (a->dtype != DR_FLOAT32 || a->rank < 2 || a->shape[a->rank - 1] > LONGEST_ROW) return false;
    size_t length = (size_t)a->shape[a->rank - 1], rows = 0;
    for (size_t first = 0; first < a->count; first += length) rows += !row_is_zero(a, first, length);
    return rows <= MOST_ROWS;
}

static void write_nonzero_rows(printer *p, const dr_feature_array *a) {
    size_t length = (size_t)a->shape[a->rank - 1];
    for (size_t first = 0; first < a->count; first += length) {
        if (row_is_zero(a, first, length)) continue;
        int64_t index[DR_MAX_RANK] = {0}, row = (int64_t)(first / length);
        for (size_t axis = a->rank - 1; axis-- > 0; row /= a->shape[axis]) index[axis] = row % a->shape[axis];
        if (p->style == DR_STYLE_TEXT) {
            dr_buf_puts(&p->text, "\n    ");
            dr_json_ints(&p->json, NULL, index, a->rank - 1);
            dr_buf_puts(&p->text, " ");
            write_nested(p, NULL, a, a->rank - 1, &(size_t){first});
        } else {
            dr_json_map(&p->json, NULL);
            dr_json_ints(&p->json, "index", index, a->rank - 1);
            write_nested(p, "values", a, a->rank - 1, &(size_t){first});
            dr_json_close(&p->json);
        }
    }
}

static void write_array(printer *p, const char *key, const dr_feature_array *a) {
    if (a->count <= p->most_values) {
        write_nested(p, key, a, 0, &(size_t){0});
        return;
    }
    bool sparse = is_sparse(a);
    if (sparse && p->style == DR_STYLE_TEXT) {
        dr_buf_puts(&p->text, "zeros, but for any rows below");
        write_nonzero_rows(p, a);
        return;
    }
    dr_json_map(&p->json, key);
    if (p->style == DR_STYLE_JSON) dr_json_text(&p->json, "dtype", dr_dtype_name(a->dtype));
    if (p->style == DR_STYLE_JSON) dr_json_ints(&p->json, "shape", a->shape, a->rank);
    if (a->dtype != DR_BYTES)
        write_checksum(p, (dr_bytes){.data = a->data, .size = a->count * dr_dtype_size(a->dtype)});
    dr_json_list(&p->json, sparse ? "nonzero" : "first");
    if (sparse) write_nonzero_rows(p, a);
    for (size_t i = 0; !sparse && i < FIRST_VALUES; i++) write_element(p, NULL, a, i);
    dr_json_close(&p->json);
    dr_json_close(&p->json);
}

/* Starts a feature's line in text, or gives its key in JSON. */
static const char *start_feature(printer *p, dr_bytes name) {
    if (p->style == DR_STYLE_TEXT) {
        dr_buf_puts(&p->text, "\n  ");
        dr_buf_printable(&p->text, name);
        dr_buf_puts(&p->text, ": ");
        return NULL;
    }
    dr_buf_clear(&p->name);
    dr_buf_append(&p->name, name.data, name.size);
    p->text.failed |= p->name.failed;
    return dr_buf_text(&p->name);
}

static dr_status write_features(printer *p, const dr_example *example, dr_error *err) {
    size_t count;
    dr_feature_array a;
    const dr_feature *features = dr_example_features(example, &count);
    for (size_t i = 0; i < count; i++) {
        DR_TRY(dr_feature_array_of(&features[i], dr_schema_find(p->store->schema, features[i].name), &a, err));
        const char *key = start_feature(p, features[i].name);
        if (!key) {
            dr_buf_type(&p->text, a.dtype, a.shape, a.rank);
            dr_buf_puts(&p->text, " ");
        }
        write_array(p, key, &a);
    }
    const dr_feature_list *lists = dr_example_lists(example, &count);
    for (const dr_feature_list *list = lists; list < lists + count; list++) {
        dr_json_list(&p->json, start_feature(p, list->name));
        for (size_t i = 0; i < list->count; i++) {
            DR_TRY(dr_feature_array_of(&list->steps[i], NULL, &a, err));
            write_array(p, NULL, &a);
        }
        dr_json_close(&p->json);
    }
    return DR_OK;
}

static dr_status print_record(void *context, const dr_walked_record *walked, dr_error *err) {
    printer *p = context;
    const dr_record *record = &walked->record;
    dr_buf_clear(&p->text);
    p->json = (dr_json){.out = &p->text};
    if (p->style == DR_STYLE_JSON) {
        dr_json_map(&p->json, NULL);
    } else {
        dr_buf_printable(&p->text, dr_bytes_of(record->file->name));
        dr_buf_printf(&p->text, ": record %" PRIu64, record->number);
    }
    dr_status st = dr_example_parse(p->example, (dr_bytes){.data = record->payload, .size = record->size}, err);
    if (st == DR_OK) st = write_features(p, p->example, err);
    if (st != DR_OK) return dr_record_fail(record, st, err);
    if (p->style == DR_STYLE_JSON) dr_json_close(&p->json);
    dr_buf_puts(&p->text, "\n");
    DR_TRY(dr_buf_status(&p->text, err));
    p->left--;
    return p->sink(p->context, dr_buf_text(&p->text)) && p->left > 0 ? DR_OK : DR_END;
}

dr_status dr_store_print(const dr_store *store, uint64_t limit, dr_style style, dr_text_sink sink, void *context,
                         dr_error *err) {
    printer p = {.store = store,
                 .left = limit,
                 .style = style,
                 .sink = sink,
                 .context = context,
                 .most_values = style == DR_STYLE_JSON ? MOST_JSON_VALUES : MOST_TEXT_VALUES};
    dr_status st = dr_example_new(&p.example, err);
    if (st == DR_OK && limit) st = dr_store_walk(store, &(dr_watch){0}, print_record, &p, err);
    dr_example_free(p.example);
    dr_buf_free(&p.text);
    dr_buf_free(&p.name);
    return st == DR_END ? DR_OK : st;
}
