/* Deals groups of frames out to splits, so that the splits have their shares, and perhaps each class has too. */
#pragma once

#include "base/buffer.h"
#include "base/poll.h"
#include "base/random.h"

/* How many of a group's frames have a class. All of them have class 0, which stands for any. */
typedef struct dr_holding {
    uint32_t class_number, frames;
} dr_holding;

typedef struct dr_frame_group {
    const dr_holding *holdings; /* Class 0 comes first. */
    uint32_t holding_count;
    uint32_t split;
    bool is_fixed; /* It has its split already. */
} dr_frame_group;

typedef struct dr_placement {
    dr_frame_group *groups; /* In a random order. */
    size_t group_count, class_count, split_count;
    const double *fractions;
    size_t train, val; /* The numbers of those splits, or SIZE_MAX. */
    dr_random random;
    dr_poll poll;
} dr_placement;

/* Gives each group that is not fixed its split. */
dr_status dr_place_groups(dr_placement *placement, dr_error *err);
