/* Buffers and lists grow by half, so that appending takes amortised constant time. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void dr_free(void *memory) { free(memory); }

bool dr_buf_reserve(dr_buf *buf, size_t extra) {
    if (buf->failed) return false;
    if (buf->data && extra <= buf->capacity - buf->size) return true;
    uint8_t *data = NULL;
    size_t capacity = DR_MAX(buf->size + extra, buf->size + buf->size / 2 + 64);
    if (extra <= SIZE_MAX / 4) data = realloc(buf->data, capacity + DR_BUF_SLACK);
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

void *dr_buf_extend(dr_buf *buf, size_t count) {
    if (!dr_buf_reserve(buf, count)) return NULL;
    buf->size += count;
    return buf->data + buf->size - count;
}

void *dr_buf_reset(dr_buf *buf, size_t size) {
    dr_buf_clear(buf);
    return dr_buf_extend(buf, size);
}

void dr_buf_append(dr_buf *buf, const void *data, size_t size) {
    void *end = dr_buf_extend(buf, size);
    if (end && size) memcpy(end, data, size);
}

void dr_buf_puts(dr_buf *buf, const char *text) { dr_buf_append(buf, text, strlen(text)); }

void dr_buf_printf(dr_buf *buf, const char *format, ...) {
    for (size_t room = 64; dr_buf_reserve(buf, room);) {
        room = buf->capacity - buf->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)buf->data + buf->size, room, format, arguments);
        va_end(arguments);
        if (length < 0) buf->failed = true;
        if ((size_t)length < room) {
            buf->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void dr_buf_hex(dr_buf *buf, dr_bytes bytes) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++)
        dr_buf_append(buf, (char[]){digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]}, 2);
}

const char *dr_buf_text(dr_buf *buf) {
    if (!dr_buf_reserve(buf, 0)) return "";
    buf->data[buf->size] = 0; /* In the slack at worst. */
    return (const char *)buf->data;
}

dr_status dr_buf_take_text(dr_buf *buf, char **out, dr_error *err) {
    dr_buf_text(buf);
    dr_status st = dr_buf_status(buf, err);
    if (st != DR_OK) dr_buf_free(buf);
    *out = (char *)buf->data;
    *buf = (dr_buf){0};
    return st;
}

void dr_buf_free(dr_buf *buf) {
    free(buf->data);
    *buf = (dr_buf){0};
}

void *dr_list_push(void *items_address, size_t *count, size_t *capacity, size_t item_size) {
    uint8_t *items;
    memcpy(&items, items_address, sizeof items);
    if (*count == *capacity) {
        size_t grown = *capacity + *capacity / 2 + 8;
        if (grown > SIZE_MAX / 2 / item_size) return NULL;
        uint8_t *moved = realloc(items, grown * item_size);
        if (!moved) return NULL;
        items = moved;
        memcpy(items_address, &items, sizeof items);
        *capacity = grown;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
