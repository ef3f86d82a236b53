/* The classes that a store declares, counted from 0, and the ways in which a box can name one. */
#pragma once

#include "base/names.h"
#include "store/encoded_layout.h"
#include "store/store.h"

/* Batches hold a class as a float, which counts exactly up to here. */
enum { DR_MOST_CLASSES = 1 << 24 };

/* Start from {0}. All is empty where nothing declares them. */
typedef struct dr_classes {
    dr_names names;
    dr_label *labels; /* In id order. None without a label map. */
    size_t label_count;
    /* The names in lower case with plain spacing, and the map's codes. */
    dr_names aliases;
    DR_LIST(uint32_t) alias_classes;
    dr_arena arena;
    bool is_unlisted; /* A server gave no listing, so a label map may have been missed. */
} dr_classes;

/* Where to look for the names. */
typedef struct dr_class_sources {
    const char *label_map;       /* The caller's choice, which wins. May be NULL. */
    const dr_store *store;       /* Else its manifest, and the label map beside its first file; */
    const char *parent;          /* else the label map in this folder, which may be NULL. */
    const dr_encoded_keys *keys; /* Their class file stands in for a label map. May be NULL. */
} dr_class_sources;

/* DR_ERR_ARGUMENT if two files could be the label map. After any failure `out` has the manifest's names, if any. */
dr_status dr_classes_load(dr_class_sources sources, const dr_limits *limits, dr_classes *out, dr_error *err);
/* `text` may be changed. */
bool dr_class_of_text(const dr_classes *classes, char *text, uint32_t *out);
/* Without a label map, `first_label` is class 0. */
bool dr_class_of_label(const dr_classes *classes, int64_t label, int64_t first_label, uint32_t *out);
void dr_classes_free(dr_classes *classes);
