/* The decoded pictures that threads are cutting tiles from, so that each is decoded once. */
#pragma once

#include <pthread.h>

#include "image/image.h"

/* Tells one picture from another. */
typedef struct dr_pixels_key {
    const void *folder;
    size_t first_position;
} dr_pixels_key;

typedef struct dr_shared_pixels {
    pthread_mutex_t lock; /* Guards the next two. */
    dr_image image;       /* Without pixels until somebody has decoded it. */
    dr_buf memory;
    dr_pixels_key key;
    size_t users;
    struct dr_shared_pixels *older;
} dr_shared_pixels;

/* A new picture ends those that nobody is using. Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct dr_pixel_shelf {
    pthread_mutex_t lock;
    dr_shared_pixels *newest;
} dr_pixel_shelf;

/* NULL without memory. */
dr_shared_pixels *dr_pixel_shelf_take(dr_pixel_shelf *shelf, dr_pixels_key key);
void dr_pixel_shelf_give_back(dr_pixel_shelf *shelf, dr_shared_pixels *pixels);
void dr_pixel_shelf_free(dr_pixel_shelf *shelf);
