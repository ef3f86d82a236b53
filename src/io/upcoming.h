/* For a reader that goes through files at URLs one after another. A large file is read ahead by itself, but small ones
 * would each wait for the server, so the next of those are asked for whole. */
#pragma once

#include "io/pin.h"

/* Start from {0}. */
typedef struct dr_upcoming {
    struct dr_request *requests[64]; /* A ring, by the file's number. */
    size_t first, end;
    uint64_t bytes;
} dr_upcoming;

/* The pin to open file `number` with, before the next call. The numbers must rise. */
dr_pin dr_upcoming_pin(dr_upcoming *upcoming, const dr_pin *files, size_t count, size_t number);
void dr_upcoming_free(dr_upcoming *upcoming);
