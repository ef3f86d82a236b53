/* CategoryEncoding: integer ids to one-hot, multi-hot or count vectors. */
#include "encode/bags.h"
#include "encode/settings.h"
#include "encode/values.h"

typedef struct {
    dr_encoder base;
    dr_bags bags;
} category_encoding;

static dr_status init(dr_encoder *encoder, dr_error *err) {
    dr_bags *bags = &((category_encoding *)encoder)->bags;
    int mode = DR_OUTPUT_MULTI_HOT;
    DR_TRY(dr_setting_choice(encoder, "output_mode", dr_output_mode_names, &mode, err));
    if (mode == DR_OUTPUT_INT || mode == DR_OUTPUT_TF_IDF)
        return dr_fail(err, DR_ERR_ARGUMENT, "output_mode must be one_hot, multi_hot or count");
    *bags = (dr_bags){.mode = (dr_output_mode)mode, .dtype = DR_FLOAT32};
    DR_TRY(dr_setting_int(encoder, "num_tokens", 1, INT32_MAX, &bags->width, err));
    return bags->width ? DR_OK : dr_fail(err, DR_ERR_ARGUMENT, "num_tokens must be given");
}

static dr_status apply(const dr_encoder *encoder, const dr_element *element, dr_element **out, dr_error *err) {
    const dr_bags *bags = &((const category_encoding *)encoder)->bags;
    const dr_array *input = &element->array;
    DR_TRY(dr_expect_numbers(input, err));
    dr_grouping grouping = dr_grouping_of(input, bags->mode);
    DR_TRY(dr_zeros_with_axis(DR_FLOAT32, grouping.rank, input->shape, bags->width, out, err));
    for (size_t i = 0; i < input->count; i++) {
        int64_t id;
        DR_TRY(dr_integer_at(input, i, &id, err));
        if (id < 0 && bags->mode != DR_OUTPUT_ONE_HOT)
            return dr_fail(err, DR_ERR_DATA, "id %" PRId64 " is negative", id);
        dr_bag_add(bags, &(*out)->array, i / grouping.bag_size, id);
    }
    return DR_OK;
}

static const dr_setting settings[] = {{"num_tokens", DR_INT64}, {"output_mode", DR_BYTES}, {0}};

const dr_encoder_kind dr_category_encoding_kind = {
    .name = "CategoryEncoding",
    .size = sizeof(category_encoding),
    .settings = settings,
    .init = init,
    .apply = apply,
};
