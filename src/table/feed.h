/* The rows of one file after another as packed rows, parsed on several threads where that pays.
 *
 * The unread text is cut at line ends, and each chunk is parsed as if it were a file. A cut inside quotes makes the row
 * before it fail, so rows count only up to the first failure. From there the file is read row by row for a while,
 * which also reports a real fault in its place. The threads last for one call. */
#pragma once

#include "table/packed_row.h"
#include "table/source.h"

/* Start from the first two fields, which are borrowed. */
typedef struct dr_row_feed {
    const dr_row_source *source;
    atomic_bool *cores_taken; /* Of the feeds that share this, one at a time starts threads. NULL starts none. */

    dr_row_cursor cursor; /* No file is open while its reader has no path. */
    dr_cell *cells;
    dr_buf single;
    dr_bytes ready; /* Packed rows that are yet to be handed out. */
    struct dr_text_chunk *chunks;
    size_t threads, chunk_count, next_chunk;
    uint64_t serial_rows; /* To read before threads are tried again. */
} dr_row_feed;

dr_status dr_feed_open(dr_row_feed *feed, size_t file, dr_error *err);
static inline bool dr_feed_is_open(const dr_row_feed *feed) { return feed->cursor.reader.path != NULL; }
/* Makes at least one row ready. At DR_END the file is closed. After a failure comes the next row, or DR_END. */
dr_status dr_feed_refill(dr_row_feed *feed, dr_error *err);
void dr_feed_free(dr_row_feed *feed);

/* The row is valid until the next call. */
static inline dr_status dr_feed_next(dr_row_feed *feed, dr_bytes *row, dr_error *err) {
    if (feed->ready.size == 0) DR_TRY(dr_feed_refill(feed, err));
    *row = (dr_bytes){feed->ready.data + DR_ROW_WORD, (size_t)dr_load_le64(feed->ready.data)};
    feed->ready = (dr_bytes){row->data + row->size, feed->ready.size - DR_ROW_WORD - row->size};
    return DR_OK;
}
