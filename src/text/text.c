/* Decodes text to UTF-8, and cuts it into lines and fields. */
#include "text/text.h"

#include <errno.h>
#include <iconv.h>

#include "base/utf8.h"

dr_status dr_text_convert(dr_buf *text, const char *encoding, uint32_t *line, dr_error *err) {
    *line = 1;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1 && errno == ENOMEM) return dr_fail_nomem(err);
    if ((intptr_t)converter == -1)
        return dr_fail(err, DR_ERR_DATA, "this system cannot convert from the encoding '%s'", encoding);
    dr_buf utf8 = {0};
    size_t in_left = text->size, out_left = text->size * (dr_is_utf16(dr_buf_bytes(text)) ? 2 : 3);
    char *in = (char *)text->data, *out = dr_buf_reset(&utf8, out_left);
    dr_status st = dr_buf_status(&utf8, err);
    if (st == DR_OK && iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1) {
        *line += (uint32_t)dr_count_newlines((dr_bytes){utf8.data, utf8.size - out_left});
        st = dr_fail(err, DR_ERR_DATA, "byte %zu is not valid %s", text->size - in_left, encoding);
    }
    iconv_close(converter);
    if (st != DR_OK) {
        dr_buf_free(&utf8);
        return st;
    }
    utf8.size -= out_left;
    dr_buf_free(text);
    *text = utf8;
    return DR_OK;
}

static dr_status check_utf8(dr_bytes text, uint32_t *line, dr_error *err) {
    for (size_t at = 0, length; at < text.size; at += length) {
        /* Eight bytes at a time where all are ASCII and none is a control character. */
        uint64_t word = text.size - at >= 8 ? dr_load_le64(text.data + at) : 0;
        length = 8;
        if (((word | (word - 0x2020202020202020u)) & 0x8080808080808080u) == 0) continue;
        uint32_t code_point = text.data[at];
        length = code_point < 0x80 ? 1 : dr_utf8_decode(text.data + at, text.size - at, &code_point);
        if (length == 0 || code_point == 0)
            return dr_fail(err, DR_ERR_DATA, "byte 0x%02x is not UTF-8 text; save the file as UTF-8", text.data[at]);
        *line += code_point == '\n' || (code_point == '\r' && text.data[at + 1] != '\n');
    }
    return DR_OK;
}

dr_status dr_text_decode(dr_buf *text, uint32_t *line, dr_error *err) {
    *line = 1;
    if (dr_is_utf16(dr_buf_bytes(text))) DR_TRY(dr_text_convert(text, "UTF-16", line, err));
    if (dr_bytes_start_with(dr_buf_bytes(text), DR_UTF8_BOM)) {
        text->size -= DR_UTF8_BOM_BYTES;
        memmove(text->data, text->data + DR_UTF8_BOM_BYTES, text->size);
    }
    /* DOS tools mark the end of a file with Ctrl-Z. */
    if (text->size > 0 && text->data[text->size - 1] == 0x1a) text->size--;
    dr_buf_text(text);
    return check_utf8(dr_buf_bytes(text), line, err);
}

size_t dr_count_newlines(dr_bytes text) {
    size_t count = 0;
    for (const uint8_t *at = text.data, *end = at + text.size; at < end; at++, count++) {
        at = memchr(at, '\n', (size_t)(end - at));
        if (!at) break;
    }
    return count;
}

/* The length of the white space character at `text`, or 0. The wide ones come from pasting and joining files. */
static size_t space_length(const char *text) {
    static const char *const wide[] = {"\xc2\xa0", "\xe2\x80\x8b", "\xe2\x80\xaf", "\xe3\x80\x80", "\xef\xbb\xbf"};
    if ((uint8_t)*text < 0x80) return *text == ' ' || (*text >= '\t' && *text <= '\r');
    for (size_t i = 0; i < DR_COUNT(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) return strlen(wide[i]);
    return 0;
}

static char *skip_space(char *text) {
    for (size_t length; (length = space_length(text));) text += length;
    return text;
}

static char *skip_field(char *text) {
    while (*text && !space_length(text)) text++;
    return text;
}

char *dr_trim(char *text) {
    char *start = skip_space(text), *end = start;
    for (char *field = start; *field; field = skip_space(end)) end = skip_field(field);
    if (*end) *end = 0;
    return start;
}

char *dr_lines_next(dr_lines *lines) {
    while (*lines->rest) {
        char *line = lines->rest, *end = line + strcspn(line, "\r\n");
        lines->rest = end + dr_line_end_length(end);
        lines->number++;
        *end = 0;
        line = dr_trim(line);
        if (*line) return line;
    }
    return NULL;
}

char *dr_field_next(char **line) {
    char *start = skip_space(*line), *end = skip_field(start);
    *line = end + space_length(end);
    *end = 0;
    return start == end ? NULL : start;
}

char *dr_tidy_spaces(char *text) {
    char *rest = text, *end = text;
    for (const char *field; (field = dr_field_next(&rest)); end += strlen(end)) {
        if (end > text) *end++ = ' ';
        memmove(end, field, strlen(field) + 1);
    }
    *end = 0;
    return text;
}
