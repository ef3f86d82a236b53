/* TextVectorization: documents to sequences of token ids, or to bags of words. */
#include "encode/settings.h"
#include "encode/terms.h"
#include "encode/values.h"
#include "encode/vocabulary.h"

typedef struct {
    dr_encoder base;
    dr_vocabulary vocabulary;
    dr_term_rules rules;
    int64_t sequence_length; /* 0 for the longest. */
    bool ragged;
} vectorization;

static dr_status init_rules(dr_encoder *encoder, dr_term_rules *rules, dr_error *err) {
    enum { BOTH, LOWER, STRIP };
    static const char *const standards[] = {"lower_and_strip_punctuation", "lower", "strip_punctuation", "none", NULL};
    static const char *const splittings[] = {"whitespace", "character", "none", NULL};
    static const int64_t words_only = 1;
    int standard = BOTH, splitting = DR_SPLIT_WHITESPACE;
    DR_TRY(dr_setting_choice(encoder, "standardize", standards, &standard, err));
    DR_TRY(dr_setting_choice(encoder, "split", splittings, &splitting, err));
    const dr_array *ngrams = dr_setting_array(encoder, "ngrams");
    *rules = (dr_term_rules){.lowers = standard == BOTH || standard == LOWER,
                             .strips_punctuation = standard == BOTH || standard == STRIP,
                             .splitting = (dr_splitting)splitting,
                             .ngrams = ngrams ? ngrams->data : &words_only,
                             .ngram_count = ngrams ? ngrams->count : 1};
    bool are_lengths = rules->ngram_count > 0;
    for (size_t i = 0; i < rules->ngram_count; i++) are_lengths &= rules->ngrams[i] >= 1;
    if (!are_lengths) return dr_fail(err, DR_ERR_ARGUMENT, "ngrams must be 1 or more");
    if (!dr_setting_flag(encoder, "lower_unicode")) return DR_OK;
    if (!rules->lowers) return dr_fail(err, DR_ERR_ARGUMENT, "lower_unicode needs a standardize that lower-cases");
    rules->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return rules->unicode ? DR_OK : dr_fail(err, DR_ERR_IO, "lower_unicode needs the system's C.UTF-8 locale");
}

static dr_status init(dr_encoder *encoder, dr_error *err) {
    vectorization *t = (vectorization *)encoder;
    t->vocabulary = (dr_vocabulary){
        .dtype = DR_BYTES, .has_mask = true, .has_oov = true, .mask = dr_bytes_of(""), .oov = dr_bytes_of("[UNK]")};
    t->ragged = dr_setting_flag(encoder, "ragged");
    DR_TRY(init_rules(encoder, &t->rules, err));
    DR_TRY(dr_vocabulary_init(&t->vocabulary, encoder, err));
    DR_TRY(dr_setting_int(encoder, "output_sequence_length", 1, INT32_MAX, &t->sequence_length, err));
    dr_output_mode mode = t->vocabulary.bags.mode;
    if (mode == DR_OUTPUT_ONE_HOT)
        return dr_fail(err, DR_ERR_ARGUMENT, "output_mode must be int, multi_hot, count or tf_idf");
    if (t->ragged + (t->sequence_length > 0) > (mode == DR_OUTPUT_INT))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "output_sequence_length and ragged need output_mode int, and not each other");
    return DR_OK;
}

static void destroy(dr_encoder *encoder) {
    vectorization *t = (vectorization *)encoder;
    dr_names_free(&t->vocabulary.tokens);
    if (t->rules.unicode) freelocale(t->rules.unicode);
}

/* A document is one text, or a row of them where texts are not split. */
static dr_status find_documents(const vectorization *t, const dr_array *input, dr_grouping *out, dr_error *err) {
    DR_TRY(dr_expect_strings(input, err));
    *out = dr_grouping_of(input, DR_OUTPUT_COUNT);
    if (t->rules.splitting == DR_SPLIT_NONE) return DR_OK;
    if (input->rank == 1) *out = (dr_grouping){.rank = 1, .bag_count = input->count, .bag_size = 1};
    if (out->bag_size == 1) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "takes one text a row, but the last axis has %zu", out->bag_size);
}

typedef struct {
    const dr_vocabulary *vocabulary;
    dr_buf ids, splits; /* Of int64_t, as a ragged array has them. */
    int64_t longest;
} id_rows;

static dr_status add_id(void *context, dr_bytes term, dr_error *err) {
    id_rows *rows = context;
    int64_t *id = dr_buf_extend(&rows->ids, sizeof *id);
    return id ? dr_vocabulary_id(rows->vocabulary, term, id, err) : dr_fail_nomem(err);
}

static dr_status look_up(const vectorization *t, const dr_array *input, dr_grouping documents, id_rows *rows,
                         dr_error *err) {
    int64_t *splits = dr_buf_reset(&rows->splits, (documents.bag_count + 1) * sizeof *splits);
    if (!splits || !dr_buf_reserve(&rows->ids, 0)) return dr_fail_nomem(err);
    dr_term_scratch scratch = {0};
    dr_status st = DR_OK;
    splits[0] = 0;
    for (size_t i = 0; st == DR_OK && i < documents.bag_count; i++) {
        const dr_bytes *texts = (const dr_bytes *)input->data + i * documents.bag_size;
        st = dr_each_term(&t->rules, texts, documents.bag_size, &scratch, add_id, rows, err);
        splits[i + 1] = (int64_t)(rows->ids.size / sizeof(int64_t));
        rows->longest = DR_MAX(rows->longest, splits[i + 1] - splits[i]);
    }
    dr_term_scratch_free(&scratch);
    return st;
}

static dr_status to_ragged(const id_rows *rows, dr_grouping documents, dr_element **out, dr_error *err) {
    if (documents.rank > 1) return dr_fail(err, DR_ERR_ARGUMENT, "ragged takes one text, or one batch of them");
    int64_t id_count = (int64_t)(rows->ids.size / sizeof id_count), split_count = (int64_t)documents.bag_count + 1;
    DR_TRY(dr_element_new_array(DR_INT64, 1, &id_count, rows->ids.data, out, err));
    (*out)->var_len = true;
    if (documents.rank == 0) return DR_OK;
    dr_element *splits;
    DR_TRY(dr_element_new_array(DR_INT64, 1, &split_count, rows->splits.data, &splits, err));
    return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, (dr_element *[]){*out, splits}, 2, out, err);
}

static dr_status to_dense(const vectorization *t, const id_rows *rows, const dr_array *input, dr_grouping documents,
                          dr_element **out, dr_error *err) {
    const dr_bags *bags = &t->vocabulary.bags;
    const int64_t *ids = (const int64_t *)rows->ids.data, *splits = (const int64_t *)rows->splits.data;
    bool gives_ids = bags->mode == DR_OUTPUT_INT;
    int64_t width = !gives_ids ? bags->width : t->sequence_length ? t->sequence_length : rows->longest;
    DR_TRY(dr_zeros_with_axis(bags->dtype, documents.rank, input->shape, width, out, err));
    dr_array *array = &(*out)->array;
    for (size_t row = 0; row < documents.bag_count; row++) {
        int64_t length = splits[row + 1] - splits[row];
        if (gives_ids)
            memcpy((int64_t *)array->data + row * (size_t)width, ids + splits[row],
                   (size_t)DR_MIN(length, width) * sizeof *ids);
        else
            for (int64_t i = 0; i < length; i++) dr_bag_add(bags, array, row, ids[splits[row] + i]);
    }
    dr_bags_weigh(bags, array);
    bool is_one_id = input->rank == 0 && t->rules.splitting == DR_SPLIT_NONE && gives_ids && !t->sequence_length;
    if (is_one_id && width == 1) array->rank = 0;
    return DR_OK;
}

static dr_status apply(const dr_encoder *encoder, const dr_element *element, dr_element **out, dr_error *err) {
    const vectorization *t = (const vectorization *)encoder;
    dr_grouping documents;
    id_rows rows = {.vocabulary = &t->vocabulary};
    DR_TRY(find_documents(t, &element->array, &documents, err));
    dr_status st = look_up(t, &element->array, documents, &rows, err);
    if (st == DR_OK)
        st = t->ragged ? to_ragged(&rows, documents, out, err)
                       : to_dense(t, &rows, &element->array, documents, out, err);
    dr_buf_free(&rows.ids);
    dr_buf_free(&rows.splits);
    return st;
}

typedef struct {
    const dr_vocabulary *vocabulary;
    dr_token_counts *counts;
} counter;

static dr_status count_term(void *context, dr_bytes term, dr_error *err) {
    return dr_vocabulary_count(((counter *)context)->vocabulary, ((counter *)context)->counts, term, err);
}

static dr_status fit_add(const dr_encoder *encoder, void *state, const dr_element *element, dr_error *err) {
    const vectorization *t = (const vectorization *)encoder;
    counter context = {.vocabulary = &t->vocabulary, .counts = state};
    dr_term_scratch scratch = {0};
    dr_grouping documents;
    dr_status st = find_documents(t, &element->array, &documents, err);
    for (size_t i = 0; st == DR_OK && i < documents.bag_count; i++) {
        context.counts->documents++;
        st = dr_each_term(&t->rules, (const dr_bytes *)element->array.data + i * documents.bag_size, documents.bag_size,
                          &scratch, count_term, &context, err);
    }
    dr_term_scratch_free(&scratch);
    return st;
}

static dr_status fit_finish(const dr_encoder *encoder, void *state, dr_element **settings, dr_error *err) {
    return dr_vocabulary_learn(&((const vectorization *)encoder)->vocabulary, state, settings, err);
}

static const dr_setting settings[] = {DR_VOCABULARY_SETTINGS(DR_BYTES),
                                      {"standardize", DR_BYTES},
                                      {"lower_unicode", DR_BOOL},
                                      {"split", DR_BYTES},
                                      {"ngrams", DR_INT64, .rank = 1},
                                      {"output_sequence_length", DR_INT64},
                                      {"ragged", DR_BOOL},
                                      {0}};

const dr_encoder_kind dr_text_vectorization_kind = {
    .name = "TextVectorization",
    .size = sizeof(vectorization),
    .settings = settings,
    .init = init,
    .destroy = destroy,
    .apply = apply,
    .fit_size = sizeof(dr_token_counts),
    .fit_add = fit_add,
    .fit_finish = fit_finish,
    .fit_free = dr_token_counts_free,
};
