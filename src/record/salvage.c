/* After damage, searches for the next good header, or for the next gzip member that holds one. */
#include "record/salvage.h"

#include "record/causes.h"
#include "record/reader.h"

/* Whether a record may end here: a good header follows, or the file's end. */
static dr_status is_boundary(dr_salvage *s, uint64_t offset, bool *out, dr_error *err) {
    uint8_t header[DR_RECORD_HEADER];
    size_t got;
    DR_TRY(dr_window_peek(&s->window, offset, header, sizeof header, &got, err));
    *out = got == sizeof header ? dr_header_intact(s->crc, header)
                                : offset == dr_window_end(&s->window) && !s->window.is_broken;
    return DR_OK;
}

/* Sets piece->end if the record is sound or is left unread. `bounded` says whether its length leads to a boundary. */
static dr_status try_record(dr_salvage *s, size_t size, dr_piece *piece, bool *bounded, dr_error *err) {
    uint64_t end = s->offset + size + DR_RECORD_OVERHEAD;
    dr_bytes framed;
    if (size < DR_LARGE_RECORD)
        DR_TRY(dr_window_at(&s->window, s->offset, size + 2 * DR_RECORD_OVERHEAD, &framed, err));
    DR_TRY(is_boundary(s, end, bounded, err));
    if (!*bounded || s->window.stream || size < s->unread_from) {
        /* A file can be made of good headers whose records all overlap, and checking each would take quadratic time. */
        uint64_t known = dr_window_end(&s->window);
        if (end > known || (!*bounded && s->wasted / 8 > known)) return DR_OK;
        DR_TRY(dr_window_at(&s->window, s->offset, size + DR_RECORD_OVERHEAD, &framed, err));
        if (dr_payload_check(s->crc, framed.data + DR_RECORD_HEADER, size, NULL) != DR_OK) {
            s->wasted += size;
            return DR_OK;
        }
        piece->record.payload = framed.data + DR_RECORD_HEADER;
    }
    piece->record.size = size;
    piece->end = end;
    return DR_OK;
}

/* A header that is one bit off still tells where its record ends, so records inside its payload are not taken for the
 * file's own. */
static dr_status measure_by_bit_flip(dr_salvage *s, dr_damage *damage, dr_error *err) {
    uint8_t header[DR_RECORD_HEADER];
    if (s->window.stream || damage->head_size < sizeof header) return DR_OK;
    for (size_t bit = 0; bit < 8 * sizeof header; bit++) {
        memcpy(header, damage->head, sizeof header);
        header[bit / 8] ^= 1 << bit % 8;
        if (!dr_header_intact(s->crc, header) || dr_load_le64(header) > s->max_record_bytes) continue;
        bool bounded;
        DR_TRY(is_boundary(s, s->offset + dr_load_le64(header) + DR_RECORD_OVERHEAD, &bounded, err));
        if (bounded) damage->size = dr_load_le64(header) + DR_RECORD_OVERHEAD;
    }
    return DR_OK;
}

/* Moves *at to the first good header from `lowest` on, or else to the end of the window's bytes. */
static dr_status find_header(dr_salvage *s, uint64_t *at, uint64_t lowest, dr_damage *damage, bool *found,
                             dr_error *err) {
    *found = false;
    for (uint8_t before = 0;;) {
        dr_bytes b;
        s->window.keep = *at;
        DR_TRY(dr_window_at(&s->window, *at, DR_RECORD_HEADER, &b, err));
        bool is_rest = b.size < DR_RECORD_HEADER;
        for (size_t i = 0, count = is_rest ? b.size : b.size - DR_RECORD_HEADER + 1; i < count; i++, ++*at) {
            /* Lengths are taken to be under 4 GiB, which spares most bytes the checksum. */
            if (!is_rest && dr_load_le32(b.data + i + 4) == 0 && *at >= lowest &&
                dr_header_intact(s->crc, b.data + i)) {
                *found = true;
                return DR_OK;
            }
            damage->crlf_count += before == '\r' && b.data[i] == '\n';
            damage->trailing_zeros = b.data[i] ? 0 : damage->trailing_zeros + 1;
            before = b.data[i];
        }
        if (is_rest) return DR_OK;
        DR_TRY(dr_poll_check(s->poll, err));
    }
}

/* Goes from gzip member to member until one holds a good header. */
static dr_status skip_broken_members(dr_salvage *s, dr_piece *piece, dr_error *err) {
    dr_stream_gap first = {0}, gap = {0};
    uint64_t lost_output = dr_window_end(&s->window) - s->offset;
    s->cause = s->window.damage;
    piece->end = s->offset;
    for (bool found = false; !found && s->window.is_broken;) {
        dr_status st = dr_window_resume(&s->window, piece->end, &gap, err);
        if (!first.stopped) first = gap;
        piece->end = s->window.start;
        piece->end_unknown = st == DR_END;
        if (st == DR_END) break;
        DR_TRY(st);
        uint64_t at = piece->end;
        DR_TRY(find_header(s, &at, 0, &(dr_damage){0}, &found, err));
        if (found || !s->window.is_broken) piece->end = at;
    }
    /* A member that gave sound records was good up to about where it broke. */
    uint64_t from = DR_MIN(first.output > lost_output ? first.stopped : first.start, gap.end);
    if (s->window.has_only_crlf)
        dr_error_set(&s->cause, DR_ERR_CORRUPT, DR_CONVERTED " (LF to CR LF)" DR_COPY_AS_BINARY);
    else if (strstr(s->cause.message, "truncated") && piece->end_unknown)
        dr_error_set(&s->cause, DR_ERR_CORRUPT, "%s, as after a cut download", s->cause.message);
    else if (from < gap.end)
        dr_error_set(&s->cause, DR_ERR_CORRUPT, "%s (bytes %" PRIu64 " to %" PRIu64 " of the compressed file)",
                     s->cause.message, from, gap.end);
    return DR_OK;
}

/* `size` is that of the damage, or 0 if only a search can tell. */
static dr_status take_damage(dr_salvage *s, uint64_t size, dr_piece *piece, dr_error *err) {
    dr_damage damage = {.offset = s->offset, .size = size};
    DR_TRY(dr_window_peek(&s->window, s->offset, damage.head, sizeof damage.head, &damage.head_size, err));
    if (!damage.size) DR_TRY(measure_by_bit_flip(s, &damage, err));
    piece->damage = s->cause.message;
    piece->end = s->offset + damage.size;
    if (!damage.size) {
        bool found;
        DR_TRY(find_header(s, &piece->end, s->offset + 1, &damage, &found, err));
        if (!found && s->window.is_broken) return skip_broken_members(s, piece, err);
        damage.size = piece->end - s->offset;
        damage.ends_file = !found;
    }
    dr_damage_explain(&damage, s->max_record_bytes, &s->cause);
    return DR_OK;
}

dr_status dr_salvage_next(dr_salvage *s, dr_piece *piece, dr_error *err) {
    uint8_t header[DR_RECORD_HEADER];
    size_t got;
    *piece = (dr_piece){.record = {.file = s->file, .number = s->number, .offset = s->offset}};
    s->window.keep = s->offset;
    DR_TRY(dr_window_peek(&s->window, s->offset, header, sizeof header, &got, err));
    if (got == 0 && !s->window.is_broken) return DR_END;
    uint64_t size = got == sizeof header && dr_header_intact(s->crc, header) ? dr_load_le64(header) : UINT64_MAX;
    bool bounded = false;
    if (size <= s->max_record_bytes) DR_TRY(try_record(s, size, piece, &bounded, err));
    if (!piece->end) DR_TRY(take_damage(s, bounded ? size + DR_RECORD_OVERHEAD : 0, piece, err));
    s->number += piece->end > s->offset;
    s->offset = piece->end;
    return DR_OK;
}

static dr_status start(dr_salvage *s, dr_compression compression, dr_error *err) {
    dr_window_close(&s->window);
    s->number = s->offset = s->wasted = 0;
    return dr_window_open(&s->window, s->file, compression, err);
}

/* Finds whether the file gives any record when it is read with this compression. */
static dr_status probe(dr_salvage *s, dr_compression compression, bool *has_record, dr_error *err) {
    DR_TRY(start(s, compression, err));
    for (*has_record = false; !*has_record;) {
        dr_piece piece;
        DR_TRY(dr_poll_check(s->poll, err));
        dr_status st = dr_salvage_next(s, &piece, err);
        if (st != DR_OK) return st == DR_END ? DR_OK : st;
        *has_record = !piece.damage;
    }
    return DR_OK;
}

dr_status dr_salvage_open(dr_salvage *s, const dr_pin *file, dr_error *err) {
    bool starts_well, has_record;
    s->file = file;
    s->crc = dr_crc32c_select(dr_cpu_detect());
    s->max_record_bytes = DR_MIN(s->max_record_bytes, SIZE_MAX / 4);
    DR_TRY(start(s, DR_COMPRESSION_AUTO, err));
    DR_TRY(is_boundary(s, 0, &starts_well, err));
    if (starts_well || !s->window.file_size) return DR_OK;
    /* Plain comes last, since a compressed file may hold some of its records as they are. */
    dr_compression suggested = s->window.compression;
    dr_compression candidates[] = {suggested == DR_COMPRESSION_ZLIB ? suggested : DR_COMPRESSION_GZIP,
                                   DR_COMPRESSION_NONE};
    for (size_t i = 0; i < DR_COUNT(candidates); i++) {
        DR_TRY(probe(s, candidates[i], &has_record, err));
        if (has_record) return start(s, candidates[i], err);
    }
    return start(s, suggested, err);
}

uint64_t dr_salvage_position(const dr_salvage *s) {
    return s->window.stream ? dr_stream_position(s->window.stream) : s->offset;
}
