/* An archive's entries, as libzip finds them. One thread at a time may use libzip's handle. */
#pragma once

#include "io/zip/archive.h"

/* Start from the first two members. It must stay where it is. */
typedef struct dr_zip_directory {
    int fd; /* Of whoever uses it. */
    uint64_t size;
    dr_names entries; /* By path, each with its dr_zip_entry. The root's is "". */
    struct zip *zip;
    uint64_t position; /* libzip's, in the file. */
    int read_errno;
} dr_zip_directory;

dr_status dr_zip_directory_read(dr_zip_directory *directory, const char *path, dr_error *err);
dr_status dr_zip_directory_locate(dr_zip_directory *directory, const dr_zip_entry *entry, const char *path,
                                  uint64_t *offset, dr_error *err);
void dr_zip_directory_free(dr_zip_directory *directory);
