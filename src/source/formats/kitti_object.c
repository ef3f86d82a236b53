/* KITTI object: <split>/image_2/<frame>.png with <split>/label_2/<frame>.txt, all one drive. */
#include "source/formats/kitti.h"

#include "source/pairs.h"
#include "source/search.h"

/* NVIDIA's TAO and DIGITS use the second names. */
static const dr_pair_rules rules = {
    .label_names = (const char *const[]){"label_2", "labels", NULL},
    .picture_names = (const char *const[]){"image_2", "images", NULL},
    .beside_depth = -1,
};

static bool claims(const char *start) { return dr_kitti_is_row(dr_first_row_pattern(start).text); }

static bool is_paired(dr_pairs pairs, dr_folder folder) {
    for (size_t i = 0; i < pairs.count; i++)
        if (pairs.items[i].pictures.holds == folder.holds) return true;
    return false;
}

static int by_labels(const void *a, const void *b) {
    return strcmp(((const dr_pair *)a)->labels.path, ((const dr_pair *)b)->labels.path);
}

/* An image_2 without labels is a split too, as the benchmark's testing/ is. */
static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    dr_pairs labelled;
    DR_TRY(dr_find_pairs(source, &rules, &labelled, err));
    dr_tree named = dr_folders_named(source, rules.picture_names[0]);
    dr_pairs all = {.items = dr_arena_alloc(&inventory->arena, labelled.count + named.count, sizeof(dr_pair))};
    if (!all.items) return dr_fail_nomem(err);
    for (size_t i = 0; i < labelled.count; i++) all.items[all.count++] = labelled.items[i];
    DR_EACH_OF(folder, named.folders, named.count) {
        if (is_paired(labelled, *folder)) continue;
        const char *home = dr_arena_strdup(&inventory->arena, dr_folder_of(folder->path).text);
        dr_folder labels = dr_inventory_subfolder(inventory, home, rules.label_names[0]);
        all.items[all.count++] = (dr_pair){.labels = labels,
                                           .pictures = *folder,
                                           .files = dr_inventory_files(inventory, labels, source->format->ending),
                                           .home = home,
                                           .prefix = ""};
        source->lacks_pictures &= !labels.holds->exists;
    }
    qsort(all.items, all.count, sizeof *all.items, by_labels);
    return dr_add_pair_splits(source, &rules, all, err);
}

static dr_status parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    dr_lines lines;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    for (char *row; !dr_sheet_is_full(sheet) && (row = dr_lines_next(&lines));)
        DR_TRY(dr_kitti_add_row(sheet, row, lines.number, 0, err));
    return DR_OK;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_pairs(source, split, &rules, parse, err);
}

const dr_source_format dr_kitti_format = {
    .name = "kitti",
    .signs = "KITTI's label files",
    .ending = ".txt",
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
