/* Counts and indexes the records of stores, and finds their schema. */
#include "store/catalog.h"

#include "base/limits.h"
#include "io/lookups.h"
#include "io/upcoming.h"
#include "store/sample.h"
#include "tensor/dtype.h"

enum { SCAN_STEP = 256 };

static dr_status scan_shard(dr_poll poll, dr_reader *reader, dr_shard *shard, dr_error *err) {
    dr_status st = DR_OK;
    while (st == DR_OK) {
        DR_TRY(dr_poll_check(poll, err));
        st = dr_offsets_scan(reader, SCAN_STEP, &shard->offsets, err);
        if (!shard->is_compressed) continue;
        shard->records += shard->offsets.ends.count;
        shard->offsets.ends.count = 0;
    }
    return st == DR_END ? DR_OK : st;
}

/* One store's shards, as they are counted. */
typedef struct {
    const dr_store *store;
    dr_poll poll;
    dr_upcoming upcoming; /* Used only for those that have to be read. */
    size_t scanned_end;
} counter;

static dr_status scan_file(const dr_catalog *c, counter *n, dr_shard *shard, dr_error *err) {
    const dr_store *store = n->store;
    size_t number = (size_t)(shard->file - store->pins);
    /* One shard without an index says nothing of the next. */
    bool is_second = number > 0 && number == n->scanned_end;
    dr_pin file = is_second ? dr_upcoming_pin(&n->upcoming, store->pins, store->files.count, number) : *shard->file;
    n->scanned_end = number + 1;
    dr_reader *reader;
    DR_TRY(dr_reader_open_pinned(&file, &c->options, &reader, err));
    dr_status st = scan_shard(n->poll, reader, shard, err);
    dr_reader_free(reader);
    return st;
}

/* `listed` is what detrec.json says of the shard, or NULL. */
static dr_status count_records(const dr_catalog *c, counter *n, const dr_shard_entry *listed, dr_shard *shard,
                               dr_error *err) {
    dr_reader *reader;
    if (dr_pin_is_stream(shard->file))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: only a regular file can be indexed; read it as a stream",
                       shard->file->name);
    DR_TRY(dr_reader_open_pinned(shard->file, &c->options, &reader, err));
    shard->is_compressed = dr_reader_compression(reader) != DR_COMPRESSION_NONE;
    dr_reader_free(reader);
    dr_status st = DR_OK;
    if (shard->is_compressed && listed)
        shard->records = listed->records; /* Counting would inflate it all, so this is checked as it is read. */
    else if (shard->is_compressed || !dr_offsets_load(shard->file->name, c->options.max_record_bytes, &shard->offsets))
        st = scan_file(c, n, shard, err);
    if (!shard->is_compressed) shard->records = shard->offsets.ends.count;
    return st;
}

static dr_status add_shard(dr_catalog *c, counter *n, const dr_shard_entry *listed, dr_shard *shard, dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add(&c->paths, shard->file->name, &number, err));

    if (listed && shard->is_unwritten) shard->records = listed->records;
    dr_status st = shard->is_unwritten ? DR_OK : count_records(c, n, listed, shard, err);
    shard->first = c->length;
    c->length += shard->records;
    c->any_compressed |= shard->is_compressed;
    c->any_remote |= shard->file->remote.site != NULL;
    if (st == DR_ERR_CORRUPT) {
        c->damaged_shards++;
        if (!c->damage) c->damage = strdup(err->message);
        return c->damage ? DR_OK : dr_fail_nomem(err);
    }
    if (st == DR_OK && listed && listed->records != shard->records)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: holds %" PRIu64 " records, but " DR_MANIFEST_NAME " says %" PRIu64,
                       shard->file->name, shard->records, listed->records);
    return st;
}

static dr_status add_store(dr_catalog *c, dr_poll poll, const dr_store *store, size_t number, dr_error *err) {
    uint64_t first = c->length;
    counter n = {.store = store, .poll = poll};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < store->files.count; i++) {
        dr_shard *shard = &c->shards[c->shard_count++];
        *shard = (dr_shard){.file = &store->pins[i], .store = number, .is_unwritten = store->is_unwritten};
        st = add_shard(c, &n, store->manifest.document ? &store->manifest.shards[i] : NULL, shard, err);
    }
    dr_upcoming_free(&n.upcoming);
    DR_TRY(st);
    return c->damage ? DR_OK : dr_store_check_length(store, c->length - first, err);
}

typedef struct {
    dr_guess *guess;
    dr_example *example;
} guesser;

static dr_status add_to_guess(void *context, dr_bytes payload, dr_error *err) {
    const guesser *g = context;
    dr_status st = dr_example_parse(g->example, payload, err);
    if (st == DR_OK) st = dr_guess_from(g->guess, g->example, err);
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

static bool have_one_schema(const dr_store *const *stores, size_t count) {
    dr_schema first = stores[0]->schema;
    for (size_t i = 1; i < count; i++) {
        if (stores[i]->schema.count != first.count) return false;
        for (size_t k = 0; k < first.count; k++)
            if (!dr_schema_has(stores[i]->schema, &first.fields[k])) return false;
    }
    return first.count > 0;
}

static dr_status find_schema(dr_catalog *c, const dr_store *const *stores, size_t count, dr_error *err) {
    c->schema = c->store->schema;
    c->schema_is_guess = !have_one_schema(stores, count);
    if (!c->schema_is_guess) return check_shapes(c, err);
    guesser g = {.guess = &c->guess};
    dr_sample_budget budget = DR_USUAL_SAMPLE;
    dr_status st = dr_example_new(&g.example, err);
    for (size_t i = 0; st == DR_OK && i < count; i++)
        st = dr_store_sample(stores[i], &c->options, &budget, add_to_guess, &g, err);
    dr_example_free(g.example);
    c->schema = dr_guess_schema(&c->guess);
    return st;
}

static dr_status fill_catalog(dr_catalog *c, const dr_store *const *stores, size_t count,
                              const dr_reader_options *options, dr_poll poll, dr_error *err) {
    DR_TRY(dr_copy_options(&c->options, sizeof c->options, options, err));
    c->options.struct_size = sizeof c->options;
    if (!c->options.max_record_bytes) c->options.max_record_bytes = (uint64_t)DR_DEFAULT_LIMITS.record_bytes;
    size_t files = 0;
    for (size_t i = 0; i < count; i++) files += stores[i]->files.count;
    c->shards = calloc(files + 1, sizeof *c->shards);
    if (!c->shards) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++)
        if (stores[i]->manifest.compression <= DR_COMPRESSION_NONE) dr_store_expect_indexes(stores[i]);
    for (size_t i = 0; i < count; i++) DR_TRY(add_store(c, poll, stores[i], i, err));
    return find_schema(c, stores, count, err);
}

dr_status dr_catalog_of_stores(const dr_store *const *stores, size_t count, const dr_reader_options *options,
                               dr_poll poll, dr_catalog **out, dr_error *err) {
    dr_error unwanted;
    dr_catalog *catalog = malloc(sizeof *catalog);
    *out = NULL;
    if (!catalog) return dr_fail_nomem(err);
    *catalog = (dr_catalog){.store = stores[0]};
    dr_lookups lookups;
    dr_lookups_begin(&lookups, poll);
    dr_status st =
        dr_lookups_end(&lookups, fill_catalog(catalog, stores, count, options, poll, err ? err : &unwanted), err);
    if (st == DR_OK)
        *out = catalog;
    else
        dr_catalog_free(catalog);
    return st;
}

dr_status dr_catalog_open(const char *path, const dr_reader_options *options, bool (*should_cancel)(void *data),
                          void *data, dr_catalog **out, dr_error *err) {
    dr_store *store;
    dr_lookups lookups;
    dr_canceller canceller = {.should_cancel = should_cancel, .data = data};
    *out = NULL;
    dr_lookups_begin(&lookups, dr_poll_of(&canceller));
    dr_status st = dr_store_open(path, &store, err);
    if (st == DR_OK)
        st = dr_catalog_of_stores(&(const dr_store *){store}, 1, options, dr_poll_of(&canceller), out, err);
    st = dr_lookups_end(&lookups, st, err);
    if (*out)
        (*out)->own_store = store;
    else
        dr_store_free(store);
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
        if (catalog->shards[middle].first <= index)
            low = middle;
        else
            high = middle;
    }
    return &catalog->shards[low];
}

dr_record dr_catalog_record(const dr_catalog *catalog, uint64_t index) {
    const dr_shard *shard = dr_catalog_shard_of(catalog, index);
    if (shard->is_unwritten) return (dr_record){.file = shard->file, .number = index - shard->first};
    dr_record record = dr_offsets_record(&shard->offsets, shard->file, index - shard->first);
    record.check_crc = !catalog->options.skip_payload_crc;
    return record;
}

const dr_shard *dr_catalog_shard_with(const dr_catalog *catalog, const dr_record *record) {
    uint32_t number = 0;
    dr_names_find(&catalog->paths, record->file->name, &number);
    return &catalog->shards[number];
}

void dr_catalog_free(dr_catalog *catalog) {
    if (!catalog) return;
    for (size_t i = 0; i < catalog->shard_count; i++) free(catalog->shards[i].offsets.ends.items);
    free(catalog->shards);
    free(catalog->damage);
    dr_names_free(&catalog->paths);
    dr_guess_free(&catalog->guess);
    dr_store_free(catalog->own_store);
    free(catalog);
}
