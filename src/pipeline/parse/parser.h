/* What is wanted from each Example: the requests, checked and worked out once. */
#pragma once

#include <detrec/load.h>
#include <detrec/parse.h>

#include "base/arena.h"
#include "base/names.h"
#include "image/to_float.h"
#include "store/schema.h"
#include "tensor/element.h"

typedef struct dr_column {
    dr_field field;
    uint64_t flags;
    dr_element *default_value;
    size_t values;     /* In the field's shape, with -1 counted as 1. */
    ptrdiff_t varying; /* The axis of that -1, or -1. */
    /* Numbers of one shape, which go straight into a batch's row. The members after this are for such columns. */
    bool is_direct;
    dr_array row; /* The type and shape that come out. */
    size_t row_bytes;
    bool to_float, to_planes;
    dr_sample_scale scale;
} dr_column;

/* It counts its references, and does not change once it is shared. */
typedef struct dr_parser {
    atomic_size_t references;
    dr_names feature_numbers, list_numbers; /* The keys of each kind, as byte strings. */
    dr_arena arena;
    dr_column *columns; /* Features first, and then feature lists. */
    const char **keys;  /* The columns' names, with room for one more. */
    size_t count, feature_count;
    bool is_flat;  /* Feature lists share the one dict with the features. */
    bool is_guess; /* The columns came from a sample, so other features must not be passed over in silence. */
} dr_parser;

dr_status dr_parser_new(const dr_feature_request *requests, size_t count, dr_parser **out, dr_error *err);
/* For all features of a sidecar's schema, or of a dr_guess. */
dr_status dr_parser_of_schema(dr_schema schema, bool is_guess, dr_parser **out, dr_error *err);
/* Changes what comes out for the uint8 feature "image", if there is one. */
void dr_parser_convert_image(dr_parser *parser, dr_image_values values, bool channels_first);
dr_parser *dr_parser_retain(dr_parser *parser);
void dr_parser_free(dr_parser *parser); /* Accepts NULL. */

/* Puts one part per column into the parser's structure, and takes them over. */
dr_status dr_parser_assemble(const dr_parser *parser, dr_element **parts, dr_element **out, dr_error *err);
/* The spec of one record's part. */
dr_status dr_column_spec(const dr_column *column, dr_element **out, dr_error *err);
