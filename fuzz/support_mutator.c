/* Nearly every change of a byte breaks JSON, XML or YAML before our own code sees it. So half of the changes to a text
 * replace a whole word or number, or repeat or remove a bracketed piece. */
#include "support.h"

#include <ctype.h>

#include "base/random.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

typedef struct {
    size_t start, end;
} span;

/* With commas between them. */
static const char AWKWARD_WORDS[] =
    "0,1,2,3,-1,8,12,0.5,-0.0,1e-9,1e-46,0.99999999,1.000000001,255,65536,16777217,2147483647,2147483648,4294967296,"
    "4611686018427387904,9223372036854775807,-9223372036854775808,1e39,1e308,-1e308,1e999,nan,null,true,false,none,[],{"
    "},"
    "[1],[[1]],\"\",\"a\",,..,../a,/"
    ",\\u0000,\\ud800,\\udc00,\\n,\xc2\xa0,\xed\x95\x9c,&amp;,*a,uint8,float64,bytes,bool";

static bool is_in_word(uint8_t c) { return isalnum(c) || c == '_' || c == '.' || c == '-'; }

static span word_near(const uint8_t *data, size_t size, size_t at) {
    while (at < size && !is_in_word(data[at])) at++;
    span word = {at, at};
    while (word.start > 0 && is_in_word(data[word.start - 1])) word.start--;
    while (word.end < size && is_in_word(data[word.end])) word.end++;
    return word;
}

static span awkward_word(size_t at) {
    span word = {at, at + strcspn(AWKWARD_WORDS + at, ",")};
    while (word.start > 0 && AWKWARD_WORDS[word.start - 1] != ',') word.start--;
    return word;
}

/* From after one comma or line end through the next at the same depth of brackets. */
static span item_near(const uint8_t *data, size_t size, size_t at) {
    while (at > 0 && !strchr(",\n[{", data[at - 1])) at--;
    span item = {at, at};
    for (int depth = 0; item.end < size;) {
        uint8_t c = data[item.end++];
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth <= 0 && (c == ',' || c == '\n')) break;
    }
    return item;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    dr_random random = dr_random_make(seed, 0);
    uint64_t choice = dr_random_below(&random, 16);
    if (size < 2 || choice >= 8 || memchr(data + 1, 0, size - 1)) return LLVMFuzzerMutate(data, size, capacity);
    size_t at = dr_random_below(&random, size);
    span old = choice < 6 ? word_near(data, size, at) : item_near(data, size, at), fresh = {0};
    if (choice < 4) fresh = awkward_word(dr_random_below(&random, sizeof AWKWARD_WORDS - 1));
    if (choice == 4 || choice == 5) fresh = word_near(data, size, dr_random_below(&random, size));
    if (choice == 6) fresh = old, old.end = old.start;
    dr_buf text = {0};
    dr_buf_append(&text, data, old.start);
    dr_buf_append(&text, (choice < 4 ? (const uint8_t *)AWKWARD_WORDS : data) + fresh.start, fresh.end - fresh.start);
    dr_buf_append(&text, data + old.end, size - old.end);
    size = DR_MIN(text.size, capacity);
    memcpy(data, text.data, size);
    dr_buf_free(&text);
    return size;
}
