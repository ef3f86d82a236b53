/* A file at a URL. While it is read in order, ever larger ranges are asked for ahead of the reader. */
#include "io/remote/answers.h"

enum { FIRST_PIECE_BYTES = 256 << 10, PIECES_AHEAD = 4, MOST_PIECES = 8, KEPT_BEHIND_BYTES = 1 << 20 };

typedef struct {
    dr_file base;
    /* Neighbouring ranges, in order. Some lie behind the reader, since a gzip stream steps back a little. */
    dr_request *pieces[MOST_PIECES];
    size_t count;
    size_t streak; /* The pieces that the reader has gone through in order. */
    bool reads_ahead;
} remote_file;

/* Those that read ahead share the memory for that. */
static atomic_size_t readers_ahead;

static void drop_first(remote_file *f, size_t count) {
    for (size_t i = 0; i < count; i++) dr_request_release(&f->pieces[i]);
    f->count -= count;
    memmove((void *)f->pieces, (const void *)(f->pieces + count), f->count * sizeof(dr_request *));
}

static dr_status look_up(remote_file *f, dr_error *err) {
    dr_pin *pin = &f->base.pin;
    dr_path_info info;
    DR_TRY(dr_remote_stat(pin->path, false, &info, err));
    if (info.kind == DR_PATH_FOLDER)
        return dr_fail(err, DR_ERR_MISSING_OBJECT, "%s: is a folder, not a file", pin->path);
    pin->stamp = info.stamp;
    pin->remote = info.remote;
    dr_request *head = dr_answers_find_range(pin, 0);
    if (head) f->pieces[f->count++] = dr_request_retain(head);
    return DR_OK;
}

static dr_status remote_open(dr_file *file, bool may_be_stream, dr_error *err) {
    (void)may_be_stream;
    dr_lookups own;
    remote_file *f = (remote_file *)file;
    if (file->pin.start) f->pieces[f->count++] = dr_request_retain(file->pin.start);
    file->pin.start = NULL;
    if (file->pin.stamp.size) return DR_OK;
    dr_lookups_begin(&own, (dr_poll){0});
    return dr_lookups_end(&own, look_up(f, err), err);
}

static size_t piece_bytes(const remote_file *f) {
    size_t share = DR_READ_AHEAD_BYTES / (PIECES_AHEAD + 2) / DR_MAX(readers_ahead, 1);
    size_t grown = (size_t)FIRST_PIECE_BYTES << DR_MIN(f->streak + f->count, 6) >> 1;
    return DR_MAX(DR_MIN(DR_MIN(grown, share), DR_MOST_RANGE_BYTES), FIRST_PIECE_BYTES);
}

/* Adds a piece from `offset`: one that was expected, or else one of `size` bytes. */
static dr_status add_piece(remote_file *f, uint64_t offset, size_t size, dr_error *err) {
    const dr_pin *pin = &f->base.pin;
    dr_request *piece = dr_answers_find_range(pin, offset);
    if (piece) {
        dr_request_retain(piece);
    } else if (pin->remote.ignores_ranges && pin->stamp.size <= DR_MOST_UNRANGED_BYTES && (f->count || offset == 0)) {
        /* Such a server can still give a small file that is read from its start. */
        DR_TRY(dr_request_range(pin, 0, offset ? pin->stamp.size : DR_MIN(size, pin->stamp.size), &piece, err));
    } else {
        DR_TRY(dr_request_range(pin, offset, DR_MIN(size, pin->stamp.size - offset), &piece, err));
    }
    if (f->count == MOST_PIECES) drop_first(f, 1);
    f->pieces[f->count++] = piece;
    return DR_OK;
}

static uint64_t end_of_pieces(const remote_file *f) { return dr_request_end(f->pieces[f->count - 1]); }

/* The piece that holds the offset, from which `wanted` bytes are to be read. */
static dr_status find_piece(remote_file *f, uint64_t offset, size_t wanted, dr_request **out, dr_error *err) {
    if (f->count && (offset < f->pieces[0]->offset || offset > end_of_pieces(f))) {
        drop_first(f, f->count);
        f->streak = 0;
    }
    while (f->count > 1 && dr_request_end(f->pieces[0]) + KEPT_BEHIND_BYTES <= offset) drop_first(f, 1);
    size_t needed = DR_MIN(wanted, DR_MOST_RANGE_BYTES);
    if (f->count == 0)
        DR_TRY(add_piece(f, offset, offset ? needed : DR_MAX(needed, FIRST_PIECE_BYTES), err));
    else if (offset == end_of_pieces(f))
        DR_TRY(add_piece(f, offset, DR_MAX(needed, piece_bytes(f)), err));
    size_t place = 0;
    while (offset >= dr_request_end(f->pieces[place])) place++;
    *out = f->pieces[place];
    f->streak += place > 0 && offset == dr_request_end(f->pieces[place - 1]);

    size_t ahead = DR_MIN(2 * f->streak, PIECES_AHEAD);
    if (ahead && !f->reads_ahead) readers_ahead++;
    f->reads_ahead |= ahead > 0;
    for (size_t have = f->count - 1 - place; have < ahead && end_of_pieces(f) < f->base.pin.stamp.size; have++)
        DR_TRY(add_piece(f, end_of_pieces(f), piece_bytes(f), err));
    return DR_OK;
}

static dr_status copy_range(remote_file *f, uint64_t offset, uint8_t *data, size_t size, dr_error *err) {
    for (size_t done = 0, count; done < size; done += count) {
        dr_request *piece;
        DR_TRY(find_piece(f, offset + done, size - done, &piece, err));
        DR_TRY(dr_request_wait(piece, err));
        dr_bytes rest = dr_bytes_after(dr_buf_bytes(&piece->body), offset + done - piece->offset);
        count = DR_MIN(size - done, rest.size);
        memcpy(data + done, rest.data, count);
    }
    return DR_OK;
}

static dr_status remote_read(dr_file *file, uint64_t offset, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    remote_file *f = (remote_file *)file;
    dr_error cause;
    if (offset >= file->pin.stamp.size) return DR_OK;
    size = DR_MIN(size, file->pin.stamp.size - offset);
    dr_status st = copy_range(f, offset, data, size, &cause);
    if (st == DR_OK) {
        *got = size;
        return DR_OK;
    }
    drop_first(f, f->count); /* So that another read asks again. */
    return st == DR_ERR_CANCELLED ? dr_fail(err, st, "%s", cause.message) : dr_lookups_fail(st, &cause, err);
}

static void remote_close(dr_file *file) {
    remote_file *f = (remote_file *)file;
    drop_first(f, f->count);
    if (f->reads_ahead) readers_ahead--;
}

const dr_file_system dr_remote = {.file_size = sizeof(remote_file),
                                  .stat = dr_remote_stat,
                                  .list = dr_remote_list,
                                  .open = remote_open,
                                  .read = remote_read,
                                  .close = remote_close};

dr_status dr_remote_check(const dr_pin *pin, dr_error *err) {
    dr_request *request;
    DR_TRY(dr_request_range(pin, 0, 1, &request, err));
    dr_status st = dr_request_wait(request, err);
    dr_request_release(&request);
    return st;
}
