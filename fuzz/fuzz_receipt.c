/* A shard's receipt. A bad one only means that the shard is done again, and a good one survives being written. */
#include "support.h"

#include "base/version.h"
#include "convert/receipt.h"
#include "io/file.h"

static const dr_plan plan;
static const dr_shard_plan shard = {"a.tfrecord", .fingerprint = 1};

static bool load_and_save(dr_buf *saved) {
    dr_path work = fuzz_path("work");
    dr_receipt receipt = {0};
    CHECK(dr_receipt_load(&plan, work.text, &shard, &receipt, &fuzz_error) == DR_OK);
    if (receipt.valid) {
        CHECK(receipt.bytes == 0 || receipt.bytes == 5);
        CHECK(fuzz_ok(dr_receipt_save(work.text, &shard, &receipt, &fuzz_error)));
        CHECK(fuzz_ok(dr_file_load(dr_receipt_path(work.text, &shard).text, 1 << 20, saved, &fuzz_error)));
    }
    dr_receipt_free(&receipt);
    return receipt.valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!dr_is_folder(fuzz_path("work").text)) {
        fuzz_write("work/a.tfrecord", dr_bytes_of("shard"));
        fuzz_write("work/index/a.idx", dr_bytes_of("0 5\n"));
    }
    dr_buf text = {0}, first = {0}, second = {0};
    /* The identity changes with each build, so the seeds leave it out. */
    if (size && data[0] == ',') dr_buf_printf(&text, "{\"detrec\": \"%s\"", dr_build_identity());
    dr_buf_append(&text, data, size);
    fuzz_write("work/" DR_RECEIPT_FOLDER "/a.jsonl", dr_buf_bytes(&text));
    if (load_and_save(&first))
        CHECK(load_and_save(&second) && dr_bytes_equal(dr_buf_bytes(&first), dr_buf_bytes(&second)));
    dr_buf_free(&text);
    dr_buf_free(&first);
    dr_buf_free(&second);
    return 0;
}
