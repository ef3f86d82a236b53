/* The classes of a store's encoded records, counted from 0. */
#pragma once

#include "base/names.h"
#include "store/encoded_layout.h"
#include "store/store.h"

/* Start from {0}. Both lists are empty where nothing tells. */
typedef struct dr_classes {
    dr_names names;
    dr_label *labels; /* In id order. */
    size_t label_count;
    dr_arena arena;
} dr_classes;

/* The names are those of `label_map`. Without that they are the manifest's, else those of the only label map beside
 * the first file. */
dr_status dr_classes_load(const dr_store *store, const char *label_map, const dr_limits *limits, dr_classes *out,
                          dr_error *err);
/* A known class text wins, as in the Object Detection API. Without any names, label 1 is class 0. */
dr_status dr_class_of(const dr_classes *classes, const dr_encoded_view *view, size_t box, uint32_t *out, dr_error *err);
void dr_classes_free(dr_classes *classes);
