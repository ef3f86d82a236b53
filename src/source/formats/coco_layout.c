/* Chooses among a dataset's COCO files, and names their splits. */
#include "source/formats/coco.h"

#include "source/claims.h"

#define INSTANCES "instances_"

bool dr_coco_claims(const char *start) {
    enum { SURELY_WHOLE = 8 << 10 };
    if (start[strspn(start, " \t\r\n")] != '{') return false;
    /* Label Studio's notes.json has only categories. In a long file, the images may come later. */
    if (strlen(start) < SURELY_WHOLE && !dr_text_has(start, (const char *[]){"\"images\":", NULL})) return false;
    return dr_text_has(start, (const char *[]){"\"images\":[{", "\"annotations\":[{", "\"categories\":[{", NULL});
}

bool dr_coco_claims_name(const char *name) {
    return dr_starts_with(name, INSTANCES) || dr_ends_with_nocase(name, ".coco.json");
}

/* COCO's own folder has these too, for the same images. */
static bool is_other_task(const char *name) {
    static const char *const tasks[] = {"captions_", "person_keypoints_", "image_info_", "stuff_", "panoptic_"};
    for (size_t i = 0; i < DR_COUNT(tasks); i++) {
        const char *found = strstr(name, tasks[i]);
        if (found && (found == name || found[-1] == '_')) return true;
    }
    return false;
}

/* The usual files are those in annotations/, else those in the root, else those one folder down. */
enum { IN_ANNOTATIONS, IN_ROOT, IN_SUBFOLDER, ELSEWHERE };

static int level_of(const dr_claim *claim) {
    const char *folder = claim->folder.path;
    if (dr_equal_nocase(folder, "annotations")) return IN_ANNOTATIONS;
    return !folder[0] ? IN_ROOT : dr_path_depth(folder) == 1 ? IN_SUBFOLDER : ELSEWHERE;
}

static const char *own_name(dr_source *source, const char *file) {
    const char *stem = dr_source_stem(source, dr_path_name(file));
    return dr_starts_with(stem, INSTANCES) ? stem + strlen(INSTANCES) : stem;
}

static const char *usual_name(dr_source *source, const dr_claim *claim, bool is_alone) {
    const char *name = own_name(source, claim->file);
    bool names_a_split = strstr(name, "train") || strstr(name, "val") || strstr(name, "test");
    if (!is_alone || names_a_split || dr_starts_with(dr_path_name(claim->file), INSTANCES)) return name;
    return level_of(claim) == IN_SUBFOLDER ? claim->folder.path : NULL;
}

static dr_offer other_offer(dr_source *source, const char *file) {
    dr_offer offer = dr_offer_of_file(source, file);
    const char *name = own_name(source, file);
    if (dr_label_split_word(name)[0] || (!offer.name && dr_starts_with(dr_path_name(file), INSTANCES)))
        offer.name = name;
    return offer;
}

/* `claims` are those of one folder. */
static size_t offer_folder(dr_source *source, const dr_claim *claims, size_t count, bool is_usual, dr_offer *offers) {
    size_t own = 0, instances = 0, offered = 0;
    for (size_t i = 0; i < count; i++) {
        own += claims[i].format == source->format;
        instances += claims[i].format == source->format && dr_starts_with(dr_path_name(claims[i].file), INSTANCES);
    }
    DR_EACH_OF(claim, claims, count) {
        const char *name = dr_path_name(claim->file);
        bool is_second = instances && !dr_starts_with(name, INSTANCES);
        if (claim->format != source->format) continue;
        if (is_second && is_other_task(name)) {
            dr_use_file(source, claim->file); /* So that no warning names it. */
            continue;
        }
        dr_offer *offer = &offers[offered++];
        *offer = other_offer(source, claim->file);
        offer->depth += is_second;
        offer->is_usual = is_usual && !is_second;
        if (offer->is_usual) offer->name = usual_name(source, claim, own == 1);
    }
    return offered;
}

/* Names that files in different folders share, as train/ and val/ may do with instances_default.json, part nothing. */
static dr_status rename_if_shared(dr_source *source, dr_offer *offers, size_t count, dr_error *err) {
    dr_names names = {0};
    size_t usual = 0;
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < count; i++) {
        if (!offers[i].is_usual || !offers[i].name) continue;
        usual++;
        st = dr_names_add(&names, offers[i].name, &(uint32_t){0}, err);
    }
    for (size_t i = 0; names.list.count < usual && i < count; i++) {
        if (!offers[i].is_usual) continue;
        const char *folder = dr_arena_strdup(&source->arena, dr_folder_of(offers[i].item).text);
        bool has_own_word = dr_label_split_word(dr_path_name(offers[i].item))[0];
        offers[i].name = has_own_word                     ? own_name(source, offers[i].item)
                         : dr_label_split_word(folder)[0] ? folder
                                                          : NULL;
    }
    dr_names_free(&names);
    return st;
}

dr_status dr_coco_find_splits(dr_source *source, dr_error *err) {
    const dr_claim *claims = source->claims;
    dr_offer *offers = dr_arena_alloc(&source->inventory->arena, source->claim_count, sizeof *offers);
    if (!offers) return dr_fail_nomem(err);
    int level = IN_SUBFOLDER;
    for (size_t i = 0; i < source->claim_count; i++)
        if (claims[i].format == source->format) level = DR_MIN(level, level_of(&claims[i]));
    size_t count = 0;
    for (size_t first = 0, end = 0; first < source->claim_count; first = end) {
        while (end < source->claim_count && claims[end].folder.path == claims[first].folder.path) end++;
        count += offer_folder(source, claims + first, end - first, level_of(&claims[first]) == level, offers + count);
    }
    DR_TRY(rename_if_shared(source, offers, count, err));
    return dr_add_offered_splits(source, offers, count, err);
}
