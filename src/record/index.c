/* Names, writes and parses the index file of a shard. */
#include "record/index.h"

#include "text/text.h"

void dr_index_add(dr_index_text *index, uint64_t framed_size) {
    dr_buf_printf(&index->text, "%" PRIu64 " %" PRIu64 "\n", index->offset, framed_size);
    index->offset += framed_size;
    index->records++;
}

dr_path dr_index_path(const char *shard_path) {
    const char *name = dr_path_name(shard_path);
    size_t stem = dr_path_stem_length(name);
    /* The shards of a.record-00000-of-00004 differ in their endings alone. */
    if (strpbrk(name + stem, "0123456789")) stem = strlen(name);
    return dr_path_format("%.*s" DR_INDEX_FOLDER "/%.*s.idx", (int)(name - shard_path), shard_path, (int)stem, name);
}

static bool take_number(const char **text, uint64_t *out) {
    const char *start = *text + strspn(*text, " \t");
    size_t digits = strspn(start, "0123456789");
    *out = strtoull(start, NULL, 10);
    *text = start + digits;
    return digits > 0 && digits < 19;
}

dr_status dr_index_next(const char **text, uint64_t *offset, uint64_t *framed_size) {
    if (strncmp(*text, DR_UTF8_BOM, DR_UTF8_BOM_BYTES) == 0) *text += DR_UTF8_BOM_BYTES;
    *text += strspn(*text, " \t\r\n");
    if (!**text) return DR_END;
    return take_number(text, offset) && take_number(text, framed_size) ? DR_OK : DR_ERR_DATA;
}
