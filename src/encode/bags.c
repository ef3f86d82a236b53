/* Groups an array's values into bags, and applies tf-idf weights. */
#include "encode/bags.h"

const char *const dr_output_mode_names[] = {"int", "one_hot", "multi_hot", "count", "tf_idf", NULL};

dr_grouping dr_grouping_of(const dr_array *input, dr_output_mode mode) {
    if (input->rank == 0) return (dr_grouping){.rank = 0, .bag_count = 1, .bag_size = 1};
    dr_grouping grouping = {.rank = input->rank - 1, .bag_count = 1, .bag_size = (size_t)input->shape[input->rank - 1]};
    if (mode == DR_OUTPUT_ONE_HOT && grouping.bag_size != 1)
        return (dr_grouping){.rank = input->rank, .bag_count = input->count, .bag_size = 1};
    for (size_t i = 0; i < grouping.rank; i++) grouping.bag_count *= (size_t)input->shape[i];
    return grouping;
}

void dr_bags_weigh(const dr_bags *bags, dr_array *out) {
    if (bags->mode != DR_OUTPUT_TF_IDF) return;
    for (float *row = out->data, *end = row + out->count; row < end; row += bags->width)
        for (int64_t id = 0; id < bags->width; id++)
            if (row[id] != 0) row[id] *= bags->weights[id];
}
