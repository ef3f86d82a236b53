/* Numbers for people, the same in every locale. Each result lasts until the end of the statement. */
#pragma once

#include "base/common.h"

typedef struct dr_figure {
    char text[64];
} dr_figure;

/* "12,345" */
dr_figure dr_figure_count(uint64_t count);
/* "1 box" or "12,345 boxes" */
dr_figure dr_figure_of(uint64_t count, const char *one, const char *many);
/* "0.712", with 1 to 6 decimals. */
dr_figure dr_figure_fixed(double value, int decimals);
/* "12.3%". Only none is 0% and only all is 100%. */
dr_figure dr_figure_percent(uint64_t part, uint64_t whole);

#define DR_FILES(count) dr_figure_of(count, "file", "files").text
#define DR_RECORDS(count) dr_figure_of(count, "record", "records").text
#define DR_SPLITS(count) dr_figure_of(count, "split", "splits").text
#define DR_FRAMES(count) dr_figure_of(count, "frame", "frames").text
#define DR_BOXES(count) dr_figure_of(count, "box", "boxes").text
#define DR_CLASSES(count) dr_figure_of(count, "class", "classes").text
