/* A lock-free hash table from a pin's address to its open file, with linear probing and no eviction. */
#include "record/open_files.h"

#include <stdatomic.h>
#include <sys/resource.h>

enum { MOST_FILES = 1 << 14, PROBES = 8 };

typedef struct {
    _Atomic(const dr_pin *) file; /* Set once, and compared by address. */
    _Atomic(dr_file *) opened;    /* NULL until it is open, and for good if it is not kept. */
} slot;

struct dr_open_files {
    rlim_t fd_bound;
    size_t count;
    slot slots[];
};

dr_open_files *dr_open_files_new(size_t count) {
    struct rlimit limit;
    size_t slots = 4 * DR_MIN(count, MOST_FILES) + PROBES;
    dr_open_files *files =
        getrlimit(RLIMIT_NOFILE, &limit) == 0 ? calloc(1, sizeof *files + slots * sizeof(slot)) : NULL;
    if (!files) return NULL;
    files->fd_bound = limit.rlim_cur / 4;
    files->count = slots;
    return files;
}

static void open_into(const dr_open_files *files, slot *own, const dr_pin *file) {
    dr_file *opened;
    if (dr_pin_open(file, &opened, NULL) != DR_OK) return;
    int fd = dr_file_descriptor(opened);
    if (fd >= 0 && (rlim_t)fd < files->fd_bound)
        atomic_store(&own->opened, opened);
    else
        dr_file_close(opened);
}

static dr_file *kept_open(dr_open_files *files, const dr_pin *file) {
    uint64_t hash = (uint64_t)(uintptr_t)file * 0x9e3779b97f4a7c15u >> 32;
    slot *first = &files->slots[hash * (files->count - PROBES) >> 32];
    for (slot *at = first; at < first + PROBES; at++) {
        const dr_pin *held = atomic_load(&at->file);
        bool claimed = !held && atomic_compare_exchange_strong(&at->file, &held, file);
        if (claimed) open_into(files, at, file);
        if (claimed || held == file) return atomic_load(&at->opened);
    }
    return NULL;
}

dr_status dr_open_files_fetch(dr_open_files *files, dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload,
                              dr_error *err) {
    dr_file *file = files && !record->payload && !record->file->remote.site ? kept_open(files, record->file) : NULL;
    return file ? dr_fetch_from(fetcher, file, record, payload, err) : dr_fetch(fetcher, record, payload, err);
}

void dr_open_files_free(dr_open_files *files) {
    for (size_t i = 0; files && i < files->count; i++) dr_file_close(files->slots[i].opened);
    free(files);
}
