/* The fast path of both readers: a row without quotes, padding or special words goes from text to cells in one step. */
#pragma once

#include "base/arena.h"
#include "table/numbers.h"
#include "table/reader.h"
#include "table/rows.h"

/* A zeroed plan switches the path off. */
typedef struct dr_plain_plan {
    bool (*read)(dr_csv_reader *reader, const struct dr_plain_plan *plan, dr_cell *cells);
    struct dr_plain_field {
        bool is_read;
        dr_dtype dtype;
        size_t column;
    } *fields;
    size_t width;
    dr_notation notation;
} dr_plain_plan;

/* Makes a plan in `arena` that reads no field yet. Leaves it zeroed without memory. */
dr_plain_plan dr_plain_plan_make(size_t width, dr_notation notation, dr_arena *arena);
static inline void dr_plain_plan_read(dr_plain_plan *plan, size_t field, size_t column, dr_dtype dtype) {
    if (field < plan->width)
        plan->fields[field] = (struct dr_plain_field){.is_read = true, .dtype = dtype, .column = column};
}

/* False, with nothing consumed, unless the next row is plain, whole in memory, and has no wanted field empty. */
static inline bool dr_read_plain_row(dr_csv_reader *reader, const dr_plain_plan *plan, dr_cell *cells) {
    return plan->read && plan->read(reader, plan, cells);
}
