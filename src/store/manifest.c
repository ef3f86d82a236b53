/* Writes and reads detrec.json. */
#include "store/manifest.h"

#include "frame/option_keys.h"
#include "frame/target_options.h"
#include "io/file.h"
#include "record/stream.h"
#include "text/json_read.h"

uint64_t dr_manifest_length(const dr_manifest *manifest) {
    uint64_t length = 0;
    for (size_t i = 0; i < manifest->shard_count; i++) length += manifest->shards[i].records;
    return length;
}

void dr_manifest_write_frames(const dr_manifest *manifest, dr_json *json) {
    if (manifest->classes) dr_json_texts(json, "classes", manifest->classes, manifest->class_count);
    if (manifest->size[0]) dr_json_ints(json, "size", manifest->size, 2);
    if (manifest->channels) dr_json_text(json, "channels", manifest->channels);
    if (manifest->targets.stride_count) dr_target_options_write(&manifest->targets, json);
    dr_shape_schema_write(&manifest->shapes, json);
}

void dr_manifest_write(const dr_manifest *manifest, dr_json *json) {
    dr_json_int(json, "format", DR_MANIFEST_FORMAT);
    dr_json_text(json, "layout", manifest->layout);
    dr_json_count(json, "length", dr_manifest_length(manifest));
    dr_json_text(json, "compression", dr_compression_name(manifest->compression));
    dr_manifest_write_frames(manifest, json);
    dr_schema_write(manifest->schema, json);
    dr_json_list_block(json, "shards");
    for (size_t i = 0; i < manifest->shard_count; i++) {
        dr_json_map(json, NULL);
        dr_json_text(json, "name", manifest->shards[i].name);
        dr_json_count(json, "records", manifest->shards[i].records);
        dr_json_count(json, "bytes", manifest->shards[i].bytes);
        if (manifest->shards[i].fingerprint) dr_json_text(json, "fingerprint", manifest->shards[i].fingerprint);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static dr_status read_shard(const dr_value *entry, dr_shard_entry *shard, dr_error *err) {
    const dr_value *fingerprint = dr_value_get(entry, "fingerprint");
    shard->fingerprint = fingerprint ? fingerprint->text : NULL;
    DR_TRY(dr_value_member_text(entry, "name", &shard->name, err));
    if (!shard->name[0] || shard->name[0] == '.' || strchr(shard->name, '/'))
        return dr_value_fail(entry, err, DR_ERR_DATA, "'%s' is not the name of a file in the folder", shard->name);
    DR_TRY(dr_value_member_count(entry, "records", &shard->records, err));
    return dr_value_member_count(entry, "bytes", &shard->bytes, err);
}

static dr_status read_shards(const dr_value *document, dr_arena *arena, dr_manifest *out, dr_error *err) {
    const dr_value *list;
    uint64_t length;
    DR_TRY(dr_value_member(document, "shards", DR_VALUE_LIST, &list, err));
    dr_shard_entry *shards = dr_arena_alloc(arena, list->count, sizeof *shards);
    if (!shards) return dr_fail_nomem(err);
    out->shards = shards;
    DR_EACH(entry, list) { DR_TRY(read_shard(entry, &shards[out->shard_count++], err)); }
    DR_TRY(dr_value_member_count(document, "length", &length, err));
    if (length != dr_manifest_length(out))
        return dr_value_fail(document, err, DR_ERR_CORRUPT,
                             "the length is %" PRIu64 ", but the shards add up to %" PRIu64, length,
                             dr_manifest_length(out));
    return DR_OK;
}

static dr_status read_compression(const dr_value *document, dr_compression *out, dr_error *err) {
    const char *name;
    DR_TRY(dr_value_member_text(document, "compression", &name, err));
    for (*out = DR_COMPRESSION_NONE; *out <= DR_COMPRESSION_ZLIB; ++*out)
        if (dr_streq(name, dr_compression_name(*out))) return DR_OK;
    return dr_value_fail(document, err, DR_ERR_DATA, "unknown compression '%s'", name);
}

static dr_status read_frame_members(const dr_value *document, dr_arena *arena, dr_manifest *out, dr_error *err) {
    const dr_value *classes = dr_value_get(document, "classes"), *size = dr_value_get(document, "size"),
                   *channels = dr_value_get(document, "channels");
    if (classes) DR_TRY(dr_value_texts(classes, arena, &out->classes, &out->class_count, err));
    if (size) DR_TRY(dr_value_ints(size, 2, 1, DR_MAX_SIDE, out->size, err));
    if (channels) DR_TRY(dr_value_text(channels, &out->channels, err));
    DR_TRY(dr_shape_schema_read(dr_value_get(document, "shapes"), arena, &out->shapes, err));
    return dr_value_get(document, "strides") ? dr_target_options_read(document, &out->targets, err) : DR_OK;
}

static dr_status read_settings(const dr_value *settings, dr_manifest *out, dr_error *err) {
    dr_keys keys = {.map = settings, .err = err};
    out->min_visible = DR_USUAL_MIN_VISIBLE;
    out->has_tiles = dr_value_get(settings, "tile") != NULL;
    out->fit = dr_key_choice(&keys, "fit", dr_fit_names);
    dr_key_int(&keys, "max_boxes", 0, INT32_MAX, &out->max_boxes);
    dr_key_real(&keys, "min_visible", 0, 1, &out->min_visible);
    return keys.status;
}

dr_status dr_manifest_load(const char *folder, dr_arena *arena, dr_manifest *out, dr_error *err) {
    dr_value *document;
    DR_TRY(dr_json_load(dr_path_join(folder, DR_MANIFEST_NAME).text, arena, &document, err));
    return dr_manifest_read(document, arena, out, err);
}

dr_status dr_manifest_read(const dr_value *document, dr_arena *arena, dr_manifest *out, dr_error *err) {
    const dr_value *schema;
    uint64_t format;
    *out = (dr_manifest){.document = document};
    DR_TRY(dr_value_member_count(document, "format", &format, err));
    if (format != DR_MANIFEST_FORMAT)
        return dr_value_fail(document, err, DR_ERR_DATA, "format %" PRIu64 " needs a newer detrec than %s", format,
                             dr_version());
    DR_TRY(dr_value_member_text(document, "layout", &out->layout, err));
    DR_TRY(read_compression(document, &out->compression, err));
    DR_TRY(dr_value_member(document, "schema", DR_VALUE_MAP, &schema, err));
    DR_TRY(dr_schema_read(schema, arena, &out->schema, err));
    DR_TRY(read_shards(document, arena, out, err));
    DR_TRY(read_settings(dr_value_get(document, "settings"), out, err));
    return read_frame_members(document, arena, out, err);
}

dr_status dr_shard_entry_check(const dr_shard_entry *shard, const char *folder, dr_error *err) {
    dr_path path = dr_path_join(folder, shard->name);
    uint64_t size = 0;
    dr_status st = dr_file_size(path.text, &size, err);
    if (dr_is_not_found(st))
        return dr_fail(err, st == DR_ERR_NOT_FOUND ? DR_ERR_CORRUPT : st,
                       "%s: listed in " DR_MANIFEST_NAME ", but missing", path.text);
    if (st == DR_OK && size != shard->bytes)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: has %" PRIu64 " bytes, but " DR_MANIFEST_NAME " says %" PRIu64,
                       path.text, size, shard->bytes);
    return st;
}
