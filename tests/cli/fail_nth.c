/* Preloaded into the command, this fails one call: FAIL_CALL names the kind, and FAIL_AT which of them, from 1. It says
 * so on stderr, so that a test can tell when it has been through all of them. With FAIL_BY_KILL the process dies there.
 * FAIL_FOLDER_RENAMES makes it a mount of a bucket, which renames only files. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fcntl.h>
#include <stdio.h>

#pragma GCC visibility push(default)

/* glibc's own entry points, since dlsym itself allocates. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static bool fails(const char *kind, int cause) {
    static atomic_long calls;
    const char *wanted = getenv("FAIL_CALL"), *at = getenv("FAIL_AT");
    if (!wanted || !at || strcmp(wanted, kind) != 0 || ++calls != strtol(at, NULL, 10)) return false;
    syscall(SYS_write, STDERR_FILENO, "injected\n", 9);
    if (getenv("FAIL_BY_KILL")) kill(getpid(), SIGKILL);
    errno = cause;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved. */
void *malloc(size_t size) { return fails("allocation", ENOMEM) ? NULL : libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails("allocation", ENOMEM) ? NULL : libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails("allocation", ENOMEM) ? NULL : libc_realloc(memory, size); }
ssize_t write(int fd, const void *data, size_t size) {
    return fails("write", ENOSPC) ? -1 : syscall(SYS_write, fd, data, size);
}
/* No power is cut here, so nothing needs to wait for the disk. */
int fsync(int fd) { return fd < 0 || fails("fsync", EIO) ? -1 : 0; }
int rename(const char *from, const char *to) {
    struct stat info;
    if (getenv("FAIL_FOLDER_RENAMES") && stat(from, &info) == 0 && S_ISDIR(info.st_mode)) {
        errno = EMFILE;
        return -1;
    }
    return fails("rename", EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
