#include "inspect/scan.h"

#include "base/dtype.h"
#include "base/element.h"
#include "record/reader.h"

typedef struct {
    dr_watch *watch;
    dr_placed_visitor visit;
    void *context;
    dr_example *example;
    dr_reader *reader;
    uint64_t records, bytes_behind;
} scanner;

/* DR_OK at the file's end, and DR_END if the visitor has had enough. */
static dr_status scan_file(scanner *s, const char *file, dr_error *err) {
    dr_reader_free(s->reader);
    dr_reader_options options = {sizeof options, s->watch->options.max_record_bytes};
    DR_TRY(dr_reader_open(file, &options, &s->reader, err));
    for (;; s->records++) {
        dr_record record;
        dr_status st = dr_reader_locate(s->reader, SIZE_MAX, &record, err);
        if (st != DR_OK) return st == DR_END ? DR_OK : st;
        record.path = file;
        st = dr_example_parse(s->example, (dr_bytes){record.payload, record.size}, err);
        if (st == DR_OK) st = s->visit(s->context, &record, s->example, err);
        if (st != DR_OK) return st == DR_END ? st : dr_record_fail(&record, st, err);
        DR_TRY(dr_watch_advance(s->watch, s->bytes_behind + dr_reader_position(s->reader), err));
    }
}

static dr_status scan_files(scanner *s, const dr_store *store, dr_error *err) {
    dr_watch_expect(s->watch, store->files);
    DR_TRY(dr_watch_advance(s->watch, 0, err));
    DR_TRY(dr_example_new(&s->example, err));
    for (size_t i = 0; i < store->files.count; i++) {
        DR_TRY(scan_file(s, store->files.names[i], err));
        s->bytes_behind += dr_reader_position(s->reader);
    }
    DR_TRY(dr_watch_finish(s->watch, store->path, s->bytes_behind, err));
    return dr_store_check_length(store, s->records, err);
}

dr_status dr_store_scan_watched(const dr_store *store, dr_watch *watch, dr_placed_visitor visit, void *context,
                                dr_error *err) {
    scanner s = {watch, visit, context};
    dr_status st = scan_files(&s, store, err);
    dr_reader_free(s.reader);
    dr_example_free(s.example);
    return st == DR_END ? DR_OK : st;
}

typedef struct {
    dr_record_visitor visit;
    void *context;
} plain_visitor;

static dr_status visit_plainly(void *context, const dr_record *record, const dr_example *example, dr_error *err) {
    const plain_visitor *visitor = context;
    return visitor->visit(visitor->context, record->path, record->number, example, err);
}

dr_status dr_store_scan(const dr_store *store, dr_record_visitor visit, void *context, dr_error *err) {
    return dr_store_scan_watched(store, &(dr_watch){0}, visit_plainly, &(plain_visitor){visit, context}, err);
}

dr_status dr_feature_array_of(const dr_feature *feature, const dr_field *field, dr_feature_array *out, dr_error *err) {
    *out = (dr_feature_array){
        dr_feature_kind_dtype(feature->kind), 1, feature->count, {(int64_t)feature->count}, feature->values};
    if (!field) return DR_OK;
    bool raw = dr_field_is_raw(field);
    bool fits = (feature->kind == field->stored || feature->kind == DR_FEATURE_NONE) && (!raw || feature->count == 1);
    size_t item_size = dr_dtype_size(field->dtype), wanted = 0;
    dr_bytes bytes =
        fits && raw ? *(const dr_bytes *)feature->values : (dr_bytes){feature->values, feature->count * item_size};
    *out = (dr_feature_array){field->dtype, field->rank, bytes.size / item_size, .data = bytes.data};
    int64_t known = 1;
    for (size_t i = 0; i < field->rank; i++) known *= llabs(field->shape[i]);
    for (size_t i = 0; i < field->rank; i++)
        out->shape[i] = field->shape[i] >= 0 ? field->shape[i] : known ? (int64_t)out->count / known : 0;
    if (fits && dr_array_bytes(out->dtype, out->shape, out->rank, &wanted) && wanted == bytes.size) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT,
                   "the feature '%s' does not have the type and shape that the sidecar gives it, %s", field->name,
                   dr_describe_array(field->dtype, field->rank, field->shape).text);
}

void dr_buf_type(dr_buf *out, dr_dtype dtype, const int64_t *shape, size_t rank) {
    dr_buf_puts(out, dr_dtype_name(dtype));
    for (size_t i = 0; i < rank; i++) {
        dr_buf_puts(out, i ? ", " : "[");
        if (shape[i] < 0)
            dr_buf_puts(out, "?");
        else
            dr_buf_printf(out, "%" PRId64, shape[i]);
    }
    if (rank) dr_buf_puts(out, "]");
}
