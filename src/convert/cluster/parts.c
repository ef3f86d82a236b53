/* Reads the receipts of a build in parts: sums one part's counts, and finds the shards that are missing. */
#include "convert/cluster/parts.h"

#include "convert/receipt.h"

/* The room for shard names in an error message. */
enum { NAME_BYTES = 1500 };

dr_status dr_part_sum_receipts(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                               dr_folder_result *result, dr_error *err) {
    dr_receipt receipt = {0};
    dr_status st = DR_OK;
    result->shards = result->bytes = 0;
    dr_counts_clear(&result->counts);
    DR_EACH_SHARD(shard, folder) {
        if (shard->state == DR_SHARD_ELSEWHERE || st != DR_OK) continue;
        st = dr_receipt_load(plan, space->work.text, shard, &receipt, err);
        if (!receipt.valid) continue; /* The commit reports a shard that has gone again. */
        result->shards += receipt.bytes > 0;
        result->bytes += receipt.bytes;
        dr_counts_merge(&result->counts, &receipt.counts);
    }
    dr_receipt_free(&receipt);
    return st != DR_OK ? st : dr_counts_status(&result->counts, err);
}

typedef struct {
    size_t count, named;
    dr_buf names;
    dr_receipt receipt;
} missing_shards;

static dr_status find_missing(const dr_plan *plan, const dr_folder_plan *folder, missing_shards *missing,
                              dr_error *err) {
    dr_workspace space = dr_workspace_at(plan->settings.output, folder->name);
    const size_t count = missing->count, named = missing->named, size = missing->names.size;
    DR_EACH_SHARD(shard, folder) {
        DR_TRY(dr_receipt_load(plan, space.work.text, shard, &missing->receipt, err));
        if (missing->receipt.valid) continue;
        missing->count++;
        if (missing->names.size > NAME_BYTES) continue;
        if (missing->named == named)
            dr_buf_printf(&missing->names, "%s%s: ", size ? "; " : "", folder->name);
        else
            dr_buf_puts(&missing->names, ", ");
        missing->named++;
        dr_buf_puts(&missing->names, shard->name);
        if (missing->receipt.problem) dr_buf_printf(&missing->names, " (%s)", missing->receipt.problem);
    }
    /* A commit, perhaps one running right now, removes the receipts and then renames the folder. Hence this order. */
    if (missing->count == count) return DR_OK;
    bool needs_build = false;
    if (dr_work_is_complete(plan, folder, &space) ||
        (dr_check_final(plan, folder, &space, NULL, &needs_build, NULL) == DR_OK && !needs_build)) {
        missing->count = count;
        missing->named = named;
        missing->names.size = size;
    }
    return DR_OK;
}

dr_status dr_parts_check_complete(const dr_plan *plan, dr_error *err) {
    missing_shards missing = {0};
    size_t total = 0;
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < plan->folders.count; i++) {
        total += plan->folders.items[i].shards.count;
        st = find_missing(plan, &plan->folders.items[i], &missing, err);
    }
    if (missing.count > missing.named) dr_buf_printf(&missing.names, " and %zu more", missing.count - missing.named);
    if (st == DR_OK && missing.count)
        st = dr_fail(err, DR_ERR_CONFLICT,
                     "%s: nothing was committed, as %zu of %zu shards %s missing. %s. Run the parts again, or build "
                     "without --part and --commit to make the rest here; finished shards are kept",
                     plan->settings.output, missing.count, total, missing.count == 1 ? "is" : "are",
                     dr_buf_text(&missing.names));
    dr_receipt_free(&missing.receipt);
    dr_buf_free(&missing.names);
    return st;
}
