/* Writes dicts of arrays into a new folder of shards, with their indexes and sidecars. */
#include <detrec/store_writer.h>

#include <unistd.h>

#include "io/file.h"
#include "io/output.h"
#include "record/framing.h"
#include "record/index.h"
#include "store/dict_example.h"
#include "store/manifest.h"
#include "store/tfr_config.h"

enum { SHARD_BYTES = 256 << 20 };

struct dr_store_writer {
    dr_store_writer_options options;
    dr_path path, unfinished;
    dr_temporary claim; /* On `unfinished`, for as long as the writer is open. */
    dr_arena arena;
    dr_schema schema; /* From the first record. */
    uint64_t records;
    DR_LIST(dr_shard_entry) shards;
    dr_writer *shard; /* The last of those, while it is being written. */
    dr_index_text index;
    dr_buf payload;
};

static dr_status start_folder(dr_store_writer *w, const char *path, dr_error *err) {
    if (w->options.compression > DR_COMPRESSION_ZLIB)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: unknown compression %" PRIu64, path, w->options.compression);
    if (!w->options.compression) w->options.compression = DR_COMPRESSION_NONE;
    DR_TRY(dr_check_vacant(dr_folder_path(path).text, err));
    DR_TRY(dr_path_absolute(dr_folder_path(path).text, &w->path, err));
    DR_TRY(dr_folder_make(dr_path_parent(w->path.text).text, err));
    DR_TRY(dr_temporary_claim(&w->claim, w->path.text, &w->unfinished, err));
    DR_TRY(dr_remove(w->unfinished.text, err)); /* A killed writer's may have outlived its hidden claim. */
    return dr_folder_make(dr_path_join(w->unfinished.text, DR_INDEX_FOLDER).text, err);
}

dr_status dr_store_writer_open(const char *path, const dr_store_writer_options *options, dr_store_writer **out,
                               dr_error *err) {
    dr_store_writer *writer = calloc(1, sizeof *writer);
    *out = writer;
    if (!writer) return dr_fail_nomem(err);
    dr_status st = dr_copy_options(&writer->options, sizeof writer->options, options, err);
    if (st == DR_OK) st = start_folder(writer, path, err);
    if (st != DR_OK) {
        dr_store_writer_free(writer);
        *out = NULL;
    }
    return st;
}

static dr_status adopt_schema(dr_store_writer *w, const dr_element *dict, dr_error *err) {
    dr_field *fields = dr_arena_alloc(&w->arena, dict->part_count, sizeof *fields);
    for (size_t i = 0; fields && i < dict->part_count; i++) {
        const dr_array *array = &dict->parts[i]->array;
        fields[i] = (dr_field){.name = dr_arena_strdup(&w->arena, dict->keys[i]),
                               .stored = dr_stored_as(array, true),
                               .dtype = array->dtype,
                               .rank = array->rank};
        memcpy(fields[i].shape, array->shape, sizeof array->shape);
    }
    w->schema = (dr_schema){.fields = fields, .count = fields ? dict->part_count : 0};
    dr_schema_sort(&w->schema, &w->arena);
    return dr_arena_status(&w->arena, err);
}

static dr_status check_schema(dr_schema schema, const dr_element *dict, dr_error *err) {
    for (size_t i = 0; i < dict->part_count; i++) {
        const dr_field *field = dr_schema_find(schema, dr_bytes_of(dict->keys[i]));
        const dr_array *array = &dict->parts[i]->array;
        if (!field) return dr_fail(err, DR_ERR_ARGUMENT, "'%s' was not in the first record", dict->keys[i]);
        if (array->dtype != field->dtype || array->rank != field->rank ||
            memcmp(array->shape, field->shape, array->rank * sizeof *array->shape) != 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "'%s' is %s, but was %s in the first record", field->name,
                           dr_describe(dict->parts[i]).text,
                           dr_describe_array(field->dtype, field->rank, field->shape).text);
    }
    for (size_t i = 0; dict->part_count < schema.count && i < schema.count; i++)
        if (!dr_element_find(dict, schema.fields[i].name))
            return dr_fail(err, DR_ERR_ARGUMENT, "'%s' is missing, but was in the first record", schema.fields[i].name);
    return DR_OK;
}

static dr_path last_shard_path(const dr_store_writer *w) {
    return dr_path_join(w->unfinished.text, w->shards.items[w->shards.count - 1].name);
}

static dr_status start_shard(dr_store_writer *w, dr_error *err) {
    dr_shard_entry *entry = DR_PUSH(&w->shards);
    if (!entry) return dr_fail_nomem(err);
    entry->name = dr_arena_printf(&w->arena, "data_shard_%05zu.tfrecord", w->shards.count - 1);
    DR_TRY(dr_arena_status(&w->arena, err));
    dr_buf_clear(&w->index.text);
    w->index.records = w->index.offset = 0;
    return dr_writer_open(last_shard_path(w).text, w->options.compression, &w->shard, err);
}

static dr_status finish_shard(dr_store_writer *w, dr_error *err) {
    dr_shard_entry *entry = &w->shards.items[w->shards.count - 1];
    DR_TRY(dr_writer_commit(w->shard, err));
    dr_writer_free(w->shard);
    w->shard = NULL;
    entry->records = w->index.records;
    DR_TRY(dr_file_size(last_shard_path(w).text, &entry->bytes, err));
    return dr_file_save(dr_index_path(last_shard_path(w).text).text, &w->index.text, err);
}

static dr_status append(dr_store_writer *w, const dr_element *dict, dr_error *err) {
    w->records++;
    if (w->records == 1) DR_TRY(adopt_schema(w, dict, err));
    DR_TRY(dr_encode_dict(dict, true, &w->payload, err));
    if (!w->shard) DR_TRY(start_shard(w, err));
    DR_TRY(dr_writer_write(w->shard, w->payload.data, w->payload.size, err));
    dr_index_add(&w->index, w->payload.size + DR_RECORD_OVERHEAD);
    bool full =
        w->options.shard_records ? w->index.records == w->options.shard_records : w->index.offset >= SHARD_BYTES;
    return full ? finish_shard(w, err) : DR_OK;
}

static void abandon(dr_store_writer *w) {
    dr_writer_free(w->shard);
    w->shard = NULL;
    if (w->claim.process == getpid()) dr_remove(w->unfinished.text, NULL);
    dr_temporary_discard(&w->claim);
}

static dr_status check_open(const dr_store_writer *w, dr_error *err) {
    if (!w->claim.path) return dr_fail(err, DR_ERR_ARGUMENT, "the writer is committed already, or has failed");
    return dr_temporary_check_owner(&w->claim, w->path.text, err);
}

dr_status dr_store_writer_write(dr_store_writer *writer, const dr_element *dict, dr_error *err) {
    DR_TRY(check_open(writer, err));
    dr_status st = dr_check_dict(dict, err);
    if (st == DR_OK && writer->records > 0) st = check_schema(writer->schema, dict, err);
    if (st != DR_OK) return dr_fail_within(err, st, "%s: record %" PRIu64, writer->path.text, writer->records);
    st = append(writer, dict, err);
    if (st != DR_OK) abandon(writer);
    return st;
}

static dr_status publish(dr_store_writer *w, dr_error *err) {
    if (w->shard) DR_TRY(finish_shard(w, err));
    dr_json json = {.out = &w->payload};
    dr_buf_clear(&w->payload);
    dr_json_map_block(&json, NULL);
    dr_manifest manifest = {.layout = "arrays",
                            .compression = w->options.compression,
                            .schema = w->schema,
                            .shards = w->shards.items,
                            .shard_count = w->shards.count};
    dr_manifest_write(&manifest, &json);
    dr_json_close(&json);
    DR_TRY(dr_file_save(dr_path_join(w->unfinished.text, DR_MANIFEST_NAME).text, &w->payload, err));
    dr_buf_clear(&w->payload);
    dr_tfr_config_write(w->schema, w->records, &w->payload);
    DR_TRY(dr_file_save(dr_path_join(w->unfinished.text, DR_TFR_CONFIG_NAME).text, &w->payload, err));
    DR_TRY(dr_folder_sync(dr_path_join(w->unfinished.text, DR_INDEX_FOLDER).text, err));
    return dr_folder_publish(w->unfinished.text, w->path.text, NULL, DR_MANIFEST_NAME, err);
}

dr_status dr_store_writer_commit(dr_store_writer *writer, dr_error *err) {
    DR_TRY(check_open(writer, err));
    dr_status st = publish(writer, err);
    abandon(writer);
    return st;
}

void dr_store_writer_free(dr_store_writer *writer) {
    if (!writer) return;
    abandon(writer);
    free(writer->shards.items);
    dr_buf_free(&writer->index.text);
    dr_buf_free(&writer->payload);
    dr_arena_free(&writer->arena);
    free(writer);
}
