/* A set of strings, each with a number that counts from 0 in order of arrival. Start from {0}. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct dr_names {
    DR_LIST(const char *) list;
    uint32_t *slots; /* Open addressing: a name's number plus one, or 0. */
    size_t slot_count;
    dr_arena arena;
} dr_names;

/* Gives the name's number, adding a copy of the name if it is new. */
dr_status dr_names_add(dr_names *names, const char *name, uint32_t *number, dr_error *err);
bool dr_names_find(const dr_names *names, const char *name, uint32_t *number);
void dr_names_free(dr_names *names);
