/* Reads records from the start of a store until the budget is spent. */
#include "store/sample.h"
#include "record/reader.h"

static bool is_spent(const dr_sample_budget *budget) { return budget->records == 0 || budget->bytes == 0; }

static dr_status sample_file(dr_reader *reader, dr_sample_budget *budget, dr_sample_visitor visit, void *context,
                             dr_error *err) {
    while (!is_spent(budget)) {
        dr_bytes payload = {0};
        dr_status st = dr_reader_next(reader, &payload, err);
        if (st == DR_END) break;
        if (dr_is_fatal(st)) return st;
        budget->records--;
        budget->bytes -= DR_MIN(budget->bytes, payload.size);
        if (st == DR_OK) DR_TRY(visit(context, payload, err));
    }
    return DR_OK;
}

dr_status dr_store_sample(const dr_store *store, const dr_reader_options *options, dr_sample_budget *budget,
                          dr_sample_visitor visit, void *context, dr_error *err) {
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < store->files.count && !is_spent(budget); i++) {
        dr_reader *reader = NULL;
        const dr_pin *file = &store->pins[i];
        dr_status opened = dr_pin_is_stream(file) ? DR_OK : dr_reader_open_pinned(file, options, &reader, err);
        if (dr_is_fatal(opened) && opened != DR_ERR_MISSING_OBJECT) return opened;
        if (reader) st = sample_file(reader, budget, visit, context, err);
        dr_reader_free(reader);
    }
    return st == DR_END ? DR_OK : st;
}
