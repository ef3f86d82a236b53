/* The report reads its frames on one thread. So it sets their images aside, and has many threads hash them at once. */
#pragma once

#include "frameset/stored_frame.h"
#include "image/perceptual_hash.h"

typedef struct dr_queued_image {
    size_t number, start, size;
    dr_image_header header;
} dr_queued_image;

/* Start from the first two fields. */
typedef struct dr_hash_queue {
    size_t threads;
    dr_poll poll;
    DR_LIST(dr_perceptual_hash) hashes; /* One for each frame that was added. */
    dr_hasher *hashers;
    dr_buf files;
    DR_LIST(dr_queued_image) waiting;
} dr_hash_queue;

dr_status dr_hash_queue_add(dr_hash_queue *queue, dr_stored_frame *frame, dr_error *err);
/* Hashes those that still wait. */
dr_status dr_hash_queue_flush(dr_hash_queue *queue, dr_error *err);
void dr_hash_queue_free(dr_hash_queue *queue);
