/* The directories that the process keeps, and the temporary file of inflated members. None holds its archive open, so
 * thousands of archives can be read by turns. */
#include "io/zip/archive.h"

#include <pthread.h>
#include <unistd.h>

#include "io/disk.h"
#include "io/temporary.h"
#include "io/zip/directory.h"

/* Beyond this, all others are forgotten. An archive itself weighs as much as some entries. */
enum { MOST_KEPT_ENTRIES = 4 << 20, ARCHIVE_WEIGHT = 64 };

struct dr_zip_archive {
    size_t references;
    dr_stamp stamp;
    dr_zip_directory directory;
};

/* It is closed with the last of its members. A forked process shares those, and so starts one of its own. */
typedef struct dr_zip_spool {
    int fd;
    size_t references;
} spool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards libzip, the references and the next three. */
static dr_names kept;                                    /* By the identity of the file. */
static size_t kept_entries;
static spool *open_spool;
static pthread_mutex_t inflating = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void give_lock(void) { pthread_mutex_unlock(&lock); }

/* What a lost thread was inflating is simply done again. */
static void restart_in_child(void) {
    inflating = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    open_spool = NULL;
    give_lock();
}

static void watch_forks(void) { pthread_atfork(take_lock, give_lock, restart_in_child); }

static void release_spool_locked(spool *s) {
    if (!s || --s->references > 0) return;
    if (s == open_spool) open_spool = NULL;
    close(s->fd);
    free(s);
}

static void release_locked(dr_zip_archive *archive) {
    if (--archive->references > 0) return;
    const dr_names *entries = &archive->directory.entries;
    for (size_t i = 0; i < entries->list.count; i++)
        release_spool_locked(((dr_zip_entry *)dr_name_value(entries->list.items[i]))->spool);
    dr_zip_directory_free(&archive->directory);
    free(archive);
}

void dr_zip_archive_release(dr_zip_archive *archive) {
    if (!archive) return;
    take_lock();
    release_locked(archive);
    give_lock();
}

static size_t weight_of(const dr_zip_archive *archive) {
    return archive->directory.entries.list.count + ARCHIVE_WEIGHT;
}

static void forget_locked(dr_zip_archive **place) {
    if (!*place) return;
    kept_entries -= weight_of(*place);
    release_locked(*place);
    *place = NULL;
}

static dr_status keep_locked(dr_zip_archive *archive, dr_bytes identity, dr_error *err) {
    uint32_t number;
    if (kept_entries > MOST_KEPT_ENTRIES) {
        for (size_t i = 0; i < kept.list.count; i++) forget_locked(dr_name_value(kept.list.items[i]));
        dr_names_free(&kept);
        kept = (dr_names){0};
    }
    DR_TRY(dr_names_add_bytes(&kept, identity, sizeof(dr_zip_archive *), &number, err));
    dr_zip_archive **place = dr_name_value(kept.list.items[number]);
    forget_locked(place);
    *place = archive;
    kept_entries += weight_of(archive);
    archive->references++;
    return DR_OK;
}

static dr_status find_locked(int fd, const char *path, const dr_path_info *info, dr_zip_archive **out, dr_error *err) {
    dr_bytes identity = {.data = (const uint8_t *)info->identity, .size = sizeof info->identity};
    dr_zip_archive *const *known = dr_names_value_of(&kept, identity);
    if (known && *known && memcmp(&(*known)->stamp, &info->stamp, sizeof info->stamp) == 0) {
        *out = *known;
        (*out)->references++;
        return DR_OK;
    }
    dr_zip_archive *archive = malloc(sizeof *archive);
    if (!archive) return dr_fail_nomem(err);
    *archive =
        (dr_zip_archive){.references = 1, .stamp = info->stamp, .directory = {.fd = fd, .size = info->stamp.size}};
    dr_status st = dr_zip_directory_read(&archive->directory, path, err);
    if (st == DR_OK) st = keep_locked(archive, identity, err);
    if (st == DR_OK)
        *out = archive;
    else
        release_locked(archive);
    return st;
}

dr_status dr_zip_archive_of(int fd, const char *path, dr_path_info *info, dr_zip_archive **out, dr_error *err) {
    struct stat file;
    if (fstat(fd, &file) != 0) return dr_fail_errno(err, path, "open");
    *info = (dr_path_info){.identity = {file.st_dev, file.st_ino}, .stamp = dr_stamp_of(&file)};
    pthread_once(&once, watch_forks);
    take_lock();
    dr_status st = find_locked(fd, path, info, out, err);
    give_lock();
    return st;
}

dr_zip_entry *dr_zip_find(const dr_zip_archive *archive, const char *member) {
    dr_bytes key = {.data = (const uint8_t *)member, .size = strlen(member) + 1};
    return dr_names_value_of(&archive->directory.entries, key);
}

dr_status dr_zip_locate(dr_zip_archive *archive, int fd, const dr_zip_entry *entry, const char *path, uint64_t *offset,
                        dr_error *err) {
    take_lock();
    archive->directory.fd = fd;
    dr_status st = dr_zip_directory_locate(&archive->directory, entry, path, offset, err);
    give_lock();
    return st;
}

/* Needs `inflating`. */
static dr_status retain_spool(spool **out, dr_error *err) {
    take_lock();
    *out = open_spool;
    if (*out) open_spool->references++;
    give_lock();
    if (*out) return DR_OK;
    int fd;
    DR_TRY(dr_scratch_file_open(&fd, &(dr_path){0}, err));
    *out = malloc(sizeof **out);
    if (!*out) {
        close(fd);
        return dr_fail_nomem(err);
    }
    **out = (spool){.fd = fd, .references = 1};
    take_lock();
    open_spool = *out;
    give_lock();
    return DR_OK;
}

static dr_status inflate_into_spool(dr_zip_entry *entry, dr_zip_inflate_fn inflate, void *context, dr_error *err) {
    spool *s;
    DR_TRY(retain_spool(&s, err));
    uint64_t offset = (uint64_t)lseek(s->fd, 0, SEEK_END);
    dr_status st = inflate(context, s->fd, "a temporary file (TMPDIR picks another folder)", err);
    /* The disk may be full. */
    if (st != DR_OK && ftruncate(s->fd, (off_t)offset) != 0) dr_error_advise(err, "its temporary file stays");
    take_lock();
    entry->spool_offset = offset;
    if (st == DR_OK)
        entry->spool = s;
    else
        release_spool_locked(s);
    give_lock();
    return st;
}

static bool find_inflated(const dr_zip_entry *entry, dr_zip_extent *out) {
    take_lock();
    bool is_there = entry->spool != NULL;
    if (is_there) *out = (dr_zip_extent){.fd = entry->spool->fd, .offset = entry->spool_offset};
    give_lock();
    return is_there;
}

dr_status dr_zip_inflated(dr_zip_entry *entry, dr_zip_inflate_fn inflate, void *context, dr_zip_extent *out,
                          dr_error *err) {
    if (find_inflated(entry, out)) return DR_OK;
    pthread_mutex_lock(&inflating);
    dr_status st = find_inflated(entry, out) ? DR_OK : inflate_into_spool(entry, inflate, context, err);
    pthread_mutex_unlock(&inflating);
    find_inflated(entry, out);
    return st;
}
