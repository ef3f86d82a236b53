/* The order in which `rect` batches take the frames, so that each batch holds pictures of like proportions. */
#pragma once

#include "load/load.h"

/* Sorts the set's frames by height over width, into the plan's arena. It reads every record, but decodes none. */
dr_status dr_aspect_order(dr_load *load, size_t threads, const size_t **out, dr_error *err);
