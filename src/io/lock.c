/* Lock files that are held with flock(), and removed by their last holder. */
#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_held_by_others(int fd, int operation) {
    while (flock(fd, operation) != 0)
        if (errno != EINTR) return errno == EWOULDBLOCK;
    return false;
}

bool dr_file_has_name(int fd, const char *path) {
    struct stat locked, named;
    return fstat(fd, &locked) == 0 && stat(path, &named) == 0 && locked.st_ino == named.st_ino;
}

static dr_status take(const char *path, int operation, int *fd, bool *busy, dr_error *err) {
    for (*busy = false; !*busy;) {
        *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (*fd < 0) return dr_fail_errno(err, path, "create");
        *busy = is_held_by_others(*fd, operation);
        /* A holder may have removed the file between our opening and locking it. */
        if (!*busy && dr_file_has_name(*fd, path)) return DR_OK;
        close(*fd);
    }
    *fd = -1;
    return DR_OK;
}

dr_status dr_lock_try(const char *path, dr_lock_kind kind, int *fd, bool *busy, dr_error *err) {
    return take(path, (kind == DR_LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB, fd, busy, err);
}

dr_status dr_lock_wait(const char *path, int *fd, dr_error *err) { return take(path, LOCK_EX, fd, &(bool){0}, err); }

dr_lock_outcome dr_lock_file(int fd, const char *path) {
    if (flock(fd, LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK ? DR_LOCK_BUSY : DR_LOCK_UNSUPPORTED;
    return dr_file_has_name(fd, path) ? DR_LOCK_TAKEN : DR_LOCK_BUSY;
}

void dr_lock_share(int fd) { flock(fd, LOCK_SH); }

void dr_lock_release(const char *path, int fd) {
    if (fd < 0) return;
    if (!is_held_by_others(fd, LOCK_EX | LOCK_NB) && dr_file_has_name(fd, path)) unlink(path);
    flock(fd, LOCK_UN); /* Closing alone would leave the lock to any forked process. */
    close(fd);
}
