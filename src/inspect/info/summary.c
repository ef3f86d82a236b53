/* Adds up the sizes of records and images, and the boxes of each class. */
#include "inspect/info/summary.h"

#include <stdio.h>

void dr_extent_add(dr_extent *extent, uint64_t value, uint64_t times) {
    extent->least = extent->count ? DR_MIN(extent->least, value) : value;
    extent->most = DR_MAX(extent->most, value);
    extent->count += times;
    extent->total += value * times;
}

dr_status dr_tally_add(dr_tally *tally, const char *name, uint64_t amount, dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add(&tally->names, name, &number, err));
    if (number == tally->amounts.count && !DR_PUSH(&tally->amounts)) return dr_fail_nomem(err);
    tally->amounts.items[number] += amount;
    return DR_OK;
}

dr_status dr_summary_add_images(dr_summary *summary, size_t height, size_t width, uint64_t count, dr_error *err) {
    dr_extent_add(&summary->heights, height, count);
    dr_extent_add(&summary->widths, width, count);
    /* Many sets have one size, which then is named only once. */
    bool are_all_alike =
        summary->heights.least == summary->heights.most && summary->widths.least == summary->widths.most;
    if (are_all_alike && summary->image_sizes.amounts.count == 1) {
        summary->image_sizes.amounts.items[0] += count;
        return DR_OK;
    }
    char name[48];
    snprintf(name, sizeof name, "%zux%zu", height, width);
    return dr_tally_add(&summary->image_sizes, name, count, err);
}

dr_status dr_summary_add_frame(dr_summary *summary, const dr_stored_frame *frame, dr_error *err) {
    size_t boxes = frame->record.boxes.count;
    dr_tally *classes = &summary->classes;
    for (size_t i = 0; i < boxes; i++) {
        /* The tally mostly has the set's order, which saves looking the name up. */
        uint32_t number = frame->record.boxes.items[i].source_class;
        const char *name = frame->class_names.items[i];
        if (number < classes->amounts.count && dr_streq(classes->names.list.items[number], name))
            classes->amounts.items[number]++;
        else
            DR_TRY(dr_tally_add(classes, name, 1, err));
    }
    dr_extent_add(&summary->boxes, boxes, 1);
    if (!frame->size[0] || !frame->size[1]) return DR_OK;
    return dr_summary_add_images(summary, frame->size[0], frame->size[1], 1, err);
}

void dr_summary_free(dr_summary *summary) {
    dr_names_free(&summary->image_sizes.names);
    dr_names_free(&summary->classes.names);
    free(summary->image_sizes.amounts.items);
    free(summary->classes.amounts.items);
}
