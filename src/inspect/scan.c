#include "inspect/scan.h"

/* DR_OK at the file's end, and DR_END if the visitor has had enough. */
static dr_status scan_file(const char *file, dr_example *example, dr_record_visitor visit, void *context,
                           uint64_t *total, dr_error *err) {
    dr_reader *reader;
    DR_TRY(dr_reader_open(file, NULL, &reader, err));
    dr_status st = DR_OK;
    for (uint64_t record = 0; st == DR_OK; record++, ++*total) {
        dr_bytes payload;
        st = dr_reader_next(reader, &payload, err);
        if (st != DR_OK) {
            if (st == DR_END) st = DR_OK;
            break;
        }
        st = dr_example_parse(example, payload, err);
        if (st == DR_OK) st = visit(context, file, record, example, err);
        if (st > DR_END)
            dr_error_prefix(err, "%s: record %" PRIu64 " at offset %" PRIu64, file, record, dr_reader_offset(reader));
    }
    dr_reader_free(reader);
    return st;
}

dr_status dr_store_scan(const dr_store *store, dr_record_visitor visit, void *context, dr_error *err) {
    dr_example *example;
    uint64_t total = 0;
    dr_status st = dr_example_new(&example, err);
    for (size_t i = 0; st == DR_OK && i < store->files.count; i++)
        st = scan_file(store->files.names[i], example, visit, context, &total, err);
    dr_example_free(example);
    return st == DR_OK ? dr_store_check_length(store, total, err) : st == DR_END ? DR_OK : st;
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
