#include "support.h"

#include <detrec/detrec.h>

#include <xxhash.h>

#include "base/version.h"
#include "io/output.h"

typedef struct {
    size_t supplied, count;
    uint64_t done, stop_at;
    uint8_t pixels[4 * 6 * 3];
    dr_input_box box;
} supplier;

static dr_status next_frame(void *context, dr_input_frame *frame, dr_error *error) {
    (void)error;
    supplier *s = context;
    if (s->supplied == s->count) return DR_END;
    memset(s->pixels, (int)s->supplied++, sizeof s->pixels);
    s->box = (dr_input_box){1, 1, 3, 4, "cat"};
    *frame = (dr_input_frame){.pixels = s->pixels, .height = 4, .width = 6, .boxes = &s->box, .box_count = 1};
    return DR_OK;
}

static void on_event(void *context, const dr_build_event *event) { ((supplier *)context)->done = event->done; }
static bool should_cancel(void *context) { return ((supplier *)context)->done >= ((supplier *)context)->stop_at; }

static void a_callbacks_frames_are_built_after_an_interruption(void **state) {
    (void)state;
    dr_config *config;
    dr_store *store;
    char *report;
    assert_ok(dr_config_new(&config, &err));
    assert_ok(dr_config_parse(config, "{layout: tensors, size: [4, 6], shard_size: 4}", &err));
    assert_ok(dr_config_set_output(config, scratch("out").text, &err));
    supplier frames = {.count = 10, .stop_at = 5};
    dr_build_options options = {
        sizeof options,          1, .context = &frames, .on_event = on_event, .should_cancel = should_cancel,
        .next_frame = next_frame};
    assert_fails(dr_build(config, &options, DR_STYLE_TEXT, &report, &err), DR_ERR_CANCELLED, "interrupted");
    assert_null(report);

    frames = (supplier){.count = 10, .stop_at = UINT64_MAX};
    assert_ok(dr_build(config, &options, DR_STYLE_TEXT, &report, &err));
    assert_non_null(strstr(report, "3 shards (1 kept from an earlier run)"));
    assert_non_null(strstr(report, "cat 10"));
    assert_ok(dr_store_open(scratch("out/frames_train").text, &store, &err));
    assert_int_equal(dr_store_length(store), 10);
    dr_store_free(store);
    dr_free(report);
    dr_config_free(config);
}

/* An intact task, as a build with other structs would have planned it. */
static void assert_foreign_task_is_refused(dr_bytes task) {
    dr_buf copy = {0};
    dr_buf_append(&copy, task.data, task.size - sizeof(uint64_t));
    const char *identity = dr_build_identity();
    uint8_t *found = memmem(copy.data, copy.size, identity, strlen(identity));
    assert_non_null(found);
    found[strlen(identity) - 2] ^= 1;
    uint64_t hash = XXH3_64bits(copy.data, copy.size);
    dr_buf_append(&copy, &hash, sizeof hash);
    assert_fails(dr_task_run(dr_buf_bytes(&copy), NULL, &err), DR_ERR_CONFLICT, "install the same on both");
    dr_buf_free(&copy);
}

static void a_jobs_tasks_stand_alone(void **state) {
    (void)state;
    dr_config *config;
    dr_job *job;
    dr_bytes task;
    char *report;
    const char *folder;
    assert_ok(dr_config_new(&config, &err));
    assert_ok(dr_config_parse(config, "{shard_size: 4}", &err));
    assert_ok(dr_config_set_output(config, scratch("job").text, &err));
    supplier frames = {.count = 10, .stop_at = UINT64_MAX};
    dr_build_options options = {sizeof options, .context = &frames, .next_frame = next_frame};
    assert_ok(dr_job_plan(config, &options, &job, &err));
    dr_config_free(config);
    assert_int_equal(dr_job_task_count(job), 3);
    assert_int_equal(dr_job_task_frames(job, 2, &folder), 2);
    assert_string_equal(folder, "frames_train");
    assert_fails(dr_job_task(job, 3, &task, &err), DR_ERR_ARGUMENT, "no task 3");

    assert_ok(dr_job_task(job, 1, &task, &err));
    for (size_t size = 0; size < task.size; size++)
        assert_fails(dr_task_run((dr_bytes){task.data, size}, NULL, &err), DR_ERR_CORRUPT, "damaged");
    assert_foreign_task_is_refused(task);
    assert_ok(dr_task_run(task, NULL, &err));
    assert_fails(dr_job_commit(job, NULL, DR_STYLE_TEXT, &report, &err), DR_ERR_CONFLICT, "2 of 3 shards are missing");
    for (uint64_t i = 0; i < 3; i++) {
        assert_ok(dr_job_task(job, i, &task, &err));
        assert_ok(dr_task_run(task, NULL, &err));
    }
    assert_ok(dr_job_commit(job, NULL, DR_STYLE_TEXT, &report, &err));
    assert_non_null(strstr(report, "cat 10"));
    assert_ok(dr_task_run(task, NULL, &err));
    assert_false(dr_path_exists(scratch("job/frames_train__").text));
    assert_ok(dr_remove(scratch("job").text, &err));
    assert_fails(dr_task_run(task, NULL, &err), DR_ERR_NOT_FOUND, "does not see the work folder");
    dr_free(report);
    dr_job_free(job);
}

static void a_worker_that_lacks_the_images_skips_no_frame(void **state) {
    (void)state;
    dr_config *config;
    dr_job *job;
    dr_bytes task;
    assert_ok(dr_sample_write(scratch("streets").text, 1, 0, &err));
    assert_ok(dr_config_new(&config, &err));
    assert_ok(dr_config_open(config, scratch("streets").text, &err));
    assert_ok(dr_config_set(config, "on_error=skip", &err));
    assert_ok(dr_config_set_output(config, scratch("unshared").text, &err));
    assert_ok(dr_job_plan(config, NULL, &job, &err));
    assert_fails(dr_build(config, NULL, DR_STYLE_TEXT, NULL, &err), DR_ERR_CONFLICT, "another build is working");
    assert_ok(dr_job_task(job, 0, &task, &err));
    assert_ok(dr_remove(scratch("streets").text, &err));
    assert_fails(dr_task_run(task, NULL, &err), DR_ERR_CONFLICT, "sees other images than were planned");
    dr_job_free(job);
    dr_config_free(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callbacks_frames_are_built_after_an_interruption),
        cmocka_unit_test(a_jobs_tasks_stand_alone),
        cmocka_unit_test(a_worker_that_lacks_the_images_skips_no_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
