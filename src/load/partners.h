/* The pictures that a mosaic draws its partners from: the latest frames of the rank's own order or, early in an epoch,
 * the first. Each is decoded once, by whichever thread needs it first. Which partners a frame gets follows from the
 * order alone, so a pass can start anywhere. */
#pragma once

#include "load/epoch.h"
#include "load/pictures.h"

/* A frame whose picture several rows may share. It counts its references. */
typedef struct dr_shared_picture dr_shared_picture;

/* Only the thread that gathers a batch uses it. Start from {0}. */
typedef struct dr_partners {
    size_t length;
    dr_shared_picture **ring;
    dr_shared_picture *last_whole; /* That of the latest window. */
    dr_pool *pool;
} dr_partners;

dr_status dr_partners_open(dr_partners *partners, size_t length, dr_error *err);
void dr_partners_close(dr_partners *partners);

/* Where all draws for an item of the reader's epoch start. */
dr_random dr_row_random(const dr_epoch_reader *epoch, uint64_t item);
/* Draws the numbers of tiles for the frame at `position`, and the position of each one's picture, its own first. Gives
 * how many those are. */
size_t dr_partners_draw(const dr_recipe *recipe, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                        dr_random *random, dr_tiles *tiles, uint64_t positions[DR_MOST_TILES]);
/* Enters all that could be, in their order, so that the windows of one picture share its decoding. None is read yet. */
dr_status dr_partners_line_up(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position,
                              uint64_t world_size, dr_error *err);
/* The frame at that position of the reader's epoch, for the caller to release. */
dr_status dr_partners_take(dr_partners *partners, const dr_epoch_reader *epoch, uint64_t position, uint64_t world_size,
                           dr_shared_picture **out, dr_error *err);

/* Any thread may call these. The picture lasts until it is released. */
dr_status dr_shared_picture_get(dr_shared_picture *shared, dr_picture_reader *reader, const dr_recipe *recipe,
                                const dr_load_picture **out, dr_error *err);
/* Leaves NULL behind, and accepts that too. */
void dr_shared_picture_release(dr_shared_picture **shared);
