#include "build/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "build/receipt.h"
#include "record/index.h"
#include "store/manifest.h"

#define REPLACING_MARK DR_RECEIPT_FOLDER "/replacing"

dr_workspace dr_workspace_at(const char *output, const char *name) {
    dr_path final = dr_path_join(output, name);
    return (dr_workspace){final, dr_path_format("%s" DR_UNFINISHED_SUFFIX, final.text),
                          dr_path_format("%s__old" DR_UNFINISHED_SUFFIX, final.text), -1};
}

static dr_path inside(const dr_workspace *space, const char *name) { return dr_path_join(space->work.text, name); }

static dr_status check_ours(const dr_workspace *space, dr_error *err) {
    if (dr_is_folder(inside(space, DR_RECEIPT_FOLDER).text) || dr_is_file(inside(space, DR_MANIFEST_NAME).text))
        return DR_OK;
    bool empty;
    DR_TRY(dr_folder_is_empty(space->work.text, &empty, err));
    if (empty) return DR_OK;
    return dr_fail(err, DR_ERR_CONFLICT, "%s: is in the way, and is not an unfinished build of detrec; move it",
                   space->work.text);
}

dr_status dr_workspace_claim(dr_workspace *space, dr_error *err) {
    const char *work = space->work.text;
    DR_TRY(dr_folder_make(work, err));
    int fd = open(work, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return dr_fail_errno(err, work, "open");
    /* A file system without locks is no reason to refuse. The lock may also be on a folder that was just renamed. */
    struct stat locked, named;
    bool busy = (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat(fd, &locked) != 0 ||
                stat(work, &named) != 0 || locked.st_ino != named.st_ino;
    dr_status st =
        busy ? dr_fail(err, DR_ERR_CONFLICT, "%s: another build is working in it", work) : check_ours(space, err);
    if (st == DR_OK)
        space->lock = fd;
    else
        close(fd);
    return st;
}

bool dr_workspace_is_replacing(const dr_workspace *space) {
    /* The mark goes with the receipts, by which time the manifest is there. */
    return dr_is_file(inside(space, REPLACING_MARK).text) || dr_is_file(inside(space, DR_MANIFEST_NAME).text);
}

/* Removes the files of a folder whose paths are not in `kept`. */
static dr_status sweep(const char *folder, const dr_names *kept, dr_error *err) {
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
                               bool *finished, dr_names *kept, dr_error *err) {
    dr_receipt receipt = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st <= DR_END && i < folder->shards.count; i++) {
        const dr_shard_plan *shard = &folder->shards.items[i];
        st = dr_receipt_load(plan, space->work.text, shard, &receipt, err);
        finished[i] = st == DR_OK;
        dr_path file = inside(space, shard->name),
                paths[] = {dr_receipt_path(space->work.text, shard), file, dr_index_path(file.text)};
        uint32_t number;
        for (size_t k = 0; st == DR_OK && k < (receipt.bytes ? DR_COUNT(paths) : 1); k++)
            st = dr_names_add(kept, paths[k].text, &number, err);
    }
    dr_receipt_free(&receipt);
    return st == DR_END ? DR_OK : st;
}

dr_status dr_workspace_prepare(const dr_workspace *space, const dr_plan *plan, const dr_folder_plan *folder,
                               bool afresh, bool *finished, dr_error *err) {
    dr_path receipts = inside(space, DR_RECEIPT_FOLDER), index = inside(space, DR_INDEX_FOLDER),
            mark = inside(space, REPLACING_MARK);
    DR_TRY(dr_folder_make(receipts.text, err));
    DR_TRY(dr_folder_make(index.text, err));
    if (dr_path_exists(space->final.text)) DR_TRY(dr_file_save(mark.text, &(dr_buf){0}, err));
    dr_names kept = {0};
    uint32_t number;
    dr_status st = dr_names_add(&kept, mark.text, &number, err);
    if (st == DR_OK && !afresh) st = find_finished(space, plan, folder, finished, &kept, err);
    /* What vouches for other files goes before them. */
    if (st == DR_OK) st = dr_remove(inside(space, DR_MANIFEST_NAME).text, err);
    if (st == DR_OK) st = sweep(receipts.text, &kept, err);
    if (st == DR_OK) st = sweep(space->work.text, &kept, err);
    if (st == DR_OK) st = sweep(index.text, &kept, err);
    dr_names_free(&kept);
    return st;
}

dr_status dr_workspace_publish(const dr_workspace *space, dr_error *err) {
    DR_TRY(dr_remove(inside(space, DR_RECEIPT_FOLDER).text, err));
    DR_TRY(dr_folder_sync(space->work.text, err));
    if (dr_is_file(dr_path_join(space->final.text, DR_MANIFEST_NAME).text)) {
        DR_TRY(dr_remove(space->replaced.text, err));
        DR_TRY(dr_rename(space->final.text, space->replaced.text, err));
    }
    DR_TRY(dr_rename(space->work.text, space->final.text, err));
    DR_TRY(dr_folder_sync(dr_path_parent(space->final.text).text, err));
    return dr_remove(space->replaced.text, err);
}

void dr_workspace_release(dr_workspace *space) {
    if (space->lock < 0) return;
    /* rmdir refuses a folder with anything in it. Once published, the work name is no longer ours to touch. */
    struct stat locked, named;
    if (fstat(space->lock, &locked) == 0 && stat(space->work.text, &named) == 0 && locked.st_ino == named.st_ino &&
        (rmdir(inside(space, DR_INDEX_FOLDER).text) == 0 || errno == ENOENT)) {
        unlink(inside(space, REPLACING_MARK).text);
        dr_folder_remove_temporaries(inside(space, DR_RECEIPT_FOLDER).text, NULL);
        rmdir(inside(space, DR_RECEIPT_FOLDER).text);
        if (rmdir(space->work.text) != 0)
            mkdir(inside(space, DR_RECEIPT_FOLDER).text, 0777); /* It still marks the folder as ours. */
    }
    close(space->lock);
    space->lock = -1;
}
