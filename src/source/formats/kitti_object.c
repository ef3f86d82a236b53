/* KITTI object: <split>/image_2/<frame>.png with <split>/label_2/<frame>.txt, all one drive. */
#include "source/formats/kitti.h"

static dr_status find_splits(dr_source *source, dr_error *err) {
    return dr_kitti_find_splits(source, "image_2", "label_2", err);
}

static dr_status parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    dr_lines lines;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    for (char *row; !dr_sheet_is_full(sheet) && (row = dr_lines_next(&lines));)
        DR_TRY(dr_kitti_add_row(sheet, row, lines.number, 0, err));
    return DR_OK;
}

static dr_status add_frames(dr_source *source, dr_source_split *split, dr_stems *labels, dr_error *err) {
    const dr_kitti_folders *folders = split->location;
    dr_listing images;
    DR_TRY(dr_source_list_files(source, folders->images, NULL, &images, err));
    DR_TRY(dr_kitti_list_labels(source, folders, labels, err));
    for (size_t i = 0; i < images.count; i++) {
        const char *id = dr_source_stem(source, images.names[i]);
        const struct dr_stem_file *found = dr_stems_claim(labels, id);
        const char *label_file = found             ? found->path
                                 : folders->labels ? dr_arena_printf(&source->arena, "%s/%s.txt", folders->labels, id)
                                                   : NULL;
        DR_TRY(
            dr_split_add_frame(split, id, dr_source_join(source, folders->images, images.names[i]), label_file, err));
    }
    return dr_stems_report_unclaimed(labels, split, "label_files_without_image", "no image has this name", err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    dr_stems labels = {0};
    dr_status st = add_frames(source, split, &labels, err);
    dr_stems_free(&labels);
    return st == DR_OK ? dr_split_read_labels(source, split, &(dr_label_reader){.parse = parse}, err) : st;
}

const dr_source_format dr_kitti_format = {
    .name = "kitti",
    .signs = "image_2/ beside label_2/",
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
