/* Turns the report's statistics into findings, each with its wording and advice. */
#include "inspect/report/findings.h"

#include "base/words.h"
#include "frameset/splits.h"
#include "inspect/figures.h"

typedef struct {
    dr_stats *stats;
    dr_arena *arena;
    dr_findings *out;
} finder;

const char *dr_severity_name(dr_severity severity) {
    static const char *const names[DR_SEVERITY_COUNT] = {
        [DR_SEVERITY_PROBLEM] = "problem", [DR_SEVERITY_WARNING] = "warning", [DR_SEVERITY_NOTE] = "note"};
    return names[severity];
}

/* A finding that counts nothing is left out. */
static void add(finder *f, dr_finding finding) {
    dr_findings *out = f->out;
    if (finding.count == 0 || out->count == DR_COUNT(out->items)) return;
    finding.extent = dr_arena_strdup(f->arena, finding.extent);
    size_t at = out->count++;
    for (; at > 0 && out->items[at - 1].severity > finding.severity; at--) out->items[at] = out->items[at - 1];
    out->items[at] = finding;
}

/* Names the first few of many. Start from {.text = ""}. */
typedef struct {
    uint64_t count;
    const char *text;
} name_list;

static void list_name(finder *f, name_list *list, const char *name) {
    enum { MOST = 5 };
    if (++list->count <= MOST)
        list->text = dr_arena_printf(f->arena, "%s%s%s", list->text, list->count > 1 ? ", " : "", name);
    if (list->count == MOST + 1) list->text = dr_arena_printf(f->arena, "%s, ...", list->text);
}

static void check_issues(finder *f) {
    for (size_t i = 0; i < DR_ISSUE_COUNT; i++) {
        const dr_issue_kind *kind = &dr_issue_kinds[i];
        const dr_issue_stats *issue = &f->stats->issues[i];
        uint64_t frames = issue->frames.seen;
        const char *extent = kind->is_of_boxes ? dr_arena_printf(f->arena, "%s (%s) in %s", DR_BOXES(issue->boxes),
                                                                 dr_figure_percent(issue->boxes, f->stats->boxes).text,
                                                                 DR_FRAMES(frames))
                                               : dr_arena_printf(f->arena, "%s (%s)", DR_FRAMES(frames),
                                                                 dr_figure_percent(frames, f->stats->frames).text);
        add(f, (dr_finding){.key = kind->key,
                            .severity = kind->severity,
                            .count = kind->is_of_boxes ? issue->boxes : frames,
                            .title = kind->title,
                            .extent = extent,
                            .advice = kind->advice,
                            .section = kind->key,
                            .issue = issue});
    }
}

static void check_copies(finder *f, dr_likeness likeness) {
    static const struct {
        const char *section, *one, *many, *shared_key, *shared_title, *repeated_key, *repeated_title, *repeated_advice;
    } wordings[DR_LIKENESS_COUNT] = {
        [DR_IDENTICAL] = {.section = "identical",
                          .one = "image",
                          .many = "images",
                          .shared_key = "shared_image",
                          .shared_title = "Images in more than one split",
                          .repeated_key = "repeated_image",
                          .repeated_title = "Images repeated within a split",
                          .repeated_advice = "Each has the image of an earlier frame, and so weighs double."},
        [DR_NEAR_DUPLICATE] = {
            .section = "near",
            .one = "group",
            .many = "groups",
            .shared_key = "shared_near_duplicate",
            .shared_title = "Near-duplicates in more than one split",
            .repeated_key = "near_duplicate",
            .repeated_title = "Near-duplicates within a split",
            .repeated_advice =
                "Each looks like an earlier frame. The command detrec split keeps such frames together."}};
    const dr_copies *copies = &f->stats->copies[likeness];
    name_list splits = {.text = ""};
    DR_EACH_SPLIT(s, f->stats) {
        if (s->copies[likeness].shared) list_name(f, &splits, s->name);
    }
    dr_figure shared = dr_figure_of(copies->shared_images, wordings[likeness].one, wordings[likeness].many);
    add(f, (dr_finding){.key = wordings[likeness].shared_key,
                        .severity = DR_SEVERITY_PROBLEM,
                        .count = copies->shared_images,
                        .title = wordings[likeness].shared_title,
                        .extent = dr_arena_printf(f->arena, "%s, in %s", shared.text, splits.text),
                        .advice = "A model that is scored on images it was trained on looks better than it is.",
                        .section = wordings[likeness].section});
    add(f, (dr_finding){.key = wordings[likeness].repeated_key,
                        .severity = DR_SEVERITY_WARNING,
                        .count = copies->repeats,
                        .title = wordings[likeness].repeated_title,
                        .extent = DR_FRAMES(copies->repeats),
                        .advice = wordings[likeness].repeated_advice,
                        .section = wordings[likeness].section});
}

static void check_accounts(finder *f) {
    uint64_t boxes = 0, frames = 0, unmatched = 0;
    name_list differing = {.text = ""}, unfinished = {.text = ""}, empty = {.text = ""};
    DR_EACH_SPLIT(s, f->stats) {
        const dr_counts *accounts = &s->accounts;
        if (s->frames == 0) list_name(f, &empty, s->name);
        if (!s->has_accounts) continue;
        /* What the config asked to leave out is no surprise. */
        for (dr_drop drop = DR_DROP_REVERSED; drop < DR_DROP_COUNT; drop++)
            boxes += dr_counts_get(accounts, DR_DROPPED, dr_drop_name(drop));
        frames += dr_group_total(accounts, DR_FRAMES_DROPPED) -
                  dr_counts_get(accounts, DR_FRAMES_DROPPED, dr_drop_name(DR_DROP_EMPTY_FRAME));
        /* Splits cut from one source repeat these. */
        unmatched = DR_MAX(unmatched, dr_group_total(accounts, DR_UNMATCHED));
        if (accounts->totals[DR_FRAMES_WRITTEN] + s->unmade_frames != s->frames ||
            accounts->totals[DR_BOXES_WRITTEN] != s->boxes ||
            (dr_has_real_targets(s) && accounts->totals[DR_COLLISIONS] != s->collisions))
            list_name(f, &differing, s->name);
    }
    for (size_t i = 0; i < f->stats->collection.set->unfinished.count; i++)
        list_name(f, &unfinished, dr_path_name(f->stats->collection.set->unfinished.items[i]));
    add(f, (dr_finding){.key = "accounts_differ",
                        .severity = DR_SEVERITY_PROBLEM,
                        .count = differing.count,
                        .title = "Records that differ from detrec.json",
                        .extent = differing.text,
                        .advice = "The frames, boxes or collisions found are not those that the build counted.",
                        .section = "accounts"});
    add(f, (dr_finding){.key = "empty_split",
                        .severity = DR_SEVERITY_PROBLEM,
                        .count = empty.count,
                        .title = "Splits without records",
                        .extent = empty.text,
                        .advice = "There is nothing to train on or to score with.",
                        .section = "accounts"});
    add(f, (dr_finding){.key = "unfinished_build",
                        .severity = DR_SEVERITY_WARNING,
                        .count = unfinished.count,
                        .title = "Unfinished builds",
                        .extent = unfinished.text,
                        .advice = "They are left out of this report. Run the build again to finish them.",
                        .section = "accounts"});
    add(f, (dr_finding){.key = "dropped_frame",
                        .severity = DR_SEVERITY_WARNING,
                        .count = frames,
                        .title = "Frames that the build dropped",
                        .extent = DR_FRAMES(frames),
                        .advice = "They were bad, or had too many boxes. The notes name each.",
                        .section = "accounts"});
    add(f, (dr_finding){.key = "dropped_box",
                        .severity = DR_SEVERITY_WARNING,
                        .count = boxes,
                        .title = "Boxes that the build dropped",
                        .extent = DR_BOXES(boxes),
                        .advice = "They were invalid, cropped away or over max_boxes, or went with their frame.",
                        .section = "accounts"});
    add(f, (dr_finding){.key = "unmatched",
                        .severity = DR_SEVERITY_WARNING,
                        .count = unmatched,
                        .title = "Labels or images that belong to no frame",
                        .extent = dr_figure_count(unmatched).text,
                        .advice = "The source has labels without an image, or the reverse.",
                        .section = "accounts"});
}

static bool is_never_trained_on(const dr_stats *stats, uint32_t number) {
    bool has_training = false;
    DR_EACH_SPLIT(s, stats) {
        if (!dr_starts_with(dr_split_meaning(stats->collection.set->splits.items[s - stats->splits]), "train"))
            continue;
        if (dr_class_boxes_in(s, number)) return false;
        has_training = true;
    }
    return has_training;
}

static void check_classes(finder *f) {
    enum { RARE_RATIO = 20 };
    const dr_stats *stats = f->stats;
    const char *const *names = stats->collection.classes.list.items;
    name_list unused = {.text = ""}, untrained = {.text = ""}, rare = {.text = ""};
    for (size_t i = 0; i < stats->classes.count; i++) {
        const dr_class_stats *counted = &stats->classes.items[i];
        if (!counted->boxes && counted->number < stats->collection.set->classes.list.count)
            list_name(f, &unused, names[counted->number]);
        if (counted->boxes && is_never_trained_on(stats, counted->number))
            list_name(f, &untrained, names[counted->number]);
        if (counted->boxes && counted->boxes * RARE_RATIO < stats->classes.items->boxes)
            list_name(f, &rare, names[counted->number]);
    }
    add(f, (dr_finding){.key = "untrained_class",
                        .severity = DR_SEVERITY_WARNING,
                        .count = untrained.count,
                        .title = "Classes that are not in training",
                        .extent = dr_arena_printf(f->arena, "%s: %s", DR_CLASSES(untrained.count), untrained.text),
                        .advice = "Only other splits have boxes of them, so the model cannot learn them.",
                        .section = "classes"});
    add(f, (dr_finding){.key = "unused_class",
                        .severity = DR_SEVERITY_NOTE,
                        .count = unused.count,
                        .title = "Classes without boxes",
                        .extent = dr_arena_printf(f->arena, "%s: %s", DR_CLASSES(unused.count), unused.text),
                        .advice = "They are declared, but no record has them.",
                        .section = "classes"});
    add(f, (dr_finding){.key = "rare_class",
                        .severity = DR_SEVERITY_NOTE,
                        .count = rare.count,
                        .title = "Rare classes",
                        .extent = dr_arena_printf(f->arena, "%s: %s", DR_CLASSES(rare.count), rare.text),
                        .advice = "The most common class has over 20 times as many boxes as each of these.",
                        .section = "classes"});
}

static void check_anchors(finder *f) {
    uint64_t boxes = 0, missed = 0;
    DR_EACH_SPLIT(s, f->stats) {
        if (!dr_has_real_targets(s) || !dr_leads_its_sizes(f->stats, s)) continue;
        boxes += s->sizes->score.boxes;
        missed += s->sizes->score.boxes - s->sizes->score.recalled;
    }
    if (missed * 10 <= boxes) return;
    add(f, (dr_finding){
               .key = "poor_anchors",
               .severity = DR_SEVERITY_WARNING,
               .count = missed,
               .title = "Anchors that fit poorly",
               .extent = dr_arena_printf(f->arena, "%s (%s)", DR_BOXES(missed), dr_figure_percent(missed, boxes).text),
               .advice = "No anchor reaches an IoU of 0.5 with these boxes. The command detrec anchors fits new ones.",
               .section = "sizes"});
}

dr_status dr_findings_make(dr_stats *stats, dr_findings *out, dr_error *err) {
    finder f = {.stats = stats, .arena = &stats->collection.arena, .out = out};
    out->count = 0;
    for (dr_likeness likeness = 0; likeness < DR_LIKENESS_COUNT; likeness++) check_copies(&f, likeness);
    check_issues(&f);
    check_accounts(&f);
    check_anchors(&f);
    check_classes(&f);
    return dr_arena_status(f.arena, err);
}
