/* One file against its index and its entry in detrec.json. */
#include "inspect/verify/verify.h"
#include "record/index.h"
#include "record/stream.h"

dr_status dr_shard_check_start(dr_shard_check *check, dr_verification *run, size_t file, dr_compression compression,
                               dr_error *err) {
    *check = (dr_shard_check){.next.file = &run->store->pins[file], .index = check->index};
    dr_path path = dr_index_path(check->next.file->name);
    /* Only our own folders must have an index, and only they have one for a compressed file. */
    bool must_have_one = run->store->manifest.document != NULL;
    if (!must_have_one && compression != DR_COMPRESSION_NONE) return DR_OK;
    if (!must_have_one && !dr_is_url(path.text) && !dr_path_exists(path.text)) return DR_OK;
    dr_error cause;
    dr_status st = dr_file_load(path.text, UINT32_MAX, &check->index, &cause);
    if (!must_have_one && (dr_is_not_found(st) || st == DR_ERR_REFUSED)) return DR_OK;
    if (dr_is_fatal(st) && !dr_is_not_found(st)) return dr_fail(err, st, "%s", cause.message);
    if (st == DR_OK) check->index_rest = dr_buf_text(&check->index);
    if (st != DR_OK)
        dr_verify_fault_in(&run->job->faults, DR_FAULT_SIDECAR, path.text, "%s",
                           dr_is_not_found(st) ? "the shard's index is missing" : cause.message);
    return dr_buf_status(&check->index, err);
}

/* `size` is 0 after the last record. Only the first difference is told, since a lost line shifts all the later ones. */
static void compare_line(dr_shard_check *check, dr_verification *run, uint64_t size) {
    uint64_t listed_offset, listed_size;
    dr_status st = dr_index_next(&check->index_rest, &listed_offset, &listed_size);
    if (size ? st == DR_OK && listed_offset == check->next.offset && listed_size == size : st == DR_END) return;
    dr_path listed = st == DR_OK
                         ? dr_path_format("says '%" PRIu64 " %" PRIu64 "'", listed_offset, listed_size)
                         : dr_path_format("%s", st == DR_END ? "has ended" : "has a line that is not two numbers");
    dr_path found = size ? dr_path_format("the record has %" PRIu64 " bytes", size) : dr_path_format("the file ends");
    dr_verify_fault_at(&run->job->faults, DR_FAULT_SIDECAR, &check->next,
                       "%s here, but its index " DR_INDEX_FOLDER "/%s %s", found.text,
                       dr_path_name(dr_index_path(check->next.file->name).text), listed.text);
    check->index_rest = NULL;
}

/* The index tells how many records the damage covers, unless that has moved what follows, which is no fault of the
 * index. */
static void skip_lines(dr_shard_check *check, uint64_t end) {
    uint64_t offset = 0, size = 0, lines = 0;
    while (offset + size < end && dr_index_next(&check->index_rest, &offset, &size) == DR_OK) lines++;
    if (offset + size == end)
        check->next.number += lines - 1;
    else
        check->index_rest = NULL;
}

void dr_shard_check_piece(dr_shard_check *check, dr_verification *run, uint64_t end, bool is_damage) {
    check->damaged += is_damage;
    if (end == check->next.offset) return;
    if (check->index_rest && is_damage) skip_lines(check, end);
    if (check->index_rest && !is_damage) compare_line(check, run, end - check->next.offset);
    check->next.number++;
    check->next.offset = end;
}

void dr_shard_check_finish(dr_shard_check *check, dr_verification *run, size_t file, uint64_t size,
                           dr_compression compression) {
    const dr_manifest *manifest = &run->store->manifest;
    const dr_shard_entry *listed = manifest->document ? &manifest->shards[file] : NULL;
    size_t faults_before = run->job->faults.list.count;
    run->seen[DR_SEEN_EMPTY_FILES] += !listed && !check->next.number && !check->damaged;
    if (listed && size != listed->bytes)
        dr_verify_fault_at(
            &run->job->faults, DR_FAULT_SIDECAR, &check->next,
            "the file has %" PRIu64 " bytes, but " DR_MANIFEST_NAME " says %" PRIu64 "%s", size, listed->bytes,
            size < listed->bytes && check->next.number < listed->records ? ", as after a cut download" : "");
    if (listed && !check->damaged && check->next.number != listed->records)
        dr_verify_fault_at(&run->job->faults, DR_FAULT_SIDECAR, &check->next,
                           "the file holds %" PRIu64 " records, but " DR_MANIFEST_NAME " says %" PRIu64,
                           check->next.number, listed->records);
    if (listed && !check->damaged && size && compression != manifest->compression)
        dr_verify_fault_in(&run->job->faults, DR_FAULT_SIDECAR, check->next.file->name,
                           "its compression is %s, but " DR_MANIFEST_NAME " says %s", dr_compression_name(compression),
                           dr_compression_name(manifest->compression));
    bool differs = run->job->faults.list.count > faults_before;
    run->seen[DR_SEEN_UNCOUNTABLE] += differs || check->damaged;
    if (check->index_rest && !differs && !check->damaged) compare_line(check, run, 0);
}
