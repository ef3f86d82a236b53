/* Files on a disk, and pipes: reads that go on after a short count or a signal. */
#include "io/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/poll.h"
#include "io/file_system.h"

typedef struct {
    dr_file base;
    pid_t pipe_reader; /* 0 for a regular file. */
} disk_file;

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

dr_stamp dr_stamp_of(const struct stat *info) {
    if (!S_ISREG(info->st_mode) || info->st_size == 0) return (dr_stamp){0};
    return (dr_stamp){.size = (uint64_t)info->st_size,
                      .inode = info->st_ino,
                      .modified = nanoseconds(info->st_mtim),
                      .status_changed = nanoseconds(info->st_ctim)};
}

static dr_status disk_stat(const char *path, bool wants_folders, dr_path_info *out, dr_error *err) {
    (void)wants_folders;
    struct stat info;
    if (stat(path, &info) != 0) return dr_fail_errno(err, path, "open");
    *out = (dr_path_info){.kind = DR_PATH_STREAM, .identity = {info.st_dev, info.st_ino}, .stamp = dr_stamp_of(&info)};
    if (S_ISREG(info.st_mode)) out->kind = DR_PATH_FILE;
    if (S_ISDIR(info.st_mode)) out->kind = DR_PATH_FOLDER;
    return DR_OK;
}

static bool entry_is_folder(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK) return entry->d_type == DT_DIR;
    struct stat info;
    return fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 && S_ISDIR(info.st_mode);
}

static dr_status visit_entries(DIR *folder, const char *path, dr_entry_visitor visit, void *context, dr_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno ? dr_fail_errno(err, path, "list") : DR_OK;
        DR_TRY(visit(context, entry->d_name, entry_is_folder(folder, entry) ? DR_LIST_FOLDERS : DR_LIST_FILES, err));
    }
}

static dr_status disk_list(const char *path, dr_entry_visitor visit, void *context, dr_error *err) {
    DIR *folder = opendir(path);
    if (!folder) return dr_fail_errno(err, path, "list");
    dr_status st = visit_entries(folder, path, visit, context, err);
    closedir(folder);
    return st;
}

static dr_status wait_for_input(int fd, dr_error *err) {
    do DR_TRY(dr_thread_poll_check(err));
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, DR_POLL_MILLISECONDS) <= 0);
    return DR_OK;
}

static dr_status disk_open(dr_file *file, bool may_be_stream, dr_error *err) {
    const char *path = file->pin.path;
    struct stat info;
    /* Opening a named pipe would block. A regular file says EAGAIN only while a file server has a lease on it. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 && errno == EAGAIN) file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0 || fstat(file->fd, &info) != 0) return dr_fail_errno(err, path, "open");
    file->pin.stamp = dr_stamp_of(&info);
    file->seeks_cheaply = S_ISREG(info.st_mode);
    if (S_ISREG(info.st_mode)) return DR_OK;
    if (S_ISDIR(info.st_mode)) return dr_fail(err, DR_ERR_IO, "%s: is a folder, not a file", path);
    if (!may_be_stream) return dr_fail(err, DR_ERR_IO, "%s: is a pipe or a device, not a regular file", path);
    ((disk_file *)file)->pipe_reader = getpid();
    /* A named pipe reads as empty until its writer has come. */
    return wait_for_input(file->fd, err);
}

dr_status dr_pipe_read(int fd, const char *path, void *data, size_t size, size_t *got, dr_error *err) {
    for (*got = 0; *got < size;) {
        ssize_t count = read(fd, (uint8_t *)data + *got, size - *got);
        if (count == 0) break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno == EAGAIN)
            DR_TRY(wait_for_input(fd, err));
        else if (errno != EINTR)
            return dr_fail_errno(err, path, "read");
    }
    return DR_OK;
}

dr_status dr_disk_read_at(int fd, const char *path, uint64_t offset, void *data, size_t size, size_t *got,
                          dr_error *err) {
    for (*got = 0; *got < size;) {
        ssize_t count = pread(fd, (uint8_t *)data + *got, size - *got, (off_t)(offset + *got));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return dr_fail_errno(err, path, "read");
        if (count > 0) *got += (size_t)count;
    }
    return DR_OK;
}

/* By offset, since a forked process shares the descriptor's own. */
static dr_status disk_read(dr_file *file, uint64_t offset, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    pid_t pipe_reader = ((const disk_file *)file)->pipe_reader;
    if (!pipe_reader) return dr_disk_read_at(file->fd, file->pin.name, offset, data, size, got, err);
    if (pipe_reader == getpid()) return dr_pipe_read(file->fd, file->pin.name, data, size, got, err);
    return dr_fail(err, DR_ERR_ARGUMENT, "%s: this pipe is being read by the parent process", file->pin.name);
}

static dr_status disk_stamp_now(const dr_file *file, dr_stamp *out, dr_error *err) {
    struct stat info;
    if (fstat(file->fd, &info) != 0) return dr_fail_errno(err, file->pin.name, "read");
    *out = dr_stamp_of(&info);
    return DR_OK;
}

static void disk_close(dr_file *file) {
    if (file->fd >= 0) close(file->fd);
}

const dr_file_system dr_disk = {.file_size = sizeof(disk_file),
                                .stat = disk_stat,
                                .list = disk_list,
                                .open = disk_open,
                                .read = disk_read,
                                .stamp_now = disk_stamp_now,
                                .close = disk_close};
