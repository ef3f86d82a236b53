/* A lock-free hash table from a pin's address to its descriptor, with linear probing and no eviction. */
#include "record/open_files.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_FILES = 1 << 14, PROBES = 8 };

typedef struct {
    _Atomic(const dr_pin *) file; /* Set once, and compared by address. */
    atomic_int fd;                /* -1 until it is open, and for good if it is not kept. */
} slot;

struct dr_open_files {
    rlim_t fd_bound;
    size_t count;
    slot slots[];
};

dr_open_files *dr_open_files_new(size_t count) {
    struct rlimit limit;
    size_t slots = 4 * DR_MIN(count, MOST_FILES) + PROBES;
    dr_open_files *files = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? malloc(sizeof *files + slots * sizeof(slot)) : NULL;
    if (!files) return NULL;
    files->fd_bound = limit.rlim_cur / 4;
    files->count = slots;
    for (size_t i = 0; i < slots; i++) files->slots[i] = (slot){.fd = -1};
    return files;
}

static void open_into(const dr_open_files *files, slot *own, const dr_pin *file) {
    int fd;
    if (dr_pin_open(file, &fd, &(struct stat){0}, NULL) != DR_OK) return;
    if ((rlim_t)fd < files->fd_bound)
        atomic_store(&own->fd, fd);
    else
        close(fd);
}

static int descriptor_of(dr_open_files *files, const dr_pin *file) {
    uint64_t hash = (uint64_t)(uintptr_t)file * 0x9e3779b97f4a7c15u >> 32;
    slot *first = &files->slots[hash * (files->count - PROBES) >> 32];
    for (slot *at = first; at < first + PROBES; at++) {
        const dr_pin *held = atomic_load(&at->file);
        bool claimed = !held && atomic_compare_exchange_strong(&at->file, &held, file);
        if (claimed) open_into(files, at, file);
        if (claimed || held == file) return atomic_load(&at->fd);
    }
    return -1;
}

dr_status dr_open_files_fetch(dr_open_files *files, dr_fetcher *fetcher, const dr_record *record, dr_bytes *payload,
                              dr_error *err) {
    int fd = files && !record->payload ? descriptor_of(files, record->file) : -1;
    return fd < 0 ? dr_fetch(fetcher, record, payload, err) : dr_fetch_from(fetcher, fd, record, payload, err);
}

void dr_open_files_free(dr_open_files *files) {
    for (size_t i = 0; files && i < files->count; i++)
        if (files->slots[i].fd >= 0) close(files->slots[i].fd);
    free(files);
}
