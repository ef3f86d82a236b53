#include "inspect/info/summary.h"

#include <stdio.h>

#include "image/codec.h"

void dr_extent_add(dr_extent *extent, uint64_t value, uint64_t times) {
    extent->least = extent->count ? DR_MIN(extent->least, value) : value;
    extent->most = DR_MAX(extent->most, value);
    extent->count += times, extent->total += value * times;
}

uint64_t dr_group_total(const dr_counts *counts, dr_group group) {
    uint64_t total = 0;
    for (size_t i = 0; i < counts->groups[group].amounts.count; i++) total += counts->groups[group].amounts.items[i];
    return total;
}

dr_status dr_tally_add(dr_tally *tally, const char *name, uint64_t amount, dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add(&tally->names, name, &number, err));
    if (number == tally->amounts.count && !DR_PUSH(&tally->amounts)) return dr_fail_nomem(err);
    tally->amounts.items[number] += amount;
    return DR_OK;
}

dr_status dr_summary_add_images(dr_summary *summary, size_t height, size_t width, uint64_t count, dr_error *err) {
    char name[48];
    snprintf(name, sizeof name, "%zux%zu", height, width);
    dr_extent_add(&summary->heights, height, count);
    dr_extent_add(&summary->widths, width, count);
    return dr_tally_add(&summary->image_sizes, name, count, err);
}

static dr_status add_box(dr_summary *summary, dr_error *err) {
    const char *name = dr_buf_text(&summary->name);
    DR_TRY(dr_buf_status(&summary->name, err));
    DR_TRY(dr_tally_add(&summary->classes, name, 1, err));
    dr_buf_clear(&summary->name);
    return DR_OK;
}

static dr_status add_tensors(dr_summary *summary, const dr_manifest *manifest, const dr_field *image, dr_bytes rows,
                             dr_error *err) {
    size_t count = 0;
    for (size_t i = 0; i < rows.size / (DR_BOX_ROW * sizeof(float)); i++) {
        float row[DR_BOX_ROW];
        if (!dr_stored_row(rows, i, row)) continue;
        count++;
        if (row[4] >= 0 && row[4] < (float)manifest->class_count)
            dr_buf_puts(&summary->name, manifest->classes[(size_t)row[4]]);
        else
            dr_buf_printf(&summary->name, "%g", row[4]);
        DR_TRY(add_box(summary, err));
    }
    dr_extent_add(&summary->boxes, count, 1);
    if (image->shape[0] < 0 || image->shape[1] < 0) return DR_OK;
    return dr_summary_add_images(summary, (size_t)image->shape[0], (size_t)image->shape[1], 1, err);
}

static dr_status add_encoded(dr_summary *summary, const dr_classes *classes, const dr_encoded_view *view,
                             dr_error *err) {
    for (size_t i = 0; i < view->box_count; i++) {
        uint32_t number;
        if (classes->names.list.count && dr_class_of(classes, view, i, &number, NULL) == DR_OK)
            dr_buf_puts(&summary->name, classes->names.list.items[number]);
        else
            dr_box_own_name(view, i, &summary->name);
        DR_TRY(add_box(summary, err));
    }
    dr_extent_add(&summary->boxes, view->box_count, 1);
    size_t size[2] = {view->size[0], view->size[1]};
    dr_image_header header;
    dr_status st = dr_image_read_header(view->encoded, INT64_MAX, &header, NULL);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (st == DR_OK) dr_image_upright_size(&header, size);
    return size[0] && size[1] ? dr_summary_add_images(summary, size[0], size[1], 1, err) : DR_OK;
}

dr_status dr_summary_add_frames(dr_summary *summary, const dr_store *store, const dr_classes *classes,
                                const dr_example *example, dr_error *err) {
    dr_tensor_fields tensors = dr_tensor_fields_of(store);
    if (tensors.image)
        return add_tensors(summary, &store->manifest, tensors.image, dr_single_string(example, "bboxes"), err);
    for (size_t i = 0, count = dr_encoded_frame_count(store, example); i < count; i++) {
        dr_encoded_view view;
        dr_encoded_frame(example, i, &view, NULL);
        DR_TRY(add_encoded(summary, classes, &view, err));
    }
    return DR_OK;
}

void dr_summary_free(dr_summary *summary) {
    dr_names_free(&summary->image_sizes.names);
    dr_names_free(&summary->classes.names);
    free(summary->image_sizes.amounts.items);
    free(summary->classes.amounts.items);
    dr_buf_free(&summary->name);
}
