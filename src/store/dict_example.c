/* Checks a dict of arrays and serialises it as an Example. */
#include "store/dict_example.h"

#include <detrec/store_writer.h>

#include "base/utf8.h"

dr_status dr_check_dict(const dr_element *dict, dr_error *err) {
    if (dict->kind != DR_ELEMENT_DICT)
        return dr_fail(err, DR_ERR_ARGUMENT, "a record is a dict of arrays, not %s", dr_describe(dict).text);
    for (size_t i = 0; i < dict->part_count; i++) {
        const dr_array *array = dr_element_array(dict->parts[i]);
        if (!array || !array->data)
            return dr_fail(err, DR_ERR_ARGUMENT, "'%s' must be an array with data, not %s", dict->keys[i],
                           dr_describe(dict->parts[i]).text);
        if (!dr_utf8_valid(dr_bytes_of(dict->keys[i])))
            return dr_fail(err, DR_ERR_ARGUMENT, "the key '%s' is not UTF-8", dict->keys[i]);
    }
    return DR_OK;
}

dr_feature_kind dr_stored_as(const dr_array *array, bool raw_arrays) {
    if (raw_arrays && array->rank > 0) return DR_FEATURE_BYTES;
    return array->dtype == DR_FLOAT32 ? DR_FEATURE_FLOAT
           : array->dtype == DR_INT64 ? DR_FEATURE_INT64
                                      : DR_FEATURE_BYTES;
}

dr_status dr_encode_dict(const dr_element *dict, bool raw_arrays, dr_buf *out, dr_error *err) {
    size_t count = dict->part_count;
    dr_feature *features = calloc(count + 1, sizeof(dr_feature) + sizeof(dr_bytes));
    if (!features) return dr_fail_nomem(err);
    dr_bytes *raw = (dr_bytes *)(features + count);
    for (size_t i = 0; i < count; i++) {
        const dr_array *array = &dict->parts[i]->array;
        features[i] = (dr_feature){.name = dr_bytes_of(dict->keys[i]),
                                   .kind = dr_stored_as(array, raw_arrays),
                                   .count = array->count,
                                   .values = array->data};
        raw[i] = (dr_bytes){array->data, array->count * dr_dtype_size(array->dtype)};
        if (features[i].kind == DR_FEATURE_BYTES && array->dtype != DR_BYTES) {
            features[i].count = 1;
            features[i].values = &raw[i];
        }
    }
    uint8_t *payload = dr_buf_reset(out, dr_example_size(features, count));
    if (payload) dr_example_encode(features, count, payload);
    free(features);
    return dr_buf_status(out, err);
}

dr_status dr_writer_write_dict(dr_writer *writer, const dr_element *dict, dr_error *err) {
    dr_buf payload = {0};
    dr_status st = dr_check_dict(dict, err);
    if (st == DR_OK) st = dr_encode_dict(dict, false, &payload, err);
    if (st == DR_OK) st = dr_writer_write(writer, payload.data, payload.size, err);
    dr_buf_free(&payload);
    return st;
}
