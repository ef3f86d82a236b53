/* What servers have said during a thread's lookups. Outside of any, each call has lookups of its own. */
#pragma once

#include "io/file_system.h"
#include "io/lookups.h"
#include "io/remote/request.h"

/* The `stat` and `list` of the file system. */
dr_status dr_remote_stat(const char *url, bool wants_folders, dr_path_info *out, dr_error *err);
dr_status dr_remote_list(const char *url, dr_entry_visitor visit, void *context, dr_error *err);
/* An expected request that covers this offset of the pinned file, or NULL. It is not retained. */
dr_request *dr_answers_find_range(const dr_pin *pin, uint64_t offset);
void dr_answers_free(dr_lookups *lookups);
