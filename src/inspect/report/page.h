/* The report as HTML, a file for each part. It has no script, and its policy forbids all that is not in the page. */
#pragma once

#include "inspect/figures.h"
#include "inspect/report/html.h"
#include "inspect/report/remarks.h"

dr_status dr_page_write(dr_census *census, const dr_remarks *remarks, dr_buf *out, dr_error *err);

dr_status dr_page_accounts(const dr_census *census, dr_buf *out, dr_error *err);
dr_status dr_page_notes(const dr_split_census *split, dr_buf *out, dr_error *err);
void dr_page_classes(const dr_census *census, dr_buf *out);
void dr_page_sizes(const dr_census *census, dr_buf *out);
void dr_page_places(const dr_census *census, dr_buf *out);
/* Identical images, suspicious frames and samples. It reads those records again. */
dr_status dr_page_frames(dr_census *census, dr_buf *out, dr_error *err);

/* A thumbnail with its caption. `doubt` picks the boxes to point at, and is DR_DOUBT_COUNT for none. */
dr_status dr_page_thumbnail(const dr_census *census, dr_sight *sight, dr_doubt doubt, dr_buf *out, dr_error *err);
/* A class's colour and name. */
void dr_page_class_name(const dr_census *census, uint32_t number, dr_buf *out);
/* Flatter images get wider thumbnails. */
#define DR_WIDE_ASPECT 0.45
/* The mean height of an image for a width of 1. */
static inline double dr_mean_aspect(const dr_census *census) {
    return dr_share(census->aspect_sum, census->frames - census->doubts[DR_DOUBT_BAD_RECORD].frames.seen);
}
