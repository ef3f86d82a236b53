/* Idle blocks wait in a small array of atomic pointers. */
#include "tensor/pool.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { SLOTS = 32, HUGE_PAGE = 2 << 20 };

typedef struct {
    _Alignas(16) dr_pool *pool;
    size_t capacity;
    void *handle;
} block;

struct dr_pool {
    atomic_size_t references; /* The owner, and each block that is in use. */
    atomic_bool closed;
    dr_allocator allocator;
    _Atomic(block *) idle[SLOTS];
};

static void release_closure(const dr_allocator *allocator) {
    if (allocator && allocator->closure.release) allocator->closure.release(allocator->closure.data);
}

dr_pool *dr_pool_new(const dr_allocator *allocator) {
    dr_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        release_closure(allocator);
        return NULL;
    }
    atomic_init(&pool->references, 1);
    if (allocator) pool->allocator = *allocator;
    return pool;
}

static void free_block(block *b) {
    if (b) munmap(b, sizeof *b + b->capacity);
}

/* Straight from the system, so that memory which is let go really leaves the process. */
static block *new_block(dr_pool *pool, size_t size) {
    block *b = mmap(NULL, sizeof *b + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (b == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_PAGE) madvise(b, sizeof *b + size, MADV_HUGEPAGE);
#endif
    *b = (block){.pool = pool, .capacity = size};
    return b;
}

static block *allocate_block(dr_pool *pool, size_t size) {
    void *handle = NULL;
    block *b = pool->allocator.allocate(pool->allocator.closure.data, sizeof *b + size, &handle);
    if (b) *b = (block){.pool = pool, .capacity = size, .handle = handle};
    return b;
}

void *dr_pool_handle(const void *memory) { return ((const block *)memory - 1)->handle; }

static void keep_idle(dr_pool *pool, block *b) {
    for (size_t i = 0; i < SLOTS; i++)
        if (atomic_compare_exchange_strong(&pool->idle[i], &(block *){NULL}, b)) return;
    /* All slots are full, probably of sizes that are no longer asked for, so one block is evicted. */
    free_block(atomic_exchange(&pool->idle[b->capacity / 64 % SLOTS], b));
}

void *dr_pool_take(dr_pool *pool, size_t size) {
    block *found = NULL;
    for (size_t i = 0; !found && i < SLOTS; i++) {
        block *b = atomic_load(&pool->idle[i]) ? atomic_exchange(&pool->idle[i], NULL) : NULL;
        if (b && b->capacity >= size && b->capacity / 2 <= size)
            found = b;
        else if (b && !atomic_compare_exchange_strong(&pool->idle[i], &(block *){NULL}, b))
            keep_idle(pool, b);
    }
    if (!found) found = pool->allocator.allocate ? allocate_block(pool, size) : new_block(pool, size);
    if (!found) return NULL;
    atomic_fetch_add(&pool->references, 1);
    return found + 1;
}

static void free_idle(dr_pool *pool) {
    for (size_t i = 0; i < SLOTS; i++) free_block(atomic_exchange(&pool->idle[i], NULL));
}

static void release(dr_pool *pool) {
    if (atomic_fetch_sub(&pool->references, 1) != 1) return;
    free_idle(pool);
    release_closure(&pool->allocator);
    free(pool);
}

void dr_pool_give(void *memory) {
    block *b = (block *)memory - 1;
    dr_pool *pool = b->pool;
    if (pool->allocator.allocate) {
        if (pool->allocator.release) pool->allocator.release(pool->allocator.closure.data, b->handle);
    } else if (atomic_load(&pool->closed)) {
        free_block(b);
    } else {
        keep_idle(pool, b);
    }
    release(pool);
}

void dr_pool_close(dr_pool *pool) {
    if (!pool) return;
    atomic_store(&pool->closed, true);
    free_idle(pool);
    release(pool);
}
