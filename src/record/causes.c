/* Heuristics that tell a cut download, converted line ends, zeroed blocks and an error page from bit rot. */
#include "record/causes.h"

#include <strings.h>

#include "record/framing.h"
#include "text/text.h"

const char *dr_wrong_file_cause(dr_bytes head) {
    static const char *const tags[] = {"<!doctype", "<html", "<head", "<body", "<?xml", "<error", "<!--"};
    size_t at = dr_bytes_start_with(head, DR_UTF8_BOM) ? DR_UTF8_BOM_BYTES : 0;
    while (at < head.size && head.data[at] && strchr(" \t\r\n", head.data[at])) at++;
    if (at == head.size) return NULL;
    head = dr_bytes_after(head, at);
    if (dr_bytes_start_with(head, "version https://git-lfs"))
        return "this is a Git LFS pointer, not the data; run `git lfs pull`";
    for (size_t i = 0; i < DR_COUNT(tags); i++)
        if (head.size >= strlen(tags[i]) && strncasecmp((const char *)head.data, tags[i], strlen(tags[i])) == 0)
            return "this is an HTML or XML page, not the data: a server's error or sign-in page was saved in its place";
    return NULL;
}

/* Every LF has a CR before it, and without those there is a good header of a record that is shorter than the damage. */
static bool gained_carriage_returns(const dr_damage *d) {
    uint8_t undone[sizeof d->head];
    size_t size = 0;
    for (size_t i = 0; i < d->head_size; i++) {
        if (d->head[i] == '\n' && (i == 0 || d->head[i - 1] != '\r')) return false;
        size -= d->head[i] == '\n';
        undone[size++] = d->head[i];
    }
    return size < d->head_size && size >= DR_RECORD_HEADER && dr_record_header_valid(undone) &&
           dr_load_le64(undone) + DR_RECORD_OVERHEAD < d->size;
}

bool dr_has_only_crlf(dr_bytes compressed) {
    size_t count = 0;
    for (size_t i = 1; i < compressed.size; i++) {
        if (compressed.data[i] == '\n' && compressed.data[i - 1] != '\r') return false;
        count += compressed.data[i] == '\n';
    }
    return count >= 3;
}

/* CR LF is one pair in 65,536 of random bytes, and only CR CR LF leaves one behind. */
static bool lost_carriage_returns(const dr_damage *d, uint64_t missing) {
    return missing <= 16 + d->size / 1024 && d->crlf_count <= missing / 64;
}

/* In a shorter record the lack of CR LF says nothing, and a shorter run of zeros may be data. */
enum { LONG_RECORD_BYTES = 128 << 10, SECTOR_BYTES = 512 };

#define EXPLAIN(...) dr_error_set(cause, DR_ERR_CORRUPT, __VA_ARGS__)

static void explain_record(const dr_damage *d, uint64_t framed, dr_error *cause) {
    if (d->size < framed && d->ends_file && d->size > LONG_RECORD_BYTES && lost_carriage_returns(d, framed - d->size))
        EXPLAIN("the last record is short by %" PRIu64 " of %" PRIu64 " bytes: a cut download, or " DR_CONVERTED
                " (CR LF to LF)",
                framed - d->size, framed);
    else if (d->size < framed && d->ends_file)
        EXPLAIN("truncated: the file ends %" PRIu64 " bytes into a record of %" PRIu64 ", as after a cut download",
                d->size, framed);
    else if (d->size < framed && lost_carriage_returns(d, framed - d->size))
        EXPLAIN("the record is short by %" PRIu64 " of %" PRIu64 " bytes, as if " DR_CONVERTED
                " (CR LF to LF)" DR_COPY_AS_BINARY,
                framed - d->size, framed);
    else if (d->size < framed)
        EXPLAIN("the record is short by %" PRIu64 " of %" PRIu64 " bytes", framed - d->size, framed);
    else if (d->size > framed)
        EXPLAIN("corrupted payload: it fails its checksum, and the %" PRIu64 " bytes after it hold no record",
                d->size - framed);
    else
        EXPLAIN("corrupted payload: it fails its checksum");
}

void dr_damage_explain(const dr_damage *d, uint64_t max_record_bytes, dr_error *cause) {
    bool has_header = d->size >= DR_RECORD_HEADER && dr_record_header_valid(d->head);
    uint64_t length = has_header ? dr_load_le64(d->head) : 0;
    const char *wrong_file = has_header ? NULL : dr_wrong_file_cause((dr_bytes){d->head, d->head_size});
    if (wrong_file)
        EXPLAIN("%s", wrong_file);
    else if (length > max_record_bytes)
        EXPLAIN("a length of %" PRIu64 " bytes is over the limit of %" PRIu64 " (max_record_bytes)", length,
                max_record_bytes);
    else if (gained_carriage_returns(d))
        EXPLAIN(DR_CONVERTED " (LF to CR LF)" DR_COPY_AS_BINARY);
    else if (d->size >= DR_RECORD_HEADER && d->trailing_zeros >= DR_MIN(d->size, SECTOR_BYTES) &&
             (!has_header || d->size >= length + DR_RECORD_OVERHEAD))
        EXPLAIN("%" PRIu64 " zero bytes stand in the place of data, as after a crash or an unfinished download",
                d->trailing_zeros);
    else if (has_header)
        explain_record(d, length + DR_RECORD_OVERHEAD, cause);
    else if (d->ends_file && d->size < DR_RECORD_HEADER)
        EXPLAIN("truncated: %" PRIu64 " bytes are left where a header of 12 should be, as after a cut download",
                d->size);
    else if (d->ends_file && d->offset == 0)
        EXPLAIN("not a TFRecord file, or a corrupted header: its %" PRIu64 " bytes hold no record", d->size);
    else
        EXPLAIN("corrupted header: the length fails its checksum, and %" PRIu64 " bytes hold no record", d->size);
}
