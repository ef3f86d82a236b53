/* Writes files and publishes folders atomically, by syncing under a temporary name and then renaming. */
#include "io/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/words.h"
#include "io/file.h"

enum { GATHER_BYTES = 256 << 10, WRITE_BACK_BYTES = 4 << 20 };

static void release(dr_output *output) {
    free(output->path);
    free(output->temporary);
    dr_buf_free(&output->pending);
    *output = (dr_output){0};
}

dr_status dr_output_open(dr_output *output, const char *path, dr_error *err) {
    return dr_output_open_via(output, path, dr_path_parent(path).text, err);
}

dr_status dr_output_open_via(dr_output *output, const char *path, const char *temporary_folder, dr_error *err) {
    dr_path temporary = dr_path_format("%s/.%016" PRIx64 DR_TEMPORARY_SUFFIX, temporary_folder, dr_entropy());
    *output = (dr_output){.path = strdup(path), .temporary = strdup(temporary.text)};
    dr_status st = output->path && output->temporary ? DR_OK : dr_fail_nomem(err);
    if (st == DR_OK) output->fd = open(temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (st == DR_OK && output->fd < 0) st = dr_fail_errno(err, path, "create");
    if (st != DR_OK) release(output);
    return st;
}

dr_status dr_file_write(int fd, const char *path, const uint8_t *data, size_t size, dr_error *err) {
    while (size > 0) {
        ssize_t count = write(fd, data, size);
        if (count < 0 && errno != EINTR) return dr_fail_errno(err, path, "write");
        if (count > 0) {
            data += count;
            size -= (size_t)count;
        }
    }
    return DR_OK;
}

static dr_status write_pending(dr_output *output, dr_error *err) {
    DR_TRY(dr_file_write(output->fd, output->path, output->pending.data, output->pending.size, err));
    dr_buf_clear(&output->pending);
    return DR_OK;
}

/* Lets the disk work while we compute, so that the closing sync finds little left to do. */
static void start_write_back(dr_output *output) {
#ifdef SYNC_FILE_RANGE_WRITE
    uint64_t whole = (output->size - output->pending.size) / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    if (whole == output->flushed) return;
    sync_file_range(output->fd, (off_t)output->flushed, (off_t)(whole - output->flushed), SYNC_FILE_RANGE_WRITE);
    output->flushed = whole;
#else
    (void)output;
#endif
}

dr_status dr_output_write(dr_output *output, const void *data, size_t size, dr_error *err) {
    if (output->pending.size + size > GATHER_BYTES) DR_TRY(write_pending(output, err));
    if (size > GATHER_BYTES / 4) {
        DR_TRY(write_pending(output, err));
        DR_TRY(dr_file_write(output->fd, output->path, data, size, err));
    } else {
        dr_buf_append(&output->pending, data, size);
        DR_TRY(dr_buf_status(&output->pending, err));
    }
    output->size += size;
    start_write_back(output);
    return DR_OK;
}

static dr_status move(const char *from, const char *to, dr_error *err) {
    return rename(from, to) == 0 ? DR_OK : dr_fail_errno(err, to, "move into place");
}

dr_status dr_output_commit(dr_output *output, dr_error *err) {
    dr_status st = write_pending(output, err);
    if (st == DR_OK && fsync(output->fd) != 0) st = dr_fail_errno(err, output->path, "flush");
    if (close(output->fd) != 0 && st == DR_OK) st = dr_fail_errno(err, output->path, "write");
    if (st == DR_OK) st = move(output->temporary, output->path, err);
    if (st != DR_OK) unlink(output->temporary);
    release(output);
    return st;
}

void dr_output_discard(dr_output *output) {
    if (!output->path) return;
    close(output->fd);
    unlink(output->temporary);
    release(output);
}

dr_status dr_file_save(const char *path, const dr_buf *contents, dr_error *err) {
    return dr_file_save_via(path, dr_path_parent(path).text, contents, err);
}

dr_status dr_file_save_via(const char *path, const char *temporary_folder, const dr_buf *contents, dr_error *err) {
    dr_output output;
    DR_TRY(dr_buf_status(contents, err));
    DR_TRY(dr_output_open_via(&output, path, temporary_folder, err));
    dr_status st = dr_output_write(&output, contents->data, contents->size, err);
    if (st == DR_OK) st = dr_output_commit(&output, err);
    dr_output_discard(&output);
    return st;
}

dr_status dr_folder_make(const char *path, dr_error *err) {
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

dr_path dr_folder_path(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    return dr_path_format("%.*s", (int)length, path);
}

dr_status dr_check_vacant(const char *path, dr_error *err) {
    enum { DOT_ENTRIES = 2 };
    if (!dr_path_exists(path)) return DR_OK;
    DIR *folder = opendir(path);
    if (folder) {
        size_t entries = 0;
        while (entries <= DOT_ENTRIES && readdir(folder)) entries++;
        closedir(folder);
        if (entries <= DOT_ENTRIES) return DR_OK;
    }
    return dr_fail(err, DR_ERR_CONFLICT, "%s: exists, and is not an empty folder", path);
}

dr_status dr_folder_publish(const char *finished, const char *final, const char *aside, dr_error *err) {
    DR_TRY(dr_folder_sync(finished, err));
    if (aside) {
        DR_TRY(dr_remove(aside, err));
        DR_TRY(move(final, aside, err));
    }
    DR_TRY(dr_check_vacant(final, err));
    DR_TRY(move(finished, final, err));
    return dr_folder_sync(dr_path_parent(final).text, err);
}
