#include "inspect/report/findings.h"

#include "base/words.h"
#include "inspect/figures.h"

typedef struct {
    dr_stats *stats;
    dr_arena *arena;
    dr_findings *out;
} finder;

const char *dr_severity_name(dr_severity severity) {
    static const char *const names[DR_SEVERITY_COUNT] = {"problem", "warning", "note"};
    return names[severity];
}

/* A finding that counts nothing is left out. */
static void add(finder *r, dr_finding finding) {
    dr_findings *out = r->out;
    if (finding.count == 0 || out->count == DR_COUNT(out->items)) return;
    finding.extent = dr_arena_strdup(r->arena, finding.extent);
    size_t at = out->count++;
    for (; at > 0 && out->items[at - 1].severity > finding.severity; at--) out->items[at] = out->items[at - 1];
    out->items[at] = finding;
}

/* Names the first few of many. Start from {0, ""}. */
typedef struct {
    uint64_t count;
    const char *text;
} name_list;

static void list_name(finder *r, name_list *list, const char *name) {
    enum { MOST = 5 };
    if (++list->count <= MOST)
        list->text = dr_arena_printf(r->arena, "%s%s%s", list->text, list->count > 1 ? ", " : "", name);
    if (list->count == MOST + 1) list->text = dr_arena_printf(r->arena, "%s, ...", list->text);
}

static void check_issues(finder *r) {
    for (size_t i = 0; i < DR_ISSUE_COUNT; i++) {
        const dr_issue_kind *kind = &dr_issue_kinds[i];
        const dr_issue_stats *d = &r->stats->issues[i];
        uint64_t frames = d->frames.seen;
        const char *extent = kind->is_of_boxes
                                 ? dr_arena_printf(r->arena, "%s (%s) in %s", DR_BOXES(d->boxes),
                                                   dr_figure_percent(d->boxes, r->stats->boxes).text, DR_FRAMES(frames))
                                 : dr_arena_printf(r->arena, "%s (%s)", DR_FRAMES(frames),
                                                   dr_figure_percent(frames, r->stats->frames).text);
        add(r, (dr_finding){kind->key, kind->severity, kind->is_of_boxes ? d->boxes : frames, kind->title, extent,
                            kind->advice, kind->key, d});
    }
}

static void check_images(finder *r) {
    const dr_stats *c = r->stats;
    name_list splits = {0, ""};
    DR_EACH_SPLIT(s, c) {
        if (s->shared) list_name(r, &splits, s->split->name);
    }
    add(r, (dr_finding){"shared_image", DR_SEVERITY_PROBLEM, c->shared_images, "Images in more than one split",
                        dr_arena_printf(r->arena, "%s, in %s", dr_figure_of(c->shared_images, "image", "images").text,
                                        splits.text),
                        "A model that is scored on images it was trained on looks better than it is.", "identical"});
    add(r, (dr_finding){"repeated_image", DR_SEVERITY_WARNING, c->repeats, "Images repeated within a split",
                        DR_FRAMES(c->repeats), "Each has the image of an earlier frame, and so weighs double.",
                        "identical"});
}

static void check_accounts(finder *r) {
    uint64_t boxes = 0, frames = 0, unmatched = 0;
    name_list differing = {0, ""}, unfinished = {0, ""}, empty = {0, ""};
    DR_EACH_SPLIT(s, r->stats) {
        const dr_counts *accounts = &s->accounts;
        if (s->frames == 0) list_name(r, &empty, s->split->name);
        if (!s->has_accounts) continue;
        /* What the config asked to leave out is no surprise. */
        for (dr_drop drop = DR_DROP_REVERSED; drop < DR_DROP_COUNT; drop++)
            boxes += dr_counts_get(accounts, DR_DROPPED, dr_drop_name(drop));
        frames += dr_group_total(accounts, DR_FRAMES_DROPPED) -
                  dr_counts_get(accounts, DR_FRAMES_DROPPED, dr_drop_name(DR_DROP_EMPTY_FRAME));
        /* Splits cut from one source repeat these. */
        unmatched = DR_MAX(unmatched, dr_group_total(accounts, DR_UNMATCHED));
        if (accounts->totals[DR_FRAMES_WRITTEN] != s->frames || accounts->totals[DR_BOXES_WRITTEN] != s->boxes ||
            (dr_has_real_targets(s) && accounts->totals[DR_COLLISIONS] != s->collisions))
            list_name(r, &differing, s->split->name);
    }
    for (size_t i = 0; i < r->stats->collection.found.unfinished.count; i++)
        list_name(r, &unfinished, dr_path_name(r->stats->collection.found.unfinished.items[i]));
    add(r, (dr_finding){"accounts_differ", DR_SEVERITY_PROBLEM, differing.count, "Records that differ from detrec.json",
                        differing.text, "The frames, boxes or collisions found are not those that the build counted.",
                        "accounts"});
    add(r, (dr_finding){"empty_split", DR_SEVERITY_PROBLEM, empty.count, "Splits without records", empty.text,
                        "There is nothing to train on or to score with.", "accounts"});
    add(r, (dr_finding){"unfinished_build", DR_SEVERITY_WARNING, unfinished.count, "Unfinished builds", unfinished.text,
                        "They are left out of this report. Run the build again to finish them.", "accounts"});
    add(r,
        (dr_finding){"dropped_frame", DR_SEVERITY_WARNING, frames, "Frames that the build dropped", DR_FRAMES(frames),
                     "They were bad, or had too many boxes. notes.jsonl names each.", "accounts"});
    add(r, (dr_finding){"dropped_box", DR_SEVERITY_WARNING, boxes, "Boxes that the build dropped", DR_BOXES(boxes),
                        "They were invalid, cropped away or over max_boxes, or went with their frame.", "accounts"});
    add(r, (dr_finding){"unmatched", DR_SEVERITY_WARNING, unmatched, "Labels or images that belong to no frame",
                        dr_figure_count(unmatched).text, "The source has labels without an image, or the reverse.",
                        "accounts"});
}

static bool is_never_trained_on(const dr_stats *c, uint32_t number) {
    bool has_training = false;
    DR_EACH_SPLIT(s, c) {
        if (!dr_starts_with(dr_split_word(s->split->name), "train")) continue;
        if (dr_class_boxes_in(s, number)) return false;
        has_training = true;
    }
    return has_training;
}

static void check_classes(finder *r) {
    enum { RARE_RATIO = 20 };
    const dr_stats *c = r->stats;
    const char *const *names = c->collection.classes.list.items;
    name_list unused = {0, ""}, untrained = {0, ""}, rare = {0, ""};
    for (size_t i = 0; i < c->classes.count; i++) {
        const dr_class_stats *kind = &c->classes.items[i];
        if (!kind->boxes && kind->number < c->collection.declared_classes) list_name(r, &unused, names[kind->number]);
        if (kind->boxes && is_never_trained_on(c, kind->number)) list_name(r, &untrained, names[kind->number]);
        if (kind->boxes && kind->boxes * RARE_RATIO < c->classes.items->boxes) list_name(r, &rare, names[kind->number]);
    }
    add(r, (dr_finding){"untrained_class", DR_SEVERITY_WARNING, untrained.count, "Classes that are not in training",
                        dr_arena_printf(r->arena, "%s: %s", DR_CLASSES(untrained.count), untrained.text),
                        "Only other splits have boxes of them, so the model cannot learn them.", "classes"});
    add(r, (dr_finding){"unused_class", DR_SEVERITY_NOTE, unused.count, "Classes without boxes",
                        dr_arena_printf(r->arena, "%s: %s", DR_CLASSES(unused.count), unused.text),
                        "They are declared, but no record has them.", "classes"});
    add(r, (dr_finding){"rare_class", DR_SEVERITY_NOTE, rare.count, "Rare classes",
                        dr_arena_printf(r->arena, "%s: %s", DR_CLASSES(rare.count), rare.text),
                        "The most common class has over 20 times as many boxes as each of these.", "classes"});
}

static void check_anchors(finder *r) {
    uint64_t boxes = 0, missed = 0;
    DR_EACH_SPLIT(s, r->stats) {
        if (!dr_has_real_targets(s) || !dr_leads_its_sizes(r->stats, s)) continue;
        boxes += s->sizes->score.boxes, missed += s->sizes->score.boxes - s->sizes->score.recalled;
    }
    if (missed * 10 <= boxes) return;
    add(r, (dr_finding){"poor_anchors", DR_SEVERITY_WARNING, missed, "Anchors that fit poorly",
                        dr_arena_printf(r->arena, "%s (%s)", DR_BOXES(missed), dr_figure_percent(missed, boxes).text),
                        "No anchor reaches an IoU of 0.5 with these boxes. The command detrec anchors fits new ones.",
                        "sizes"});
}

dr_status dr_findings_make(dr_stats *stats, dr_findings *out, dr_error *err) {
    finder r = {stats, &stats->collection.arena, out};
    out->count = 0;
    check_images(&r);
    check_issues(&r);
    check_accounts(&r);
    check_anchors(&r);
    check_classes(&r);
    return dr_arena_status(r.arena, err);
}
