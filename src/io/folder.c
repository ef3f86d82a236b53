/* Makes, syncs and removes folders, and gives a finished one its final name. */
#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/words.h"
#include "io/file.h"

dr_status dr_folder_make(const char *path, dr_error *err) {
    DR_TRY(dr_check_writable(path, err));
    dr_path partial = dr_path_format("%s", path);
    for (char *end = partial.text + (path[0] != 0);; end++) {
        char kept = *end;
        if (kept != '/' && kept != 0) continue;
        *end = 0;
        if (!dr_is_folder(partial.text) && mkdir(partial.text, 0777) != 0) {
            int cause = errno;
            if (!dr_is_folder(partial.text)) {
                errno = cause;
                return dr_fail_errno(err, partial.text, "make the folder");
            }
        }
        if (kept == 0) return DR_OK;
        *end = kept;
    }
}

dr_status dr_folder_sync(const char *path, dr_error *err) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return dr_fail_errno(err, path, "open");
    /* EINVAL: this file system has no way to sync a folder. */
    dr_status st = fsync(fd) != 0 && errno != EINVAL ? dr_fail_errno(err, path, "flush") : DR_OK;
    close(fd);
    return st;
}

dr_status dr_folder_remove_temporaries(const char *path, dr_error *err) {
    DIR *folder = opendir(path);
    if (!folder) return dr_fail_errno(err, path, "list");
    dr_status st = DR_OK;
    for (const struct dirent *entry; st == DR_OK && (entry = readdir(folder));)
        if (entry->d_name[0] == '.' && dr_ends_with_nocase(entry->d_name, DR_TEMPORARY_SUFFIX))
            st = dr_remove(dr_path_join(path, entry->d_name).text, err);
    closedir(folder);
    return st;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info;
    (void)type;
    (void)walk;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1; /* Someone else may be removing it too. */
}

dr_status dr_remove(const char *path, dr_error *err) {
    if (!dr_path_exists(path)) return DR_OK;
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT
               ? DR_OK
               : dr_fail_errno(err, path, "remove");
}

bool dr_folder_is_marked(const char *path) { return dr_is_file(dr_path_join(path, DR_UNFINISHED_MARK).text); }

dr_status dr_check_vacant(const char *path, dr_error *err) {
    enum { DOT_ENTRIES = 2 };
    DR_TRY(dr_check_writable(path, err));
    if (!dr_path_exists(path) || dr_folder_is_marked(path)) return DR_OK;
    DIR *folder = opendir(path);
    if (folder) {
        size_t entries = 0;
        while (entries <= DOT_ENTRIES && readdir(folder)) entries++;
        closedir(folder);
        if (entries <= DOT_ENTRIES) return DR_OK;
    }
    return dr_fail(err, DR_ERR_CONFLICT, "%s: exists, and is not an empty folder", path);
}

/* ---- Publishing */

/* Mounts of buckets have no way to rename a folder, or none for a large one. gcsfuse says EMFILE. */
static bool cannot_rename_folders(int cause) {
    return cause == EMFILE || cause == EXDEV || cause == ENOSYS || cause == ENOTSUP || cause == EPERM;
}

typedef dr_status (*entry_action)(const char *entry, const char *target, dr_error *err);

/* Acts on each entry of a folder but the mark and the one called `spared`. Its target has its name in `other`. */
static dr_status each_entry(const char *path, const char *spared, entry_action act, const char *other, dr_error *err) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) return dr_fail_errno(err, path, "list");
    dr_status st = DR_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool stays =
            dr_streq(name, ".") || dr_streq(name, "..") || dr_streq(name, DR_UNFINISHED_MARK) || dr_streq(name, spared);
        if (st == DR_OK && !stays) st = act(dr_path_join(path, name).text, dr_path_join(other, name).text, err);
        free(entries[i]);
    }
    free((void *)entries);
    return st;
}

static dr_status remove_one(const char *entry, const char *target, dr_error *err) {
    (void)target;
    return dr_remove(entry, err);
}

static dr_status move_one(const char *entry, const char *target, dr_error *err) {
    if (!dr_is_folder(entry)) return rename(entry, target) == 0 ? DR_OK : dr_fail_errno(err, target, "move into place");
    DR_TRY(dr_folder_make(target, err));
    DR_TRY(each_entry(entry, "", move_one, target, err));
    DR_TRY(dr_folder_sync(target, err));
    return dr_remove(entry, err);
}

/* The sidecar turns into the mark and back by a rename, so that no folder ever holds both. */
static dr_status mark(const char *folder, const char *sidecar, dr_error *err) {
    dr_path mark_path = dr_path_join(folder, DR_UNFINISHED_MARK), sidecar_path = dr_path_join(folder, sidecar);
    if (dr_is_file(sidecar_path.text)) return move_one(sidecar_path.text, mark_path.text, err);
    DR_TRY(dr_folder_make(folder, err));
    int fd = open(mark_path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return fd >= 0 && close(fd) == 0 ? DR_OK : dr_fail_errno(err, mark_path.text, "create");
}

static dr_status unmark(const char *finished, const char *final, const char *sidecar, dr_error *err) {
    dr_path mark_path = dr_path_join(final, DR_UNFINISHED_MARK);
    if (!sidecar[0]) return dr_remove(mark_path.text, err);
    DR_TRY(move_one(dr_path_join(finished, sidecar).text, mark_path.text, err));
    return move_one(mark_path.text, dr_path_join(final, sidecar).text, err);
}

static dr_status publish_file_by_file(const char *finished, const char *final, const char *sidecar, dr_error *err) {
    DR_TRY(mark(final, sidecar, err));
    DR_TRY(dr_folder_sync(final, err));
    DR_TRY(each_entry(final, "", remove_one, final, err));
    DR_TRY(each_entry(finished, sidecar, move_one, final, err));
    DR_TRY(dr_folder_sync(final, err));
    DR_TRY(unmark(finished, final, sidecar, err));
    DR_TRY(dr_folder_sync(final, err));
    return dr_remove(finished, err);
}

/* *is_done stays false where folders cannot be renamed. */
static dr_status rename_folder(const char *from, const char *to, bool *is_done, dr_error *err) {
    *is_done = rename(from, to) == 0;
    return *is_done || cannot_rename_folders(errno) ? DR_OK : dr_fail_errno(err, to, "move into place");
}

dr_status dr_folder_publish(const char *finished, const char *final, const char *aside, const char *sidecar,
                            dr_error *err) {
    bool renames = aside || !dr_folder_is_marked(final);
    DR_TRY(dr_folder_sync(finished, err));
    if (aside) {
        DR_TRY(dr_remove(aside, err));
        DR_TRY(rename_folder(final, aside, &renames, err));
    }
    if (renames) {
        DR_TRY(dr_check_vacant(final, err));
        DR_TRY(rename_folder(finished, final, &renames, err));
    }
    if (!renames) DR_TRY(publish_file_by_file(finished, final, sidecar, err));
    return dr_folder_sync(dr_path_parent(final).text, err);
}
