/* Telling files of records from the files that lie beside them. */
#pragma once

#include "io/file.h"

/* By its name; and where that leaves doubt, as a.tfrecord.dvc does, by its first bytes. */
bool dr_is_record_file(const char *path);
/* Whether a regular file starts as TFRecords do, plain or compressed. */
bool dr_starts_as_records(const char *path);
/* The paths of those that lie directly in a folder, sorted, in `arena`. */
dr_status dr_record_files_list(const char *folder, dr_arena *arena, dr_listing *out, dr_error *err);
