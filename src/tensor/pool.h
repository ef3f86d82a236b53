/* Large blocks of memory that come back for reuse, since fresh pages cost more than filling them does. It takes no
 * lock, so any thread may use it, before or after a fork. */
#pragma once

#include <detrec/iterator.h>

#include "base/common.h"

typedef struct dr_pool dr_pool;

/* NULL without memory. With an `allocator`, whose closure it takes over, it keeps no idle blocks: only the owner of
 * such memory knows when it is free. */
dr_pool *dr_pool_new(const dr_allocator *allocator);
void *dr_pool_take(dr_pool *pool, size_t size);
/* The allocator's handle for a block, or NULL. */
void *dr_pool_handle(const void *memory);
/* Gives a block back. That may be after its pool was closed. */
void dr_pool_give(void *memory);
/* Frees the idle blocks now, and the others as they come back. Accepts NULL. */
void dr_pool_close(dr_pool *pool);
