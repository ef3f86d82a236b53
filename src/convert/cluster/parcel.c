#include "convert/cluster/parcel.h"

#include "base/limits.h"

static const uint8_t *take(dr_parcel *parcel, size_t size) {
    parcel->broken |= size > parcel->in.size;
    if (parcel->broken) return NULL;
    parcel->in.data += size, parcel->in.size -= size;
    return parcel->in.data - size;
}

void dr_pass_memory(dr_parcel *parcel, void *data, size_t size) {
    if (parcel->out) {
        dr_buf_append(parcel->out, data, size);
    } else if (size) {
        const uint8_t *from = take(parcel, size);
        from ? memcpy(data, from, size) : memset(data, 0, size);
    }
}

void dr_pass_flag(dr_parcel *parcel, bool *flag) {
    uint8_t byte = *flag;
    DR_PASS(parcel, byte);
    *flag = byte != 0;
}

void dr_pass_bytes(dr_parcel *parcel, dr_bytes *bytes) {
    DR_PASS(parcel, bytes->size);
    if (parcel->out)
        dr_buf_append(parcel->out, bytes->data, bytes->size);
    else if (!(bytes->data = take(parcel, bytes->size)))
        *bytes = dr_bytes_of("");
}

void dr_pass_text(dr_parcel *parcel, const char **text) {
    dr_bytes bytes = dr_bytes_of(parcel->out ? *text : "");
    dr_pass_bytes(parcel, &bytes);
    if (!parcel->out) *text = dr_arena_strndup(parcel->arena, (const char *)bytes.data, bytes.size);
}

void dr_pass_text_or_null(dr_parcel *parcel, const char **text) {
    bool present = *text != NULL;
    dr_pass_flag(parcel, &present);
    if (present) dr_pass_text(parcel, text);
}

void *dr_pass_array(dr_parcel *parcel, const void *items, size_t *count, size_t item_size) {
    DR_PASS(parcel, *count);
    if (parcel->out) return (void *)items;
    parcel->broken |= *count > parcel->in.size;
    void *room = parcel->broken ? NULL : dr_arena_alloc(parcel->arena, *count, item_size);
    if (!room) *count = 0;
    return room;
}

static void pass_value(dr_parcel *parcel, dr_value *value, int64_t depth) {
    uint8_t kind = (uint8_t)value->kind;
    size_t count = value->count;
    DR_PASS(parcel, kind);
    DR_PASS(parcel, count);
    DR_PASS(parcel, value->line);
    dr_pass_text(parcel, &value->file);
    dr_pass_text(parcel, &value->text);
    value->kind = (dr_value_kind)kind;
    /* A setting's dotted keys and its value may each be as deep as the limit. */
    parcel->broken |= kind > DR_VALUE_MAP || (count && kind < DR_VALUE_LIST) || depth > 3 * DR_DEFAULT_LIMITS.depth;
    dr_value *child = value->first;
    for (size_t i = 0; i < count && !parcel->broken; i++, child = child->next) {
        if (!parcel->out && !(child = dr_value_add(parcel->arena, value, NULL, DR_VALUE_NULL))) return;
        if (kind == DR_VALUE_MAP) dr_pass_text(parcel, &child->key);
        pass_value(parcel, child, depth + 1);
    }
}

dr_status dr_pack_config(dr_parcel *parcel, const dr_config *config, dr_error *err) {
    dr_arena arena = {0};
    dr_value *merged;
    const char *folder = config->folder, *output = config->output;
    dr_status st = dr_config_merge(config, &arena, &merged, err);
    if (st == DR_OK) pass_value(parcel, merged, 0);
    dr_pass_text(parcel, &folder);
    dr_pass_text_or_null(parcel, &output);
    dr_arena_free(&arena);
    return st == DR_OK ? dr_parcel_status(parcel, err) : st;
}

dr_status dr_unpack_config(dr_parcel *parcel, dr_config *config, dr_error *err) {
    parcel->arena = &config->arena;
    dr_value *merged = dr_value_add(parcel->arena, NULL, NULL, DR_VALUE_MAP);
    if (!merged) return dr_fail_nomem(err);
    pass_value(parcel, merged, 0);
    dr_pass_text(parcel, &config->folder);
    dr_pass_text_or_null(parcel, &config->output);
    parcel->broken |= merged->kind != DR_VALUE_MAP;
    DR_TRY(dr_parcel_status(parcel, err));
    const dr_value **layer = DR_PUSH(&config->layers);
    if (layer) *layer = merged;
    return layer ? DR_OK : dr_fail_nomem(err);
}

dr_status dr_parcel_status(const dr_parcel *parcel, dr_error *err) {
    DR_TRY(parcel->out ? dr_buf_status(parcel->out, err) : dr_arena_status(parcel->arena, err));
    return parcel->broken ? dr_fail(err, DR_ERR_CORRUPT, "the task is damaged") : DR_OK;
}
