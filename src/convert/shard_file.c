/* Appends records to a shard, and then commits the shard, its index and its receipt in that order. */
#include "convert/shard_file.h"

#include <unistd.h>

#include "io/lock.h"
#include "record/tensorflow_gzip.h"

static dr_path receipt_folder(const dr_shard_file *file) {
    return dr_path_join(file->space->work.text, DR_RECEIPT_FOLDER);
}

static dr_path shard_path(const dr_shard_file *file) { return dr_path_join(file->space->work.text, file->shard->name); }

static dr_status add_notes(dr_shard_file *file, dr_bytes notes, dr_error *err) {
    if (!file->notes.path) {
        dr_path path = dr_receipt_notes_path(file->space->work.text, file->shard);
        DR_TRY(dr_output_open_via(&file->notes, path.text, receipt_folder(file).text, err));
    }
    file->receipt.notes_bytes += notes.size;
    return dr_output_write(&file->notes, notes.data, notes.size, err);
}

dr_status dr_shard_file_add(dr_shard_file *file, const dr_converted *frame, dr_error *err) {
    dr_counts_merge(&file->receipt.counts, &frame->counts);
    if (frame->notes.size) DR_TRY(add_notes(file, dr_buf_bytes(&frame->notes), err));
    if (!frame->bytes.size) return DR_OK;
    if (!file->output.path)
        DR_TRY(dr_output_open_via(&file->output, shard_path(file).text, receipt_folder(file).text, err));
    dr_index_add(&file->index, frame->record_size);
    if (file->plan->settings.compression == DR_COMPRESSION_GZIP)
        return dr_gzip_member_write(&file->output, dr_buf_bytes(&frame->bytes), err);
    return dr_output_write(&file->output, frame->bytes.data, frame->bytes.size, err);
}

/* Some file systems have no hard links. */
static dr_status link_or_copy(dr_shard_file *file, const char *from, const char *to, dr_error *err) {
    DR_TRY(dr_remove(to, err));
    if (link(from, to) == 0) return DR_OK;
    DR_TRY(dr_output_open_via(&file->output, to, receipt_folder(file).text, err));
    DR_TRY(dr_output_copy(&file->output, from, err));
    return dr_output_commit(&file->output, err);
}

static dr_status put_in_place(dr_shard_file *file, dr_error *err) {
    const char *work = file->space->work.text;
    dr_path path = shard_path(file), index_path = dr_index_path(path.text);
    if (file->shard->state == DR_SHARD_REUSED) {
        dr_path stored = dr_path_join(file->space->final.text, file->shard->name);
        DR_TRY(dr_file_size(stored.text, &file->receipt.bytes, err));
        DR_TRY(link_or_copy(file, stored.text, path.text, err));
        DR_TRY(link_or_copy(file, dr_index_path(stored.text).text, index_path.text, err));
    } else if (file->output.path) {
        file->receipt.bytes = file->output.size;
        DR_TRY(dr_output_commit(&file->output, err));
        DR_TRY(dr_file_save_via(index_path.text, receipt_folder(file).text, &file->index.text, err));
    }
    if (file->receipt.bytes) {
        /* After a power cut, a receipt must not exist without its shard and index. */
        DR_TRY(dr_folder_sync(work, err));
        DR_TRY(dr_folder_sync(dr_path_parent(index_path.text).text, err));
    }
    if (file->notes.path) DR_TRY(dr_output_commit(&file->notes, err));
    return dr_receipt_save(work, file->shard, &file->receipt, err);
}

/* A duplicate task may have finished the same shard meanwhile, or an earlier plan may have left its own under this
 * name. */
static dr_status put_in_place_once(dr_shard_file *file, dr_error *err) {
    const char *work = file->space->work.text;
    dr_receipt found = {0};
    dr_status st = file->plan->options.force ? DR_OK : dr_receipt_load(file->plan, work, file->shard, &found, err);
    dr_receipt_free(&found);
    if (st != DR_OK || found.valid) return st;
    dr_path receipt = dr_receipt_path(work, file->shard);
    if (dr_path_exists(receipt.text)) {
        DR_TRY(dr_remove(receipt.text, err));
        DR_TRY(dr_folder_sync(receipt_folder(file).text, err));
    }
    return put_in_place(file, err);
}

dr_status dr_shard_file_finish(dr_shard_file *file, dr_error *err) {
    if (!file->space->shared) return put_in_place(file, err);
    /* Parts of two plans must not pair one's shard with the other's receipt. */
    dr_path path = dr_path_format("%s/%s.lock", receipt_folder(file).text, dr_path_stem(file->shard->name).text);
    int lock;
    DR_TRY(dr_lock_wait(path.text, &lock, err));
    dr_status st = put_in_place_once(file, err);
    dr_lock_release(path.text, lock);
    return st;
}

void dr_shard_file_free(dr_shard_file *file) {
    dr_output_discard(&file->output);
    dr_output_discard(&file->notes);
    dr_buf_free(&file->index.text);
    dr_receipt_free(&file->receipt);
}
