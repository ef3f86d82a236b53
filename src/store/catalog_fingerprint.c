/* The number by which a saved state knows its data. Saved states hold it, so what goes into it must not change. */
#include <xxhash.h>

#include "io/lookups.h"
#include "store/catalog.h"

enum { END_BYTES = 4096 };

static uint64_t last_bytes_offset(uint64_t size) { return size - DR_MIN(size, END_BYTES); }

/* The end of a file has the checksum of its last record, which so counts in whole. */
static dr_status mix_ends(const dr_pin *pin, uint64_t *hash, dr_error *err) {
    dr_file *file;
    uint8_t bytes[END_BYTES];
    DR_TRY(dr_pin_open(pin, &file, err));
    uint64_t size = dr_file_length(file);
    dr_status st = DR_OK;
    for (int end = 0; st == DR_OK && end < 2; end++) {
        size_t got;
        st = dr_file_read_at(file, end ? last_bytes_offset(size) : 0, bytes, sizeof bytes, &got, err);
        *hash = XXH3_64bits_withSeed(bytes, got, *hash + size);
    }
    dr_file_close(file);
    return st;
}

void dr_store_expect_fingerprint(const dr_store *store) {
    for (const dr_pin *pin = store->pins; pin < store->pins + store->files.count; pin++)
        dr_expect_range(pin, last_bytes_offset(pin->stamp.size), END_BYTES);
}

static uint64_t mix_value(const dr_value *value, uint64_t hash) {
    DR_EACH(child, value) { hash = mix_value(child, hash); }
    return value ? XXH3_64bits_withSeed(value->text, strlen(value->text), hash) : hash;
}

dr_status dr_catalog_fingerprint(const dr_catalog *catalog, const dr_store *const *stores, uint64_t *out,
                                 dr_error *err) {
    *out = 0;
    for (const dr_shard *shard = catalog->shards; shard < catalog->shards + catalog->shard_count; shard++) {
        /* Of several folders of records, only the files count. */
        bool is_alone = shard == catalog->shards && catalog->shards[catalog->shard_count - 1].store == 0;
        if (is_alone || shard->is_unwritten)
            *out = mix_value(dr_value_get(stores[shard->store]->manifest.document, "fingerprint"), *out);
        *out = XXH3_64bits_withSeed(shard->offsets.ends.items, shard->offsets.ends.count * sizeof(uint64_t),
                                    *out + shard->records);
        if (!shard->is_unwritten) DR_TRY(mix_ends(shard->file, out, err));
    }
    return DR_OK;
}
