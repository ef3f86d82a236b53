/* The number by which a saved state knows its data. Saved states hold it, so what goes into it must not change. */
#include <unistd.h>

#include <xxhash.h>

#include "store/catalog.h"

enum { END_BYTES = 4096 };

/* The end of a file has the checksum of its last record, which so counts in whole. */
static dr_status mix_ends(const dr_pin *file, uint64_t *hash, dr_error *err) {
    int fd;
    struct stat info;
    uint8_t bytes[END_BYTES];
    DR_TRY(dr_pin_open(file, &fd, &info, err));
    uint64_t size = (uint64_t)info.st_size;
    dr_status st = DR_OK;
    for (int end = 0; st == DR_OK && end < 2; end++) {
        size_t got;
        st = dr_file_read_at(fd, file->name, end && size > END_BYTES ? size - END_BYTES : 0, bytes, sizeof bytes, &got,
                             err);
        *hash = XXH3_64bits_withSeed(bytes, got, *hash + size);
    }
    close(fd);
    return st;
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
