/* Keeps the ids of a split's frames apart. */
#include "source/format.h"

typedef struct {
    const char *image; /* Of the first frame that has the id. */
    bool is_shared;
} id_use;

/* The length of the folder that holds all of the split's images, with its slash. */
static size_t common_folder_length(const dr_source_split *split) {
    const char *first = split->frames.items[0].image;
    size_t length = (size_t)(dr_path_name(first) - first);
    for (size_t i = 1; i < split->frames.count; i++)
        while (length > 0 && (first[length - 1] != '/' || strncmp(first, split->frames.items[i].image, length) != 0))
            length--;
    return length;
}

static dr_status rename_shared(dr_source *source, dr_source_split *split, bool with_ending, dr_names *ids, id_use *uses,
                               bool *any_shared, dr_error *err) {
    dr_source_frame *frames = split->frames.items;
    uint32_t number;
    for (size_t i = 0; i < split->frames.count; i++) {
        DR_TRY(dr_names_add(ids, frames[i].id, &number, err));
        if (!uses[number].image) uses[number].image = frames[i].image;
        uses[number].is_shared |= !dr_streq(uses[number].image, frames[i].image);
        *any_shared |= uses[number].is_shared;
    }
    if (!*any_shared) return DR_OK;
    size_t skipped = common_folder_length(split);
    for (size_t i = 0; i < split->frames.count; i++) {
        if (!dr_names_find(ids, frames[i].id, &number) || !uses[number].is_shared) continue;
        frames[i].id = with_ending ? frames[i].image + skipped : dr_source_stem(source, frames[i].image + skipped);
    }
    return DR_OK;
}

/* Most formats list their frames by name, which shows at no cost in memory that no id comes twice. */
static bool ids_ascend(const dr_source_split *split) {
    for (size_t i = 1; i < split->frames.count; i++)
        if (strcmp(split->frames.items[i - 1].id, split->frames.items[i].id) >= 0) return false;
    return true;
}

dr_status dr_split_separate_ids(dr_source *source, dr_source_split *split, dr_error *err) {
    /* Records and supplied frames state their own ids. */
    if (!source->format->load_split || source->state || ids_ascend(split)) return DR_OK;
    id_use *uses = calloc(split->frames.count, sizeof *uses);
    dr_status st = uses ? DR_OK : dr_fail_nomem(err);
    bool any_shared = true;
    /* The folder mostly settles it. What is left, such as 1.jpg and 1.png, needs the ending too. */
    for (int round = 0; st == DR_OK && any_shared && round < 2; round++) {
        dr_names ids = {0};
        any_shared = false;
        memset(uses, 0, split->frames.count * sizeof *uses);
        st = rename_shared(source, split, round == 1, &ids, uses, &any_shared, err);
        dr_names_free(&ids);
    }
    free(uses);
    return st;
}
