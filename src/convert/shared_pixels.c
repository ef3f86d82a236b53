/* A list, which is as long as there are pictures in use. */
#include "convert/shared_pixels.h"

static void remove_unused(dr_shared_pixels **link) {
    while (*link) {
        dr_shared_pixels *each = *link;
        if (each->users) {
            link = &each->older;
            continue;
        }
        *link = each->older;
        dr_buf_free(&each->memory);
        pthread_mutex_destroy(&each->lock);
        free(each);
    }
}

dr_shared_pixels *dr_pixel_shelf_take(dr_pixel_shelf *shelf, dr_pixels_key key) {
    pthread_mutex_lock(&shelf->lock);
    dr_shared_pixels *found = shelf->newest;
    while (found && (found->key.folder != key.folder || found->key.first_position != key.first_position))
        found = found->older;
    if (!found) {
        remove_unused(&shelf->newest);
        found = malloc(sizeof *found);
        if (found) {
            *found = (dr_shared_pixels){.lock = PTHREAD_MUTEX_INITIALIZER, .key = key, .older = shelf->newest};
            shelf->newest = found;
        }
    }
    if (found) found->users++;
    pthread_mutex_unlock(&shelf->lock);
    return found;
}

void dr_pixel_shelf_give_back(dr_pixel_shelf *shelf, dr_shared_pixels *pixels) {
    pthread_mutex_lock(&shelf->lock);
    pixels->users--;
    pthread_mutex_unlock(&shelf->lock);
}

void dr_pixel_shelf_free(dr_pixel_shelf *shelf) { remove_unused(&shelf->newest); }
