/* Compares a file's size, times and inode with those that it had. */
#include "io/pin.h"

#include <unistd.h>

#include "io/folder.h"

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

dr_stamp dr_stamp_of(const struct stat *info) {
    if (!S_ISREG(info->st_mode) || info->st_size == 0) return (dr_stamp){0};
    return (dr_stamp){.size = (uint64_t)info->st_size,
                      .inode = info->st_ino,
                      .modified = nanoseconds(info->st_mtim),
                      .status_changed = nanoseconds(info->st_ctim)};
}

static dr_stamp stamp_at(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? dr_stamp_of(&info) : (dr_stamp){0};
}

/* A split's tables lie a level below its mark. */
static dr_status check_finished(const char *file, dr_path *cleared, dr_error *err) {
    dr_path folder = dr_path_parent(file);
    if (dr_streq(folder.text, cleared->text)) return DR_OK;
    *cleared = folder;
    if (!dr_folder_is_marked(folder.text) && !dr_folder_is_marked(dr_path_parent(folder.text).text)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: the folder is unfinished; run again what was writing it", folder.text);
}

dr_status dr_pins_make(const char *const *paths, size_t count, dr_arena *arena, dr_pin **out, dr_error *err) {
    dr_pin *pins = dr_arena_alloc(arena, count, sizeof *pins);
    dr_path cleared = {.text = ""};
    *out = pins;
    for (size_t i = 0; pins && i < count; i++) {
        dr_path absolute;
        DR_TRY(dr_path_absolute(paths[i], &absolute, err));
        DR_TRY(check_finished(absolute.text, &cleared, err));
        pins[i] = dr_pin_copy(&(dr_pin){.name = paths[i], .path = absolute.text, .stamp = stamp_at(paths[i])}, arena);
    }
    return dr_arena_status(arena, err);
}

dr_pin dr_pin_copy(const dr_pin *pin, dr_arena *arena) {
    const char *path = dr_arena_strdup(arena, pin->path);
    const char *name = dr_streq(pin->name, path) ? path : dr_arena_strdup(arena, pin->name);
    return (dr_pin){.name = name, .path = path, .stamp = pin->stamp};
}

bool dr_stamps_agree(dr_stamp then, dr_stamp now) {
    /* Neither tells alone: mounts of buckets number their files anew, and chmod or a new link changes the status. */
    bool is_replaced = now.inode != then.inode && now.status_changed != then.status_changed;
    return now.size == then.size && now.modified == then.modified && !is_replaced;
}

static dr_status compare(const dr_pin *pin, dr_stamp now, dr_error *err) {
    if (pin->stamp.size == 0 || dr_stamps_agree(pin->stamp, now)) return DR_OK;
    return dr_fail(err, DR_ERR_CHANGED, "%s: " DR_FILE_CHANGED "; open it again", pin->name);
}

dr_status dr_pin_open(const dr_pin *pin, int *fd, struct stat *info, dr_error *err) {
    DR_TRY(dr_file_open_stream(pin->path, fd, info, err));
    dr_status st = compare(pin, dr_stamp_of(info), err);
    if (st == DR_OK) return st;
    close(*fd);
    *fd = -1;
    return st;
}

dr_status dr_pin_check(const dr_pin *pin, int fd, dr_error *err) {
    struct stat info;
    if (pin->stamp.size == 0) return DR_OK;
    return fstat(fd, &info) == 0 ? compare(pin, dr_stamp_of(&info), err) : dr_fail_errno(err, pin->name, "read");
}

dr_status dr_pin_check_path(const dr_pin *pin, dr_error *err) { return compare(pin, stamp_at(pin->path), err); }
