/* Image files wait as copies. Raw pixels need no decoding, and are hashed at once. */
#include "inspect/report/hash_queue.h"

#include "base/ordered.h"

enum { MOST_WAITING_BYTES = 32 << 20 };

static dr_status hash_waiting(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)slot;
    const dr_hash_queue *queue = context;
    const dr_queued_image *image = &queue->waiting.items[index];
    dr_bytes file = {.data = queue->files.data + image->start, .size = image->size};
    return dr_hash_file(&queue->hashers[worker], file, image->header, &queue->hashes.items[image->number], err);
}

dr_status dr_hash_queue_flush(dr_hash_queue *queue, dr_error *err) {
    dr_ordered_job job = {.count = queue->waiting.count,
                          .threads = queue->threads,
                          .make = hash_waiting,
                          .context = queue,
                          .poll = queue->poll};
    if (job.count) DR_TRY(dr_ordered_run(&job, err));
    queue->waiting.count = 0;
    dr_buf_clear(&queue->files);
    return DR_OK;
}

static dr_status hash_raw(dr_hash_queue *queue, dr_stored_frame *frame, dr_perceptual_hash *out, dr_error *err) {
    dr_image pixels;
    DR_TRY(dr_stored_frame_decode(frame, &pixels, err));
    dr_status st = frame->has_pixels ? dr_hash_pixels(queue->hashers, pixels, out, err) : DR_OK;
    dr_decoder_release(&frame->decoder);
    return st;
}

dr_status dr_hash_queue_add(dr_hash_queue *queue, dr_stored_frame *frame, dr_error *err) {
    dr_bytes file = frame->record.image;
    if (!queue->hashers) queue->hashers = dr_hashers_make(queue->threads);
    dr_perceptual_hash *hash = queue->hashers && queue->hashes.count < UINT32_MAX ? DR_PUSH(&queue->hashes) : NULL;
    if (!hash) return dr_fail_nomem(err);
    if (!frame->has_pixels) return DR_OK;
    if (!frame->keys) return hash_raw(queue, frame, hash, err);
    dr_queued_image *image = DR_PUSH(&queue->waiting);
    if (!image) return dr_fail_nomem(err);
    *image = (dr_queued_image){
        .number = queue->hashes.count - 1, .start = queue->files.size, .size = file.size, .header = frame->header};
    dr_buf_append(&queue->files, file.data, file.size);
    DR_TRY(dr_buf_status(&queue->files, err));
    return queue->files.size < MOST_WAITING_BYTES ? DR_OK : dr_hash_queue_flush(queue, err);
}

void dr_hash_queue_free(dr_hash_queue *queue) {
    dr_hashers_free(queue->hashers, queue->threads);
    free(queue->hashes.items);
    free(queue->waiting.items);
    dr_buf_free(&queue->files);
}
