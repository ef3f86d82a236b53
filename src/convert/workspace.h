/* The folder <name>__ in which a build works, until it is renamed to <name>. A kill at any moment leaves a state that
 * the next run can carry on from. */
#pragma once

#include "convert/plan/plan.h"

typedef struct dr_workspace {
    dr_path final, work, replaced, lock_path;
    int lock;      /* -1 unless it is claimed. */
    pid_t process; /* One that is forked from it leaves the folder and the lock alone. */
    bool shared;   /* Other parts may be working in it too. */
    bool marked;   /* As a replacement for the final folder, by this run. */
} dr_workspace;

dr_workspace dr_workspace_at(const char *output, const char *name);
/* Makes the work folder if need be, and locks it against other builds; if it is `shared`, against all but parts. Parts
 * and commits often overlap, so those wait a little for the lock, unless `plan` is NULL. */
dr_status dr_workspace_claim(dr_workspace *space, const dr_plan *plan, dr_error *err);
/* Downgrades an exclusive lock to a shared one, so that parts can work in the folder. */
void dr_workspace_share(dr_workspace *space);
/* Whether a forced build with these settings is under way here, so that a rerun may replace the final folder. */
bool dr_workspace_is_replacing(const dr_workspace *space, const dr_folder_plan *folder);
/* Readies the work folder for shards, and marks those as kept that an earlier run has finished. Unless it is shared,
 * everything else in it is removed. */
dr_status dr_workspace_prepare(dr_workspace *space, const dr_plan *plan, const dr_folder_plan *folder, dr_error *err);
/* Gives a complete work folder the final name, replacing what is there. */
dr_status dr_workspace_publish(const dr_workspace *space, dr_error *err);
/* Unlocks. A work folder with nothing finished in it is removed, unless this run has marked it. */
void dr_workspace_release(dr_workspace *space);
