/* Reading one record's features as a parser's columns. */
#pragma once

#include "base/copy.h"
#include "image/channels.h"
#include "pipeline/parse/parser.h"
#include "record/example_pick.h"
#include "record/open_files.h"

/* One thread's working memory, for one parser. Start from {0}. */
typedef struct dr_unpacker {
    dr_open_files *files; /* Borrowed. May be NULL. */
    dr_fetcher fetcher;
    dr_picker picker;
    dr_example *example;
    bool parsed_in_full; /* The last record is in `example`. */
    dr_buf planes;
    dr_to_float_fn to_float; /* Whoever unpacks direct columns sets these three. */
    dr_copy_fn copy;
    dr_cpu_features cpu;
} dr_unpacker;

/* Reads, checks and parses a record, for the calls below. A failure names the record, where theirs do not. */
dr_status dr_unpack_start(dr_unpacker *unpacker, const dr_parser *parser, const dr_record *record, dr_error *err);
/* Writes a direct column to `row`. */
dr_status dr_unpack_any_direct(dr_unpacker *unpacker, const dr_parser *parser, size_t number, void *row, dr_error *err);
static inline dr_status dr_unpack_direct(dr_unpacker *unpacker, const dr_parser *parser, size_t column, void *row,
                                         dr_error *err) {
    /* A few numbers that need no conversion are what small Examples consist of. */
    const dr_column *c = &parser->columns[column];
    const dr_feature *found = &unpacker->picker.features[column];
    if (found->kind != c->field.stored || found->kind == DR_FEATURE_BYTES || found->count != c->values ||
        c->row_bytes > 64)
        return dr_unpack_any_direct(unpacker, parser, column, row, err);
    for (size_t at = 0; at < c->row_bytes; at += 4)
        dr_store_le32((uint8_t *)row + at, dr_load_le32((const uint8_t *)found->values + at));
    return DR_OK;
}
/* Any column as an element of its own. */
dr_status dr_unpack_column(dr_unpacker *unpacker, const dr_parser *parser, size_t column, dr_element **out,
                           dr_error *err);
/* What fills a column in the place of a damaged record: zeros, or nothing where the length may vary. */
dr_status dr_blank_column(const dr_column *column, dr_element **out, dr_error *err);
/* For a parser that is a guess: the name of a feature in the record that it has no column for, or NULL. */
const dr_bytes *dr_unpack_find_unknown(const dr_unpacker *unpacker, const dr_parser *parser);

/* All of the above for one record. Unknown features are added to the dict. */
dr_status dr_unpack_record(dr_unpacker *unpacker, const dr_parser *parser, const dr_record *record, dr_element **out,
                           dr_error *err);
void dr_unpacker_free(dr_unpacker *unpacker);
