/* Passes numbers, texts, arrays and a config, in either direction. */
#include "convert/cluster/serialize.h"

#include "base/limits.h"

static const uint8_t *take(dr_serializer *serializer, size_t size) {
    serializer->broken |= size > serializer->in.size;
    if (serializer->broken) return NULL;
    serializer->in.data += size;
    serializer->in.size -= size;
    return serializer->in.data - size;
}

void dr_pass_memory(dr_serializer *serializer, void *data, size_t size) {
    if (serializer->out) {
        dr_buf_append(serializer->out, data, size);
    } else if (size) {
        const uint8_t *from = take(serializer, size);
        if (from)
            memcpy(data, from, size);
        else
            memset(data, 0, size);
    }
}

void dr_pass_flag(dr_serializer *serializer, bool *flag) {
    uint8_t byte = *flag;
    DR_PASS(serializer, byte);
    *flag = byte != 0;
}

void dr_pass_bytes(dr_serializer *serializer, dr_bytes *bytes) {
    DR_PASS(serializer, bytes->size);
    if (serializer->out) {
        dr_buf_append(serializer->out, bytes->data, bytes->size);
        return;
    }
    bytes->data = take(serializer, bytes->size);
    if (!bytes->data) *bytes = dr_bytes_of("");
}

void dr_pass_text(dr_serializer *serializer, const char **text) {
    dr_bytes bytes = dr_bytes_of(serializer->out ? *text : "");
    dr_pass_bytes(serializer, &bytes);
    if (!serializer->out) *text = dr_arena_strndup(serializer->arena, (const char *)bytes.data, bytes.size);
}

void dr_pass_text_or_null(dr_serializer *serializer, const char **text) {
    bool present = *text != NULL;
    dr_pass_flag(serializer, &present);
    if (present) dr_pass_text(serializer, text);
}

void *dr_pass_array(dr_serializer *serializer, const void *items, size_t *count, size_t item_size) {
    DR_PASS(serializer, *count);
    if (serializer->out) return (void *)items;
    serializer->broken |= *count > serializer->in.size;
    void *room = serializer->broken ? NULL : dr_arena_alloc(serializer->arena, *count, item_size);
    if (!room) *count = 0;
    return room;
}

static void pass_value(dr_serializer *serializer, dr_value *value, int64_t depth) {
    uint8_t kind = (uint8_t)value->kind;
    size_t count = value->count;
    DR_PASS(serializer, kind);
    DR_PASS(serializer, count);
    DR_PASS(serializer, value->line);
    dr_pass_text(serializer, &value->file);
    dr_pass_text(serializer, &value->text);
    value->kind = (dr_value_kind)kind;
    /* A setting's dotted keys and its value may each be as deep as the limit. */
    serializer->broken |= kind > DR_VALUE_MAP || (count && kind < DR_VALUE_LIST) || depth > 3 * DR_DEFAULT_LIMITS.depth;
    dr_value *child = value->first;
    for (size_t i = 0; i < count && !serializer->broken; i++, child = child->next) {
        if (!serializer->out) child = dr_value_add(serializer->arena, value, NULL, DR_VALUE_NULL);
        if (!child) return;
        if (kind == DR_VALUE_MAP) dr_pass_text(serializer, &child->key);
        pass_value(serializer, child, depth + 1);
    }
}

dr_status dr_pack_config(dr_serializer *serializer, const dr_config *config, dr_error *err) {
    dr_arena arena = {0};
    dr_value *merged;
    const char *folder = config->folder, *output = config->output;
    dr_status st = dr_config_merge(config, &arena, &merged, err);
    if (st == DR_OK) pass_value(serializer, merged, 0);
    dr_pass_text(serializer, &folder);
    dr_pass_text_or_null(serializer, &output);
    dr_arena_free(&arena);
    return st == DR_OK ? dr_serializer_status(serializer, err) : st;
}

dr_status dr_unpack_config(dr_serializer *serializer, dr_config *config, dr_error *err) {
    serializer->arena = &config->arena;
    dr_value *merged = dr_value_add(serializer->arena, NULL, NULL, DR_VALUE_MAP);
    if (!merged) return dr_fail_nomem(err);
    pass_value(serializer, merged, 0);
    dr_pass_text(serializer, &config->folder);
    dr_pass_text_or_null(serializer, &config->output);
    serializer->broken |= merged->kind != DR_VALUE_MAP;
    DR_TRY(dr_serializer_status(serializer, err));
    const dr_value **layer = DR_PUSH(&config->layers);
    if (!layer) return dr_fail_nomem(err);
    *layer = merged;
    return DR_OK;
}

dr_status dr_serializer_status(const dr_serializer *serializer, dr_error *err) {
    DR_TRY(serializer->out ? dr_buf_status(serializer->out, err) : dr_arena_status(serializer->arena, err));
    return serializer->broken ? dr_fail(err, DR_ERR_CORRUPT, "the task is damaged") : DR_OK;
}
