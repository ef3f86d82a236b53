/* Growable bytes. A failed allocation sets `failed` and turns later appends into no-ops, so a run of appends needs
 * one check at its end. Start from {0}. */
#pragma once

#include "base/error.h"

/* This many bytes past a buffer's capacity may be read and overwritten, which spares SIMD loops their tails. */
#define DR_BUF_SLACK 64

typedef struct dr_buf {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} dr_buf;

/* Makes room for `extra` more bytes without changing the size. */
bool dr_buf_reserve(dr_buf *buf, size_t extra);
/* Adds `count` uninitialised bytes and returns the first, or NULL. */
void *dr_buf_extend(dr_buf *buf, size_t count);
/* Drops the contents and gives `size` uninitialised bytes, or NULL. */
void *dr_buf_reset(dr_buf *buf, size_t size);
void dr_buf_append(dr_buf *buf, const void *data, size_t size);
void dr_buf_puts(dr_buf *buf, const char *text);
void dr_buf_printf(dr_buf *buf, const char *format, ...) DR_PRINTF(2, 3);
/* Two lower-case digits for each byte. */
void dr_buf_hex(dr_buf *buf, dr_bytes bytes);
/* The contents as a C string, valid until the next change; "" after a failure. */
const char *dr_buf_text(dr_buf *buf);
/* Hands the contents to the caller as a C string to free, and empties the buffer. */
dr_status dr_buf_take_text(dr_buf *buf, char **out, dr_error *err);
void dr_buf_free(dr_buf *buf);

static inline void dr_buf_clear(dr_buf *buf) {
    buf->size = 0;
    buf->failed = false;
}
static inline dr_bytes dr_buf_bytes(const dr_buf *buf) { return (dr_bytes){buf->data, buf->size}; }
static inline dr_status dr_buf_status(const dr_buf *buf, dr_error *err) {
    return buf->failed ? dr_fail_nomem(err) : DR_OK;
}

/* A growable array: DR_LIST(int) numbers = {0}; int *slot = DR_PUSH(&numbers); free(numbers.items). */
#define DR_LIST(type)                                                                                                  \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
/* Appends a zeroed item and gives its address, or NULL without memory. Earlier addresses may move. */
#define DR_PUSH(list)                                                                                                  \
    dr_list_push(&(list)->items, &(list)->count, &(list)->capacity, sizeof(__typeof__((list)->items[0])))
void *dr_list_push(void *items_address, size_t *count, size_t *capacity, size_t item_size);
/* Points `item` at each in turn. An empty array may be NULL, to which not even 0 may be added. */
#define DR_EACH_OF(item, items, count)                                                                                 \
    for (__typeof__ (&*(items))(item) = (items); (item) && (item) < (items) + (count); (item)++)
