/* Records at URLs, asked for before the threads that need them come to them. Neighbouring records share a request, and
 * what is asked for and not yet taken is bounded in bytes. One thread plans, and any may take. */
#pragma once

#include "record/position.h"

typedef struct dr_prefetch dr_prefetch;

dr_status dr_prefetch_new(dr_prefetch **out, dr_error *err);
void dr_prefetch_free(dr_prefetch *prefetch); /* Accepts NULL. */

/* Plans one reading of a record, unless that lies elsewhere than at a URL. Steps count up. */
dr_status dr_prefetch_add(dr_prefetch *prefetch, const dr_record *record, uint64_t step, dr_error *err);
/* Whether it could use more of a plan. */
bool dr_prefetch_has_room(dr_prefetch *prefetch);
/* Sends what the bound allows. Unless the plan `is_whole`, the last request waits for its neighbours. */
void dr_prefetch_start(dr_prefetch *prefetch, bool is_whole);
/* Copies a record with its framing, once that has come. DR_END if it is not planned. */
dr_status dr_prefetch_take(dr_prefetch *prefetch, const dr_record *record, uint8_t *framed, dr_error *err);
/* Drops what the steps before this one have left unused. */
void dr_prefetch_expire(dr_prefetch *prefetch, uint64_t step);
