/* The table of operations that a disk, a zip archive and a server each fill in. Only src/io/ uses it. */
#pragma once

#include "io/pin.h"

typedef dr_status (*dr_entry_visitor)(void *context, const char *name, dr_list_kind kind, dr_error *err);

typedef struct dr_file_system {
    size_t file_size; /* Of its own struct, which starts with a dr_file. */
    /* Unless it `wants_folders`, it may take one for missing. */
    dr_status (*stat)(const char *path, bool wants_folders, dr_path_info *out, dr_error *err);
    /* Visits each entry once, in any order. */
    dr_status (*list)(const char *path, dr_entry_visitor visit, void *context, dr_error *err);
    /* The file starts zeroed but for its pin, whose stamp this brings up to date. */
    dr_status (*open)(dr_file *file, bool may_be_stream, dr_error *err);
    dr_status (*read)(dr_file *file, uint64_t offset, uint8_t *data, size_t size, size_t *got, dr_error *err);
    /* NULL if every read notices a change by itself. */
    dr_status (*stamp_now)(const dr_file *file, dr_stamp *out, dr_error *err);
    /* Also after a failed `open`. */
    void (*close)(dr_file *file);
} dr_file_system;

struct dr_file {
    const dr_file_system *system;
    dr_pin pin;
    uint64_t position; /* For dr_file_read(). */
    int fd;            /* -1 unless it lies on a disk. */
    bool seeks_cheaply;
};

extern const dr_file_system dr_disk, dr_zip, dr_remote;

/* Whose path it is. One that enters an archive and leaves it again is spelled anew, in `scratch`. */
const dr_file_system *dr_file_system_of(const char **path, dr_path *scratch);
/* dr_pin_check_path() for a URL. */
dr_status dr_remote_check(const dr_pin *pin, dr_error *err);
/* Opens whatever has the pin's path now. */
dr_status dr_file_open_as(const dr_pin *pin, bool may_be_stream, dr_file **out, dr_error *err);
