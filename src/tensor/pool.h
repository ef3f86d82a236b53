/* Large blocks of memory that come back for reuse, since fresh pages cost more than filling them does. It takes no
 * lock, so any thread may use it, before or after a fork. */
#pragma once

#include "base/common.h"

typedef struct dr_pool dr_pool;

/* NULL without memory. */
dr_pool *dr_pool_new(void);
void *dr_pool_take(dr_pool *pool, size_t size);
/* Gives a block back. That may be after its pool was closed. */
void dr_pool_give(void *memory);
/* Frees the idle blocks now, and the others as they come back. Accepts NULL. */
void dr_pool_close(dr_pool *pool);
