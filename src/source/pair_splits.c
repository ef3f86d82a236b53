/* Names the split of each pair by the folders on its way. */
#include "source/pairs.h"

#include "source/forks.h"

/* An anchor is the folder of labels that stands for a split, or for one part of it. Its subfolders go with it. */
typedef struct {
    dr_source *source;
    const dr_pair_rules *rules;
    dr_pairs pairs;
    dr_names anchors; /* Each with its dr_offer. */
    dr_names paired;  /* The folders of pictures. */
    dr_names filled;  /* Those of them whose subfolders have been looked through. */
    dr_names forks;
    bool has_warned;
    size_t usual_level;
    DR_LIST(dr_offer) offers;
} namer;

static const char *part_of(namer *n, const char *path, size_t start, size_t end) {
    return dr_arena_strndup(&n->source->inventory->arena, path + start, end - start);
}

static const dr_offer *offer_at(const namer *n, const char *path, size_t length) {
    return dr_names_value_of(&n->anchors, (dr_bytes){(const uint8_t *)path, length});
}

static dr_split_mark mark_of(const namer *n, const dr_pair *pair, const char *path) {
    size_t inside = pair->how == DR_BY_NAME ? strlen(pair->labels.path) - strlen(pair->prefix) : SIZE_MAX;
    return dr_telling_mark(&n->forks, path, inside);
}

static dr_status warn_of_idle_word(namer *n, const dr_pair *pair, dr_offer offer, dr_error *err) {
    dr_split_mark last = dr_split_mark_of(pair->labels.path);
    const char *meaning = dr_offer_meaning(&offer);
    if (n->has_warned || !last.end || (meaning[0] && !last.is_plain) || dr_streq(last.meaning, meaning) ||
        pair->how == DR_BY_STEM)
        return DR_OK;
    n->has_warned = true;
    dr_path text = dr_path_format("%.*s/ is taken for a class or the like, and not for a split of its own",
                                  (int)last.end, pair->labels.path);
    return dr_source_warn(n->source, text.text, err);
}

/* How much of the labels' path is the anchor's. */
static size_t anchor_length(const namer *n, const dr_pair *pair) {
    const char *path = pair->labels.path;
    size_t length = strlen(path), word_end = mark_of(n, pair, path).end;
    if (pair->how == DR_BY_NAME) {
        size_t below = strlen(pair->prefix), name_end = length - below - (below > 0);
        if (word_end > name_end) return word_end;
        bool is_split = n->rules->subfolders_are_splits && below && !pair->home[0] && !offer_at(n, path, name_end);
        return is_split ? name_end + 1 + strcspn(pair->prefix, "/") : name_end;
    }
    if (pair->how == DR_BY_STEM) return length;
    for (size_t end = word_end; end < length; end += 1 + strcspn(path + end + 1, "/"))
        if (offer_at(n, path, end)) return end;
    return length;
}

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && !dr_equal_nocase(name, *names)) names++;
    return *names != NULL;
}

enum { IN_ROOT, IN_SUBFOLDER, ELSEWHERE };

/* The usual form has at most a split's folder above it. */
static size_t level_of(const dr_pair_rules *rules, const dr_pair *pair, const char *anchor_path) {
    size_t depth = dr_path_depth(pair->how == DR_BY_NAME ? pair->home : anchor_path);
    if (pair->how == DR_BESIDE) return (int)depth <= rules->beside_depth ? DR_MIN(depth, IN_SUBFOLDER) : ELSEWHERE;
    if (pair->how == DR_BY_STEM) return ELSEWHERE;
    if (depth == 0 || (rules->kit && dr_streq(dr_folder_of(pair->home).text, rules->kit))) return IN_ROOT;
    /* With x/labels/train, x is a set of its own, as a converted copy is. */
    bool may_hold_splits = rules->subfolders_are_splits && !dr_split_mark_of(pair->home).end;
    if (dr_path_depth(may_hold_splits ? pair->labels.path : anchor_path) > depth + 1) return ELSEWHERE;
    return depth == 1 ? IN_SUBFOLDER : ELSEWHERE;
}

static dr_offer offer_of(namer *n, const dr_pair *pair, const char *anchor_path) {
    const dr_pair_rules *rules = n->rules;
    dr_split_mark own = mark_of(n, pair, anchor_path), theirs = dr_split_mark_of(pair->pictures.path);
    dr_offer offer = dr_offer_of_folder(n->source, anchor_path, own);
    offer.labelled = pair->labels.holds->exists;
    offer.is_usual = level_of(rules, pair, anchor_path) <= (offer.labelled ? n->usual_level : IN_SUBFOLDER);
    bool theirs_tells_more =
        theirs.end && (!own.end || (theirs.is_plain && !own.is_plain) ||
                       (theirs.is_plain && own.end <= strlen(pair->home) && theirs.end > strlen(pair->home)));
    if (pair->how == DR_BY_STEM && theirs_tells_more) {
        offer.name = part_of(n, pair->pictures.path, theirs.start, theirs.end);
        offer.fork = NULL;
    } else if (!own.end && offer.is_usual) {
        const char *name = dr_path_name(anchor_path);
        if (pair->how == DR_BY_NAME && is_one_of(name, rules->label_names)) name = dr_path_name(pair->home);
        if (name[0] && !dr_equal_nocase(name, "images")) offer.name = name;
    }
    return offer;
}

static dr_status add_offer(namer *n, dr_offer offer, const dr_pair *pair, dr_error *err) {
    dr_offer *slot = DR_PUSH(&n->offers);
    if (!slot) return dr_fail_nomem(err);
    *slot = offer;
    slot->item = pair;
    return DR_OK;
}

/* Subfolders of pictures that have no labels belong to the split too, unless a word says otherwise. */
static dr_status add_bare_subfolders(namer *n, const dr_pair *pair, dr_offer offer, dr_error *err) {
    dr_inventory *inventory = n->source->inventory;
    size_t below = strlen(pair->prefix), whole = strlen(pair->pictures.path), known = n->filled.list.count;
    if (pair->how == DR_BY_STEM || !pair->claim || below > whole) return DR_OK;
    if (!n->rules->has_backgrounds && (!below || pair->how == DR_BESIDE)) return DR_OK;
    const char *top = part_of(n, pair->pictures.path, 0, whole - below - (below > 0 && whole > below));
    uint32_t number;
    DR_TRY(dr_names_add(&n->filled, top, &number, err));
    /* Other folders beside loose files, as in a project's root, are no part of a set without a list of classes. */
    if (number < known || (pair->how == DR_BESIDE && !offer.is_usual)) return DR_OK;
    dr_tree tree = dr_inventory_tree(inventory, top);
    DR_EACH_OF(folder, tree.folders, tree.count) {
        const char *prefix = dr_path_after(folder->path, strlen(top));
        if (dr_names_find(&n->paired, folder->path, &number) || (!offer.fork && dr_split_mark_of(prefix).end)) continue;
        if (!folder->holds->picture_count && !folder->holds->is_denied) continue;
        dr_pair bare = {.labels = {.path = "", .holds = &inventory->nothing},
                        .pictures = *folder,
                        .home = pair->home,
                        .prefix = prefix};
        DR_TRY(add_offer(n, offer, dr_arena_copy(&inventory->arena, &bare, 1, sizeof bare), err));
    }
    return DR_OK;
}

static dr_status offer_pair(namer *n, dr_pair *pair, dr_error *err) {
    const char *path = pair->labels.path;
    if (pair->listed.lists) {
        dr_offer offer = offer_of(n, pair, pair->home);
        offer.name = pair->listed.name;
        offer.fork = NULL;
        offer.labelled = pair->listed.labelled;
        return add_offer(n, offer, pair, err);
    }
    size_t length = anchor_length(n, pair);
    const dr_offer *known = pair->how == DR_BY_STEM ? NULL : offer_at(n, path, length);
    dr_offer offer = known ? *known : offer_of(n, pair, part_of(n, path, 0, length));
    pair->prefix = dr_path_after(path, length);
    if (!known && pair->how != DR_BY_STEM) {
        uint32_t number;
        DR_TRY(dr_names_add_bytes(&n->anchors, (dr_bytes){(const uint8_t *)path, length}, sizeof offer, &number, err));
        *(dr_offer *)dr_name_value(n->anchors.list.items[number]) = offer;
    }
    DR_TRY(warn_of_idle_word(n, pair, offer, err));
    DR_TRY(add_offer(n, offer, pair, err));
    return add_bare_subfolders(n, pair, offer, err);
}

static dr_status offer_all(namer *n, dr_error *err) {
    DR_EACH_OF(pair, n->pairs.items, n->pairs.count) {
        DR_TRY(dr_names_add(&n->paired, pair->pictures.path, &(uint32_t){0}, err));
        DR_TRY(dr_forks_add(&n->forks, pair->labels.path, err));
        /* Beside a set in the root, others are copies more often than not. YOLO's loose files go on in subfolders. */
        bool is_whole = pair->labels.holds->exists && !(pair->how == DR_BESIDE && n->rules->has_backgrounds);
        if (is_whole && level_of(n->rules, pair, pair->labels.path) == IN_ROOT) n->usual_level = IN_ROOT;
    }
    for (size_t i = 0; i < n->pairs.count; i++) DR_TRY(offer_pair(n, &n->pairs.items[i], err));
    DR_TRY(dr_source_status(n->source, err));
    return dr_add_offered_splits(n->source, n->offers.items, n->offers.count, err);
}

dr_status dr_add_pair_splits(dr_source *source, const dr_pair_rules *rules, dr_pairs pairs, dr_error *err) {
    namer n = {.source = source, .rules = rules, .pairs = pairs, .usual_level = IN_SUBFOLDER};
    dr_status st = pairs.count ? offer_all(&n, err) : DR_OK;
    dr_names_free(&n.anchors);
    dr_names_free(&n.paired);
    dr_names_free(&n.filled);
    dr_names_free(&n.forks);
    free(n.offers.items);
    return st;
}

dr_status dr_find_pair_splits(dr_source *source, const dr_pair_rules *rules, dr_error *err) {
    dr_pairs pairs;
    DR_TRY(dr_find_pairs(source, rules, &pairs, err));
    return dr_add_pair_splits(source, rules, pairs, err);
}
