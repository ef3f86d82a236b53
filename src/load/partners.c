/* A ring of shared pictures, each of which is read on demand under its own lock. */
#include "load/partners.h"

struct dr_shared_picture {
    atomic_size_t references;
    uint64_t epoch, position;
    dr_record record;
    size_t window_number;
    dr_pool *pool;
    pthread_mutex_t lock;           /* Guards all below. */
    dr_shared_picture *whole;       /* Of a window in an ordered pass, until it is cut from that. */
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
    dr_shared_picture_release(&partners->last_whole);
    free((void *)partners->ring);
    dr_pool_close(partners->pool);
}

/* The positions that a frame's partners come from, which lie `world_size` apart. */
typedef struct {
    uint64_t first, length;
} partner_range;

static partner_range range_for(size_t window, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size) {
    uint64_t first_of_rank = position % world_size, turn = position / world_size;
    uint64_t frame_count = dr_epoch_items(epoch->catalog, epoch->sampling);
    uint64_t length = DR_MIN(window, (frame_count - first_of_rank - 1) / world_size + 1);
    return (partner_range){.first = first_of_rank + (turn < length ? 0 : turn - length + 1) * world_size,
                           .length = length};
}

dr_random dr_row_random(const dr_epoch_reader *epoch, uint64_t item) {
    return dr_random_make(dr_random_make(epoch->seed, epoch->epoch).state, item);
}

size_t dr_partners_draw(const dr_recipe *recipe, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                        dr_random *random, dr_tiles *tiles, uint64_t positions[DR_MOST_TILES]) {
    *tiles = (dr_tiles){.count = 1};
    positions[0] = position;
    if (!recipe->window) return 1;
    recipe->kind->count_tiles(recipe, random, tiles);
    partner_range range = range_for((size_t)recipe->window, epoch, position, world_size);
    size_t count = tiles->count + tiles->blended_count;
    for (size_t i = 1; i < count; i++) positions[i] = range.first + dr_random_below(random, range.length) * world_size;
    return count;
}

static dr_status replace(dr_shared_picture **slot, dr_shared_picture fresh, dr_error *err) {
    dr_shared_picture_release(slot);
    *slot = malloc(sizeof **slot);
    if (!*slot) return dr_fail_nomem(err);
    **slot = fresh;
    (*slot)->references = 1;
    (*slot)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return DR_OK;
}

/* A whole picture's `position` is the number of its record. */
static dr_status share_whole(dr_partners *partners, uint64_t record, dr_shared_picture *window, dr_error *err) {
    if (!partners->last_whole || partners->last_whole->position != record)
        DR_TRY(replace(&partners->last_whole, (dr_shared_picture){.position = record, .record = window->record}, err));
    window->whole = partners->last_whole;
    window->whole->references++;
    return DR_OK;
}

static dr_shared_picture **slot_of(const dr_partners *partners, uint64_t position, uint64_t world_size) {
    return &partners->ring[position / world_size % partners->length];
}

static dr_status enter(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                       dr_error *err) {
    dr_shared_picture **slot = slot_of(partners, position, world_size);
    if (*slot && (*slot)->epoch == epoch->epoch && (*slot)->position == position) return DR_OK;
    dr_sample sample = dr_epoch_sample(epoch, position);
    dr_shared_picture fresh = {.epoch = epoch->epoch,
                               .position = position,
                               .record = dr_catalog_record(epoch->catalog, sample.record),
                               .window_number = sample.window_number,
                               .pool = partners->pool};
    DR_TRY(replace(slot, fresh, err));
    return sample.window_number && !epoch->shuffle ? share_whole(partners, sample.record, *slot, err) : DR_OK;
}

dr_status dr_partners_line_up(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position,
                              uint64_t world_size, dr_error *err) {
    partner_range range = range_for(partners->length, epoch, position, world_size);
    for (uint64_t i = 0; i < range.length; i++)
        DR_TRY(enter(partners, epoch, range.first + i * world_size, world_size, err));
    return DR_OK;
}

dr_status dr_partners_take(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                           dr_shared_picture **out, dr_error *err) {
    DR_TRY(enter(partners, epoch, position, world_size, err));
    *out = *slot_of(partners, position, world_size);
    (*out)->references++;
    return DR_OK;
}

/* A failure is not kept: whoever needs the picture next meets it again. */
static dr_status read_picture(dr_shared_picture *shared, dr_picture_reader *reader, const dr_recipe *recipe,
                              dr_error *err) {
    const dr_load_picture *picture;
    DR_TRY(shared->whole ? dr_shared_picture_get(shared->whole, reader, recipe, &picture, err)
                         : dr_picture_read(reader, &shared->record, recipe, &picture, err));
    DR_TRY(dr_picture_cut(&reader->cutter, shared->window_number, &picture, err));
    if (picture == &reader->picture || shared->window_number)
        DR_TRY(dr_picture_keep(picture, shared->pool, &shared->own, err));
    dr_shared_picture_release(&shared->whole);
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
    dr_shared_picture_release(&released->whole);
    dr_kept_picture_free(released->own);
    pthread_mutex_destroy(&released->lock);
    free(released);
}
