/* An object finds room if its mirrored box covers little of every other box. Those that cover least are taken. */
#include "frame/augment/copy_paste.h"

static const double MOST_COVER = 0.3;

/* Each is compared with all boxes, so this keeps the time linear. */
enum { MOST_CANDIDATES = 1000 };

typedef struct {
    dr_area edges; /* On the plane. */
    size_t tile, box;
    bool has_outline, is_chosen;
    double cover;
} plane_object;

typedef DR_LIST(plane_object) object_list;

static double area_of(dr_area area) {
    return dr_area_is_empty(area) ? 0 : (area.bottom - area.top) * (area.right - area.left);
}

static dr_status list_objects(const dr_placed_tile *tiles, size_t count, dr_scene *scene, object_list *out,
                              dr_error *err) {
    for (size_t i = 0; i < count; i++) {
        DR_TRY(dr_scene_take(scene, tiles[i].picture, err));
        DR_EACH_KEPT(box, &scene->tile) {
            dr_area shown = dr_area_common(dr_box_edges(box), tiles[i].layer.clip);
            if (dr_area_is_empty(shown)) continue;
            plane_object *object = DR_PUSH(out);
            if (!object) return dr_fail_nomem(err);
            *object = (plane_object){.tile = i,
                                     .box = (size_t)(box - scene->tile.boxes),
                                     .has_outline = dr_frame_outline_of(&scene->tile, box, scene->options) != NULL};
            dr_matrix_move_area(&tiles[i].layer.matrix, shown, &object->edges);
        }
    }
    return DR_OK;
}

static double cover_of(const object_list *objects, dr_area edges, double width) {
    dr_area mirrored = {
        .top = edges.top, .left = width - edges.right, .bottom = edges.bottom, .right = width - edges.left};
    double most = 0;
    DR_EACH_OF(other, objects->items, objects->count) {
        most = fmax(most, area_of(dr_area_common(mirrored, other->edges)) / area_of(other->edges));
    }
    return most;
}

static int by_cover_then_order(const void *first, const void *second) {
    const plane_object *a = *(plane_object *const *)first, *b = *(plane_object *const *)second;
    return a->cover != b->cover ? DR_COMPARE(a->cover, b->cover) : DR_COMPARE(a, b);
}

static void choose(object_list *objects, double width, double share) {
    plane_object *with_room[MOST_CANDIDATES];
    size_t count = 0, tried = 0;
    DR_EACH_OF(object, objects->items, objects->count) {
        if (!object->has_outline || ++tried > MOST_CANDIDATES) continue;
        object->cover = cover_of(objects, object->edges, width);
        if (object->cover < MOST_COVER) with_room[count++] = object;
    }
    qsort((void *)with_room, count, sizeof(plane_object *), by_cover_then_order);
    for (size_t i = 0; i < count && (double)i < nearbyint(share * (double)count); i++) with_room[i]->is_chosen = true;
}

static dr_status paste_tile(const dr_placed_tile *tile, size_t number, const object_list *objects, dr_matrix onwards,
                            dr_scene *scene, dr_error *err) {
    DR_TRY(dr_scene_take(scene, tile->picture, err));
    size_t count = 0;
    DR_EACH_OF(object, objects->items, objects->count) {
        if (object->tile == number && object->is_chosen) scene->tile.boxes[count++] = scene->tile.boxes[object->box];
    }
    scene->tile.box_count = count;
    dr_layer layer = {.matrix = dr_matrix_then(tile->layer.matrix, onwards), .clip = tile->layer.clip};
    return count ? dr_scene_paste(scene, &layer, tile->filter, err) : DR_OK;
}

dr_status dr_copy_paste(const dr_placed_tile *tiles, size_t count, double width, double share, dr_matrix warp,
                        dr_scene *scene, dr_error *err) {
    object_list objects = {0};
    dr_matrix onwards = dr_matrix_then(dr_matrix_of((dr_point){-1, 1}, (dr_point){width, 0}), warp);
    dr_status st = list_objects(tiles, count, scene, &objects, err);
    if (st == DR_OK) choose(&objects, width, share);
    for (size_t i = 0; st == DR_OK && i < count; i++) st = paste_tile(&tiles[i], i, &objects, onwards, scene, err);
    free(objects.items);
    return st;
}
