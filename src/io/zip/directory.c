/* Lets libzip read an archive by offset, and checks the names and sizes that it states. */
#include "io/zip/directory.h"

#include <errno.h>
#include <limits.h>
#include <zip.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "io/disk.h"

enum { MOST_DEPTH = 64 };

static zip_int64_t read_on(dr_zip_directory *d, void *data, zip_uint64_t size) {
    size_t got;
    if (dr_disk_read_at(d->fd, "", d->position, data, size, &got, NULL) != DR_OK) {
        d->read_errno = errno;
        return -1;
    }
    d->position += got;
    return (zip_int64_t)got;
}

static zip_int64_t seek(dr_zip_directory *d, void *data, zip_uint64_t size) {
    zip_int64_t position = zip_source_seek_compute_offset(d->position, d->size, data, size, NULL);
    if (position >= 0) d->position = (uint64_t)position;
    return position < 0 ? -1 : 0;
}

/* libzip's own source moves the descriptor's position, which a forked process shares. */
static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    dr_zip_directory *d = context;
    switch (command) {
    case ZIP_SOURCE_READ: return read_on(d, data, size);
    case ZIP_SOURCE_SEEK: return seek(d, data, size);
    case ZIP_SOURCE_TELL: return (zip_int64_t)d->position;
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT: *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = d->size}; return 0;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(
            &(zip_error_t){.zip_err = d->read_errno ? ZIP_ER_READ : ZIP_ER_INCONS, .sys_err = d->read_errno}, data,
            size);
    default: return 0;
    }
}

static dr_status fail_libzip(zip_error_t *cause, const char *path, dr_error *err) {
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
        return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read the archive", path);
    if (zip_error_code_zip(cause) == ZIP_ER_NOZIP)
        return dr_fail(err, DR_ERR_IO, "%s: is not a whole zip archive, as after a cut download", path);
    return dr_fail(err, DR_ERR_IO, "%s: cannot read the archive: %s", path, zip_error_strerror(cause));
}

/* Gives the entry at a path, and makes it a child of `parent` if it is new. NULL without memory. */
static dr_zip_entry *enter(dr_zip_directory *d, dr_zip_entry *parent, const char *path, bool *is_new) {
    uint32_t number;
    dr_bytes key = {.data = (const uint8_t *)path, .size = strlen(path) + 1};
    if (dr_names_add_bytes(&d->entries, key, sizeof(dr_zip_entry), &number, NULL) != DR_OK) return NULL;
    dr_zip_entry *entry = dr_name_value(d->entries.list.items[number]);
    *is_new = !entry->name;
    if (!*is_new) return entry;
    *entry = (dr_zip_entry){.name = d->entries.list.items[number], .number = number, .is_folder = true};
    if (parent) {
        entry->next = parent->first_child;
        parent->first_child = entry;
    }
    return entry;
}

#define REFUSE(...) dr_fail(err, DR_ERR_IO, __VA_ARGS__)

/* Some tools on Windows write backslashes. In Shift-JIS, GBK and Big5 that byte also ends letters. */
static dr_path with_slashes(const char *name, const char *raw) {
    dr_path path = dr_path_format("%s", name);
    bool is_utf8 = raw && dr_utf8_valid(dr_bytes_of(raw));
    for (char *c = !is_utf8 && strchr(name, '/') ? NULL : strchr(path.text, '\\'); c; c = strchr(c + 1, '\\'))
        if (is_utf8 || c == path.text || (uint8_t)c[-1] < 0x80) *c = '/';
    return path;
}

/* Enters the folders on a name's way too. */
static dr_status enter_name(dr_zip_directory *d, const char *name, dr_zip_entry **out, dr_error *err) {
    size_t length = strlen(name), depth = 0;
    if (length >= PATH_MAX) return REFUSE("its name is longer than %d bytes", PATH_MAX - 1);
    bool is_folder = length == 0 || name[length - 1] == '/', is_new;
    dr_path path = {.text = ""};
    dr_zip_entry *entry = enter(d, NULL, "", &is_new);
    for (name += strspn(name, "/"); entry && entry->is_folder && *name; name += strspn(name, "/")) {
        dr_path part = dr_path_format("%.*s", (int)strcspn(name, "/"), name);
        name += strlen(part.text);
        if (dr_streq(part.text, ".")) continue;
        if (dr_streq(part.text, "..")) return REFUSE("its name has a '..'");
        if (++depth > MOST_DEPTH) return REFUSE("it lies more than %d folders deep", MOST_DEPTH);
        path = dr_path_join(path.text, part.text);
        entry = enter(d, entry, path.text, &is_new);
    }
    if (!entry) return dr_fail_nomem(err);
    if (!entry->is_folder || (!is_folder && (!is_new || depth == 0))) return REFUSE("two entries have that name");
    entry->is_folder = is_folder;
    *out = entry;
    return DR_OK;
}

static bool is_link(dr_zip_directory *d, uint64_t index) {
    zip_uint8_t system;
    zip_uint32_t attributes;
    return zip_file_get_external_attributes(d->zip, index, 0, &system, &attributes) == 0 && system == ZIP_OPSYS_UNIX &&
           S_ISLNK(attributes >> 16);
}

/* `room` is what the entries so far leave of the archive. Entries that share their bytes could unpack without end. */
static dr_status add_entry(dr_zip_directory *d, const zip_stat_t *stated, uint64_t *room, dr_error *err) {
    dr_zip_entry *entry;
    DR_TRY(enter_name(d, with_slashes(stated->name, zip_get_name(d->zip, stated->index, ZIP_FL_ENC_RAW)).text, &entry,
                      err));
    if (entry->is_folder) return DR_OK;
    if (is_link(d, stated->index)) return REFUSE("it is a link; unpack the archive");
    if (stated->encryption_method != ZIP_EM_NONE) return REFUSE("it is encrypted; unpack the archive");
    if (stated->comp_method != ZIP_CM_STORE && stated->comp_method != ZIP_CM_DEFLATE)
        return REFUSE("it is compressed by method %d, and only deflate is read; unpack the archive",
                      stated->comp_method);
    entry->is_deflated = stated->comp_method == ZIP_CM_DEFLATE;
    bool fits = entry->is_deflated ? stated->size / DR_DEFLATE_BEST_RATIO <= stated->comp_size
                                   : stated->size == stated->comp_size;
    if (!fits || stated->comp_size > *room) return REFUSE("its stated size is more than the archive can hold");
    if (stated->size == 0 && stated->crc != 0) return REFUSE("it is said to be empty, and fails its checksum");
    *room -= stated->comp_size;
    entry->size = stated->size;
    entry->stored_size = stated->comp_size;
    entry->crc = stated->crc;
    entry->index = stated->index;
    return DR_OK;
}

static dr_status start_libzip(dr_zip_directory *d, const char *path, dr_error *err) {
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve, d, &cause);
    d->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    dr_status st = d->zip ? DR_OK : fail_libzip(&cause, path, err);
    if (!d->zip) zip_source_free(source);
    zip_error_fini(&cause);
    return st;
}

dr_status dr_zip_directory_read(dr_zip_directory *d, const char *path, dr_error *err) {
    uint64_t room = d->size;
    DR_TRY(start_libzip(d, path, err));
    if (!enter(d, NULL, "", &(bool){false})) return dr_fail_nomem(err);
    for (zip_int64_t i = 0; i < zip_get_num_entries(d->zip, 0); i++) {
        zip_stat_t stated;
        if (zip_stat_index(d->zip, (zip_uint64_t)i, 0, &stated) != 0)
            return fail_libzip(zip_get_error(d->zip), path, err);
        dr_status st = add_entry(d, &stated, &room, err);
        if (st != DR_OK) return dr_fail_within(err, st, "%s: entry '%.300s'", path, stated.name);
    }
    return DR_OK;
}

/* libzip has no call for this, but shows it by where it reads the first byte. Threads can then read members side by
 * side, which through its one handle they could not. */
dr_status dr_zip_directory_locate(dr_zip_directory *d, const dr_zip_entry *entry, const char *path, uint64_t *offset,
                                  dr_error *err) {
    uint8_t first;
    zip_file_t *member = zip_fopen_index(d->zip, entry->index, ZIP_FL_COMPRESSED);
    if (!member) return fail_libzip(zip_get_error(d->zip), path, err);
    dr_status st = zip_fread(member, &first, 1) == 1 ? DR_OK : fail_libzip(zip_file_get_error(member), path, err);
    *offset = d->position - 1;
    zip_fclose(member);
    return st;
}

void dr_zip_directory_free(dr_zip_directory *d) {
    if (d->zip) zip_discard(d->zip);
    dr_names_free(&d->entries);
}
