/* Reads that go on after a short count or a signal, relative paths, and sorted folder listings. */
#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/poll.h"
#include "base/words.h"

bool dr_is_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool dr_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool dr_path_exists(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0;
}

dr_status dr_file_size(const char *path, uint64_t *size, dr_error *err) {
    struct stat info;
    if (stat(path, &info) != 0) return dr_fail_errno(err, path, "open");
    *size = (uint64_t)info.st_size;
    return DR_OK;
}

static dr_status wait_for_input(int fd, dr_error *err) {
    do DR_TRY(dr_thread_poll_check(err));
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, DR_POLL_MILLISECONDS) <= 0);
    return DR_OK;
}

static dr_status check_kind(int fd, const char *path, mode_t mode, bool may_be_stream, dr_error *err) {
    if (S_ISREG(mode)) return DR_OK;
    if (S_ISDIR(mode)) return dr_fail(err, DR_ERR_IO, "%s: is a folder, not a file", path);
    if (!may_be_stream) return dr_fail(err, DR_ERR_IO, "%s: is a pipe or a device, not a regular file", path);
    /* A named pipe reads as empty until its writer has come. */
    return wait_for_input(fd, err);
}

static dr_status open_file(const char *path, bool may_be_stream, int *fd, struct stat *info, dr_error *err) {
    /* Opening a named pipe would block. A regular file says EAGAIN only while a file server has a lease on it. */
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0 && errno == EAGAIN) *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0) return dr_fail_errno(err, path, "open");
    dr_status st = fstat(*fd, info) == 0 ? check_kind(*fd, path, info->st_mode, may_be_stream, err)
                                         : dr_fail_errno(err, path, "open");
    if (st == DR_OK) return st;
    close(*fd);
    *fd = -1;
    return st;
}

/* Not all of /dev, since datasets lie in /dev/shm. */
static bool is_named_as_stream(const char *path) {
    bool is_device = dr_starts_with(path, "/dev/") && !strchr(path + strlen("/dev/"), '/');
    return is_device || dr_starts_with(path, "/dev/fd/") || dr_starts_with(path, "/proc/");
}

dr_status dr_file_open(const char *path, int *fd, uint64_t *size, dr_error *err) {
    struct stat info;
    DR_TRY(open_file(path, is_named_as_stream(path), fd, &info, err));
    if (size) *size = S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0;
    return DR_OK;
}

dr_status dr_file_open_stream(const char *path, int *fd, struct stat *info, dr_error *err) {
    return open_file(path, true, fd, info, err);
}

dr_status dr_file_read(int fd, const char *path, void *data, size_t size, size_t *got, dr_error *err) {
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

dr_status dr_file_read_at(int fd, const char *path, uint64_t offset, void *data, size_t size, size_t *got,
                          dr_error *err) {
    for (*got = 0; *got < size;) {
        ssize_t count = pread(fd, (uint8_t *)data + *got, size - *got, (off_t)(offset + *got));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return dr_fail_errno(err, path, "read");
        if (count > 0) *got += (size_t)count;
    }
    return DR_OK;
}

static dr_status read_to_end(int fd, const char *path, uint64_t size, uint64_t max_bytes, dr_buf *out, dr_error *err) {
    enum { SMALLEST_PIECE_BYTES = 64 << 10 };
    size_t wanted = size + 1, got; /* One byte more than expected, so that a short read shows the end. */
    while (size <= max_bytes) {
        if (!dr_buf_reserve(out, wanted)) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", path);
        DR_TRY(dr_file_read(fd, path, out->data + out->size, wanted, &got, err));
        out->size += got;
        size = out->size;
        if (got < wanted && size <= max_bytes) return DR_OK;
        wanted = DR_MAX(size, SMALLEST_PIECE_BYTES);
    }
    return dr_fail(err, DR_ERR_DATA, "%s: the file is larger than the limit of %" PRIu64 " bytes", path, max_bytes);
}

dr_status dr_file_load(const char *path, uint64_t max_bytes, dr_buf *out, dr_error *err) {
    int fd;
    uint64_t size;
    dr_buf_clear(out);
    DR_TRY(dr_file_open(path, &fd, &size, err));
    dr_status st = read_to_end(fd, path, size, max_bytes, out, err);
    close(fd);
    return st;
}

dr_status dr_path_absolute(const char *path, dr_path *out, dr_error *err) {
    dr_path directory = {.text = ""};
    if (path[0] && path[0] != '/' && !getcwd(directory.text, sizeof directory.text))
        return dr_fail_errno(err, path, "find the working folder");
    *out = dr_streq(path, ".") ? directory : dr_path_join(directory.text, path);
    return DR_OK;
}

/* An absolute path without links or dots in the part of it that exists. */
static dr_path resolve(const char *path) {
    dr_path resolved;
    if (realpath(path, resolved.text)) return resolved;
    dr_path parent = dr_path_parent(path);
    if (dr_streq(parent.text, path)) return parent;
    return dr_path_join(resolve(parent.text).text, dr_path_name(path));
}

dr_path dr_path_from(const char *folder, const char *path) {
    dr_path to =
        dr_is_folder(path) ? resolve(path) : dr_path_join(resolve(dr_path_parent(path).text).text, dr_path_name(path));
    dr_path up = dr_path_format(".");
    for (dr_path from = resolve(folder); from.text[0] == '/'; from = dr_path_parent(from.text)) {
        size_t length = from.text[1] ? strlen(from.text) : 0;
        bool is_prefix = strncmp(to.text, from.text, length) == 0;
        if (is_prefix && to.text[length] == 0) return up;
        if (is_prefix && to.text[length] == '/') return dr_path_join(up.text, to.text + length + 1);
        up = dr_path_join(up.text, "..");
    }
    return to;
}

static bool entry_is_folder(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK) return entry->d_type == DT_DIR;
    struct stat info;
    return fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 && S_ISDIR(info.st_mode);
}

typedef DR_LIST(const char *) name_list;

static dr_status read_entries(DIR *folder, const char *path, dr_listing *const wanted[2], dr_arena *arena,
                              name_list names[2], dr_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno ? dr_fail_errno(err, path, "list") : dr_arena_status(arena, err);
        if (entry->d_name[0] == '.') continue;
        dr_list_kind kind = entry_is_folder(folder, entry) ? DR_LIST_FOLDERS : DR_LIST_FILES;
        if (!wanted[kind]) continue;
        const char **name = DR_PUSH(&names[kind]);
        if (!name) return dr_fail_nomem(err);
        *name = dr_arena_strdup(arena, entry->d_name);
    }
}

dr_status dr_folder_read(const char *path, dr_arena *arena, dr_listing *files, dr_listing *folders, dr_error *err) {
    dr_listing *const wanted[] = {[DR_LIST_FILES] = files, [DR_LIST_FOLDERS] = folders};
    name_list names[2] = {0};
    DIR *folder = opendir(path);
    dr_status st = folder ? read_entries(folder, path, wanted, arena, names, err) : dr_fail_errno(err, path, "list");
    if (folder) closedir(folder);
    for (size_t kind = 0; kind < 2; kind++) {
        if (wanted[kind]) *wanted[kind] = (dr_listing){0};
        if (wanted[kind] && st == DR_OK) {
            dr_sort_words(names[kind].items, names[kind].count);
            wanted[kind]->names = dr_arena_copy(arena, names[kind].items, names[kind].count, sizeof(char *));
            st = wanted[kind]->names ? DR_OK : dr_fail_nomem(err);
            if (st == DR_OK) wanted[kind]->count = names[kind].count;
        }
        free(names[kind].items);
    }
    return st;
}

dr_status dr_folder_list(const char *path, dr_list_kind kind, dr_arena *arena, dr_listing *out, dr_error *err) {
    return dr_folder_read(path, arena, kind == DR_LIST_FILES ? out : NULL, kind == DR_LIST_FOLDERS ? out : NULL, err);
}

dr_status dr_folder_is_empty(const char *path, bool *empty, dr_error *err) {
    dr_arena arena = {0};
    dr_listing files = {0}, folders = {0};
    dr_status st = dr_folder_read(path, &arena, &files, &folders, err);
    dr_arena_free(&arena);
    *empty = files.count + folders.count == 0;
    return st;
}

bool dr_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
