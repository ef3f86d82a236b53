/* The pipeline as C users call it. Python's tests cover the results in depth; these also show leaks and races. */
#include "support.h"

#include <stdatomic.h>
#include <stdio.h>

#include <detrec/detrec.h>

#include "base/random.h"

static atomic_int live_closures;
static void release_closure(void *data) { (void)data, live_closures--; }
static dr_closure counted(void) {
    live_closures++;
    return (dr_closure){NULL, release_closure};
}

static int64_t number_in(const dr_element *element) { return *(const int64_t *)dr_element_array(element)->data; }

static dr_element *number(int64_t value) {
    dr_element *element;
    assert_ok(dr_element_new_array(DR_INT64, 0, NULL, &value, &element, &err));
    return element;
}

static dr_dataset *range(int64_t stop) {
    dr_dataset *dataset;
    assert_ok(dr_dataset_range(0, stop, 1, &dataset, &err));
    return dataset;
}

static dr_status double_unless_three(void *data, dr_element *element, dr_element **out, dr_error *failure) {
    (void)data;
    int64_t doubled = 2 * number_in(element);
    if (doubled != 6) return dr_element_new_array(DR_INT64, 0, NULL, &doubled, out, failure);
    snprintf(failure->message, sizeof failure->message, "not three");
    return DR_ERR_CALLBACK;
}

static dr_status below_five(void *data, dr_element *element, bool *keep, dr_error *failure) {
    (void)data, (void)failure;
    *keep = number_in(element) < 5;
    return DR_OK;
}

static dr_status count_up_to(void *data, dr_element *element, dr_dataset **out, dr_error *failure) {
    (void)data;
    return dr_dataset_range(0, number_in(element) % 5, 1, out, failure);
}

static void show(const dr_element *element, dr_buf *text) {
    const dr_array *array = dr_element_array(element);
    for (size_t i = 0; i < dr_element_part_count(element); i++) show(dr_element_part(element, i), text);
    for (size_t i = 0; array && array->dtype == DR_INT64 && i < array->count; i++)
        dr_buf_printf(text, "%" PRId64 " ", ((const int64_t *)array->data)[i]);
}

/* Reads up to `limit` elements, frees the dataset, and gives their int64 values, with "!" for each failure. */
static const char *drain(dr_dataset *dataset, size_t limit, dr_buf *text) {
    dr_iterator *iterator;
    dr_element *element;
    dr_buf_clear(text);
    assert_ok(dr_iterator_open(dataset, NULL, &iterator, &err));
    dr_dataset_free(dataset);
    for (dr_status st; limit-- > 0 && (st = dr_iterator_next(iterator, &element, NULL)) != DR_END;) {
        st == DR_OK ? show(element, text) : dr_buf_puts(text, "! ");
        dr_element_free(element);
    }
    dr_iterator_free(iterator);
    return dr_buf_text(text);
}

static void assert_gives(dr_dataset *dataset, const char *wanted) {
    dr_buf text = {0};
    assert_string_equal(drain(dataset, SIZE_MAX, &text), wanted);
    dr_buf_free(&text);
}

static void each_pass_shuffles_as_tensorflow_does(void **state) {
    (void)state;
    dr_dataset *dataset = range(10);
    assert_ok(
        dr_dataset_shuffle(&dataset, 5, &(dr_shuffle_options){sizeof(dr_shuffle_options), 42, .has_seed = 1}, &err));
    assert_gives(dr_dataset_retain(dataset), "0 2 3 6 7 9 1 8 4 5 ");
    assert_gives(dataset, "3 5 2 1 8 4 0 7 9 6 ");
}

static void a_failure_comes_in_its_place(void **state) {
    (void)state;
    for (int64_t threads = 0; threads < 4; threads++) {
        dr_dataset *dataset = range(6);
        assert_ok(dr_dataset_map(&dataset, double_unless_three, counted(), threads, &err));
        assert_ok(dr_dataset_prefetch(&dataset, threads, &err));
        assert_gives(dataset, "0 2 4 ! 8 10 ");
    }
    assert_int_equal(live_closures, 0);
}

static void a_refused_step_changes_nothing(void **state) {
    (void)state;
    dr_dataset *dataset = range(2);
    assert_fails(dr_dataset_interleave(&dataset, count_up_to, counted(), 0, 1, 0, &err), DR_ERR_ARGUMENT,
                 "cycle length");
    assert_fails(dr_dataset_unbatch(&dataset, &err), DR_ERR_ARGUMENT, "scalar");
    assert_fails(dr_dataset_set_epoch(dataset, 1, &err), DR_ERR_ARGUMENT, "load");
    assert_int_equal(live_closures, 0);
    assert_gives(dataset, "0 1 ");
}

static bool after_three_polls(void *polls) { return ++*(int *)polls > 3; }

static void a_search_without_end_can_be_cancelled(void **state) {
    (void)state;
    for (int64_t depth = 0; depth < 2; depth++) {
        int polls = 0;
        dr_dataset *dataset = range(INT64_MAX);
        dr_iterator *iterator;
        dr_element *element;
        assert_ok(dr_dataset_skip(&dataset, 5, &err));
        assert_ok(dr_dataset_filter(&dataset, below_five, counted(), &err));
        assert_ok(dr_dataset_prefetch(&dataset, depth, &err));
        assert_ok(dr_dataset_ignore_errors(&dataset, NULL, counted(), &err));
        dr_iterator_options options = {sizeof options, after_three_polls, &polls};
        assert_ok(dr_iterator_open(dataset, &options, &iterator, &err));
        for (int i = 0; i < 2; i++)
            assert_fails(dr_iterator_next(iterator, &element, &err), DR_ERR_CANCELLED, "cancelled");
        dr_iterator_free(iterator);
        dr_dataset_free(dataset);
    }
    assert_int_equal(live_closures, 0);
}

static dr_status add_step(dr_dataset **d, dr_random *random, int64_t threads) {
    int64_t n = 1 + (int64_t)dr_random_below(random, 4);
    dr_dataset *other = NULL;
    dr_status st;
    switch (dr_random_below(random, 11)) {
    case 0: return dr_dataset_map(d, double_unless_three, counted(), threads, &err);
    case 1: return dr_dataset_interleave(d, count_up_to, counted(), n, 2, threads, &err);
    case 2: return dr_dataset_prefetch(d, threads * n * n, &err);
    case 3: return dr_dataset_filter(d, below_five, counted(), &err);
    case 4: return dr_dataset_ignore_errors(d, NULL, counted(), &err);
    case 5: return dr_dataset_shuffle(d, n, &(dr_shuffle_options){sizeof(dr_shuffle_options), n, 0, 1, 0, 1}, &err);
    case 6: return dr_dataset_repeat(d, n, &err);
    case 7: return dr_dataset_take(d, 5 * n, &err);
    case 8: return dr_dataset_cache(d, &err);
    case 9: DR_TRY(dr_dataset_padded_batch(d, n, NULL, NULL, false, &err)); return dr_dataset_unbatch(d, &err);
    default:
        st = dr_dataset_concatenate(d, other = range(n), &err);
        dr_dataset_free(other);
        return st;
    }
}

static void threads_change_no_result_and_stop_anywhere(void **state) {
    (void)state;
    dr_buf texts[2] = {{0}};
    for (uint64_t seed = 0; seed < 300; seed++) {
        for (int64_t threaded = 0; threaded < 2; threaded++) {
            dr_random random = dr_random_make(seed, 0);
            dr_dataset *inputs[2] = {range(12), range(99)}, *zipped;
            for (int step = 0; step < 5; step++) assert_ok(add_step(&inputs[0], &random, 3 * threaded));
            assert_ok(dr_dataset_zip(inputs, (const char *[]){"a", "b"}, 2, &zipped, &err));
            dr_dataset_free(inputs[0]), dr_dataset_free(inputs[1]);
            assert_ok(dr_dataset_enumerate(&zipped, 0, &err));
            drain(zipped, seed % 40, &texts[threaded]);
        }
        assert_string_equal(dr_buf_text(&texts[0]), dr_buf_text(&texts[1]));
    }
    assert_int_equal(live_closures, 0);
    dr_buf_free(&texts[0]), dr_buf_free(&texts[1]);
}

static dr_path write_folder(const char *name, dr_compression compression) {
    dr_path path = scratch(name);
    dr_store_writer *writer;
    dr_store_writer_options options = {sizeof options, .shard_records = 3, .compression = compression};
    assert_ok(dr_store_writer_open(path.text, &options, &writer, &err));
    for (int64_t i = 0; i < 7; i++) {
        dr_element *parts[3] = {number(i)}, *dict;
        assert_ok(dr_element_new_array(DR_UINT8, 3, (int64_t[]){300, 400, 3}, NULL, &parts[1], &err));
        assert_ok(dr_element_new_array(DR_BYTES, 0, NULL, (dr_bytes[]){dr_bytes_of("text")}, &parts[2], &err));
        assert_ok(dr_element_new_dict((const char *[]){"id", "image", "name"}, parts, 3, &dict, &err));
        assert_ok(dr_store_writer_write(writer, dict, &err));
        assert_fails(dr_store_writer_write(writer, dr_element_part(dict, 0), &err), DR_ERR_ARGUMENT, "dict of arrays");
        dr_element_free(dict);
    }
    assert_ok(dr_store_writer_commit(writer, &err));
    dr_store_writer_free(writer);
    return path;
}

static void a_written_folder_is_read_in_every_way(void **state) {
    (void)state;
    for (dr_compression compression = DR_COMPRESSION_NONE; compression <= DR_COMPRESSION_GZIP; compression++) {
        dr_catalog *catalog;
        dr_dataset *dataset;
        dr_element *record;
        dr_buf texts[2] = {{0}};
        dr_path folder = write_folder(compression == DR_COMPRESSION_NONE ? "plain" : "gzip", compression);
        assert_ok(dr_catalog_open(folder.text, NULL, NULL, NULL, &catalog, &err));
        assert_ok(dr_catalog_get(catalog, 4, &record, &err));
        assert_int_equal(number_in(dr_element_find(record, "id")), 4);
        dr_element_free(record);

        assert_ok(dr_dataset_open(catalog, &dataset, &err));
        assert_ok(dr_dataset_shard(&dataset, 2, 0, &err));
        assert_ok(dr_dataset_batch(&dataset, 3, false, &err));
        assert_gives(dataset, "0 2 4 6 ");

        for (int64_t i = 0; i < 2; i++) {
            dr_load_options options = {sizeof options, 3, .epochs = -1, .threads = 1 + 3 * i, .shuffle = 1};
            assert_ok(dr_dataset_load(catalog, &options, &dataset, &err));
            assert_int_equal(strlen(drain(dataset, 6, &texts[i])), 2 * 14);
        }
        assert_string_equal(dr_buf_text(&texts[0]), dr_buf_text(&texts[1]));
        dr_buf_free(&texts[0]), dr_buf_free(&texts[1]);

        size_t count;
        const char *const *files = dr_store_files(dr_catalog_store(catalog), &count);
        dr_feature_request requests[] = {{{"id", DR_FEATURE_INT64, DR_INT64}, DR_PARSE_VAR_LEN},
                                         {{"absent", DR_FEATURE_INT64, DR_INT64}, .default_value = number(9)},
                                         {{"steps", DR_FEATURE_INT64, DR_INT64}, DR_PARSE_STEPS | DR_PARSE_VAR_LEN}};
        assert_ok(dr_dataset_tfrecords(files, 1, NULL, &dataset, &err));
        assert_ok(dr_dataset_parse(&dataset, requests, DR_COUNT(requests), 2, &err));
        dr_element_free(requests[1].default_value);
        assert_ok(dr_dataset_batch(&dataset, 2, true, &err));
        assert_ok(dr_dataset_unbatch(&dataset, &err));
        assert_gives(dataset, "0 9 0 1 9 0 ");
        dr_catalog_free(catalog);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pass_shuffles_as_tensorflow_does),
        cmocka_unit_test(a_failure_comes_in_its_place),
        cmocka_unit_test(a_refused_step_changes_nothing),
        cmocka_unit_test(a_search_without_end_can_be_cancelled),
        cmocka_unit_test(threads_change_no_result_and_stop_anywhere),
        cmocka_unit_test(a_written_folder_is_read_in_every_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
