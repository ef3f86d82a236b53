/* Embedding: looks up a row of a table of weights for each id. */
#include "encode/settings.h"
#include "encode/values.h"

enum { IDS, WIDTH }; /* The table's axes. */

typedef struct {
    dr_encoder base;
    const dr_array *table;
} embedding;

static dr_status init(dr_encoder *encoder, dr_error *err) {
    const dr_array *table = dr_setting_array(encoder, "weights");
    ((embedding *)encoder)->table = table;
    encoder->is_elementwise = true;
    return table && table->count ? DR_OK
                                 : dr_fail(err, DR_ERR_ARGUMENT, "weights must be a table with a row for each id");
}

static dr_status apply(const dr_encoder *encoder, const dr_element *element, dr_element **out, dr_error *err) {
    const dr_array *table = ((const embedding *)encoder)->table, *input = &element->array;
    size_t width = (size_t)table->shape[WIDTH];
    DR_TRY(dr_expect_numbers(input, err));
    DR_TRY(dr_zeros_with_axis(DR_FLOAT32, input->rank, input->shape, table->shape[WIDTH], out, err));
    for (size_t i = 0; i < input->count; i++) {
        int64_t id;
        DR_TRY(dr_integer_at(input, i, &id, err));
        if (id < 0 || id >= table->shape[IDS])
            return dr_fail(err, DR_ERR_DATA, "id %" PRId64 " is outside [0, %" PRId64 ")", id, table->shape[IDS]);
        memcpy((float *)(*out)->array.data + i * width, (const float *)table->data + (size_t)id * width,
               width * sizeof(float));
    }
    return DR_OK;
}

static const dr_setting settings[] = {{"weights", DR_FLOAT32, .rank = 2}, {"mask_zero", DR_BOOL}, {0}};

const dr_encoder_kind dr_embedding_kind = {
    .name = "Embedding",
    .size = sizeof(embedding),
    .settings = settings,
    .init = init,
    .apply = apply,
};
