/* Weighs offers against each other, and groups those that are left by name. */
#include "source/offers.h"

#include "source/claims.h"
#include "source/format.h"
#include "source/locate.h"

const char *dr_offer_meaning(const dr_offer *offer) { return offer->name ? dr_split_mark_of(offer->name).meaning : ""; }

/* Usual offers have 0. */
static size_t distance_of(const dr_offer *offer) { return offer->is_usual ? 0 : offer->depth + 1; }

static dr_status weigh(dr_offer *offers, size_t *count, dr_names *meanings, dr_error *err) {
    size_t nearest_with_word = SIZE_MAX, kept = 0;
    bool has_usual = false;
    const char *usual_fork = NULL;
    uint32_t number;
    for (const dr_offer *offer = offers; offer < offers + *count; offer++) {
        size_t known = meanings->list.count;
        DR_TRY(dr_names_add_bytes(meanings, dr_bytes_of(dr_offer_meaning(offer)), sizeof(size_t), &number, err));
        size_t *nearest = dr_name_value(meanings->list.items[number]);
        if (number == known) *nearest = SIZE_MAX;
        if (!offer->labelled) continue;
        *nearest = DR_MIN(*nearest, distance_of(offer));
        if (dr_offer_meaning(offer)[0]) nearest_with_word = DR_MIN(nearest_with_word, distance_of(offer));
        has_usual |= offer->is_usual;
        if (offer->is_usual && !usual_fork) usual_fork = offer->fork;
    }
    for (const dr_offer *offer = offers; offer < offers + *count; offer++) {
        const char *meaning = dr_offer_meaning(offer);
        const size_t *nearest = dr_names_value_of(meanings, dr_bytes_of(meaning));
        bool is_fellow = usual_fork && offer->fork && dr_path_within(usual_fork, offer->fork);
        size_t allowed = meaning[0] ? *nearest : nearest_with_word;
        if (has_usual && (!meaning[0] || (offer->labelled && !is_fellow))) allowed = 0;
        if (distance_of(offer) <= allowed) offers[kept++] = *offer;
    }
    *count = kept;
    return DR_OK;
}

static dr_status warn_of_merging(dr_source *source, const dr_offer *first, const dr_offer *second, const char *name,
                                 dr_error *err) {
    dr_path text = dr_path_format("%s and %s make one split, '%s'; to keep them apart, make each a dataset of a config",
                                  first->origin, second->origin, name);
    return dr_source_warn(source, text.text, err);
}

static dr_status group(dr_source *source, dr_offer *offers, size_t count, dr_names *names, dr_error *err) {
    dr_arena *arena = &source->inventory->arena;
    const char *unnamed = "train";
    for (size_t i = 0; i < count; i++)
        if (dr_streq(dr_offer_meaning(&offers[i]), "train")) unnamed = "other";
    uint32_t *split_of = dr_arena_alloc(arena, count, sizeof *split_of);
    dr_items *groups = dr_arena_alloc(arena, count, sizeof *groups);
    /* Each split's first offer, until there has been a warning. */
    const dr_offer **earliest = (const dr_offer **)dr_arena_alloc(arena, count, sizeof(void *));
    if (!split_of || !groups || !earliest) return dr_fail_nomem(err);
    size_t first = source->splits.count;
    for (size_t i = 0; i < count; i++) {
        const char *name = offers[i].name ? offers[i].name : unnamed;
        DR_TRY(dr_names_add(names, name, &split_of[i], err));
        const dr_offer **other = &earliest[split_of[i]];
        if (groups[split_of[i]].count++ == 0) {
            *other = offers[i].origin ? &offers[i] : NULL;
            DR_TRY(
                dr_source_add_split(source, dr_arena_strdup(&source->arena, name), &groups[split_of[i]], false, err));
        } else if (*other && offers[i].origin && !dr_streq((*other)->origin, offers[i].origin)) {
            DR_TRY(warn_of_merging(source, *other, &offers[i], name, err));
            *other = NULL;
        }
        dr_source_split *split = &source->splits.items[first + split_of[i]];
        split->labelled |= offers[i].labelled;
        split->has_no_word = !dr_offer_meaning(&offers[i])[0];
        source->is_usual |= offers[i].is_usual && offers[i].labelled;
    }
    for (size_t i = 0; i < names->list.count; i++)
        groups[i] = (dr_items){.items = (const void **)dr_arena_alloc(arena, groups[i].count, sizeof(void *))};
    DR_TRY(dr_arena_status(arena, err));
    for (size_t i = 0; i < count; i++) groups[split_of[i]].items[groups[split_of[i]].count++] = offers[i].item;
    return DR_OK;
}

dr_status dr_add_offered_splits(dr_source *source, dr_offer *offers, size_t count, dr_error *err) {
    dr_names meanings = {0}, names = {0};
    dr_status st = weigh(offers, &count, &meanings, err);
    if (st == DR_OK) st = group(source, offers, count, &names, err);
    dr_names_free(&meanings);
    dr_names_free(&names);
    return st;
}

dr_offer dr_offer_of_folder(dr_source *source, const char *path, dr_split_mark mark) {
    dr_arena *arena = &source->inventory->arena;
    dr_offer offer = {.origin = path, .depth = dr_path_depth(path), .labelled = true};
    if (!mark.end) return offer;
    offer.name = dr_arena_strndup(arena, path + mark.start, mark.end - mark.start);
    offer.origin = dr_arena_strndup(arena, path, mark.end);
    offer.fork = dr_arena_strndup(arena, path, mark.start - (mark.start > 0));
    return offer;
}

dr_offer dr_offer_of_file(dr_source *source, const char *file) {
    const char *folder = dr_arena_strdup(&source->inventory->arena, dr_folder_of(file).text);
    const char *word = dr_label_split_word(dr_path_name(file));
    dr_offer offer = dr_offer_of_folder(source, folder, dr_split_mark_of(folder));
    offer.item = offer.origin = dr_arena_strdup(&source->arena, file);
    offer.depth++;
    if (word[0]) offer.name = word;
    if (word[0]) offer.fork = folder;
    return offer;
}

dr_status dr_load_set_files(dr_source *source, dr_source_split *split, dr_set_file_reader read, dr_error *err) {
    const dr_items *files = split->location;
    for (size_t i = 0; i < files->count; i++) {
        size_t first = split->frames.count;
        dr_use_file(source, files->items[i]);
        DR_TRY(read(source, split, files->items[i], err));
        DR_TRY(dr_locate_pictures(source, split, first, files->items[i], err));
    }
    return files->count > 1 ? dr_refuse_shared_pictures(source, split, err) : DR_OK;
}
