/* Pairs each claimed folder of labels with its pictures. */
#include "source/pairs.h"

#include <strings.h>

#include "source/locate.h"

typedef struct {
    dr_source *source;
    const dr_pair_rules *rules;
    const char *images; /* The setting, or NULL. */
    bool takes_unknown; /* The user chose the format, and no file looks like it: their faults will say why. */
    DR_LIST(dr_pair) pairs;
} pairing;

/* The last part of a path that has one of the format's names for labels. */
typedef struct {
    const char *home, *below; /* The path before and after it; NULL if there is none. */
    size_t rank;
} label_part;

static label_part label_part_of(const pairing *p, const char *path) {
    label_part found = {0};
    for (size_t start = 0, end; path[start]; start = end + (path[end] == '/')) {
        end = start + strcspn(path + start, "/");
        for (const char *const *name = p->rules->label_names; *name; name++) {
            if (strlen(*name) != end - start || strncasecmp(path + start, *name, end - start) != 0) continue;
            found = (label_part){.home = dr_arena_strndup(&p->source->inventory->arena, path, start - (start > 0)),
                                 .below = dr_path_after(path, end),
                                 .rank = (size_t)(name - p->rules->label_names)};
        }
    }
    return found;
}

static void add_pair(pairing *p, dr_pair pair) {
    dr_pair *slot = DR_PUSH(&p->pairs);
    if (slot) *slot = pair;
    p->source->arena.failed |= !slot;
}

static bool share_a_stem(dr_inventory *inventory, const dr_pair *pair) {
    for (size_t i = 0; pair->pictures.holds->picture_count && i < pair->files.count; i++)
        if (dr_find_stem(pair->pictures, pair->files.names[i], NULL).file != DR_NO_FILE ||
            dr_find_stem_nocase(inventory, pair->pictures, pair->files.names[i], NULL).file != DR_NO_FILE)
            return true;
    return false;
}

/* ---- By the format's names */

/* Keeps the first candidate in which stems agree, and until then the first that may do without. */
typedef struct {
    dr_pair pair;
    int merit;
} choice;

enum { NO_FOLDER, NO_PICTURES, OTHER_STEMS, SAME_STEMS };

static void consider(const pairing *p, dr_pair pair, bool may_be_empty, choice *best) {
    if (best->merit == SAME_STEMS) return;
    int merit = share_a_stem(p->source->inventory, &pair) ? SAME_STEMS
                : pair.pictures.holds->picture_count      ? OTHER_STEMS
                : may_be_empty                            ? NO_PICTURES
                                                          : NO_FOLDER;
    if (pair.how == DR_BESIDE && merit != SAME_STEMS && !p->rules->names_pictures) return;
    if (merit > best->merit) *best = (choice){.pair = pair, .merit = merit};
}

static choice pair_by_names(const pairing *p, dr_pair pair) {
    dr_inventory *inventory = p->source->inventory;
    const dr_pair_rules *rules = p->rules;
    label_part part = label_part_of(p, pair.labels.path);
    bool is_known = pair.claim->format || p->takes_unknown;
    choice best = {0};
    pair.name_rank = part.rank;
    for (const char *const *name = rules->picture_names; part.home && *name; name++) {
        /* Files that the format does not know for its own need both of its most telling names. */
        if (!is_known && (part.rank > 0 || name > rules->picture_names)) break;
        dr_folder top = dr_inventory_subfolder(inventory, part.home, *name);
        pair.how = DR_BY_NAME;
        pair.home = part.home;
        pair.prefix = part.below;
        pair.pictures = part.below[0] ? dr_inventory_subfolder(inventory, top.path, part.below) : top;
        /* A subfolder whose fellows have their pictures still counts, so that its files are reported. */
        dr_folder above = dr_inventory_folder(inventory, dr_folder_of(pair.pictures.path).text);
        bool has_fellows =
            part.below[0] && above.holds->folders.count && !dr_split_mark_of(dr_path_name(part.below)).end;
        consider(p, pair, has_fellows || (rules->names_pictures && top.holds->exists && !part.below[0]), &best);
    }
    pair.how = DR_BESIDE;
    pair.home = pair.labels.path;
    pair.prefix = "";
    for (const char *const *name = rules->picture_names; is_known && rules->names_pictures && *name; name++) {
        pair.pictures = dr_inventory_subfolder(inventory, pair.home, *name);
        if (!part.home) consider(p, pair, false, &best);
    }
    pair.pictures = pair.labels;
    if (is_known || (rules->has_backgrounds && rules->beside_depth >= 0)) consider(p, pair, false, &best);
    if (!is_known || !rules->names_pictures || !part.home) return best;
    pair.how = DR_BY_NAME;
    pair.home = part.home;
    pair.prefix = part.below;
    pair.pictures = dr_inventory_folder(inventory, dr_path_join(part.home, part.below).text);
    consider(p, pair, false, &best);
    return best;
}

/* ---- By stems */

static void deal_files(pairing *p, dr_pair whole, const dr_found *found, int64_t standing, dr_names *folders) {
    dr_arena *arena = &p->source->inventory->arena;
    size_t first = p->pairs.count;
    uint32_t *pair_of = dr_arena_alloc(arena, whole.files.count, sizeof *pair_of);
    for (size_t i = 0; pair_of && i < whole.files.count; i++) {
        if (found[i].standing < standing) continue; /* It has no picture, and goes to the first pair. */
        arena->failed |= dr_names_add(folders, found[i].folder.path, &pair_of[i], NULL) != DR_OK;
        if (first + pair_of[i] < p->pairs.count) continue;
        dr_pair pair = whole;
        pair.pictures = found[i].folder;
        pair.files = (dr_listing){0};
        add_pair(p, pair);
    }
    if (!pair_of || arena->failed || p->source->arena.failed) return;
    dr_pair *pairs = p->pairs.items + first;
    for (size_t i = 0; i < whole.files.count; i++) pairs[pair_of[i]].files.count++;
    for (size_t i = 0; i < folders->list.count; i++)
        pairs[i].files =
            (dr_listing){.names = (const char **)dr_arena_alloc(arena, pairs[i].files.count, sizeof(char *))};
    for (size_t i = 0; !arena->failed && i < whole.files.count; i++)
        pairs[pair_of[i]].files.names[pairs[pair_of[i]].files.count++] = whole.files.names[i];
}

static bool pair_by_stems(pairing *p, dr_pair pair) {
    dr_source *source = p->source;
    const char *home = label_part_of(p, pair.labels.path).home;
    if (!home) home = dr_arena_strdup(&source->inventory->arena, dr_folder_of(pair.labels.path).text);
    dr_search search = {.source = source,
                        .home = p->images ? p->images : home,
                        .scope = p->images ? p->images : "",
                        .meaning = dr_split_mark_of(pair.labels.path).meaning,
                        .usual = {.names = &p->images, .count = p->images != NULL},
                        .usual_name = p->rules->picture_names[0]};
    dr_found *found = calloc(pair.files.count, sizeof *found);
    source->arena.failed |= !found;
    int64_t standing = 0;
    for (size_t i = 0; found && i < pair.files.count; i++) {
        found[i] = dr_search_picture(&search, dr_path_join(pair.labels.path, pair.files.names[i]).text);
        /* Splits often number their frames alike. */
        if (found[i].is_borrowed) found[i] = (dr_found){0};
        /* Two pictures of one stem in one folder are a matter for that frame alone. */
        if (found[i].rival && dr_streq(dr_folder_of(found[i].rival).text, found[i].folder.path)) found[i].rival = NULL;
        standing = DR_MAX(standing, found[i].standing);
    }
    for (size_t i = 0; standing && !pair.problem && i < pair.files.count; i++) {
        if (found[i].standing < standing || !found[i].rival) continue;
        dr_path file = dr_path_join(pair.labels.path, pair.files.names[i]);
        pair.problem = dr_search_tie(&search, file.text, dr_path_stem(pair.files.names[i]).text, found[i]);
    }
    pair.how = DR_BY_STEM;
    pair.home = home;
    pair.prefix = "";
    dr_names folders = {0};
    if (standing) deal_files(p, pair, found, standing, &folders);
    dr_names_free(&folders);
    free(found);
    return standing > 0;
}

/* ---- Both */

static dr_pair pair_of_claim(const pairing *p, const dr_claim *claim) {
    dr_inventory *inventory = p->source->inventory;
    return (dr_pair){.labels = claim->folder,
                     .pictures = {.path = "", .holds = &inventory->nothing},
                     .files = dr_inventory_files(inventory, claim->folder, claim->ending),
                     .how = DR_BY_STEM,
                     .home = claim->folder.path,
                     .prefix = "",
                     .claim = claim};
}

static void add_without_pictures(pairing *p, const dr_claim *claim) {
    dr_pair pair = pair_of_claim(p, claim);
    pair.problem = dr_arena_printf(&p->source->arena,
                                   "%s: no picture below %s has the name of this label file or "
                                   "of its like; " DR_IMAGES_SETTLES,
                                   dr_source_path(p->source, claim->file).text,
                                   dr_source_path(p->source, p->images ? p->images : "").text);
    add_pair(p, pair);
}

static void pair_claim(pairing *p, const dr_claim *claim) {
    dr_pair pair = pair_of_claim(p, claim);
    choice named = pair_by_names(p, pair);
    bool is_known = claim->format || p->takes_unknown;
    bool is_as_set = !p->images || (named.merit && dr_path_within(named.pair.pictures.path, p->images));
    /* labels/day has no other pictures than those of images/day. */
    bool is_subfolder = named.merit && named.pair.prefix[0] && !dr_split_mark_of(named.pair.prefix).end;
    bool has_stated_names = p->rules->names_pictures && named.merit == OTHER_STEMS && named.pair.how == DR_BY_NAME;
    bool is_settled = is_as_set && (named.merit == SAME_STEMS || is_subfolder || has_stated_names);
    if (!is_settled && (is_known || named.merit) && pair_by_stems(p, pair)) return;
    if (named.merit && is_as_set) add_pair(p, named.pair);
}

/* Pictures that have labels of their own are not those of other labels that happen to have their names. */
static dr_status drop_second_labels(pairing *p, dr_names *labelled, dr_error *err) {
    uint32_t number;
    size_t kept = 0;
    for (int how = DR_BY_NAME; how <= DR_BY_STEM; how++) {
        DR_EACH_OF(pair, p->pairs.items, p->pairs.count) {
            if ((int)pair->how != how || !pair->pictures.holds->picture_count) continue;
            size_t known = labelled->list.count;
            DR_TRY(dr_names_add_bytes(labelled, dr_bytes_of(pair->pictures.path), sizeof(dr_pair *), &number, err));
            dr_pair **first = (dr_pair **)dr_name_value(labelled->list.items[number]);
            if (number == known)
                *first = pair;
            else if ((*first)->how == DR_BY_STEM)
                pair->shares_pictures = (*first)->shares_pictures = true;
            else if (pair->how != DR_BY_NAME || pair->name_rank >= (*first)->name_rank)
                pair->claim = NULL;
            else {
                (*first)->claim = NULL;
                *first = pair;
            }
        }
    }
    for (size_t i = 0; i < p->pairs.count; i++)
        if (p->pairs.items[i].claim) p->pairs.items[kept++] = p->pairs.items[i];
    p->pairs.count = kept;
    return DR_OK;
}

static dr_status finish(pairing *p, dr_status st, dr_pairs *out, dr_error *err) {
    dr_inventory *inventory = p->source->inventory;
    out->items = dr_arena_copy(&inventory->arena, p->pairs.items, p->pairs.count, sizeof(dr_pair));
    out->count = out->items ? p->pairs.count : 0;
    free(p->pairs.items);
    return st == DR_OK ? dr_source_status(p->source, err) : st;
}

static bool may_be_own(const dr_source *source, const dr_claim *claim) {
    return claim->is_folder && !source->entry &&
           (claim->format == source->format || (!claim->kind && dr_streq(claim->ending, source->format->ending)));
}

dr_status dr_find_pairs(dr_source *source, const dr_pair_rules *rules, dr_pairs *out, dr_error *err) {
    pairing p = {.source = source, .rules = rules, .images = source->options.images};
    const dr_claim *end = source->claims + source->claim_count;
    bool has_own = dr_has_own_claim(source);
    p.takes_unknown = source->is_named && !has_own;
    /* Empty files fit any format, so they go with the one that the rest have. */
    if (!source->is_named && !has_own && dr_has_claimed_folder(source)) end = source->claims;
    dr_status st = DR_OK;
    for (const dr_claim *claim = source->claims; st == DR_OK && claim < end; claim++) {
        if (may_be_own(source, claim)) pair_claim(&p, claim);
        st = dr_poll_check(source->options.poll, err);
    }
    dr_names labelled = {0};
    if (st == DR_OK) st = drop_second_labels(&p, &labelled, err);
    dr_names_free(&labelled);
    source->lacks_pictures = p.pairs.count == 0;
    for (const dr_claim *claim = source->claims; source->lacks_pictures && claim < end; claim++)
        if (claim->format == source->format) add_without_pictures(&p, claim);
    return finish(&p, st, out, err);
}

/* A folder comes right before its subfolders. */
static int in_tree_order(const void *first, const void *second) {
    const dr_pair *a = first, *b = second;
    const uint8_t *x = (const uint8_t *)a->pictures.path, *y = (const uint8_t *)b->pictures.path;
    for (; *x && *x == *y; x++) y++;
    if (*x == *y) return strcmp(a->labels.path, b->labels.path);
    return (*x == '/' ? 1 : *x) - (*y == '/' ? 1 : *y);
}

dr_status dr_pairs_to_load(dr_source *source, dr_source_split *split, const dr_pair_rules *rules, dr_items offered,
                           dr_pairs *out, dr_error *err) {
    pairing p = {.source = source, .rules = rules, .images = split->images};
    const dr_claim *last = NULL;
    for (size_t i = 0; i < offered.count; i++) {
        const dr_pair *pair = offered.items[i];
        size_t first = p.pairs.count;
        if (!split->images || (pair->how != DR_BY_STEM && dr_path_within(pair->pictures.path, split->images)))
            add_pair(&p, *pair);
        else if (pair->claim && pair->claim != last && !pair_by_stems(&p, pair_of_claim(&p, pair->claim)))
            add_without_pictures(&p, pair->claim);
        /* The setting may well name one folder for several splits. */
        for (; split->images && first < p.pairs.count; first++)
            p.pairs.items[first].shares_pictures = pair->shares_pictures || pair->problem;
        last = pair->claim;
    }
    if (p.pairs.count) qsort(p.pairs.items, p.pairs.count, sizeof(dr_pair), in_tree_order);
    for (size_t i = 0; i < p.pairs.count && !split->problem; i++) split->problem = p.pairs.items[i].problem;
    return finish(&p, DR_OK, out, err);
}
