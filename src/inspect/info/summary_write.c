/* A summary as JSON members, and as lines for people. */
#include <stdio.h>

#include "base/utf8.h"
#include "inspect/info/summary.h"
#include "text/number.h"

enum { COMMON_SIZES = 5 };

void dr_extent_write(const dr_extent *extent, const char *key, dr_json *json) {
    if (!extent->count) return;
    dr_json_map(json, key);
    dr_json_count(json, "min", extent->least);
    dr_json_double(json, "mean", (double)extent->total / (double)extent->count);
    dr_json_count(json, "max", extent->most);
    dr_json_close(json);
}

/* The numbers of the most frequent sizes; of equals, the one that came first. */
static size_t find_common(const dr_tally *sizes, size_t out[COMMON_SIZES + 1]) {
    size_t count = 0;
    for (size_t i = 0; i < sizes->amounts.count; i++) {
        size_t at = count;
        for (; at > 0 && sizes->amounts.items[out[at - 1]] < sizes->amounts.items[i]; at--) out[at] = out[at - 1];
        out[at] = i;
        count += count < COMMON_SIZES;
    }
    return count;
}

static void write_images(const dr_summary *summary, dr_json *json) {
    size_t common[COMMON_SIZES + 1];
    const dr_tally *sizes = &summary->image_sizes;
    dr_json_map_block(json, "image_sizes");
    dr_json_count(json, "measured", summary->heights.count);
    dr_extent_write(&summary->heights, "height", json);
    dr_extent_write(&summary->widths, "width", json);
    dr_json_count(json, "distinct", sizes->amounts.count);
    dr_json_map(json, "common");
    for (size_t i = 0, count = find_common(sizes, common); i < count; i++)
        dr_json_count(json, sizes->names.list.items[common[i]], sizes->amounts.items[common[i]]);
    dr_json_close(json);
    dr_json_close(json);
}

void dr_summary_write(const dr_summary *summary, dr_json *json) {
    dr_extent_write(&summary->record_bytes, "record_bytes", json);
    if (summary->heights.count) write_images(summary, json);
    if (!summary->heights.count && !summary->boxes.total) return;
    dr_json_count(json, "boxes", summary->boxes.total);
    dr_json_map(json, "boxes_by_class");
    for (size_t i = 0; i < summary->classes.amounts.count; i++)
        dr_json_count(json, summary->classes.names.list.items[i], summary->classes.amounts.items[i]);
    dr_json_close(json);
}

void dr_extent_describe_bytes(const dr_extent *extent, const char *title, dr_buf *out) {
    if (!extent->count) return;
    dr_buf_printf(out, "  %-17s", title);
    dr_buf_byte_size(out, extent->least);
    if (extent->most > extent->least) {
        dr_buf_puts(out, " to ");
        dr_buf_byte_size(out, extent->most);
        dr_buf_puts(out, ", mean ");
        dr_buf_byte_size(out, extent->total / extent->count);
    }
    dr_buf_puts(out, "\n");
}

void dr_summary_describe_sizes(const dr_summary *summary, dr_buf *out) {
    size_t common[COMMON_SIZES + 1];
    const dr_tally *sizes = &summary->image_sizes;
    dr_extent_describe_bytes(&summary->record_bytes, "record sizes", out);
    if (!summary->heights.count) return;
    dr_buf_puts(out, "  images (h x w)   ");
    for (size_t i = 0, count = find_common(sizes, common); i < count; i++)
        dr_buf_printf(out, "%s%" PRIu64 " of %s", i ? ", " : "", sizes->amounts.items[common[i]],
                      sizes->names.list.items[common[i]]);
    if (sizes->amounts.count > COMMON_SIZES)
        dr_buf_printf(out, ",\n%19s%zu sizes in all: %" PRIu64 " to %" PRIu64 " high, %" PRIu64 " to %" PRIu64 " wide",
                      "", sizes->amounts.count, summary->heights.least, summary->heights.most, summary->widths.least,
                      summary->widths.most);
    if (summary->heights.count < summary->record_bytes.count)
        dr_buf_printf(out, " (%" PRIu64 " were measured)", summary->heights.count);
    dr_buf_puts(out, "\n");
}

void dr_summary_describe_boxes(const dr_summary *summary, dr_buf *out) {
    const dr_tally *classes = &summary->classes;
    if (!summary->boxes.total) return;
    dr_buf_printf(out, "  boxes            %" PRIu64 ", at most %" PRIu64 " in a frame\n", summary->boxes.total,
                  summary->boxes.most);
    size_t empty = 0;
    for (size_t i = 0; i < classes->amounts.count; i++) empty += classes->amounts.items[i] == 0;
    bool lists_all = empty <= DR_MOST_EMPTY_CLASSES_LISTED;
    for (size_t i = 0, listed = 0; i < classes->amounts.count; i++) {
        if (!lists_all && classes->amounts.items[i] == 0) continue;
        dr_buf_printf(out, "  %-17s%*" PRIu64 "  ", listed++ ? "" : "  by class",
                      snprintf(NULL, 0, "%" PRIu64, summary->boxes.total), classes->amounts.items[i]);
        dr_buf_printable(out, dr_bytes_of(classes->names.list.items[i]));
        dr_buf_puts(out, "\n");
    }
    if (!lists_all) dr_describe_unlisted_classes(empty, out);
}
