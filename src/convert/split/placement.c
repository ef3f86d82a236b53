/* A first deal by size alone, and then single moves for as long as they lower a cost. That is the squared distance from
 * each class's shares, with far more for a split that lacks a class. */
#include "convert/split/placement.h"

#include <math.h>

enum { MOST_PASSES = 20, MOST_KICKS = 50 };

/* The cost of lacking a class, from what must never be to what is only wished for. */
static const double EMPTY_SPLIT = 1e12, NOT_IN_TRAIN = 1e10, NOT_IN_VAL = 1e9, RAREST_NOT_IN_TRAIN = 1e7,
                    NOT_IN_OTHER = 1e2;
/* How much more the splits' sizes count than one class's shares. It rises by steps, since at its most it would bar each
 * single move, and at its least leave the sizes off. */
static const double LEAST_SIZE_WEIGHT = 0.25, MOST_SIZE_WEIGHT = 16;

typedef struct {
    double frames;
    size_t groups;
} class_total;

typedef struct {
    dr_placement *p;
    class_total *totals;
    double size_weight;
    double *held;                 /* Frames by class, and then by split. */
    uint32_t *best;               /* Each group's split in the best deal so far. */
    const dr_frame_group *kicked; /* It stays where it is for a while. */
} dealer;

static double *held_of(const dealer *d, size_t class_number, size_t split) {
    return &d->held[class_number * d->p->split_count + split];
}

static double cost_of_lacking(const dealer *d, size_t class_number, size_t split) {
    size_t groups = d->totals[class_number].groups;
    if (class_number == 0) return EMPTY_SPLIT;
    if (split == d->p->train) return groups >= 3 ? NOT_IN_TRAIN : groups > 0 ? RAREST_NOT_IN_TRAIN : 0;
    if (split == d->p->val && groups >= 3) return NOT_IN_VAL;
    return groups >= d->p->split_count ? NOT_IN_OTHER : 0;
}

static double cost_at(const dealer *d, size_t class_number, size_t split, double frames) {
    double total = d->totals[class_number].frames, off = frames - d->p->fractions[split] * total;
    double of_share = total ? (class_number ? 1 : d->size_weight) * off * off / sqrt(total) : 0;
    return of_share + (frames == 0 ? cost_of_lacking(d, class_number, split) : 0);
}

/* What it would cost to add a group to a split, or with a `sign` of -1 to take it out. */
static double cost_of_change(const dealer *d, const dr_frame_group *group, size_t split, double sign) {
    double change = 0;
    DR_EACH_OF(holding, group->holdings, group->holding_count) {
        double now = *held_of(d, holding->class_number, split);
        change += cost_at(d, holding->class_number, split, now + sign * holding->frames) -
                  cost_at(d, holding->class_number, split, now);
    }
    return change;
}

static void count_in(const dealer *d, const dr_frame_group *group, double sign) {
    DR_EACH_OF(holding, group->holdings, group->holding_count) {
        *held_of(d, holding->class_number, group->split) += sign * holding->frames;
    }
}

static void move(const dealer *d, dr_frame_group *group, size_t split) {
    count_in(d, group, -1);
    group->split = (uint32_t)split;
    count_in(d, group, 1);
}

static double room_in(const dealer *d, size_t split) {
    return d->p->fractions[split] * d->totals[0].frames - *held_of(d, 0, split);
}

static void deal_by_size(const dealer *d) {
    const dr_placement *p = d->p;
    DR_EACH_OF(group, p->groups, p->group_count) {
        DR_EACH_OF(holding, group->holdings, group->holding_count) {
            d->totals[holding->class_number].frames += holding->frames;
            d->totals[holding->class_number].groups++;
        }
        if (group->is_fixed) count_in(d, group, 1);
    }
    DR_EACH_OF(group, p->groups, p->group_count) {
        if (group->is_fixed) continue;
        group->split = 0;
        for (uint32_t split = 1; split < p->split_count; split++)
            if (room_in(d, split) > room_in(d, group->split)) group->split = split;
        count_in(d, group, 1);
    }
}

/* Gives what a move to the best other split would save. */
static double find_best_move(const dealer *d, const dr_frame_group *group, size_t *out) {
    double leaving = cost_of_change(d, group, group->split, -1), most = 0;
    for (size_t split = 0; split < d->p->split_count; split++) {
        double saved = split == group->split ? 0 : -leaving - cost_of_change(d, group, split, 1);
        if (saved <= most) continue;
        most = saved;
        *out = split;
    }
    return most;
}

/* The moves that save most go first, so that few groups bring a split all its classes. */
static dr_status descend(const dealer *d, dr_error *err) {
    const double least = 1e-3;
    double wanted = EMPTY_SPLIT;
    for (size_t pass = 0; pass < MOST_PASSES; pass += wanted == least) {
        double most_left = 0;
        bool has_moved = false;
        DR_TRY(dr_poll_check(d->p->poll, err));
        DR_EACH_OF(group, d->p->groups, d->p->group_count) {
            size_t split = 0;
            double saved = group->is_fixed || group == d->kicked ? 0 : find_best_move(d, group, &split);
            if (saved >= wanted) move(d, group, split);
            has_moved |= saved >= wanted;
            if (saved < wanted) most_left = DR_MAX(most_left, saved);
        }
        if (!has_moved && most_left < least) break;
        wanted = most_left > NOT_IN_OTHER / 2 ? most_left * 0.7 : least;
    }
    return DR_OK;
}

static double cost_of_all(const dealer *d) {
    double cost = 0;
    for (size_t i = 0; i < d->p->class_count * d->p->split_count; i++)
        cost += cost_at(d, i / d->p->split_count, i % d->p->split_count, d->held[i]);
    return cost;
}

/* Where train or val lacks a class, two moves may help though neither does alone. This makes a random first one. */
static bool kick(dealer *d) {
    dr_placement *p = d->p;
    dr_frame_group *chosen = NULL;
    size_t seen = 0, to = 0;
    DR_EACH_OF(group, p->groups, p->group_count) {
        for (size_t i = 0; !group->is_fixed && i < group->holding_count * p->split_count; i++) {
            size_t class_number = group->holdings[i / p->split_count].class_number, split = i % p->split_count;
            if (*held_of(d, class_number, split) > 0 || cost_of_lacking(d, class_number, split) < RAREST_NOT_IN_TRAIN)
                continue;
            if (dr_random_below(&p->random, ++seen) > 0) continue;
            chosen = group;
            to = split;
        }
    }
    if (chosen) move(d, chosen, to);
    d->kicked = chosen;
    return chosen != NULL;
}

static dr_status deal(dealer *d, dr_error *err) {
    dr_placement *p = d->p;
    double lowest = 0;
    deal_by_size(d);
    for (d->size_weight = LEAST_SIZE_WEIGHT; d->size_weight < MOST_SIZE_WEIGHT; d->size_weight *= 2)
        DR_TRY(descend(d, err));
    for (size_t kicks = 0; kicks == 0 || (kicks <= MOST_KICKS && kick(d)); kicks++) {
        DR_TRY(descend(d, err));
        d->kicked = NULL;
        if (kicks) DR_TRY(descend(d, err));
        if (kicks && cost_of_all(d) >= lowest) continue;
        lowest = cost_of_all(d);
        for (size_t i = 0; i < p->group_count; i++) d->best[i] = p->groups[i].split;
    }
    for (size_t i = 0; i < p->group_count; i++) p->groups[i].split = d->best[i];
    return DR_OK;
}

dr_status dr_place_groups(dr_placement *placement, dr_error *err) {
    dealer d = {.p = placement,
                .totals = calloc(placement->class_count, sizeof *d.totals),
                .held = calloc(placement->class_count, placement->split_count * sizeof *d.held),
                .best = calloc(placement->group_count + 1, sizeof *d.best)};
    dr_status st = d.totals && d.held && d.best ? deal(&d, err) : dr_fail_nomem(err);
    free(d.totals);
    free(d.held);
    free(d.best);
    return st;
}
