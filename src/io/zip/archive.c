/* The archives that the process keeps open, and the temporary files of their inflated members. */
#include "io/zip/archive.h"

#include <pthread.h>
#include <unistd.h>

#include "io/file_system.h"
#include "io/temporary.h"
#include "io/zip/directory.h"

enum { KEPT_ARCHIVES = 64 };

struct dr_zip_archive {
    size_t references;
    dr_path_info info;
    dr_file file; /* On the disk. */
    dr_zip_directory directory;
    /* The last takes what is inflated next. A forked process shares the others, and so starts its own. */
    DR_LIST(int) spools;
    pid_t spool_writer;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards libzip, the references and the next. */
static dr_zip_archive *kept[KEPT_ARCHIVES];              /* The latest first. */
static pthread_mutex_t spool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void give_lock(void) { pthread_mutex_unlock(&lock); }

/* What a lost thread was inflating is simply done again. */
static void restart_in_child(void) {
    spool_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    give_lock();
}

static void watch_forks(void) { pthread_atfork(take_lock, give_lock, restart_in_child); }

static void release_locked(dr_zip_archive *archive) {
    if (!archive || --archive->references > 0) return;
    dr_zip_directory_free(&archive->directory);
    for (size_t i = 0; i < archive->spools.count; i++) close(archive->spools.items[i]);
    free(archive->spools.items);
    dr_disk.close(&archive->file);
    free(archive);
}

void dr_zip_archive_release(dr_zip_archive *archive) {
    if (!archive) return;
    take_lock();
    release_locked(archive);
    give_lock();
}

static dr_status read_archive(const char *path, const dr_path_info *info, dr_zip_archive **out, dr_error *err) {
    dr_zip_archive *archive = malloc(sizeof *archive);
    if (!archive) return dr_fail_nomem(err);
    *archive = (dr_zip_archive){.references = 1, .info = *info, .file = {.pin = dr_unpinned(path), .fd = -1}};
    dr_status st = dr_disk.open(&archive->file, false, err);
    archive->info.stamp = archive->file.pin.stamp;
    archive->directory = (dr_zip_directory){.fd = archive->file.fd, .size = archive->info.stamp.size};
    if (st == DR_OK) st = dr_zip_directory_read(&archive->directory, path, err);
    if (st == DR_OK)
        *out = archive;
    else
        release_locked(archive);
    return st;
}

static bool is_file_of(const dr_zip_archive *archive, const dr_path_info *info) {
    return memcmp(archive->info.identity, info->identity, sizeof info->identity) == 0;
}

static dr_status open_locked(const char *path, const dr_path_info *info, dr_zip_archive **out, dr_error *err) {
    size_t place = 0;
    while (place < KEPT_ARCHIVES - 1 && kept[place] && !is_file_of(kept[place], info)) place++;
    dr_zip_archive *archive = kept[place];
    if (!archive || !is_file_of(archive, info) || memcmp(&archive->info.stamp, &info->stamp, sizeof info->stamp) != 0) {
        DR_TRY(read_archive(path, info, &archive, err));
        release_locked(kept[place]);
    }
    for (; place > 0; place--) kept[place] = kept[place - 1];
    *out = kept[0] = archive;
    archive->references++;
    return DR_OK;
}

dr_status dr_zip_archive_open(const char *path, dr_zip_archive **out, dr_error *err) {
    dr_path_info info;
    *out = NULL;
    DR_TRY(dr_disk.stat(path, false, &info, err));
    pthread_once(&once, watch_forks);
    take_lock();
    dr_status st = open_locked(path, &info, out, err);
    give_lock();
    return st;
}

const dr_path_info *dr_zip_archive_info(const dr_zip_archive *archive) { return &archive->info; }

int dr_zip_archive_descriptor(const dr_zip_archive *archive) { return archive->file.fd; }

dr_zip_entry *dr_zip_find(const dr_zip_archive *archive, const char *member) {
    dr_bytes key = {.data = (const uint8_t *)member, .size = strlen(member) + 1};
    return dr_names_value_of(&archive->directory.entries, key);
}

dr_status dr_zip_locate(dr_zip_archive *archive, const dr_zip_entry *entry, const char *path, uint64_t *offset,
                        dr_error *err) {
    take_lock();
    dr_status st = dr_zip_directory_locate(&archive->directory, entry, path, offset, err);
    give_lock();
    return st;
}

static dr_status start_spool(dr_zip_archive *archive, dr_error *err) {
    dr_path name;
    int fd;
    DR_TRY(dr_scratch_file_open(&fd, &name, err));
    take_lock();
    int *slot = DR_PUSH(&archive->spools);
    if (slot) *slot = fd;
    if (slot) archive->spool_writer = getpid();
    give_lock();
    if (!slot) close(fd);
    return slot ? DR_OK : dr_fail_nomem(err);
}

static dr_status spool(dr_zip_archive *archive, dr_zip_entry *entry, dr_zip_inflate_fn inflate, void *context,
                       dr_error *err) {
    if (archive->spool_writer != getpid()) DR_TRY(start_spool(archive, err));
    int fd = archive->spools.items[archive->spools.count - 1];
    dr_zip_extent extent = {.fd = fd, .offset = (uint64_t)lseek(fd, 0, SEEK_END)};
    DR_TRY(inflate(context, fd, "a temporary file (TMPDIR picks another folder)", err));
    take_lock();
    entry->inflated = extent;
    give_lock();
    return DR_OK;
}

dr_status dr_zip_inflated(dr_zip_archive *archive, dr_zip_entry *entry, dr_zip_inflate_fn inflate, void *context,
                          dr_zip_extent *out, dr_error *err) {
    take_lock();
    *out = entry->inflated;
    give_lock();
    if (out->fd >= 0) return DR_OK;
    pthread_mutex_lock(&spool_lock);
    dr_status st = entry->inflated.fd >= 0 ? DR_OK : spool(archive, entry, inflate, context, err);
    *out = entry->inflated;
    pthread_mutex_unlock(&spool_lock);
    return st;
}
