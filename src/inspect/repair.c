/* dr_records_repair(): copies the intact records of a file, and lists the ranges of bytes that are lost. */
#include "base/utf8.h"
#include "inspect/figures.h"
#include "inspect/results.h"
#include "inspect/watch.h"
#include "record/deflate.h"
#include "record/salvage.h"
#include "record/tensorflow_gzip.h"
#include "text/json_write.h"

/* A gzip member for each record keeps the copy repairable, but small records have to share one to compress at all. */
enum { MEMBER_BYTES = 32 << 10 };

typedef struct {
    uint64_t start, end;
    bool end_unknown;
    const char *cause;
} lost_range;

typedef struct {
    const char *file, *output_path;
    dr_watch watch;
    dr_salvage salvage;
    dr_output output;
    dr_deflater *deflater; /* NULL when plain. */
    dr_buf compressed;
    uint64_t member_bytes, records;
    DR_LIST(lost_range) losses;
    dr_arena arena;
} repairer;

static dr_status note_loss(repairer *r, const dr_piece *piece, dr_error *err) {
    lost_range *last = r->losses.count ? &r->losses.items[r->losses.count - 1] : NULL;
    if (!last || last->end != piece->record.offset || !dr_streq(last->cause, piece->damage)) {
        last = DR_PUSH(&r->losses);
        if (!last) return dr_fail_nomem(err);
        *last = (lost_range){.start = piece->record.offset, .cause = dr_arena_strdup(&r->arena, piece->damage)};
    }
    last->end = piece->end;
    last->end_unknown = piece->end_unknown;
    return dr_arena_status(&r->arena, err);
}

static dr_status put(repairer *r, dr_bytes bytes, bool is_last, dr_error *err) {
    if (!r->deflater) return dr_output_write(&r->output, bytes.data, bytes.size, err);
    r->member_bytes += bytes.size;
    if (r->member_bytes == 0) return DR_OK;
    /* TensorFlow stops reading after the first zlib stream. */
    bool is_gzip = r->salvage.window.compression == DR_COMPRESSION_GZIP;
    bool finish = is_last || (is_gzip && r->member_bytes >= MEMBER_BYTES);
    if (finish) r->member_bytes = 0;
    DR_TRY(dr_deflate(r->deflater, bytes, finish, &r->compressed, err));
    if (is_gzip && !finish) return DR_OK;
    dr_bytes compressed = dr_buf_bytes(&r->compressed);
    dr_buf_clear(&r->compressed);
    return is_gzip ? dr_gzip_member_write(&r->output, compressed, err)
                   : dr_output_write(&r->output, compressed.data, compressed.size, err);
}

static dr_status copy_records(repairer *r, dr_error *err) {
    for (;;) {
        dr_piece piece;
        DR_TRY(dr_watch_advance(&r->watch, dr_salvage_position(&r->salvage), err));
        dr_status st = dr_salvage_next(&r->salvage, &piece, err);
        if (st != DR_OK) return st == DR_END ? put(r, (dr_bytes){0}, true, err) : st;
        if (piece.damage) {
            DR_TRY(note_loss(r, &piece, err));
            continue;
        }
        r->records++;
        dr_bytes framed = {.data = piece.record.payload - DR_RECORD_HEADER,
                           .size = piece.record.size + DR_RECORD_OVERHEAD};
        DR_TRY(put(r, framed, false, err));
    }
}

static void write_json(const repairer *r, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", r->file);
    dr_json_text(&json, "output", r->output_path);
    dr_json_text(&json, "compression", dr_compression_name(r->salvage.window.compression));
    dr_json_count(&json, "records", r->records);
    dr_json_list_block(&json, "lost");
    for (size_t i = 0; i < r->losses.count; i++) {
        const lost_range *lost = &r->losses.items[i];
        dr_json_map(&json, NULL);
        dr_json_count(&json, "start", lost->start);
        if (lost->end_unknown)
            dr_json_text(&json, "end", NULL);
        else
            dr_json_count(&json, "end", lost->end);
        dr_json_text(&json, "cause", lost->cause);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    dr_json_close(&json);
}

static void write_text(const repairer *r, dr_buf *out) {
    for (size_t i = 0; i < r->losses.count; i++) {
        const lost_range *lost = &r->losses.items[i];
        const char *unit = r->deflater ? "uncompressed " : "";
        if (lost->end_unknown)
            dr_buf_printf(out, "lost any %sbytes from %" PRIu64 " on", unit, lost->start);
        else if (lost->end == lost->start)
            dr_buf_printf(out, "lost nothing at %sbyte %" PRIu64, unit, lost->start);
        else
            dr_buf_printf(out, "lost %sbytes %" PRIu64 " to %" PRIu64, unit, lost->start, lost->end);
        dr_buf_printf(out, ": %s\n", lost->cause);
    }
    dr_buf_printable(out, dr_bytes_of(r->output_path));
    dr_buf_printf(out, ": %s saved%s\n", DR_RECORDS(r->records), r->losses.count ? "" : "; nothing was damaged");
}

static dr_status run(repairer *r, dr_error *err) {
    r->file = dr_hide_secrets(r->file);
    dr_listing input = {.names = &r->file, .count = 1};
    if (dr_is_folder(r->file))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: is a folder; repair takes one file, and verify tells which", r->file);
    r->salvage = (dr_salvage){.max_record_bytes = r->watch.options.max_record_bytes,
                              .unread_from = SIZE_MAX,
                              .poll = dr_watch_poll(&r->watch)};
    dr_pin *pin;
    DR_TRY(dr_pins_make(input.names, 1, &r->arena, &pin, err));
    dr_watch_expect(&r->watch, pin, 1);
    DR_TRY(dr_salvage_open(&r->salvage, pin, err));
    dr_compression compression = r->salvage.window.compression;
    if (compression != DR_COMPRESSION_NONE) DR_TRY(dr_deflater_new(compression, &r->deflater, err));
    DR_TRY(dr_result_open(&r->output, r->output_path, input, r->watch.options.force, err));
    DR_TRY(copy_records(r, err));
    DR_TRY(dr_watch_advance(&r->watch, r->salvage.window.file_size, err));
    if (r->records == 0)
        return dr_fail(err, DR_ERR_CORRUPT, "%s: has no intact record, so nothing was written: %s", r->file,
                       r->losses.count ? r->losses.items[0].cause : "it is empty");
    DR_TRY(dr_output_commit(&r->output, err));
    return dr_folder_sync(dr_path_parent(r->output_path).text, err);
}

dr_status dr_records_repair(const char *file, const char *output, const dr_records_options *options, dr_style style,
                            char **report, dr_error *err) {
    repairer r = {.file = file, .output_path = output};
    dr_buf text = {0};
    dr_status st = dr_watch_start(&r.watch, options, err);
    if (st == DR_OK) st = run(&r, err);
    if (st == DR_OK && style == DR_STYLE_JSON) write_json(&r, &text);
    if (st == DR_OK && style != DR_STYLE_JSON) write_text(&r, &text);
    dr_output_discard(&r.output);
    dr_salvage_close(&r.salvage);
    dr_buf_free(&r.compressed);
    dr_arena_free(&r.arena);
    free(r.deflater);
    free(r.losses.items);
    return dr_result_return(st, &text, report, err);
}
