/* Files that stay open for all threads of a shuffled read, which would otherwise open one for nearly every record.
 * They take descriptors only from the lowest quarter of those that the process may have, so any number of readers
 * leave the rest to others. It takes no lock. */
#pragma once

#include "record/position.h"

typedef struct dr_open_files dr_open_files;

/* For about `count` files. NULL without memory, which the others accept. */
dr_open_files *dr_open_files_new(size_t count);
/* As dr_fetch(), which it falls back on for a file that is not kept open. */
dr_status dr_open_files_fetch(dr_open_files *files, dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload,
                              dr_error *err);
void dr_open_files_free(dr_open_files *files);
