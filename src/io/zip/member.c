/* The members of zip archives as files. One that is read from start to end is checked against its CRC. */
#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include "io/disk.h"
#include "io/file_system.h"
#include "io/lookups.h"
#include "io/output.h"
#include "io/zip/archive.h"

enum { INPUT_BYTES = 128 << 10, SPOOL_PIECE_BYTES = 1 << 20 };

typedef struct {
    struct inflate_state state;
    uint64_t taken; /* Of the stored bytes. */
    uint8_t input[INPUT_BYTES];
} inflater;

/* An entry, with its archive open. */
typedef struct {
    int fd;
    dr_path_info info; /* The archive's. */
    dr_zip_archive *archive;
    dr_zip_entry *entry;
} open_entry;

typedef struct {
    dr_file base;
    open_entry own;
    dr_zip_extent stored;
    /* Of the bytes that were read in order from the start. */
    uint64_t checked;
    uint32_t crc;
    inflater *inflater;
} member_file;

/* The caller closes it, also after a failure. */
static dr_status find_entry(const char *path, open_entry *out, dr_error *err) {
    dr_error cause;
    dr_zip_place place = dr_zip_place_of(path);
    *out = (open_entry){.fd = open(place.archive.text, O_RDONLY | O_CLOEXEC)};
    dr_status st = out->fd < 0 ? dr_fail_errno(&cause, place.archive.text, "open")
                               : dr_zip_archive_of(out->fd, place.archive.text, &out->info, &out->archive, &cause);
    if (st != DR_OK) return dr_lookups_fail(st, &cause, err);
    out->entry = dr_zip_find(out->archive, place.member.text);
    return out->entry ? DR_OK : dr_fail(err, DR_ERR_NOT_FOUND, "%s: cannot open: %s", path, strerror(ENOENT));
}

static void close_entry(const open_entry *own) {
    if (own->fd >= 0) close(own->fd);
    dr_zip_archive_release(own->archive);
}

/* A member has changed when its archive has. */
static dr_stamp stamp_of(const dr_zip_entry *entry, dr_stamp archive) {
    archive.size = entry->size;
    archive.modified += entry->crc;
    return entry->size ? archive : (dr_stamp){0};
}

static dr_status member_stat(const char *path, bool wants_folders, dr_path_info *out, dr_error *err) {
    /* An archive that only lies beside other files is not read, so its faults do not matter. */
    *out = (dr_path_info){.kind = DR_PATH_FOLDER};
    if (!wants_folders && !dr_zip_place_of(path).member.text[0]) return DR_OK;
    open_entry own;
    dr_status st = find_entry(path, &own, err);
    if (st == DR_OK) {
        *out = own.info;
        out->kind = own.entry->is_folder ? DR_PATH_FOLDER : DR_PATH_FILE;
        out->identity[2] = own.entry->number;
        out->stamp = stamp_of(own.entry, own.info.stamp);
    }
    close_entry(&own);
    return st;
}

static dr_status member_list(const char *path, dr_entry_visitor visit, void *context, dr_error *err) {
    open_entry own;
    dr_status st = find_entry(path, &own, err);
    if (st == DR_OK && !own.entry->is_folder)
        st = dr_fail(err, DR_ERR_NOT_FOUND, "%s: cannot list: %s", path, strerror(ENOTDIR));
    for (const dr_zip_entry *entry = st == DR_OK ? own.entry->first_child : NULL; entry && st == DR_OK;
         entry = entry->next)
        st = visit(context, dr_path_name(entry->name), entry->is_folder ? DR_LIST_FOLDERS : DR_LIST_FILES, err);
    close_entry(&own);
    return st;
}

static dr_status member_open(dr_file *file, bool may_be_stream, dr_error *err) {
    (void)may_be_stream;
    member_file *m = (member_file *)file;
    DR_TRY(find_entry(file->pin.path, &m->own, err));
    if (m->own.entry->is_folder)
        return dr_fail(err, DR_ERR_IO, "%s: is a %s, not a file", file->pin.path,
                       m->own.entry->name[0] ? "folder" : "zip archive, which is read as a folder");
    file->pin.stamp = stamp_of(m->own.entry, m->own.info.stamp);
    file->seeks_cheaply = !m->own.entry->is_deflated;
    m->stored.fd = m->own.fd;
    return m->own.entry->size
               ? dr_zip_locate(m->own.archive, m->own.fd, m->own.entry, file->pin.path, &m->stored.offset, err)
               : DR_OK;
}

static dr_status member_stamp_now(const dr_file *file, dr_stamp *out, dr_error *err) {
    const member_file *m = (const member_file *)file;
    struct stat info;
    if (fstat(m->stored.fd, &info) != 0) return dr_fail_errno(err, file->pin.name, "read");
    *out = stamp_of(m->own.entry, dr_stamp_of(&info));
    return DR_OK;
}

/* As a failing disk is, this is never skipped as one bad frame. What looks like damage may be a new archive. */
static dr_status fail_damaged(const member_file *m, const char *how, dr_error *err) {
    DR_TRY(dr_file_check(&m->base, err));
    return dr_fail(err, DR_ERR_IO, "%s: the archive is damaged: this file %s", m->base.pin.name, how);
}

static dr_status read_extent(const member_file *m, dr_zip_extent extent, uint64_t offset, uint8_t *data, size_t size,
                             dr_error *err) {
    size_t got;
    DR_TRY(dr_disk_read_at(extent.fd, m->base.pin.name, extent.offset + offset, data, size, &got, err));
    return got == size ? DR_OK : fail_damaged(m, "is cut short", err);
}

static dr_status start_inflater(member_file *m, dr_error *err) {
    if (!m->inflater) m->inflater = malloc(sizeof *m->inflater);
    if (!m->inflater) return dr_fail_nomem(err);
    isal_inflate_init(&m->inflater->state);
    m->inflater->taken = 0;
    return DR_OK;
}

static dr_status inflate_on(member_file *m, uint8_t *data, size_t size, dr_error *err) {
    if (m->checked == 0) DR_TRY(start_inflater(m, err));
    inflater *in = m->inflater;
    struct inflate_state *state = &in->state;
    for (const uint8_t *end = data + size; data < end; data = state->next_out) {
        if (state->avail_in == 0) {
            size_t piece = DR_MIN(m->own.entry->stored_size - in->taken, INPUT_BYTES);
            DR_TRY(read_extent(m, m->stored, in->taken, in->input, piece, err));
            in->taken += piece;
            state->next_in = in->input;
            state->avail_in = (uint32_t)piece;
        }
        uint32_t offered = state->avail_in;
        state->next_out = data;
        state->avail_out = (uint32_t)DR_MIN(end - data, 1 << 30);
        if (isal_inflate(state) != ISAL_DECOMP_OK) return fail_damaged(m, "does not inflate", err);
        if (state->next_out == data && state->avail_in == offered) return fail_damaged(m, "is cut short", err);
    }
    return DR_OK;
}

static dr_status read_on(member_file *m, uint8_t *data, size_t size, dr_error *err) {
    DR_TRY(m->own.entry->is_deflated ? inflate_on(m, data, size, err)
                                     : read_extent(m, m->stored, m->checked, data, size, err));
    m->crc = crc32_gzip_refl(m->checked ? m->crc : 0, data, size);
    m->checked += size;
    return m->checked < m->own.entry->size || m->crc == m->own.entry->crc ? DR_OK
                                                                          : fail_damaged(m, "fails its checksum", err);
}

static dr_status inflate_whole(void *context, int fd, const char *path, dr_error *err) {
    member_file *m = context;
    uint8_t *piece = malloc(SPOOL_PIECE_BYTES);
    dr_status st = piece ? DR_OK : dr_fail_nomem(err);
    for (m->checked = 0; st == DR_OK && m->checked < m->own.entry->size;) {
        size_t size = DR_MIN(m->own.entry->size - m->checked, SPOOL_PIECE_BYTES);
        st = dr_thread_poll_check(err);
        if (st == DR_OK) st = read_on(m, piece, size, err);
        if (st == DR_OK) st = dr_file_write(fd, path, piece, size, err);
    }
    free(piece);
    return st;
}

static dr_status member_read(dr_file *file, uint64_t offset, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    member_file *m = (member_file *)file;
    if (offset >= m->own.entry->size || size == 0) return DR_OK;
    *got = DR_MIN(size, m->own.entry->size - offset);
    if (offset == 0) m->checked = 0;
    if (offset == m->checked) return read_on(m, data, *got, err);
    /* Deflate can only be read from its start. */
    dr_zip_extent extent = m->stored;
    if (m->own.entry->is_deflated) DR_TRY(dr_zip_inflated(m->own.entry, inflate_whole, m, &extent, err));
    return read_extent(m, extent, offset, data, *got, err);
}

static void member_close(dr_file *file) {
    member_file *m = (member_file *)file;
    free(m->inflater);
    close_entry(&m->own);
}

const dr_file_system dr_zip = {.file_size = sizeof(member_file),
                               .stat = member_stat,
                               .list = member_list,
                               .open = member_open,
                               .read = member_read,
                               .stamp_now = member_stamp_now,
                               .close = member_close};
