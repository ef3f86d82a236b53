/* Pictures without labels, each a frame with no objects. Any folder fits, so the format must be asked for. */
#include "source/format.h"
#include "source/offers.h"

static dr_status find_splits(dr_source *source, dr_error *err) {
    dr_inventory *inventory = source->inventory;
    dr_tree tree = source->entry ? (dr_tree){0} : dr_inventory_tree(inventory, "");
    dr_offer *offers = dr_arena_alloc(&inventory->arena, tree.count, sizeof *offers);
    size_t count = 0;
    if (!offers) return dr_fail_nomem(err);
    DR_EACH_OF(folder, tree.folders, tree.count) {
        if (!folder->holds->picture_count) continue;
        dr_offer *offer = &offers[count++];
        *offer = dr_offer_of_folder(source, folder->path, dr_split_mark_of(folder->path));
        offer->origin = NULL; /* Pictures often lie in many folders. */
        offer->is_usual = true;
        offer->item = folder;
    }
    return dr_add_offered_splits(source, offers, count, err);
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    const dr_items *folders = split->location;
    for (size_t i = 0; i < folders->count; i++) {
        const dr_folder *folder = folders->items[i];
        dr_listing files = dr_inventory_files(source->inventory, *folder, NULL);
        DR_EACH_OF(name, files.names, files.count)
            DR_TRY(dr_split_add_frame(split, dr_source_stem(source, *name), dr_source_join(source, folder->path, *name),
                                      NULL, err));
    }
    return DR_OK;
}

const dr_source_format dr_images_format = {
    .name = "images",
    .signs = "pictures",
    .precedence = DR_ONLY_BY_NAME,
    .has_fixed_pictures = true,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};
