/* Locks a work folder, keeps the shards that an earlier run finished in it, and renames it into place. */
#include "convert/workspace.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "convert/plan/fingerprint.h"
#include "convert/receipt.h"
#include "io/lock.h"
#include "io/output.h"
#include "record/index.h"
#include "store/manifest.h"

#define REPLACING_MARK DR_RECEIPT_FOLDER "/replacing"

dr_workspace dr_workspace_at(const char *output, const char *name) {
    dr_path final = dr_path_join(output, name);
    return (dr_workspace){.final = final,
                          .work = dr_path_format("%s" DR_UNFINISHED_SUFFIX, final.text),
                          .replaced = dr_path_format("%s__old" DR_UNFINISHED_SUFFIX, final.text),
                          .lock_path = dr_path_join(output, dr_path_format(".%s.lock" DR_UNFINISHED_SUFFIX, name).text),
                          .lock = -1,
                          .process = getpid()};
}

static dr_path inside(const dr_workspace *space, const char *name) { return dr_path_join(space->work.text, name); }

static bool looks_ours(const dr_workspace *space) {
    return dr_is_folder(inside(space, DR_RECEIPT_FOLDER).text) || dr_is_file(inside(space, DR_MANIFEST_NAME).text);
}

static dr_status check_ours(const dr_workspace *space, dr_error *err) {
    if (looks_ours(space)) return DR_OK; /* Every task comes here, so it is spared a listing of all shards. */
    bool empty;
    DR_TRY(dr_folder_is_empty(space->work.text, &empty, err));
    /* Another part may have made the receipts' folder meanwhile. */
    if (empty || looks_ours(space)) return DR_OK;
    return dr_fail(err, DR_ERR_CONFLICT, "%s: is in the way, and is not an unfinished build of detrec; move it",
                   space->work.text);
}

static void unlock(dr_workspace *space) {
    dr_lock_release(space->lock_path.text, space->lock);
    space->lock = -1;
}

static dr_status try_to_claim(dr_workspace *space, bool *busy, dr_error *err) {
    DR_TRY(dr_folder_make(dr_path_parent(space->work.text).text, err));
    DR_TRY(dr_lock_try(space->lock_path.text, space->shared ? DR_LOCK_SHARED : DR_LOCK_EXCLUSIVE, &space->lock, busy,
                       err));
    if (*busy) return DR_OK;
    dr_status st = dr_folder_make(space->work.text, err);
    if (st == DR_OK) {
        st = check_ours(space, err);
        *busy = st == DR_ERR_NOT_FOUND; /* A part that was leaving has removed the empty folder. */
    }
    if (st != DR_OK) unlock(space);
    return *busy ? DR_OK : st;
}

dr_status dr_workspace_claim(dr_workspace *space, const dr_plan *plan, dr_error *err) {
    enum { PAUSE_MS = 20, TIMEOUT_MS = 10000 };
    bool waits = plan && (space->shared || plan->options.commit), busy;
    DR_TRY(try_to_claim(space, &busy, err));
    for (int waited = 0; busy && waits && waited < TIMEOUT_MS; waited += PAUSE_MS) {
        DR_TRY(dr_poll_check(plan->poll, err));
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
        DR_TRY(try_to_claim(space, &busy, err));
    }
    return busy ? dr_fail(err, DR_ERR_CONFLICT, "%s: another build is working in it", space->work.text) : DR_OK;
}

void dr_workspace_share(dr_workspace *space) {
    dr_lock_share(space->lock);
    space->shared = true;
}

bool dr_workspace_is_replacing(const dr_workspace *space, const dr_folder_plan *folder) {
    dr_buf mark = {0};
    bool marked = dr_file_load(inside(space, REPLACING_MARK).text, sizeof(dr_hex), &mark, NULL) == DR_OK &&
                  dr_streq(dr_buf_text(&mark), dr_hex_of(folder->settings_hash).text);
    dr_buf_free(&mark);
    return marked;
}

static dr_status mark_as_replacing(dr_workspace *space, const dr_folder_plan *folder, dr_error *err) {
    dr_buf mark = {0};
    dr_buf_puts(&mark, dr_hex_of(folder->settings_hash).text);
    dr_status st =
        dr_file_save_via(inside(space, REPLACING_MARK).text, inside(space, DR_RECEIPT_FOLDER).text, &mark, err);
    dr_buf_free(&mark);
    space->marked = st == DR_OK;
    return st;
}

/* Removes the files of a folder whose paths are not in `kept`. */
static dr_status remove_stray_files(const char *folder, const dr_names *kept, dr_error *err) {
    dr_arena arena = {0};
    dr_listing files = {0};
    dr_status st = dr_folder_remove_temporaries(folder, err);
    if (st == DR_OK) st = dr_folder_list(folder, DR_LIST_FILES, &arena, &files, err);
    for (size_t i = 0; st == DR_OK && i < files.count; i++) {
        dr_path path = dr_path_join(folder, files.names[i]);
        uint32_t number;
        if (!dr_names_find(kept, path.text, &number)) st = dr_remove(path.text, err);
    }
    dr_arena_free(&arena);
    return st == DR_OK ? dr_folder_sync(folder, err) : st;
}

static dr_status find_finished(const dr_workspace *space, const dr_plan *plan, const dr_folder_plan *folder,
                               dr_names *kept, dr_error *err) {
    dr_receipt receipt = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < folder->shards.count; i++) {
        dr_shard_plan *shard = &folder->shards.items[i];
        if (shard->state == DR_SHARD_ELSEWHERE) continue;
        st = dr_receipt_load(plan, space->work.text, shard, &receipt, err);
        if (!receipt.valid) continue;
        if (!plan->options.commit) shard->state = DR_SHARD_KEPT;
        dr_path file = inside(space, shard->name);
        dr_path paths[] = {dr_receipt_path(space->work.text, shard), dr_receipt_notes_path(space->work.text, shard),
                           file, dr_index_path(file.text)};
        uint32_t number;
        for (size_t k = 0; st == DR_OK && k < (receipt.bytes ? DR_COUNT(paths) : 2); k++)
            st = dr_names_add(kept, paths[k].text, &number, err);
    }
    dr_receipt_free(&receipt);
    return st;
}

dr_status dr_workspace_prepare(dr_workspace *space, const dr_plan *plan, const dr_folder_plan *folder, dr_error *err) {
    dr_path receipts = inside(space, DR_RECEIPT_FOLDER);
    dr_path index = inside(space, DR_INDEX_FOLDER);
    dr_path mark = inside(space, REPLACING_MARK);
    DR_TRY(dr_folder_make(receipts.text, err));
    DR_TRY(dr_folder_make(index.text, err));
    if (dr_path_exists(space->final.text)) DR_TRY(mark_as_replacing(space, folder, err));
    dr_names kept = {0};
    uint32_t number;
    dr_status st = dr_names_add(&kept, mark.text, &number, err);
    if (st == DR_OK && !dr_plan_starts_afresh(plan)) st = find_finished(space, plan, folder, &kept, err);
    /* The manifest and the receipts are removed before the files that they describe. */
    if (st == DR_OK) st = dr_remove(inside(space, DR_MANIFEST_NAME).text, err);
    const char *folders[] = {receipts.text, space->work.text, index.text};
    for (size_t i = 0; st == DR_OK && !space->shared && i < DR_COUNT(folders); i++)
        st = remove_stray_files(folders[i], &kept, err);
    dr_names_free(&kept);
    return st;
}

dr_status dr_workspace_publish(const dr_workspace *space, dr_error *err) {
    DR_TRY(dr_remove(inside(space, DR_RECEIPT_FOLDER).text, err));
    bool replaces = dr_is_file(dr_path_join(space->final.text, DR_MANIFEST_NAME).text);
    DR_TRY(dr_folder_publish(space->work.text, space->final.text, replaces ? space->replaced.text : NULL,
                             DR_MANIFEST_NAME, err));
    return dr_remove(space->replaced.text, err);
}

void dr_workspace_release(dr_workspace *space) {
    if (space->lock < 0 || space->process != getpid()) return;
    /* rmdir refuses a folder with anything in it. One that is shared may be empty only until another part writes. */
    if (space->shared && dr_path_exists(space->final.text)) rmdir(space->work.text);
    if (!space->shared && !space->marked && dr_is_folder(space->work.text) &&
        (rmdir(inside(space, DR_INDEX_FOLDER).text) == 0 || errno == ENOENT)) {
        unlink(inside(space, REPLACING_MARK).text);
        dr_folder_remove_temporaries(inside(space, DR_RECEIPT_FOLDER).text, NULL);
        rmdir(inside(space, DR_RECEIPT_FOLDER).text);
        if (rmdir(space->work.text) != 0)
            mkdir(inside(space, DR_RECEIPT_FOLDER).text, 0777); /* It still marks the folder as ours. */
    }
    unlock(space);
}
