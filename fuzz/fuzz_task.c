/* A cluster task. The input is a list of changes to a true one, each two bytes of place and a byte to put there, and
 * the checksum is put right. What unpacks can be converted. */
#include "support.h"

#include <xxhash.h>

#include "convert/cluster/serialize.h"
#include "convert/cluster/task.h"
#include "convert/convert.h"

static bool go_on(void *context, dr_build_event event) { return (void)context, (void)event, true; }

static void pack_true_task(dr_buf *task) {
    fuzz_write_images((const char *[]){"data/0.png", "data/1.png", NULL});
    fuzz_write("data/annotations.xml",
               dr_bytes_of("<annotations><image name='0.png'>"
                           "<polygon label='a' points='1,1;20,1;9,5' occluded='1' group_id='1'/>"
                           "<skeleton label='a' group_id='1'><points label='nose' points='2,2'/></skeleton>"
                           "<mask label='b' rle='1,2,3' left='2' top='1' width='3' height='2'/>"
                           "<box label='b' xtl='1' ytl='1' xbr='6' ybr='5' rotation='9'/>"
                           "</image><image name='1.png'/></annotations>"));
    dr_config *config;
    dr_buf packed = {0};
    dr_plan plan = {.options.threads = 1, .tell = go_on};
    CHECK(fuzz_ok(dr_config_new(&config, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_add_dataset(config, fuzz_path("data").text, NULL, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_parse(
        config, "{on_error: skip, size: [8, 8], keep: [masks, keypoints, oriented, occluded]}", &fuzz_error)));
    CHECK(fuzz_ok(dr_plan_make(&plan, config, &fuzz_error)));
    CHECK(fuzz_ok(dr_pack_config(&(dr_serializer){&packed}, config, &fuzz_error)));
    const dr_folder_plan *folder = plan.folders.items;
    CHECK(fuzz_ok(dr_task_pack(&plan, dr_buf_bytes(&packed), "/", folder, folder->shards.items, task, &fuzz_error)));
    dr_buf_free(&packed);
    dr_plan_free(&plan);
    dr_config_free(config);
}

static void convert_frames(dr_plan *plan) {
    dr_converter converter = dr_converter_make(plan, plan->folders.items);
    dr_converted converted = {0};
    fuzz_confine(true);
    bool is_planned = fuzz_ok(dr_plan_shards(plan, plan->folders.items, &fuzz_error));
    for (size_t i = 0; is_planned && i < plan->folders.items->frame_count; i++)
        fuzz_ok(dr_convert(&converter, i, &converted, &fuzz_error));
    fuzz_confine(false);
    dr_converted_free(&converted);
    dr_converter_free(&converter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static dr_buf true_task;
    if (!true_task.size) pack_true_task(&true_task);
    size_t body = true_task.size - sizeof(uint64_t);
    uint8_t *task = malloc(true_task.size);
    CHECK(task);
    memcpy(task, true_task.data, body);
    for (size_t at = 0; at + 3 <= size; at += 3) task[(size_t)(data[at] | data[at + 1] << 8) % body] = data[at + 2];
    dr_store_le64(task + body, XXH3_64bits(task, body));
    dr_config *config;
    dr_plan plan = {.options.threads = 1};
    CHECK(fuzz_ok(dr_config_new(&config, &fuzz_error)));
    if (fuzz_ok(dr_task_unpack((dr_bytes){task, true_task.size}, config, &plan, &fuzz_error))) convert_frames(&plan);
    dr_plan_free(&plan);
    dr_config_free(config);
    free(task);
    return 0;
}
