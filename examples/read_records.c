/* Reads a folder of records in shuffled batches, and prints what each batch holds.
 *
 *     cc read_records.c $(pkg-config --cflags --libs detrec) -o read_records && ./read_records out/kitti_train
 */
#include <inttypes.h>
#include <stdio.h>

#include <detrec/detrec.h>

static void print_batch(const dr_element *batch) {
    for (size_t i = 0; i < dr_element_part_count(batch); i++) {
        const dr_array *array = dr_element_array(dr_element_part(batch, i));
        printf("%s%s: %s", i ? ", " : "", dr_element_key(batch, i), array ? dr_dtype_name(array->dtype) : "ragged");
        for (size_t axis = 0; array && axis < array->rank; axis++) printf("[%" PRId64 "]", array->shape[axis]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: read_records PATH\n");
        return 2;
    }
    dr_error err;
    dr_catalog *catalog = NULL;
    dr_dataset *dataset = NULL;
    dr_iterator *iterator = NULL;
    dr_element *batch = NULL;
    dr_shuffle_options shuffle = {sizeof shuffle, .seed = 42, .has_seed = 1};

    dr_status status = dr_catalog_open(argv[1], NULL, NULL, NULL, &catalog, &err);
    if (status == DR_OK) status = dr_dataset_open(catalog, &dataset, &err);
    if (status == DR_OK) status = dr_dataset_shuffle(&dataset, 1000, &shuffle, &err);
    if (status == DR_OK) status = dr_dataset_batch(&dataset, 4, false, &err);
    if (status == DR_OK) status = dr_iterator_open(dataset, NULL, &iterator, &err);
    while (status == DR_OK && (status = dr_iterator_next(iterator, &batch, &err)) == DR_OK) {
        print_batch(batch);
        dr_element_free(batch);
    }
    if (status != DR_END) fprintf(stderr, "%s\n", err.message);

    dr_iterator_free(iterator);
    dr_dataset_free(dataset);
    dr_catalog_free(catalog);
    return status == DR_END ? 0 : 1;
}
