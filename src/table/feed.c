/* Parses chunks of a CSV file on threads, and falls back to one row at a time after a failure. */
#include "table/feed.h"

#include "base/ordered.h"
#include "base/threads.h"
#include "io/file.h"

enum {
    CHUNK_BYTES = 128 << 10,
    CHUNKS = 32,
    MOST_THREADS = 8,             /* The one thread that reads and gathers keeps up with no more. */
    MOST_PACKED_BYTES = 1 << 20,  /* Of a chunk. Defaults can make a row much longer than its text. */
    ROWS_BEFORE_THREADS = 256,    /* Reading a few rows should not cost megabytes of parsing. */
    ROWS_AFTER_A_FAILURE = 16384, /* Keeps the work that is thrown away small beside the rest. */
};

typedef struct dr_text_chunk {
    dr_bytes text;
    dr_buf rows;
    size_t parsed_bytes; /* Less than the text's if it stopped early. */
    uint64_t parsed_lines;
} chunk;

dr_status dr_feed_open(dr_row_feed *feed, size_t file, dr_error *err) {
    if (!feed->cells) feed->cells = calloc(feed->source->columns.count, sizeof(dr_cell));
    if (!feed->cells) return dr_fail_nomem(err);
    feed->cursor.file = file;
    /* Reading far ahead in a pipe would hold back rows that have come. */
    feed->serial_rows =
        feed->cores_taken && !dr_pin_is_stream(&feed->source->pins[file]) ? ROWS_BEFORE_THREADS : UINT64_MAX;
    dr_status st = feed->source->open(feed->source, &feed->cursor, err);
    if (st != DR_OK) dr_csv_close(&feed->cursor.reader);
    return st;
}

/* DR_END if it stops early, which spares the chunks after it. */
static dr_status parse_chunk(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)worker;
    (void)slot;
    const dr_row_feed *feed = context;
    const dr_row_source *source = feed->source;
    /* A local copy, since neighbouring chunks share cache lines. */
    chunk own = {.text = feed->chunks[index].text, .rows = feed->chunks[index].rows};
    dr_row_cursor cursor = {.reader = dr_csv_view(&feed->cursor.reader, own.text), .file = feed->cursor.file};
    dr_cell *cells = calloc(source->columns.count, sizeof *cells);
    dr_buf_clear(&own.rows);
    while (cells && own.rows.size < MOST_PACKED_BYTES) {
        dr_status st = source->read(source, &cursor, cells, err);
        if (st > DR_END || (st == DR_OK && !dr_row_pack(&source->columns, cells, &own.rows))) break;
        own.parsed_bytes = cursor.reader.consumed;
        own.parsed_lines = cursor.reader.lines_passed;
        if (st == DR_END) break;
    }
    dr_csv_record_free(&cursor.reader.record);
    free(cells);
    feed->chunks[index] = own;
    return own.parsed_bytes == own.text.size ? DR_OK : DR_END;
}

static size_t cut_chunks(chunk *chunks, dr_bytes text) {
    size_t count = 0;
    for (; count < CHUNKS && text.size > 0; count++) {
        const uint8_t *line_end = memrchr(text.data, '\n', DR_MIN(text.size, CHUNK_BYTES));
        if (!line_end) break;
        size_t size = (size_t)(line_end + 1 - text.data);
        chunks[count].text = (dr_bytes){text.data, size};
        text = (dr_bytes){text.data + size, text.size - size};
    }
    return count;
}

static dr_status parse_ahead(dr_row_feed *feed, dr_error *err) {
    dr_csv_reader *reader = &feed->cursor.reader;
    dr_bytes text;
    if (!feed->threads) {
        size_t cores = dr_default_threads();
        feed->threads = DR_MIN(cores, MOST_THREADS);
    }
    if (feed->threads == 1) return DR_OK;
    if (!feed->chunks) feed->chunks = calloc(CHUNKS, sizeof(chunk));
    if (!feed->chunks) return dr_fail_nomem(err);
    DR_TRY(dr_csv_peek(reader, (size_t)CHUNKS * CHUNK_BYTES, &text, err));
    size_t count = cut_chunks(feed->chunks, text);
    dr_ordered_job job = {.count = count, .threads = feed->threads, .make = parse_chunk, .context = feed};
    dr_status st = dr_ordered_run(&job, NULL);
    if (st > DR_END) return dr_fail_nomem(err);
    feed->chunk_count = feed->next_chunk = 0;
    while (feed->chunk_count < count) {
        const chunk *done = &feed->chunks[feed->chunk_count++];
        dr_csv_consume(reader, done->parsed_bytes, done->parsed_lines);
        if (done->parsed_bytes < done->text.size) return DR_OK;
    }
    if (count > 0) feed->serial_rows = 0;
    return DR_OK;
}

dr_status dr_feed_refill(dr_row_feed *feed, dr_error *err) {
    for (;;) {
        while (feed->next_chunk < feed->chunk_count) {
            feed->ready = dr_buf_bytes(&feed->chunks[feed->next_chunk++].rows);
            if (feed->ready.size) return DR_OK;
        }
        if (feed->serial_rows > 0) break;
        feed->serial_rows = ROWS_AFTER_A_FAILURE;
        if (atomic_exchange(feed->cores_taken, true)) break;
        dr_status st = parse_ahead(feed, err);
        atomic_store(feed->cores_taken, false);
        DR_TRY(st);
    }
    feed->serial_rows--;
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
    for (size_t i = 0; feed->chunks && i < CHUNKS; i++) dr_buf_free(&feed->chunks[i].rows);
    free(feed->chunks);
    free(feed->cells);
    dr_buf_free(&feed->single);
}
