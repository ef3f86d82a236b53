/* Hands each path to its file system, and resolves relative paths. */
#include "io/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/words.h"
#include "io/file_system.h"
#include "io/zip/archive.h"

const dr_file_system *dr_file_system_of(const char **path, dr_path *scratch) {
    if (dr_is_url(*path)) return &dr_remote;
    return dr_leads_into_zip(path, scratch) ? &dr_zip : &dr_disk;
}

/* ---- Paths */

dr_status dr_path_stat(const char *path, dr_path_info *out, dr_error *err) {
    dr_path scratch;
    const dr_file_system *system = dr_file_system_of(&path, &scratch);
    return system->stat(path, true, out, err);
}

dr_status dr_file_stat(const char *path, dr_path_info *out, dr_error *err) {
    dr_path scratch;
    const dr_file_system *system = dr_file_system_of(&path, &scratch);
    return system->stat(path, false, out, err);
}

dr_status dr_file_size(const char *path, uint64_t *size, dr_error *err) {
    dr_path_info info;
    DR_TRY(dr_file_stat(path, &info, err));
    *size = info.stamp.size;
    return DR_OK;
}

bool dr_is_file(const char *path) {
    dr_path_info info;
    return dr_file_stat(path, &info, NULL) == DR_OK && info.kind == DR_PATH_FILE;
}

bool dr_is_folder(const char *path) {
    dr_path_info info;
    return dr_path_stat(path, &info, NULL) == DR_OK && info.kind == DR_PATH_FOLDER;
}

bool dr_path_exists(const char *path) {
    dr_path scratch;
    const dr_file_system *system = dr_file_system_of(&path, &scratch);
    if (system == &dr_disk) return lstat(path, &(struct stat){0}) == 0;
    return system->stat(path, true, &(dr_path_info){0}, NULL) == DR_OK;
}

bool dr_same_file(const char *first, const char *second) {
    dr_path_info a, b;
    if (dr_is_url(first) || dr_is_url(second)) return dr_streq(first, second);
    return dr_path_stat(first, &a, NULL) == DR_OK && dr_path_stat(second, &b, NULL) == DR_OK &&
           memcmp(a.identity, b.identity, sizeof a.identity) == 0;
}

bool dr_is_on_disk(const char *path) {
    dr_path scratch;
    return dr_file_system_of(&path, &scratch) == &dr_disk;
}

bool dr_is_denied(const char *path, int permissions) {
    dr_path scratch;
    return dr_file_system_of(&path, &scratch) == &dr_disk && access(path, permissions) != 0;
}

dr_status dr_check_writable(const char *path, dr_error *err) {
    if (dr_is_on_disk(path)) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "%s: detrec does not write %s; write to a folder, and copy that",
                   dr_hide_secrets(path), dr_is_url(path) ? "to a URL" : "into or over a zip archive");
}

dr_status dr_path_absolute(const char *path, dr_path *out, dr_error *err) {
    dr_path directory = {.text = ""};
    if (path[0] && path[0] != '/' && !dr_is_url(path) && !getcwd(directory.text, sizeof directory.text))
        return dr_fail_errno(err, path, "find the working folder");
    *out = dr_streq(path, ".") ? directory : dr_path_join(directory.text, path);
    return DR_OK;
}

static dr_path resolve_on_disk(const char *path) {
    dr_path resolved;
    if (realpath(path, resolved.text)) return resolved;
    dr_path parent = dr_path_parent(path);
    if (dr_streq(parent.text, path)) return parent;
    return dr_path_join(resolve_on_disk(parent.text).text, dr_path_name(path));
}

dr_path dr_path_resolve(const char *path) {
    dr_path scratch;
    if (!dr_leads_into_zip(&path, &scratch)) return resolve_on_disk(path);
    dr_zip_place place = dr_zip_place_of(path);
    return dr_path_join(resolve_on_disk(place.archive.text).text, place.member.text);
}

dr_path dr_path_from(const char *folder, const char *path) {
    dr_path to = dr_is_folder(path) ? dr_path_resolve(path)
                                    : dr_path_join(dr_path_resolve(dr_path_parent(path).text).text, dr_path_name(path));
    dr_path up = dr_path_format(".");
    for (dr_path from = dr_path_resolve(folder); from.text[0] == '/'; from = dr_path_parent(from.text)) {
        size_t length = from.text[1] ? strlen(from.text) : 0;
        bool is_prefix = strncmp(to.text, from.text, length) == 0;
        if (is_prefix && to.text[length] == 0) return up;
        if (is_prefix && to.text[length] == '/') return dr_path_join(up.text, to.text + length + 1);
        up = dr_path_join(up.text, "..");
    }
    return to;
}

dr_path dr_path_own_name(const char *path) {
    dr_path whole = !dr_is_url(path) && dr_is_folder(path) ? dr_path_resolve(path) : dr_folder_path(path);
    return dr_path_format("%s", dr_path_name(whole.text));
}

/* ---- Files */

dr_status dr_file_open_as(const dr_pin *pin, bool may_be_stream, dr_file **out, dr_error *err) {
    dr_path scratch;
    const char *path = dr_hide_secrets(pin->path), *name = dr_hide_secrets(pin->name);
    const dr_file_system *system = dr_file_system_of(&path, &scratch);
    size_t path_size = strlen(path) + 1, name_size = strlen(name) + 1;
    dr_file *file = calloc(1, system->file_size + path_size + name_size);
    *out = NULL;
    if (!file) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", name);
    char *texts = (char *)file + system->file_size;
    *file = (dr_file){.system = system, .pin = *pin, .fd = -1};
    file->pin.path = memcpy(texts, path, path_size);
    file->pin.name = memcpy(texts + path_size, name, name_size);
    dr_status st = system->open(file, may_be_stream, err);
    if (st == DR_OK)
        *out = file;
    else
        dr_file_close(file);
    return st;
}

/* Not all of /dev, since datasets lie in /dev/shm. */
static bool is_named_as_stream(const char *path) {
    bool is_device = dr_starts_with(path, "/dev/") && !strchr(path + strlen("/dev/"), '/');
    return is_device || dr_starts_with(path, "/dev/fd/") || dr_starts_with(path, "/proc/");
}

dr_status dr_file_open(const char *path, dr_file **out, dr_error *err) {
    dr_pin pin = dr_unpinned(path);
    return dr_file_open_as(&pin, is_named_as_stream(path), out, err);
}

uint64_t dr_file_length(const dr_file *file) { return file->pin.stamp.size; }

dr_status dr_file_read_at(dr_file *file, uint64_t offset, void *data, size_t size, size_t *got, dr_error *err) {
    *got = 0;
    return file->system->read(file, offset, data, size, got, err);
}

dr_status dr_file_read(dr_file *file, void *data, size_t size, size_t *got, dr_error *err) {
    DR_TRY(dr_file_read_at(file, file->position, data, size, got, err));
    file->position += *got;
    return DR_OK;
}

bool dr_file_seeks_cheaply(const dr_file *file) { return file->seeks_cheaply; }

int dr_file_descriptor(const dr_file *file) { return file->fd; }

dr_status dr_file_stamp_now(const dr_file *file, dr_stamp *out, dr_error *err) {
    *out = file->pin.stamp;
    return file->system->stamp_now ? file->system->stamp_now(file, out, err) : DR_OK;
}

void dr_file_close(dr_file *file) {
    if (!file) return;
    file->system->close(file);
    free(file);
}

static dr_status read_to_end(dr_file *file, uint64_t max_bytes, dr_buf *out, dr_error *err) {
    enum { SMALLEST_PIECE_BYTES = 64 << 10 };
    const char *path = file->pin.name;
    uint64_t size = dr_file_length(file);
    size_t wanted = size + 1, got; /* One byte more than expected, so that a short read shows the end. */
    while (size <= max_bytes) {
        if (!dr_buf_reserve(out, wanted)) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", path);
        DR_TRY(dr_file_read(file, out->data + out->size, wanted, &got, err));
        out->size += got;
        size = out->size;
        if (got < wanted && size <= max_bytes) return DR_OK;
        wanted = DR_MAX(size, SMALLEST_PIECE_BYTES);
    }
    return dr_fail(err, DR_ERR_DATA, "%s: the file is larger than the limit of %" PRIu64 " bytes", path, max_bytes);
}

dr_status dr_file_load(const char *path, uint64_t max_bytes, dr_buf *out, dr_error *err) {
    dr_file *file;
    dr_buf_clear(out);
    DR_TRY(dr_file_open(path, &file, err));
    dr_status st = read_to_end(file, max_bytes, out, err);
    dr_file_close(file);
    return st;
}
