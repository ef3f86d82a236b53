/* Gathers small writes, starts write-back early, and commits a file by renaming it. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/file.h"

enum { GATHER_BYTES = 256 << 10, WRITE_BACK_BYTES = 4 << 20 };

void dr_output_discard(dr_output *output) {
    dr_temporary_discard(&output->temporary);
    free(output->path);
    dr_buf_free(&output->pending);
    *output = (dr_output){0};
}

dr_status dr_output_open(dr_output *output, const char *path, dr_error *err) {
    return dr_output_open_via(output, path, NULL, err);
}

dr_status dr_output_open_via(dr_output *output, const char *path, const char *temporary_folder, dr_error *err) {
    dr_path final;
    *output = (dr_output){0};
    DR_TRY(dr_check_writable(path, err));
    DR_TRY(dr_path_absolute(path, &final, err));
    output->path = strdup(final.text);
    if (!output->path) return dr_fail_nomem(err);
    dr_status st = temporary_folder ? dr_temporary_create(&output->temporary, final.text, temporary_folder, err)
                                    : dr_temporary_claim(&output->temporary, final.text, NULL, err);
    if (st != DR_OK) dr_output_discard(output);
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
    DR_TRY(dr_file_write(output->temporary.fd, output->path, output->pending.data, output->pending.size, err));
    dr_buf_clear(&output->pending);
    return DR_OK;
}

/* Lets the disk work while we compute, so that the closing sync finds little left to do. */
static void start_write_back(dr_output *output) {
#ifdef SYNC_FILE_RANGE_WRITE
    uint64_t whole = (output->size - output->pending.size) / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    if (whole == output->flushed) return;
    sync_file_range(output->temporary.fd, (off_t)output->flushed, (off_t)(whole - output->flushed),
                    SYNC_FILE_RANGE_WRITE);
    output->flushed = whole;
#else
    (void)output;
#endif
}

dr_status dr_output_write(dr_output *output, const void *data, size_t size, dr_error *err) {
    if (output->pending.size + size > GATHER_BYTES) DR_TRY(write_pending(output, err));
    if (size > GATHER_BYTES / 4) {
        DR_TRY(write_pending(output, err));
        DR_TRY(dr_file_write(output->temporary.fd, output->path, data, size, err));
    } else {
        dr_buf_append(&output->pending, data, size);
        DR_TRY(dr_buf_status(&output->pending, err));
    }
    output->size += size;
    start_write_back(output);
    return DR_OK;
}

static dr_status copy_from(dr_output *output, dr_file *file, dr_error *err) {
    uint8_t piece[GATHER_BYTES / 8];
    for (size_t got = sizeof piece; got == sizeof piece;) {
        DR_TRY(dr_file_read(file, piece, sizeof piece, &got, err));
        DR_TRY(dr_output_write(output, piece, got, err));
    }
    return DR_OK;
}

dr_status dr_output_copy(dr_output *output, const char *path, dr_error *err) {
    dr_file *file;
    DR_TRY(dr_file_open(path, &file, err));
    dr_status st = copy_from(output, file, err);
    dr_file_close(file);
    return st;
}

dr_status dr_output_commit(dr_output *output, dr_error *err) {
    dr_status st = write_pending(output, err);
    if (st == DR_OK) st = dr_temporary_commit(&output->temporary, output->path, err);
    dr_output_discard(output);
    return st;
}

dr_status dr_file_save(const char *path, const dr_buf *contents, dr_error *err) {
    return dr_file_save_via(path, NULL, contents, err);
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

dr_status dr_file_create(const char *path, dr_bytes contents, dr_error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) return dr_fail_errno(err, path, "create");
    dr_status st = dr_file_write(fd, path, contents.data, contents.size, err);
    return close(fd) == 0 || st != DR_OK ? st : dr_fail_errno(err, path, "write");
}

dr_status dr_file_system_sync(const char *folder, dr_error *err) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return dr_fail_errno(err, folder, "open");
    dr_status st = syncfs(fd) == 0 ? DR_OK : dr_fail_errno(err, folder, "sync");
    close(fd);
    return st;
}
