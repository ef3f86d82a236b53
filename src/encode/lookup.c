/* StringLookup and IntegerLookup. */
#include "encode/settings.h"
#include "encode/values.h"
#include "encode/vocabulary.h"

typedef struct {
    dr_encoder base;
    dr_vocabulary vocabulary;
    bool invert;
} lookup;

static dr_status init(dr_encoder *encoder, dr_error *err) {
    static const int64_t minus_one = -1;
    lookup *l = (lookup *)encoder;
    dr_vocabulary *v = &l->vocabulary;
    const dr_array *mask = dr_setting_array(encoder, "mask_token"), *oov = dr_setting_array(encoder, "oov_token");
    int64_t oov_slots = 1;
    DR_TRY(dr_setting_int(encoder, "num_oov_indices", 0, 1, &oov_slots, err));
    v->dtype = encoder->kind == &dr_string_lookup_kind ? DR_BYTES : DR_INT64;
    v->has_oov = oov_slots == 1;
    v->has_mask = mask != NULL;
    if (mask) v->mask = dr_token_at(mask, 0);
    v->oov = v->dtype == DR_BYTES ? dr_bytes_of("[UNK]") : (dr_bytes){(const uint8_t *)&minus_one, sizeof minus_one};
    if (oov) v->oov = dr_token_at(oov, 0);
    DR_TRY(dr_vocabulary_init(v, encoder, err));
    l->invert = dr_setting_flag(encoder, "invert");
    encoder->is_elementwise = v->bags.mode == DR_OUTPUT_INT;
    return l->invert && !encoder->is_elementwise ? dr_fail(err, DR_ERR_ARGUMENT, "invert needs output_mode int")
                                                 : DR_OK;
}

static void destroy(dr_encoder *encoder) { dr_names_free(&((lookup *)encoder)->vocabulary.tokens); }

static dr_status expect_tokens(const dr_vocabulary *v, const dr_array *input, dr_error *err) {
    return v->dtype == DR_BYTES ? dr_expect_strings(input, err) : dr_expect_numbers(input, err);
}

/* An integer's token points into `room`. */
static dr_status read_token(const dr_array *input, size_t index, int64_t *room, dr_bytes *out, dr_error *err) {
    *out = input->dtype == DR_BYTES ? dr_token_at(input, index) : (dr_bytes){(const uint8_t *)room, sizeof *room};
    return input->dtype == DR_BYTES ? DR_OK : dr_integer_at(input, index, room, err);
}

static dr_status invert(const dr_vocabulary *v, const dr_array *input, dr_element **out, dr_error *err) {
    DR_TRY(dr_expect_numbers(input, err));
    dr_bytes *tokens = calloc(input->count + 1, sizeof *tokens);
    if (!tokens) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < input->count; i++) {
        int64_t id = -1;
        st = dr_integer_at(input, i, &id, err);
        tokens[i] = id >= 0 && (size_t)id < v->tokens.list.count ? dr_name_bytes(v->tokens.list.items[id]) : v->oov;
    }
    if (st == DR_OK) st = dr_tokens_to_array(v, tokens, input->rank, input->shape, out, err);
    free(tokens);
    return st;
}

static dr_status apply(const dr_encoder *encoder, const dr_element *element, dr_element **out, dr_error *err) {
    const dr_vocabulary *v = &((const lookup *)encoder)->vocabulary;
    const dr_array *input = &element->array;
    if (((const lookup *)encoder)->invert) return invert(v, input, out, err);
    DR_TRY(expect_tokens(v, input, err));
    dr_grouping grouping = dr_grouping_of(input, v->bags.mode);
    bool gives_ids = v->bags.mode == DR_OUTPUT_INT;
    DR_TRY(gives_ids ? dr_array_alloc(DR_INT64, input->rank, input->shape, NULL, out, err)
                     : dr_zeros_with_axis(v->bags.dtype, grouping.rank, input->shape, v->bags.width, out, err));
    for (size_t i = 0; i < input->count; i++) {
        int64_t room, id;
        dr_bytes token;
        DR_TRY(read_token(input, i, &room, &token, err));
        DR_TRY(dr_vocabulary_id(v, token, &id, err));
        if (gives_ids)
            ((int64_t *)(*out)->array.data)[i] = id;
        else
            dr_bag_add(&v->bags, &(*out)->array, i / grouping.bag_size, id);
    }
    dr_bags_weigh(&v->bags, &(*out)->array);
    return DR_OK;
}

static dr_status fit_add(const dr_encoder *encoder, void *state, const dr_element *element, dr_error *err) {
    const dr_vocabulary *v = &((const lookup *)encoder)->vocabulary;
    const dr_array *input = &element->array;
    dr_token_counts *counts = state;
    DR_TRY(expect_tokens(v, input, err));
    size_t document_size = dr_grouping_of(input, DR_OUTPUT_TF_IDF).bag_size;
    for (size_t i = 0; i < input->count; i++) {
        int64_t room;
        dr_bytes token;
        counts->documents += i % document_size == 0;
        DR_TRY(read_token(input, i, &room, &token, err));
        DR_TRY(dr_vocabulary_count(v, counts, token, err));
    }
    return DR_OK;
}

static dr_status fit_finish(const dr_encoder *encoder, void *state, dr_element **settings, dr_error *err) {
    return dr_vocabulary_learn(&((const lookup *)encoder)->vocabulary, state, settings, err);
}

#define LOOKUP_KIND(kind_name, dtype)                                                                                  \
    {.name = (kind_name),                                                                                              \
     .size = sizeof(lookup),                                                                                           \
     .settings = (const dr_setting[]){DR_VOCABULARY_SETTINGS(dtype),                                                   \
                                      {"num_oov_indices", DR_INT64},                                                   \
                                      {"mask_token", dtype},                                                           \
                                      {"oov_token", dtype},                                                            \
                                      {"invert", DR_BOOL},                                                             \
                                      {0}},                                                                            \
     .init = init,                                                                                                     \
     .destroy = destroy,                                                                                               \
     .apply = apply,                                                                                                   \
     .fit_size = sizeof(dr_token_counts),                                                                              \
     .fit_add = fit_add,                                                                                               \
     .fit_finish = fit_finish,                                                                                         \
     .fit_free = dr_token_counts_free}

const dr_encoder_kind dr_string_lookup_kind = LOOKUP_KIND("StringLookup", DR_BYTES);
const dr_encoder_kind dr_integer_lookup_kind = LOOKUP_KIND("IntegerLookup", DR_INT64);
