/* Compares a file's size, times and inode with those that it had. */
#include "io/pin.h"

#include "io/file_system.h"
#include "io/folder.h"
#include "io/lookups.h"

/* All zero where there is no file. */
static dr_path_info info_at(const char *path) {
    dr_path_info info;
    return dr_file_stat(path, &info, NULL) == DR_OK ? info : (dr_path_info){0};
}

/* A split's tables lie a level below its mark. */
static dr_status check_finished(const char *file, dr_path *cleared, dr_error *err) {
    dr_path folder = dr_path_parent(file);
    if (dr_is_url(file) || dr_streq(folder.text, cleared->text)) return DR_OK;
    *cleared = folder;
    if (!dr_folder_is_marked(folder.text) && !dr_folder_is_marked(dr_path_parent(folder.text).text)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: the folder is unfinished; run again what was writing it", folder.text);
}

static dr_status fill_pins(const char *const *paths, size_t count, dr_arena *arena, dr_pin *pins, dr_error *err) {
    dr_path cleared = {.text = ""};
    for (size_t i = 0; i < count; i++) dr_expect_file(paths[i], DR_EXPECTED_HEAD_BYTES);
    for (size_t i = 0; i < count; i++) {
        const char *name = dr_hide_secrets(paths[i]);
        dr_path absolute;
        DR_TRY(dr_path_absolute(name, &absolute, err));
        DR_TRY(check_finished(absolute.text, &cleared, err));
        dr_path_info info = info_at(name);
        pins[i] = dr_pin_copy(
            &(dr_pin){.name = name, .path = absolute.text, .stamp = info.stamp, .remote = info.remote}, arena);
    }
    return dr_arena_status(arena, err);
}

dr_status dr_pins_make(const char *const *paths, size_t count, dr_arena *arena, dr_pin **out, dr_error *err) {
    dr_lookups lookups;
    *out = dr_arena_alloc(arena, count, sizeof **out);
    if (!*out) return dr_fail_nomem(err);
    dr_lookups_begin(&lookups, (dr_poll){0});
    return dr_lookups_end(&lookups, fill_pins(paths, count, arena, *out, err), err);
}

dr_pin dr_pin_copy(const dr_pin *pin, dr_arena *arena) {
    dr_pin copy = *pin;
    copy.path = dr_arena_strdup(arena, pin->path);
    copy.name = dr_streq(pin->name, copy.path) ? copy.path : dr_arena_strdup(arena, pin->name);
    return copy;
}

bool dr_pin_is_stream(const dr_pin *pin) {
    return pin->stamp.size == 0 && !dr_is_url(pin->path) && info_at(pin->path).kind != DR_PATH_FILE;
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

dr_status dr_pin_open(const dr_pin *pin, dr_file **out, dr_error *err) {
    DR_TRY(dr_file_open_as(pin, true, out, err));
    dr_status st = compare(pin, (*out)->pin.stamp, err);
    if (st == DR_OK) return st;
    dr_file_close(*out);
    *out = NULL;
    return st;
}

const dr_pin *dr_file_pin(const dr_file *file) { return &file->pin; }

dr_status dr_file_check(const dr_file *file, dr_error *err) {
    dr_stamp now;
    if (file->pin.stamp.size == 0) return DR_OK;
    DR_TRY(dr_file_stamp_now(file, &now, err));
    return compare(&file->pin, now, err);
}

dr_status dr_pin_check_path(const dr_pin *pin, dr_error *err) {
    if (pin->stamp.size == 0) return DR_OK;
    return pin->remote.site ? dr_remote_check(pin, err) : compare(pin, info_at(pin->path).stamp, err);
}
