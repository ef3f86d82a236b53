/* A ring of shared pictures, each of which is read on demand under its own lock. */
#include "load/partners.h"

struct dr_shared_picture {
    atomic_size_t references;
    uint64_t epoch, position;
    dr_record record;
    dr_pool *pool;
    pthread_mutex_t lock;           /* Guards all below. */
    const dr_load_picture *picture; /* NULL until it has been read. */
    dr_kept_picture *own;           /* NULL if the cache has it. */
};

dr_status dr_partners_open(dr_partners *partners, size_t length, dr_error *err) {
    partners->ring = calloc(length, sizeof(dr_shared_picture *));
    if (!partners->ring) return dr_fail_nomem(err);
    partners->pool = dr_pool_new(NULL); /* Without it, pictures come from malloc(). */
    partners->length = length;
    return DR_OK;
}

void dr_partners_close(dr_partners *partners) {
    for (size_t i = 0; i < partners->length; i++) dr_shared_picture_release(&partners->ring[i]);
    free((void *)partners->ring);
    dr_pool_close(partners->pool);
}

uint64_t dr_partners_draw(const dr_partners *partners, uint64_t position, uint64_t frame_count, uint64_t world_size,
                          dr_random *random) {
    uint64_t first_of_rank = position % world_size, turn = position / world_size;
    uint64_t length = DR_MIN(partners->length, (frame_count - first_of_rank - 1) / world_size + 1);
    uint64_t first_turn = turn < length ? 0 : turn - length + 1;
    return first_of_rank + (first_turn + dr_random_below(random, length)) * world_size;
}

dr_status dr_partners_take(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                           dr_shared_picture **out, dr_error *err) {
    dr_shared_picture **slot = &partners->ring[position / world_size % partners->length];
    if (!*slot || (*slot)->epoch != epoch->epoch || (*slot)->position != position) {
        dr_shared_picture_release(slot);
        *slot = malloc(sizeof **slot);
        if (!*slot) return dr_fail_nomem(err);
        **slot = (dr_shared_picture){.references = 1,
                                     .epoch = epoch->epoch,
                                     .position = position,
                                     .record = dr_epoch_record(epoch, position),
                                     .pool = partners->pool,
                                     .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    (*slot)->references++;
    *out = *slot;
    return DR_OK;
}

/* A failure is not kept: whoever needs the picture next meets it again. */
static dr_status read_picture(dr_shared_picture *shared, dr_picture_reader *reader, const dr_recipe *recipe,
                              dr_error *err) {
    const dr_load_picture *picture;
    DR_TRY(dr_picture_read(reader, &shared->record, recipe, &picture, err));
    if (picture == &reader->picture) DR_TRY(dr_picture_keep(picture, shared->pool, &shared->own, err));
    shared->picture = shared->own ? &shared->own->base : picture;
    return DR_OK;
}

dr_status dr_shared_picture_get(dr_shared_picture *shared, dr_picture_reader *reader, const dr_recipe *recipe,
                                const dr_load_picture **out, dr_error *err) {
    pthread_mutex_lock(&shared->lock);
    dr_status st = shared->picture ? DR_OK : read_picture(shared, reader, recipe, err);
    *out = shared->picture;
    pthread_mutex_unlock(&shared->lock);
    /* The next lock's holder may be waiting for this memory. */
    dr_picture_reader_release(reader);
    return st;
}

void dr_shared_picture_release(dr_shared_picture **shared) {
    dr_shared_picture *released = *shared;
    *shared = NULL;
    if (!released || atomic_fetch_sub(&released->references, 1) != 1) return;
    dr_kept_picture_free(released->own);
    pthread_mutex_destroy(&released->lock);
    free(released);
}
