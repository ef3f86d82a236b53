/* Scans and parses a CSV row without quotes in a single pass, with AVX2 or with portable code. */
#include "table/plain_row.h"

#include "table/cells.h"
#include "table/scan.h"
#include "table/short_numbers.h"

/* The row's loop is compiled once for each kind of CPU. */
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    uint32_t digits;
    unsigned places;
    bool negative, has_mark;
} short_number;

/* A minus and up to eight more bytes, without a branch that depends on them. It reads into the window's slack. */
INLINE bool parse_short(dr_bytes text, uint8_t decimal, short_number *out) {
    out->negative = text.data[0] == '-';
    size_t size = text.size - out->negative;
    if (size - 1 >= 8) return false;
    /* The field goes to the top of the word, and zeros lead it. */
    uint64_t word = (dr_load_le64(text.data + out->negative) ^ DR_EACH_BYTE('0')) << (64 - 8 * size);
    uint64_t marks = dr_mark_equal(word, decimal ^ '0'), mark = marks & -marks;
    uint64_t through_mark = (mark << 1) - (mark != 0);
    word = (word & ~through_mark) | (word << 8 & through_mark);
    out->has_mark = mark != 0;
    out->places = 7 - (unsigned)__builtin_ctzll(mark | 1ull << 63) / 8;
    if (((word + DR_EACH_BYTE(0x76)) | word) & DR_EACH_BYTE(0x80) || size == out->has_mark) return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
    out->digits = (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

static bool parse_cell(dr_bytes text, dr_dtype dtype, dr_notation notation, dr_cell *cell) {
    static const double signed_powers[2][8] = {{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7},
                                               {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7}};
    short_number number;
    if (text.size == 0) return false;
    if (dtype == DR_BYTES) {
        cell->bytes = text;
        return text.data[0] > ' ' && text.data[text.size - 1] > ' ' && dr_is_text(text);
    }
    bool is_short = parse_short(text, notation.decimal, &number);
    if (dtype == DR_FLOAT64) {
        if (!is_short) return dr_field_real(text, notation, false, &cell->float64);
        cell->float64 = number.digits / signed_powers[number.negative][number.places];
        return true;
    }
    if (dtype == DR_FLOAT32) {
        /* With a mark there are at most seven digits, which a float holds exactly. */
        double real;
        if (!is_short && !dr_field_real(text, notation, true, &real)) return false;
        cell->float32 =
            is_short ? (float)number.digits / (float)signed_powers[number.negative][number.places] : (float)real;
        return true;
    }
    if (text.size > 1 && text.data[0] == '0') return false; /* It may be a code. */
    if (!is_short) return dtype == DR_INT64 && text.data[0] > ' ' && dr_field_int(text, notation, &cell->int64);
    int32_t value = number.negative ? -(int32_t)number.digits : (int32_t)number.digits;
    *cell = dtype == DR_INT32 ? (dr_cell){.int32 = value} : (dr_cell){.int64 = value};
    return !number.has_mark;
}

/* Hands out the places of separators, quotes and line ends in turn; at the end of the text, `end` or later. */
typedef struct {
    const uint8_t *unsearched, *end;
    uint8_t separator;
    uint64_t found; /* A bit for each of the 64 bytes before `unsearched` that is yet to be handed out. */
} stop_finder;

/* False unless the group has a value that suits the type. Rounding a quotient of two floats first to a double does not
 * change which float is nearest. */
INLINE bool take_value(const dr_field_group *group, size_t i, dr_dtype dtype, dr_cell *cell) {
    if (!(group->parsed >> i & 1) || dtype == DR_BYTES) return false;
    double value = group->values[i];
    if (dtype == DR_FLOAT64)
        cell->float64 = value;
    else if (dtype == DR_FLOAT32)
        *cell = (dr_cell){.float32 = (float)value};
    else if (!(group->whole >> i & 1) || (group->sizes[i] > 1 && (uint8_t)group->heads[i] == '0'))
        return false;
    else
        *cell = dtype == DR_INT32 ? (dr_cell){.int32 = (int32_t)value} : (dr_cell){.int64 = (int64_t)value};
    return true;
}

/* `parse_group` may be NULL. */
INLINE bool read_row(dr_csv_reader *reader, const dr_plain_plan *plan, dr_cell *cells,
                     const uint8_t *(*next_stop)(stop_finder *),
                     void (*parse_group)(dr_field_group *, size_t, uint8_t)) {
    const uint8_t *start = reader->window.data + reader->consumed, *at = start, *starts[DR_FIELD_GROUP];
    stop_finder stops = {
        .unsearched = start, .end = reader->window.data + reader->window.size, .separator = reader->syntax.separator};
    const struct dr_plain_field *fields = plan->fields;
    dr_field_group group;
    for (size_t left = plan->width, count; left > 0; left -= count, fields += count) {
        count = DR_MIN(left, DR_FIELD_GROUP);
        memset(&group.heads[(count - 1) / 4 * 4], 0, 4 * sizeof *group.heads);
        memset(&group.sizes[(count - 1) / 4 * 4], 0, 4 * sizeof *group.sizes);
        for (size_t i = 0; i < count; i++) {
            const uint8_t *stop = next_stop(&stops);
            if (stops.end - stop < 2 || (*stop == stops.separator) == (i + 1 == left)) return false;
            starts[i] = at;
            group.heads[i] = dr_load_le64(at);
            group.sizes[i] = (uint64_t)(stop - at);
            at = stop + 1;
        }
        group.parsed = group.whole = 0;
        if (parse_group) parse_group(&group, count, plan->notation.decimal);
        for (size_t i = 0; i < count; i++) {
            dr_cell *cell = &cells[fields[i].column];
            if (fields[i].is_read && !take_value(&group, i, fields[i].dtype, cell) &&
                !parse_cell((dr_bytes){starts[i], group.sizes[i]}, fields[i].dtype, plan->notation, cell))
                return false;
        }
    }
    at--;
    if (*at == '"' || (size_t)(at - start) > reader->max_record_bytes) return false;
    dr_csv_consume(reader, (size_t)(at - start) + 1 + (at[0] == '\r' && at[1] == '\n'), 1);
    return true;
}

INLINE const uint8_t *next_stop_portable(stop_finder *stops) {
    const uint8_t *stop = dr_find_stop(stops->unsearched, stops->end, stops->separator, '"');
    stops->unsearched = stop + 1;
    return stop;
}

static bool read_portable(dr_csv_reader *reader, const dr_plain_plan *plan, dr_cell *cells) {
    return read_row(reader, plan, cells, next_stop_portable, NULL);
}

#if DR_ARCH_X86_64
DR_TARGET_AVX2 INLINE uint64_t stops_in_32(const uint8_t *at, uint8_t separator) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    __m256i in_row =
        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)separator)) | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"'));
    __m256i ends = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')) | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r'));
    return (uint32_t)_mm256_movemask_epi8(in_row | ends);
}

DR_TARGET_AVX2 static inline const uint8_t *next_stop_avx2(stop_finder *stops) {
    for (; !stops->found; stops->unsearched += 64) {
        if (stops->unsearched >= stops->end) return stops->end;
        stops->found = stops_in_32(stops->unsearched, stops->separator) |
                       stops_in_32(stops->unsearched + 32, stops->separator) << 32;
    }
    const uint8_t *stop = stops->unsearched - 64 + __builtin_ctzll(stops->found);
    stops->found &= stops->found - 1;
    return stop;
}

DR_TARGET_AVX2 static bool read_avx2(dr_csv_reader *reader, const dr_plain_plan *plan, dr_cell *cells) {
    return read_row(reader, plan, cells, next_stop_avx2, dr_parse_short_numbers);
}
#endif

dr_plain_plan dr_plain_plan_make(size_t width, dr_notation notation, dr_arena *arena) {
    dr_plain_plan plan = {.read = read_portable,
                          .fields = dr_arena_alloc(arena, width, sizeof *plan.fields),
                          .width = width,
                          .notation = notation};
#if DR_ARCH_X86_64
    if (dr_cpu_detect().avx2) plan.read = read_avx2;
#endif
    return plan.fields ? plan : (dr_plain_plan){0};
}
