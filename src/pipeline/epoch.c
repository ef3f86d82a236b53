#include "pipeline/epoch.h"

#include "base/random.h"
#include "pipeline/records.h"
#include "pipeline/tfrecords.h"

enum { BUFFER_BYTES = 256 << 20, BYTES_PER_BUFFERED_RECORD = sizeof(dr_element) + sizeof(dr_record) };

typedef struct {
    dr_dataset base;
    const dr_catalog *catalog;
    size_t *order;
} permuted_dataset;

typedef struct {
    dr_stage base;
    size_t position;
    uint64_t lost_reported;
} permuted_stage;

static dr_status permuted_next_record(dr_stage *stage, dr_record *out, dr_error *err) {
    permuted_stage *s = (permuted_stage *)stage;
    const permuted_dataset *d = (const permuted_dataset *)stage->dataset;
    if (s->position < d->catalog->length) {
        *out = dr_catalog_record(d->catalog, d->order[s->position++]);
        return DR_OK;
    }
    /* Reading in order meets one failure in each file that breaks off, so this order does too. */
    if (s->lost_reported++ < d->catalog->damaged_shards) return dr_fail(err, DR_ERR_CORRUPT, "%s", d->catalog->damage);
    return DR_END;
}

static void permuted_destroy(dr_dataset *dataset) { free(((permuted_dataset *)dataset)->order); }

static const dr_operation permuted_operation = {sizeof(permuted_dataset), sizeof(permuted_stage),
                                                .destroy = permuted_destroy, .next = dr_next_from_record,
                                                .next_record = permuted_next_record};

static dr_status shuffle_streams(const dr_catalog *catalog, const size_t *order, dr_random *random, dr_dataset **out,
                                 dr_error *err) {
    dr_shuffle_options options = {sizeof options, (int64_t)(dr_random_next(random) >> 1), .has_seed = 1};
    size_t records = BUFFER_BYTES / (catalog->largest_seen + BYTES_PER_BUFFERED_RECORD) + 1;
    DR_TRY(dr_dataset_of_shards(catalog, order, out, err));
    dr_status st = dr_dataset_shuffle(out, (int64_t)records, &options, err);
    if (st != DR_OK) dr_dataset_free(*out), *out = NULL;
    return st;
}

dr_status dr_dataset_shuffled_epoch(const dr_catalog *catalog, uint64_t seed, uint64_t epoch, dr_dataset **out,
                                    dr_error *err) {
    size_t count = catalog->any_compressed ? catalog->shard_count : catalog->length;
    size_t *order = calloc(count + 1, sizeof *order);
    *out = NULL;
    if (!order) return dr_fail_nomem(err);
    dr_random random = dr_random_make(seed, epoch);
    for (size_t i = 0; i < count; i++) order[i] = i;
    dr_random_shuffle(&random, order, count, sizeof *order);
    permuted_dataset draft = {{&permuted_operation, (int64_t)count}, catalog, order};
    dr_status st = catalog->any_compressed ? shuffle_streams(catalog, order, &random, out, err)
                                           : dr_element_new_spec(DR_BYTES, 0, NULL, &draft.base.spec, err);
    if (draft.base.spec) return dr_dataset_make(&draft.base, NULL, 0, out, err);
    free(order);
    return st;
}
