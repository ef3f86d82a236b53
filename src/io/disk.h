/* What other parts need of the disk itself. */
#pragma once

#include <sys/stat.h>

#include "io/file.h"

dr_stamp dr_stamp_of(const struct stat *info);
/* Reads until `size` bytes have come or the file ends, on any thread. */
dr_status dr_disk_read_at(int fd, const char *path, uint64_t offset, void *data, size_t size, size_t *got,
                          dr_error *err);
/* The same for a pipe that does not block. The thread's poll ends a wait. */
dr_status dr_pipe_read(int fd, const char *path, void *data, size_t size, size_t *got, dr_error *err);
