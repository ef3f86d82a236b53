/* Looking into records, ours or anybody's. */
#ifndef DETREC_INSPECT_H
#define DETREC_INSPECT_H

#include <detrec/store.h>

/* Describes a store: its files, schema, sizes, classes and accounts. Unless it is a whole built folder, that takes a
 * pass over the records. The caller frees *report with dr_free(). */
DR_API dr_status dr_store_describe(const dr_store *store, dr_style style, char **report, dr_error *err);

/* Receives one record as text that ends in a newline. Returning false ends the listing without an error. */
typedef bool (*dr_text_sink)(void *context, const char *text);

/* Hands the first `limit` records to `sink`, as a block or as a line of JSON each. Large arrays are summed up. */
DR_API dr_status dr_store_print(const dr_store *store, uint64_t limit, dr_style style, dr_text_sink sink, void *context,
                                dr_error *err);

#endif
