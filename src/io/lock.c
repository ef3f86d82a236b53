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

/* A holder may have removed the file between our opening and locking it. */
static bool still_has_name(int fd, const char *path) {
    struct stat locked, named;
    return fstat(fd, &locked) == 0 && stat(path, &named) == 0 && locked.st_ino == named.st_ino;
}

dr_status dr_lock_take(const char *path, dr_lock_kind kind, int *fd, dr_error *err) {
    static const int operations[] = {LOCK_EX | LOCK_NB, LOCK_SH | LOCK_NB, LOCK_EX};
    for (bool busy = false; !busy; close(*fd)) {
        if ((*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0) return dr_fail_errno(err, path, "create");
        busy = is_held_by_others(*fd, operations[kind]);
        if (!busy && still_has_name(*fd, path)) return DR_OK;
    }
    *fd = -1;
    return DR_END;
}

void dr_lock_share(int fd) { flock(fd, LOCK_SH); }

void dr_lock_release(const char *path, int fd) {
    if (fd < 0) return;
    if (!is_held_by_others(fd, LOCK_EX | LOCK_NB) && still_has_name(fd, path)) unlink(path);
    close(fd);
}
