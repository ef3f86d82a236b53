/* Makes splits of the subsets that files name. */
#include "source/formats/subsets.h"

#include "source/claims.h"
#include "source/format.h"
#include "source/offers.h"

/* A file is read once for each subset. */
enum { MOST_SUBSETS = 100 };

dr_status dr_subsets_add(dr_names *subsets, const char *subset, dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add(subsets, subset, &number, err));
    if (number == MOST_SUBSETS) return dr_fail(err, DR_ERR_DATA, "the images have more than %d subsets", MOST_SUBSETS);
    if (number > 0 && dr_names_find(subsets, "", &number))
        return dr_fail(err, DR_ERR_DATA, "some images have a `subset` and some have none, so their split is unknown");
    return DR_OK;
}

typedef DR_LIST(dr_offer) offer_list;

/* Subsets are splits, whatever they are called. But a lone one such as CVAT's "default" says less than train.xml. */
static bool names_splits(const dr_names *subsets, const dr_offer *whole) {
    if (subsets->list.count != 1) return subsets->list.count > 1;
    const char *only = subsets->list.items[0];
    bool path_has_word = whole->name && dr_label_split_word(whole->name)[0];
    return only[0] && (dr_label_split_word(only)[0] || !path_has_word);
}

static dr_status offer_file(dr_source *source, const char *file, dr_subset_lister list, offer_list *offers,
                            dr_error *err) {
    dr_names subsets = {0};
    dr_offer whole = dr_offer_of_file(source, file);
    dr_status st = list(source, file, &subsets, err);
    bool is_parted = st == DR_OK && names_splits(&subsets, &whole);
    /* Another format may yet be chosen. If not, the fault comes up again when the file is loaded. */
    if (st == DR_ERR_DATA) st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < (is_parted ? subsets.list.count : 1); i++) {
        dr_offer *offer = DR_PUSH(offers);
        if (offer) *offer = whole;
        if (offer && is_parted) {
            offer->name = dr_arena_strdup(&source->arena, subsets.list.items[i]);
            offer->fork = dr_arena_strdup(&source->arena, dr_folder_of(file).text);
            offer->is_usual = subsets.list.count > 1;
        }
        st = offer ? DR_OK : dr_fail_nomem(err);
    }
    dr_names_free(&subsets);
    return st;
}

dr_status dr_find_subset_splits(dr_source *source, dr_subset_lister list, dr_error *err) {
    offer_list offers = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < source->claim_count; i++)
        if (source->claims[i].format == source->format)
            st = offer_file(source, source->claims[i].file, list, &offers, err);
    if (st == DR_OK && offers.count) st = dr_add_offered_splits(source, offers.items, offers.count, err);
    free(offers.items);
    return st;
}

dr_status dr_subset_of_split(dr_source *source, const dr_source_split *split, const char *file, dr_subset_lister list,
                             const char **subset, dr_error *err) {
    dr_names subsets = {0};
    dr_status st = list(source, file, &subsets, err);
    *subset = subsets.list.count > 1 ? split->name : NULL;
    dr_names_free(&subsets);
    return st;
}
