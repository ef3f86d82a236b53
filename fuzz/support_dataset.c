#include "support.h"

#include <math.h>
#include <xxhash.h>

uint64_t fuzz_hash(const dr_element *element, uint64_t seed) {
    for (size_t i = 0; i < dr_element_part_count(element); i++) seed = fuzz_hash(dr_element_part(element, i), seed);
    const dr_array *array = dr_element_array(element);
    if (!array) return seed;
    seed = XXH3_64bits_withSeed(array->shape, array->rank * sizeof *array->shape, seed);
    /* Through a copy, since ASan does not see into xxHash. */
    static dr_buf copy;
    dr_buf_clear(&copy);
    if (array->dtype != DR_BYTES) dr_buf_append(&copy, array->data, array->count * dr_dtype_size(array->dtype));
    /* The sign of a NaN means nothing, and text does not keep it. */
    for (size_t i = 0; array->dtype == DR_FLOAT32 && i < array->count; i++)
        if (isnan(((float *)copy.data)[i])) ((float *)copy.data)[i] = NAN;
    for (size_t i = 0; array->dtype == DR_BYTES && i < array->count; i++) {
        const dr_bytes *text = (const dr_bytes *)array->data + i;
        dr_buf_append(&copy, &text->size, sizeof text->size);
        dr_buf_append(&copy, text->data, text->size);
    }
    return XXH3_64bits_withSeed(copy.data, copy.size, seed);
}

uint64_t fuzz_drain_pass(dr_iterator *iterator, size_t most) {
    uint64_t hash = 0;
    dr_element *element;
    for (dr_status st; most-- > 0 && (st = dr_iterator_next(iterator, &element, &fuzz_error)) != DR_END;) {
        hash = fuzz_ok(st) ? fuzz_hash(element, hash) : hash + 1;
        dr_element_free(element);
    }
    return hash;
}

uint64_t fuzz_drain(dr_dataset *dataset, size_t most) {
    dr_iterator *iterator;
    CHECK(fuzz_ok(dr_iterator_open(dataset, NULL, &iterator, &fuzz_error)));
    uint64_t hash = fuzz_drain_pass(iterator, most);
    dr_iterator_free(iterator);
    dr_dataset_free(dataset);
    return hash;
}
