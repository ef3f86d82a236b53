#include "record/index.h"

void dr_index_add(dr_index_text *index, uint64_t framed_size) {
    dr_buf_printf(&index->text, "%" PRIu64 " %" PRIu64 "\n", index->offset, framed_size);
    index->offset += framed_size;
    index->records++;
}

dr_path dr_index_path(const char *shard_path) {
    const char *name = dr_path_name(shard_path);
    return dr_path_format("%.*s" DR_INDEX_FOLDER "/%.*s.idx", (int)(name - shard_path), shard_path,
                          (int)dr_path_stem_length(name), name);
}
