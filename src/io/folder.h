/* Changing folders, so that a final name never passes for a whole folder that is not. */
#pragma once

#include "io/path.h"

/* Temporary names start with a dot and end in this. */
#define DR_TEMPORARY_SUFFIX ".partial"
/* A folder has this after its name until it is whole. */
#define DR_UNFINISHED_SUFFIX "__"
/* Where folders cannot be renamed, one holds a file of this name until it is whole. */
#define DR_UNFINISHED_MARK "unfinished" DR_UNFINISHED_SUFFIX

/* Makes the folder and any missing parents. */
dr_status dr_folder_make(const char *path, dr_error *err);
dr_status dr_folder_sync(const char *path, dr_error *err);
/* Removes what killed writers left in a folder. No writer may be at work in it. */
dr_status dr_folder_remove_temporaries(const char *path, dr_error *err);
/* Removes a file, or a folder with all in it. Links are not followed, and a missing path is no error. */
dr_status dr_remove(const char *path, dr_error *err);

/* Whether it holds DR_UNFINISHED_MARK. */
bool dr_folder_is_marked(const char *path);
/* DR_ERR_CONFLICT unless there is nothing at `path`, a folder that has not even a hidden entry, or a marked one. */
dr_status dr_check_vacant(const char *path, dr_error *err);
/* Syncs a finished folder and gives it its final name, in a way that survives a power cut. The caller syncs any folders
 * inside it first. With `aside` NULL, `final` must be vacant. Otherwise the folder at `final` moves to `aside`, where
 * the caller removes it afterwards.
 *
 * Where folders cannot be renamed, `final` is marked and emptied, and the files move one by one. The last is `sidecar`,
 * unless that is "". */
dr_status dr_folder_publish(const char *finished, const char *final, const char *aside, const char *sidecar,
                            dr_error *err);
