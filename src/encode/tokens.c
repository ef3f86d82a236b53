#include "encode/tokens.h"

#include <xxhash.h>

static uint32_t *slot_of(const dr_tokens *tokens, dr_bytes text) {
    for (size_t at = XXH3_64bits(text.data, text.size);; at++) {
        uint32_t *slot = &tokens->slots[at & (tokens->slot_count - 1)];
        if (!*slot || dr_bytes_equal(tokens->list.items[*slot - 1].text, text)) return slot;
    }
}

static dr_status rehash(dr_tokens *tokens, dr_error *err) {
    size_t wanted = DR_MAX(tokens->slot_count * 2, 64);
    uint32_t *slots = wanted <= UINT32_MAX ? calloc(wanted, sizeof *slots) : NULL;
    if (!slots) return dr_fail(err, DR_ERR_NOMEM, "no memory for more than %zu tokens", tokens->list.count);
    free(tokens->slots);
    tokens->slots = slots, tokens->slot_count = wanted;
    for (uint32_t i = 0; i < tokens->list.count; i++) *slot_of(tokens, tokens->list.items[i].text) = i + 1;
    return DR_OK;
}

dr_status dr_tokens_add(dr_tokens *tokens, dr_bytes text, dr_token **out, dr_error *err) {
    if (tokens->list.count * 2 >= tokens->slot_count) DR_TRY(rehash(tokens, err));
    uint32_t *slot = slot_of(tokens, text);
    if (!*slot) {
        text.data = text.size ? dr_arena_copy(&tokens->arena, text.data, text.size, 1) : (const uint8_t *)"";
        dr_token *added = text.data ? DR_PUSH(&tokens->list) : NULL;
        if (!added) return dr_fail_nomem(err);
        added->text = text;
        *slot = (uint32_t)tokens->list.count;
    }
    (*out = &tokens->list.items[*slot - 1])->count++;
    return DR_OK;
}

int64_t dr_tokens_find(const dr_tokens *tokens, dr_bytes text) {
    return tokens->slot_count ? (int64_t)*slot_of(tokens, text) - 1 : -1;
}

void dr_tokens_free(dr_tokens *tokens) {
    free(tokens->list.items);
    free(tokens->slots);
    dr_arena_free(&tokens->arena);
    *tokens = (dr_tokens){0};
}
