/* Checks and reads strides and anchors, with YOLOv3's as the defaults, and writes them as JSON. */
#include "frame/target_options.h"

static const dr_target_options yolo_v3 = {
    .stride_count = 3,
    .strides = {8, 16, 32},
    .anchor_count = 9,
    .anchors = {{13, 10}, {30, 16}, {23, 33}, {61, 30}, {45, 62}, {119, 59}, {90, 116}, {198, 156}, {326, 373}}};

static dr_status read_strides(const dr_value *list, dr_target_options *out, dr_error *err) {
    if (list->kind != DR_VALUE_LIST || list->count < 1 || list->count > DR_MAX_STRIDES)
        return dr_value_fail(list, err, DR_ERR_DATA, "expected a list of 1 to %d strides", DR_MAX_STRIDES);
    out->stride_count = list->count;
    DR_TRY(dr_value_ints(list, list->count, 1, DR_MAX_SIDE, out->strides, err));
    for (size_t i = 1; i < out->stride_count; i++)
        if (out->strides[i] <= out->strides[i - 1])
            return dr_value_fail(list, err, DR_ERR_DATA, "each stride must be larger than the one before");
    return DR_OK;
}

static dr_status read_anchors(const dr_value *list, dr_target_options *out, dr_error *err) {
    if (list->kind != DR_VALUE_LIST || list->count < 1 || list->count > DR_MAX_ANCHORS)
        return dr_value_fail(list, err, DR_ERR_DATA, "expected a list of 1 to %d anchors", DR_MAX_ANCHORS);
    out->anchor_count = 0;
    DR_EACH(pair, list) {
        if (pair->kind != DR_VALUE_LIST || pair->count != 2)
            return dr_value_fail(pair, err, DR_ERR_DATA, "expected an anchor as [height, width]");
        double *anchor = out->anchors[out->anchor_count++];
        DR_TRY(dr_value_real(pair->first, 1e-12, 1e12, &anchor[0], err));
        DR_TRY(dr_value_real(pair->last, 1e-12, 1e12, &anchor[1], err));
    }
    return DR_OK;
}

dr_status dr_target_options_read(const dr_value *map, dr_target_options *out, dr_error *err) {
    const dr_value *strides = dr_value_get(map, "strides"), *anchors = dr_value_get(map, "anchors");
    *out = yolo_v3;
    if (strides) DR_TRY(read_strides(strides, out, err));
    if (anchors) DR_TRY(read_anchors(anchors, out, err));
    if (out->anchor_count % out->stride_count != 0)
        return dr_value_fail(map, err, DR_ERR_DATA, "%zu anchors cannot be shared evenly among %zu strides",
                             out->anchor_count, out->stride_count);
    return DR_OK;
}

void dr_target_options_write(const dr_target_options *targets, dr_json *json) {
    dr_json_ints(json, "strides", targets->strides, targets->stride_count);
    dr_json_list(json, "anchors");
    for (size_t i = 0; i < targets->anchor_count; i++) {
        dr_json_list(json, NULL);
        dr_json_double(json, NULL, targets->anchors[i][0]);
        dr_json_double(json, NULL, targets->anchors[i][1]);
        dr_json_close(json);
    }
    dr_json_close(json);
}
