/* What makes a frame suspicious, and how that is put to people. */
#pragma once

#include "inspect/sight.h"

typedef enum dr_gravity { DR_GRAVITY_PROBLEM, DR_GRAVITY_WARNING, DR_GRAVITY_NOTE, DR_GRAVITY_COUNT } dr_gravity;

typedef struct dr_doubt_kind {
    const char *key; /* For JSON and links. */
    dr_gravity gravity;
    bool is_of_boxes;
    const char *title, *advice;
} dr_doubt_kind;

extern const dr_doubt_kind dr_doubt_kinds[DR_DOUBT_COUNT];

/* Adds the doubts that the boxes' shapes and places raise. */
void dr_sight_judge_boxes(dr_sight *sight);
