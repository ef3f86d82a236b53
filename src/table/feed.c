#include "table/feed.h"

#include "base/ordered.h"
#include "base/threads.h"
#include "io/file.h"

enum {
    PIECE_BYTES = 128 << 10,
    PIECES = 32,
    MOST_THREADS = 8,             /* The one thread that reads and gathers keeps up with no more. */
    MOST_PACKED_BYTES = 1 << 20,  /* Of a piece. Defaults can make a row much longer than its text. */
    ROWS_BEFORE_THREADS = 256,    /* A glance at a file should not cost megabytes of parsing. */
    ROWS_AFTER_A_FAILURE = 16384, /* Keeps the work that is thrown away small beside the rest. */
};

typedef struct dr_text_piece {
    dr_bytes text;
    dr_buf rows;
    size_t parsed_bytes; /* Less than the text's if it stopped early. */
    uint64_t parsed_lines;
} piece;

dr_status dr_feed_open(dr_row_feed *feed, size_t file, dr_error *err) {
    if (!feed->cells && !(feed->cells = calloc(feed->source->columns.count, sizeof(dr_cell))))
        return dr_fail_nomem(err);
    feed->cursor.file = file;
    /* Reading far ahead in a pipe would hold back rows that have come. */
    feed->rows_alone = feed->cores_taken && dr_is_file(feed->source->paths[file]) ? ROWS_BEFORE_THREADS : UINT64_MAX;
    dr_status st = feed->source->open(feed->source, &feed->cursor, err);
    if (st != DR_OK) dr_csv_close(&feed->cursor.reader);
    return st;
}

/* DR_END if it stops early, which spares the pieces after it. */
static dr_status parse_piece(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker, (void)slot;
    const dr_row_feed *feed = context;
    const dr_row_source *source = feed->source;
    piece own = {feed->pieces[index].text, feed->pieces[index].rows}; /* Neighbours share cache lines. */
    dr_row_cursor cursor = {dr_csv_view(&feed->cursor.reader, own.text), feed->cursor.file};
    dr_cell *cells = calloc(source->columns.count, sizeof *cells);
    dr_buf_clear(&own.rows);
    while (cells && own.rows.size < MOST_PACKED_BYTES) {
        dr_status st = source->read(source, &cursor, cells, err);
        if (st > DR_END || (st == DR_OK && !dr_row_pack(&source->columns, cells, &own.rows))) break;
        own.parsed_bytes = cursor.reader.consumed, own.parsed_lines = cursor.reader.lines_passed;
        if (st == DR_END) break;
    }
    dr_csv_record_free(&cursor.reader.record);
    free(cells);
    feed->pieces[index] = own;
    return own.parsed_bytes == own.text.size ? DR_OK : DR_END;
}

static size_t cut_pieces(piece *pieces, dr_bytes text) {
    size_t count = 0;
    for (; count < PIECES && text.size > 0; count++) {
        const uint8_t *line_end = memrchr(text.data, '\n', DR_MIN(text.size, PIECE_BYTES));
        if (!line_end) break;
        size_t size = (size_t)(line_end + 1 - text.data);
        pieces[count].text = (dr_bytes){text.data, size};
        text = (dr_bytes){text.data + size, text.size - size};
    }
    return count;
}

static dr_status parse_ahead(dr_row_feed *feed, dr_error *err) {
    dr_csv_reader *reader = &feed->cursor.reader;
    dr_bytes text;
    if (!feed->threads) {
        size_t cores = dr_cpu_count();
        feed->threads = DR_MIN(cores, MOST_THREADS);
    }
    if (feed->threads == 1) return DR_OK;
    if (!feed->pieces && !(feed->pieces = calloc(PIECES, sizeof(piece)))) return dr_fail_nomem(err);
    DR_TRY(dr_csv_peek(reader, (size_t)PIECES * PIECE_BYTES, &text, err));
    size_t count = cut_pieces(feed->pieces, text);
    dr_status st = dr_ordered_run(&(dr_ordered_job){count, feed->threads, parse_piece, NULL, feed}, NULL);
    if (st > DR_END) return dr_fail_nomem(err);
    for (feed->piece_count = feed->next_piece = 0; feed->piece_count < count;) {
        const piece *done = &feed->pieces[feed->piece_count++];
        dr_csv_pass_over(reader, done->parsed_bytes, done->parsed_lines);
        if (done->parsed_bytes < done->text.size) return DR_OK;
    }
    if (count > 0) feed->rows_alone = 0;
    return DR_OK;
}

dr_status dr_feed_refill(dr_row_feed *feed, dr_error *err) {
    for (;;) {
        while (feed->next_piece < feed->piece_count) {
            feed->ready = dr_buf_bytes(&feed->pieces[feed->next_piece++].rows);
            if (feed->ready.size) return DR_OK;
        }
        if (feed->rows_alone > 0) break;
        feed->rows_alone = ROWS_AFTER_A_FAILURE;
        if (atomic_exchange(feed->cores_taken, true)) break;
        dr_status st = parse_ahead(feed, err);
        atomic_store(feed->cores_taken, false);
        DR_TRY(st);
    }
    feed->rows_alone--;
    dr_status st = feed->source->read(feed->source, &feed->cursor, feed->cells, err);
    if (st == DR_END) dr_csv_close(&feed->cursor.reader);
    DR_TRY(st);
    dr_buf_clear(&feed->single);
    if (!dr_row_pack(&feed->source->columns, feed->cells, &feed->single)) return dr_fail_nomem(err);
    feed->ready = dr_buf_bytes(&feed->single);
    return DR_OK;
}

void dr_feed_free(dr_row_feed *feed) {
    dr_csv_close(&feed->cursor.reader);
    for (size_t i = 0; feed->pieces && i < PIECES; i++) dr_buf_free(&feed->pieces[i].rows);
    free(feed->pieces);
    free(feed->cells);
    dr_buf_free(&feed->single);
}
