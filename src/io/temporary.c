/* Writers of one path take numbered slots, so that nobody has to list a large folder to find the abandoned ones. */
#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/random.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/lock.h"

/* This many slots are always searched for litter, and later ones up to the first that is free. */
enum { SLOTS_CLEARED = 8 };

static uint64_t slot_number(const char *final, unsigned slot) {
    const char *name = dr_path_name(final);
    return XXH3_64bits_withSeed(name, strlen(name), slot);
}

static dr_path temporary_path(const char *folder, uint64_t number) {
    return dr_path_format("%s/.%016" PRIx64 DR_TEMPORARY_SUFFIX, folder, number);
}

static dr_path slot_file(const char *final, unsigned slot) {
    return temporary_path(dr_path_parent(final).text, slot_number(final, slot));
}

static dr_path slot_folder(const char *final, unsigned slot) {
    return dr_path_format("%s.%08" PRIx32 DR_UNFINISHED_SUFFIX, final, (uint32_t)slot_number(final, slot));
}

/* False if the slot was not in use. */
static bool clear_if_abandoned(const char *final, unsigned slot) {
    dr_path path = slot_file(final, slot);
    int fd = open(path.text, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) return false;
    if (dr_lock_file(fd, path.text) == DR_LOCK_TAKEN && dr_remove(slot_folder(final, slot).text, NULL) == DR_OK)
        unlink(path.text);
    close(fd);
    return true;
}

static int create(const char *path) { return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); }

static dr_status adopt(dr_temporary *temporary, const char *path, int fd, dr_error *err) {
    *temporary = (dr_temporary){.path = strdup(path), .fd = fd, .process = getpid()};
    if (temporary->path) return DR_OK;
    unlink(path);
    close(fd);
    return dr_fail_nomem(err);
}

dr_status dr_temporary_claim(dr_temporary *temporary, const char *final, dr_path *folder, dr_error *err) {
    for (unsigned slot = 0;; slot++) {
        dr_path path = slot_file(final, slot);
        clear_if_abandoned(final, slot);
        int fd = create(path.text);
        if (fd < 0 && errno != EEXIST) return dr_fail_errno(err, final, "create");
        if (fd < 0) continue;
        /* Until it is locked, another writer can take it for abandoned. */
        if (dr_lock_file(fd, path.text) == DR_LOCK_BUSY) {
            close(fd);
            continue;
        }
        for (unsigned later = slot + 1; clear_if_abandoned(final, later) || later + 1 < SLOTS_CLEARED;) later++;
        if (folder) *folder = slot_folder(final, slot);
        return adopt(temporary, path.text, fd, err);
    }
}

dr_status dr_temporary_create(dr_temporary *temporary, const char *final, const char *folder, dr_error *err) {
    dr_path path = temporary_path(folder, dr_entropy());
    int fd = create(path.text);
    return fd < 0 ? dr_fail_errno(err, final, "create") : adopt(temporary, path.text, fd, err);
}

dr_status dr_temporary_check_owner(const dr_temporary *temporary, const char *final, dr_error *err) {
    if (temporary->process == getpid()) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT,
                   "%s: this writer belongs to the parent process, which would never see these records; give each "
                   "process a file of its own",
                   final);
}

static dr_status sync_and_rename(const dr_temporary *temporary, const char *final, dr_error *err) {
    if (fsync(temporary->fd) != 0) return dr_fail_errno(err, final, "flush");
    /* Some mounts keep their locks to one machine, and a writer on another may have taken the slot. */
    if (!dr_file_has_name(temporary->fd, temporary->path))
        return dr_fail(err, DR_ERR_CONFLICT, "%s: its temporary file was removed, perhaps by another writer", final);
    return rename(temporary->path, final) == 0 ? DR_OK : dr_fail_errno(err, final, "move into place");
}

dr_status dr_temporary_commit(dr_temporary *temporary, const char *final, dr_error *err) {
    /* The file stays open, and so locked, for as long as it has the temporary name. */
    dr_status st = sync_and_rename(temporary, final, err);
    dr_temporary_discard(temporary);
    return st;
}

void dr_temporary_discard(dr_temporary *temporary) {
    if (!temporary->path) return;
    if (temporary->process == getpid() && dr_file_has_name(temporary->fd, temporary->path)) unlink(temporary->path);
    close(temporary->fd);
    free(temporary->path);
    *temporary = (dr_temporary){0};
}

dr_status dr_scratch_file_open(int *fd, dr_path *name, dr_error *err) {
    /* /tmp is often memory, which a dataset would fill. */
    const char *folder = getenv("TMPDIR");
    if (!folder || !folder[0]) folder = dr_is_folder("/var/tmp") ? "/var/tmp" : "/tmp";
    *name = dr_path_join(folder, "detrec-spool-XXXXXX");
    *fd = mkostemp(name->text, O_CLOEXEC);
    if (*fd < 0) return dr_fail_errno(err, name->text, "create (TMPDIR picks another folder)");
    unlink(name->text);
    return DR_OK;
}
