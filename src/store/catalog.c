#include "store/catalog.h"

#include "base/limits.h"
#include "tensor/dtype.h"

enum { SCAN_STEP = 256, SAMPLE_RECORDS = 1000, SAMPLE_BYTES = 16 << 20 };

typedef struct {
    dr_catalog *catalog;
    bool (*should_cancel)(void *data);
    void *data;
} opening;

static dr_status scan_shard(const opening *o, dr_reader *reader, dr_shard *shard, dr_error *err) {
    dr_status st = DR_OK;
    while (st == DR_OK) {
        if (o->should_cancel && o->should_cancel(o->data)) return dr_fail(err, DR_ERR_CANCELLED, "cancelled");
        st = dr_offsets_scan(reader, SCAN_STEP, &shard->offsets, err);
        if (shard->is_compressed) shard->records += shard->offsets.ends.count, shard->offsets.ends.count = 0;
    }
    return st == DR_END ? DR_OK : st;
}

/* `listed` is what detrec.json says of the shard, or NULL. */
static dr_status count_records(const opening *o, const dr_shard_entry *listed, dr_shard *shard, dr_error *err) {
    const dr_catalog *c = o->catalog;
    dr_reader *reader;
    uint64_t size;
    DR_TRY(dr_file_size(shard->path, &size, err));
    if (!dr_is_file(shard->path))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: only a regular file can be indexed; read it as a stream",
                       shard->path);
    DR_TRY(dr_reader_open(shard->path, &c->options, &reader, err));
    shard->is_compressed = dr_reader_compression(reader) != DR_COMPRESSION_NONE;
    dr_status st = DR_OK;
    if (shard->is_compressed && listed)
        shard->records = listed->records; /* Counting would inflate it all, so this is checked as it is read. */
    else if (shard->is_compressed || !dr_offsets_load(shard->path, c->options.max_record_bytes, &shard->offsets))
        st = scan_shard(o, reader, shard, err);
    dr_reader_free(reader);
    if (!shard->is_compressed) shard->records = shard->offsets.ends.count;
    return st;
}

static dr_status add_shard(const opening *o, const dr_shard_entry *listed, dr_shard *shard, dr_error *err) {
    dr_catalog *c = o->catalog;
    dr_status st = count_records(o, listed, shard, err);
    shard->first = c->length;
    c->length += shard->records;
    c->any_compressed |= shard->is_compressed;
    if (st == DR_ERR_CORRUPT) {
        c->damaged_shards++;
        if (!c->damage) c->damage = strdup(err->message);
        return c->damage ? DR_OK : dr_fail_nomem(err);
    }
    if (st == DR_OK && listed && listed->records != shard->records)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: holds %" PRIu64 " records, but " DR_MANIFEST_NAME " says %" PRIu64,
                       shard->path, shard->records, listed->records);
    return st;
}

/* Records that cannot be read are passed over here, and reported to whoever comes to read them. */
static dr_status sample_records(dr_catalog *c, dr_example *example, dr_error *err) {
    size_t records = 0, bytes = 0;
    dr_status st = DR_OK;
    for (size_t i = 0; st != DR_ERR_NOMEM && i < c->shard_count && records < SAMPLE_RECORDS && bytes < SAMPLE_BYTES;
         i++) {
        dr_reader *reader;
        dr_bytes payload;
        DR_TRY(dr_reader_open(c->shards[i].path, &c->options, &reader, err));
        while (records < SAMPLE_RECORDS && bytes < SAMPLE_BYTES &&
               (st = dr_reader_next(reader, &payload, err)) != DR_END) {
            records++, bytes += payload.size;
            if (st == DR_OK && (st = dr_example_parse(example, payload, err)) == DR_OK)
                st = dr_guess_from(&c->guess, example, err);
            if (st == DR_ERR_NOMEM) break;
        }
        dr_reader_free(reader);
    }
    return st == DR_ERR_NOMEM ? st : DR_OK;
}

/* Batches are allocated by a sidecar's shapes, before any record has been seen. */
static dr_status check_shapes(const dr_catalog *c, dr_error *err) {
    uint64_t room = c->options.max_record_bytes;
    for (const dr_field *field = c->schema.fields; field < c->schema.fields + c->schema.count; field++) {
        size_t bytes;
        bool least_is_a_byte = field->dtype == DR_BYTES || field->stored == DR_FEATURE_INT64;
        if (!dr_array_bytes(least_is_a_byte ? DR_UINT8 : field->dtype, field->shape, field->rank, &bytes)) continue;
        if (bytes > room)
            return dr_fail(err, DR_ERR_CORRUPT, "%s: with '%s', a record is over the limit of %" PRIu64 " bytes",
                           c->store->sidecar, field->name, c->options.max_record_bytes);
        room -= bytes;
    }
    return DR_OK;
}

static dr_status find_schema(dr_catalog *c, dr_error *err) {
    c->schema = c->store->schema;
    c->schema_is_guess = c->schema.count == 0;
    if (!c->schema_is_guess) return check_shapes(c, err);
    dr_example *example;
    DR_TRY(dr_example_new(&example, err));
    dr_status st = sample_records(c, example, err);
    dr_example_free(example);
    c->schema = dr_guess_schema(&c->guess);
    return st;
}

static dr_status fill_catalog(const opening *o, const char *path, const dr_reader_options *options, dr_error *err) {
    dr_catalog *c = o->catalog;
    DR_TRY(dr_copy_options(&c->options, sizeof c->options, options, err));
    c->options.struct_size = sizeof c->options;
    if (!c->options.max_record_bytes) c->options.max_record_bytes = (uint64_t)DR_DEFAULT_LIMITS.record_bytes;
    DR_TRY(dr_store_open(path, &c->store, err));
    c->shards = calloc(c->store->files.count + 1, sizeof *c->shards);
    if (!c->shards) return dr_fail_nomem(err);
    for (size_t i = 0; i < c->store->files.count; i++) {
        c->shards[c->shard_count++].path = c->store->files.names[i];
        DR_TRY(dr_names_add(&c->paths, c->shards[i].path, &(uint32_t){0}, err));
        DR_TRY(add_shard(o, c->store->manifest.document ? &c->store->manifest.shards[i] : NULL, &c->shards[i], err));
    }
    if (!c->damage) DR_TRY(dr_store_check_length(c->store, c->length, err));
    return find_schema(c, err);
}

dr_status dr_catalog_open(const char *path, const dr_reader_options *options, bool (*should_cancel)(void *data),
                          void *data, dr_catalog **out, dr_error *err) {
    dr_error unwanted;
    dr_catalog *catalog = *out = calloc(1, sizeof *catalog);
    if (!catalog) return dr_fail_nomem(err);
    atomic_init(&catalog->references, 1);
    dr_status st = fill_catalog(&(opening){catalog, should_cancel, data}, path, options, err ? err : &unwanted);
    if (st != DR_OK) dr_catalog_free(catalog), *out = NULL;
    return st;
}

const dr_store *dr_catalog_store(const dr_catalog *catalog) { return catalog->store; }

const dr_field *dr_catalog_schema(const dr_catalog *catalog, size_t *count) {
    *count = catalog->schema.count;
    return catalog->schema.fields;
}

const dr_shard *dr_catalog_shard_of(const dr_catalog *catalog, uint64_t index) {
    size_t low = 0;
    for (size_t high = catalog->shard_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(catalog->shards[middle].first <= index ? &low : &high) = middle;
    }
    return &catalog->shards[low];
}

dr_record dr_catalog_record(const dr_catalog *catalog, uint64_t index) {
    const dr_shard *shard = dr_catalog_shard_of(catalog, index);
    dr_record record = dr_offsets_record(&shard->offsets, shard->path, index - shard->first);
    record.check_crc = !catalog->options.skip_payload_crc;
    return record;
}

uint64_t dr_catalog_index_of(const dr_catalog *catalog, const dr_record *record) {
    uint32_t number = 0;
    dr_names_find(&catalog->paths, record->path, &number);
    return catalog->shards[number].first + record->number;
}

dr_catalog *dr_catalog_retain(dr_catalog *catalog) {
    atomic_fetch_add(&catalog->references, 1);
    return catalog;
}

void dr_catalog_free(dr_catalog *catalog) {
    if (!catalog || atomic_fetch_sub(&catalog->references, 1) != 1) return;
    for (size_t i = 0; i < catalog->shard_count; i++) free(catalog->shards[i].offsets.ends.items);
    free(catalog->shards);
    free(catalog->damage);
    dr_names_free(&catalog->paths);
    dr_guess_free(&catalog->guess);
    dr_store_free(catalog->store);
    free(catalog);
}
