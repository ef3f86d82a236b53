/* Finds anchors by k-means, from several k-means++ starts. */
#include "inspect/anchors/kmeans.h"

#include <math.h>

#include "base/random.h"
#include "frame/steps/steps.h"

enum { STARTS = 10, MOST_ROUNDS = 60 };
enum { HEIGHT, WIDTH, AXES }; /* Of a shape or an anchor. */

typedef struct {
    dr_collection *collection;
    const dr_box_shape *shapes;
    size_t count;
    double *weights;
    dr_box_shape *logarithms;
    dr_target_options *best;
    double best_total;
} clustering;

static double whole_pixels(double side) { return fmin(fmax(round(side), 1), DR_MAX_SIDE); }

/* k-means++: each next anchor is a shape, drawn by how badly the anchors so far fit it. Gives how many it found. */
static size_t seed_anchors(clustering *c, dr_random *random, dr_target_options *anchors) {
    for (size_t i = 0; i < c->count; i++) c->weights[i] = 1;
    double total = (double)c->count;
    size_t found = 0;
    for (; found < anchors->anchor_count && total > 0; found++) {
        double left = dr_random_between(random, 0, total);
        size_t pick = 0;
        for (size_t i = 0; i < c->count && left >= 0; i++) {
            if (c->weights[i] > 0) pick = i;
            left -= c->weights[i];
        }
        dr_target_options newest = {.anchor_count = 1};
        for (size_t axis = 0; axis < AXES; axis++)
            anchors->anchors[found][axis] = whole_pixels(c->shapes[pick].sides[axis]);
        memcpy(newest.anchors, anchors->anchors[found], sizeof *newest.anchors);
        total = 0;
        for (size_t i = 0; i < c->count; i++) {
            double iou;
            dr_best_anchor(&newest, whole_pixels(c->shapes[i].sides[HEIGHT]), whole_pixels(c->shapes[i].sides[WIDTH]),
                           &iou);
            c->weights[i] = fmin(c->weights[i], (1 - iou) * (1 - iou));
            total += c->weights[i];
        }
    }
    return found;
}

/* Gives the sum of the shapes' IoUs, and moves each anchor to the mean of its shapes. The mean is geometric, since IoU
 * goes by ratios, and weighted by IoU, since a few boxes that no anchor fits would drag it off. */
static double move_anchors(const clustering *c, dr_target_options *anchors, bool *moved) {
    struct {
        double logarithms[AXES], weight;
    } sums[DR_MAX_ANCHORS] = {0};
    double total = 0;
    for (size_t i = 0; i < c->count; i++) {
        const double *sides = c->shapes[i].sides, *logarithms = c->logarithms[i].sides;
        double iou;
        size_t best = dr_best_anchor(anchors, sides[HEIGHT], sides[WIDTH], &iou);
        for (size_t axis = 0; axis < AXES; axis++) sums[best].logarithms[axis] += iou * logarithms[axis];
        sums[best].weight += iou;
        total += iou;
    }
    *moved = false;
    for (size_t i = 0; i < anchors->anchor_count; i++)
        for (size_t axis = 0; axis < AXES && sums[i].weight > 0; axis++) {
            double side = exp(sums[i].logarithms[axis] / sums[i].weight);
            *moved |= fabs(side - anchors->anchors[i][axis]) > 1e-3 * side;
            anchors->anchors[i][axis] = side;
        }
    return total;
}

static void keep_if_best(clustering *c, dr_target_options anchors) {
    for (size_t i = 0; i < anchors.anchor_count; i++)
        for (size_t axis = 0; axis < AXES; axis++) anchors.anchors[i][axis] = whole_pixels(anchors.anchors[i][axis]);
    dr_target_options trial = anchors;
    bool moved;
    double total = move_anchors(c, &trial, &moved);
    if (total > c->best_total) {
        c->best_total = total;
        *c->best = anchors;
    }
}

static dr_status run_kmeans(clustering *c, dr_target_options anchors, dr_error *err) {
    bool moved = true;
    keep_if_best(c, anchors);
    for (size_t round = 0; moved && round < MOST_ROUNDS; round++) {
        DR_TRY(dr_collection_poll(c->collection, err));
        move_anchors(c, &anchors, &moved);
    }
    keep_if_best(c, anchors);
    return DR_OK;
}

static int by_area_then_height(const void *first, const void *second) {
    const double *a = first, *b = second;
    double area_a = a[HEIGHT] * a[WIDTH], area_b = b[HEIGHT] * b[WIDTH];
    double difference = area_a != area_b ? area_a - area_b : a[HEIGHT] - b[HEIGHT];
    return (difference > 0) - (difference < 0);
}

static dr_status try_starts(clustering *c, uint64_t seed, const dr_target_options *present, dr_error *err) {
    dr_target_options start = *c->best;
    for (uint64_t i = 0; i < STARTS; i++) {
        dr_random random = dr_random_make(seed, i + 1);
        size_t found = seed_anchors(c, &random, &start);
        if (found < start.anchor_count)
            return dr_fail(err, DR_ERR_DATA, "%s: %zu anchors need as many different box sizes, but there are only %zu",
                           c->collection->path, start.anchor_count, found);
        DR_TRY(run_kmeans(c, start, err));
    }
    if (present->anchor_count != start.anchor_count) return DR_OK;
    memcpy(start.anchors, present->anchors, sizeof start.anchors);
    return run_kmeans(c, start, err);
}

dr_status dr_kmeans_anchors(dr_collection *collection, const dr_box_shape *shapes, size_t count, uint64_t seed,
                            const dr_target_options *present, dr_target_options *out, dr_error *err) {
    clustering c = {.collection = collection,
                    .shapes = shapes,
                    .count = count,
                    .weights = calloc(count + 1, sizeof(double)),
                    .logarithms = calloc(count + 1, sizeof *shapes),
                    .best = out,
                    .best_total = -1};
    for (size_t i = 0; c.logarithms && i < count; i++)
        for (size_t axis = 0; axis < AXES; axis++) c.logarithms[i].sides[axis] = log(fmax(shapes[i].sides[axis], 0.5));
    dr_status st = c.weights && c.logarithms ? try_starts(&c, seed, present, err) : dr_fail_nomem(err);
    qsort(out->anchors, out->anchor_count, sizeof *out->anchors, by_area_then_height);
    free(c.weights);
    free(c.logarithms);
    return st;
}
