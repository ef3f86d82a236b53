/* The hidden folder holds the lock, the work, and for a moment the folder that is replaced. */
#include "io/staging.h"

#include <unistd.h>

#include "io/file.h"
#include "io/lock.h"

static dr_path inside(const dr_staging *staging, const char *name) { return dr_path_join(staging->space.text, name); }

dr_status dr_staging_aim(dr_staging *staging, const char *folder, const char *mark, dr_error *err) {
    staging->final = dr_folder_path(folder);
    if (!*folder) return dr_fail(err, DR_ERR_ARGUMENT, "the output folder has no name");
    DR_TRY(dr_check_writable(folder, err));
    if (!dr_path_exists(staging->final.text)) return DR_OK;
    staging->replaces = mark && dr_is_file(dr_path_join(folder, mark).text);
    if (!staging->replaces && dr_check_vacant(staging->final.text, NULL) != DR_OK)
        return dr_fail(err, DR_ERR_CONFLICT, "%s: exists, and is not an empty folder; remove it or choose another",
                       folder);
    return realpath(folder, staging->final.text) ? DR_OK : dr_fail_errno(err, folder, "open");
}

dr_status dr_staging_open(dr_staging *staging, const char *job, dr_error *err) {
    const char *final = staging->final.text;
    bool busy;
    staging->space =
        dr_path_format("%s/.%s.%s" DR_TEMPORARY_SUFFIX, dr_path_parent(final).text, dr_path_name(final), job);
    staging->work = inside(staging, "work");
    DR_TRY(dr_folder_make(staging->space.text, err));
    dr_status st = dr_lock_try(inside(staging, "lock").text, DR_LOCK_EXCLUSIVE, &staging->lock, &busy, err);
    if (busy) return dr_fail(err, DR_ERR_CONFLICT, "%s: another %s is writing it", final, job);
    if (st != DR_OK) rmdir(staging->space.text);
    DR_TRY(st);
    staging->is_open = true;
    DR_TRY(dr_remove(staging->work.text, err));
    return dr_folder_make(staging->work.text, err);
}

dr_status dr_staging_publish(const dr_staging *staging, const char *sidecar, dr_error *err) {
    dr_path replaced = inside(staging, "replaced");
    DR_TRY(dr_folder_publish(staging->work.text, staging->final.text, staging->replaces ? replaced.text : NULL, sidecar,
                             err));
    return dr_remove(replaced.text, err);
}

void dr_staging_close(dr_staging *staging) {
    if (!staging->is_open) return;
    dr_remove(staging->work.text, NULL);
    dr_lock_release(inside(staging, "lock").text, staging->lock);
    rmdir(staging->space.text);
    staging->is_open = false;
}
