/* A catalog's records as dicts: all in order, or one by its number. */
#include "pipeline/ops/tfrecords.h"
#include "pipeline/parse/parse.h"
#include "pipeline/parse/unpack.h"

dr_status dr_dataset_open(dr_catalog *catalog, dr_dataset **out, dr_error *err) {
    dr_parser *parser;
    *out = NULL;
    DR_TRY(dr_parser_of_schema(catalog->schema, catalog->schema_is_guess, &parser, err));
    dr_status st = dr_dataset_of_shards(catalog, NULL, out, err);
    if (st == DR_OK) st = dr_parse_with(out, parser, dr_default_threads(), err);
    if (st != DR_OK) {
        dr_dataset_free(*out);
        *out = NULL;
    }
    dr_parser_free(parser);
    return st;
}

static dr_status read_up_to(dr_reader *reader, uint64_t number, dr_record *record, dr_error *err) {
    dr_status st;
    do st = dr_reader_locate(reader, SIZE_MAX, record, err);
    while (record->number < number && !dr_reader_ended(reader));
    if (st != DR_END) return st;
    return dr_fail(err, DR_ERR_CORRUPT, "%s: holds fewer records than its sidecar says", record->file->name);
}

dr_status dr_catalog_get(dr_catalog *catalog, uint64_t index, dr_element **out, dr_error *err) {
    *out = NULL;
    if (catalog->damage) return dr_fail(err, DR_ERR_CORRUPT, "%s", catalog->damage);
    if (index >= catalog->length)
        return dr_fail(err, DR_ERR_ARGUMENT, "no record %" PRIu64 " among %" PRIu64, index, catalog->length);
    const dr_shard *shard = dr_catalog_shard_of(catalog, index);
    dr_unpacker unpacker = {0};
    dr_reader *reader = NULL;
    dr_parser *parser;
    dr_record record;
    dr_status st = dr_parser_of_schema(catalog->schema, catalog->schema_is_guess, &parser, err);
    if (!shard->is_compressed) record = dr_catalog_record(catalog, index);
    if (st == DR_OK && shard->is_compressed) st = dr_reader_open_pinned(shard->file, &catalog->options, &reader, err);
    if (reader) st = read_up_to(reader, index - shard->first, &record, err);
    if (st == DR_OK) st = dr_unpack_record(&unpacker, parser, &record, out, err);
    dr_unpacker_free(&unpacker);
    dr_reader_free(reader);
    dr_parser_free(parser);
    return st;
}
