#include "support.h"

#include <detrec/detrec.h>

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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_callbacks_frames_are_built_after_an_interruption)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
