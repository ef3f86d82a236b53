/* Lower-cases a document, strips its punctuation, splits it into words and lists their n-grams. */
#include "encode/terms.h"

#include <wctype.h>

#include "base/utf8.h"
#include "base/words.h"

static bool is_space(uint32_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static bool is_punctuation(uint32_t c) {
    return c > ' ' && c < 0x7f && !(c >= '0' && c <= '9') && !((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static size_t encode_utf8(uint32_t c, uint8_t *to) {
    size_t length = c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, c >>= 6) to[i] = (uint8_t)(0x80 | (c & 0x3f));
    to[0] = (uint8_t)(length == 1 ? c : 0xff00u >> length | c);
    return length;
}

static dr_status end_word(dr_term_scratch *scratch, bool keeps_empty, dr_error *err) {
    size_t start = scratch->ends.count ? scratch->ends.items[scratch->ends.count - 1] : 0;
    if (scratch->words.size == start && !keeps_empty) return DR_OK;
    size_t *end = DR_PUSH(&scratch->ends);
    if (!end) return dr_fail_nomem(err);
    scratch->words.data[scratch->words.size++] = ' ';
    *end = scratch->words.size;
    return DR_OK;
}

static dr_status add_words(const dr_term_rules *rules, dr_bytes text, dr_term_scratch *scratch, dr_error *err) {
    dr_buf *words = &scratch->words;
    /* A character and its space take at most twice its bytes, even where lower case is a byte longer. */
    if (!dr_buf_reserve(words, 2 * text.size + 1)) return dr_fail_nomem(err);
    for (size_t at = 0, length; at < text.size; at += length) {
        uint32_t c = text.data[at];
        length = c < 0x80 ? 1 : dr_utf8_decode(text.data + at, text.size - at, &c);
        if (length == 0) {
            words->data[words->size++] = text.data[at];
            length = 1;
        } else if (rules->splitting == DR_SPLIT_WHITESPACE && is_space(c)) {
            DR_TRY(end_word(scratch, false, err));
        } else if (!rules->strips_punctuation || !is_punctuation(c)) {
            if (rules->lowers && c < 0x80) c = (uint32_t)dr_lower((int)c);
            if (rules->lowers && c >= 0x80 && rules->unicode) c = towlower_l(c, rules->unicode);
            words->size += encode_utf8(c, words->data + words->size);
        }
        if (rules->splitting == DR_SPLIT_CHARACTER) DR_TRY(end_word(scratch, false, err));
    }
    return end_word(scratch, rules->splitting == DR_SPLIT_NONE, err);
}

dr_status dr_each_term(const dr_term_rules *rules, const dr_bytes *texts, size_t count, dr_term_scratch *scratch,
                       dr_term_sink sink, void *context, dr_error *err) {
    dr_buf_clear(&scratch->words);
    scratch->ends.count = 0;
    for (size_t i = 0; i < count; i++) DR_TRY(add_words(rules, texts[i], scratch, err));
    const size_t *ends = scratch->ends.items;
    for (size_t i = 0; i < rules->ngram_count; i++)
        for (size_t first = 0, length = (size_t)rules->ngrams[i]; first + length <= scratch->ends.count; first++) {
            size_t start = first ? ends[first - 1] : 0;
            DR_TRY(sink(context, (dr_bytes){scratch->words.data + start, ends[first + length - 1] - 1 - start}, err));
        }
    return DR_OK;
}

void dr_term_scratch_free(dr_term_scratch *scratch) {
    dr_buf_free(&scratch->words);
    free(scratch->ends.items);
}
