/* The report as HTML, a file for each part. It has no script, and its policy forbids all that is not in the page. */
#pragma once

#include "inspect/figures.h"
#include "inspect/report/findings.h"
#include "inspect/report/html.h"

dr_status dr_page_write(dr_stats *stats, const dr_findings *findings, dr_buf *out, dr_error *err);

void dr_page_accounts(const dr_stats *stats, dr_buf *out);
void dr_page_classes(const dr_stats *stats, dr_buf *out);
void dr_page_sizes(const dr_stats *stats, dr_buf *out);
void dr_page_places(const dr_stats *stats, dr_buf *out);
/* Identical images, suspicious frames and samples. It reads those records again. */
dr_status dr_page_frames(dr_stats *stats, dr_buf *out, dr_error *err);

/* A thumbnail with its caption. `issue` picks the boxes to point at, and is DR_ISSUE_COUNT for none. */
dr_status dr_page_thumbnail(const dr_stats *stats, dr_frame_view *view, dr_issue issue, dr_buf *out, dr_error *err);
/* A class's colour and name. */
void dr_page_class_name(const dr_stats *stats, uint32_t number, dr_buf *out);
/* Flatter images get wider thumbnails. */
#define DR_WIDE_ASPECT 0.45
/* The mean height of an image for a width of 1. */
static inline double dr_mean_aspect(const dr_stats *stats) {
    return dr_share(stats->aspect_sum, stats->frames - stats->issues[DR_ISSUE_BAD_RECORD].frames.seen);
}
