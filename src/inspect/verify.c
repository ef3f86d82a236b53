#include "inspect/verify.h"

#include "base/number.h"
#include "base/utf8.h"

/* What could not be checked, and what is odd without being wrong. */
static const struct {
    const char *noun, *text;
} notes[DR_SEEN_COUNT] = {
    [DR_SEEN_EMPTY_FILES] = {"file", "without any record"},
    [DR_SEEN_NOT_EXAMPLES] = {"record", "in files that hold no Examples, so only checksums were checked"},
    [DR_SEEN_NO_PICTURE] = {"frame", "stored without a picture"},
    [DR_SEEN_OTHER_FORMATS] = {"image", "in a format that detrec cannot decode, and so left unchecked"},
    [DR_SEEN_UNMAPPED_BOXES] = {"box", "with no label map to check against"},
    [DR_SEEN_NO_ANCHORS] = {"record", "whose anchors are unknown, so only the filled slots of the maps were checked"},
    [DR_SEEN_PADDING_AS_OBJECT] = {"map", "with a row of padding as an object in the first slot, as detlec writes it"},
};

/* Gives each note to `json`, or as a line to `out` if that is NULL. */
static void write_notes(const dr_verification *run, dr_json *json, dr_buf *out) {
    dr_buf note = {0};
    for (dr_seen i = DR_SEEN_FIRST_NOTE; i < DR_SEEN_COUNT; i++) {
        if (!run->seen[i]) continue;
        dr_buf_clear(&note);
        dr_buf_counted(&note, run->seen[i], notes[i].noun);
        dr_buf_printf(&note, " %s", notes[i].text);
        if (i == DR_SEEN_UNMAPPED_BOXES && run->label_map_failure.status != DR_OK)
            dr_buf_printf(&note, ": %s", run->label_map_failure.message);
        if (json)
            dr_json_text(json, NULL, dr_buf_text(&note));
        else
            dr_buf_printf(out, "note: %s\n", dr_buf_text(&note));
        out->failed |= note.failed;
    }
    dr_buf_free(&note);
}

static void write_json(const dr_verification *run, dr_buf *out) {
    dr_json json = {out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", run->store->path);
    dr_json_bool(&json, "ok", run->findings.list.count == 0);
    dr_json_count(&json, "files", run->store->files.count);
    dr_json_count(&json, "bytes", run->watch.done);
    dr_json_count(&json, "records", run->seen[DR_SEEN_RECORDS]);
    dr_json_count(&json, "images", run->seen[DR_SEEN_IMAGES]);
    dr_json_count(&json, "boxes", run->seen[DR_SEEN_BOXES]);
    dr_json_bool(&json, "decoded", !run->watch.options.skip_decoding);
    dr_json_list_block(&json, "notes");
    write_notes(run, &json, out);
    dr_json_close(&json);
    dr_findings_write(&run->findings, &json);
    dr_json_close(&json);
}

static void write_text(const dr_verification *run, dr_buf *out) {
    dr_findings_describe(&run->findings, out);
    write_notes(run, NULL, out);
    dr_buf_printable(out, dr_bytes_of(run->store->path));
    dr_buf_puts(out, run->findings.list.count ? ": " : ": no faults");
    if (run->findings.list.count) dr_buf_counted(out, run->findings.list.count, "fault");
    dr_buf_puts(out, "; ");
    dr_buf_counted(out, run->seen[DR_SEEN_RECORDS], "intact record");
    dr_buf_puts(out, " in ");
    dr_buf_counted(out, run->store->files.count, "file");
    dr_buf_puts(out, ", ");
    dr_buf_byte_size(out, run->watch.done);
    if (run->seen[DR_SEEN_IMAGES]) dr_buf_puts(out, ", "), dr_buf_counted(out, run->seen[DR_SEEN_IMAGES], "image");
    if (run->seen[DR_SEEN_IMAGES] && run->watch.options.skip_decoding && !run->tensors.image)
        dr_buf_puts(out, " (not decoded)");
    if (run->seen[DR_SEEN_BOXES]) dr_buf_puts(out, ", "), dr_buf_counted(out, run->seen[DR_SEEN_BOXES], "box");
    dr_buf_puts(out, "\n");
}

static void on_bad_sidecar(void *findings, const char *file, const char *message) {
    dr_found_in(findings, DR_FOUND_SIDECAR, file, "%s", message);
}

static dr_status verify(dr_verification *run, const char *path, dr_error *err) {
    DR_TRY(dr_store_open_leniently(path, &(dr_leniency){on_bad_sidecar, &run->findings}, &run->store, err));
    run->by_class = dr_arena_alloc(&run->arena, run->store->manifest.class_count + 1, sizeof *run->by_class);
    if (!run->by_class) return dr_fail_nomem(err);
    dr_watch_expect(&run->watch, run->store->files);
    DR_TRY(dr_watch_advance(&run->watch, 0, err));
    DR_TRY(dr_verify_sidecars(run, err));
    DR_TRY(dr_verify_shards(run, err));
    DR_TRY(dr_watch_finish(&run->watch, path, run->watch.done, err));
    DR_TRY(dr_verify_accounts(run, err));
    return dr_arena_status(&run->findings.arena, err);
}

dr_status dr_records_verify(const char *path, const dr_check_options *options, dr_style style, char **report,
                            uint64_t *fault_count, dr_error *err) {
    dr_verification run = {0};
    if (report) *report = NULL;
    dr_status st = dr_watch_start(&run.watch, options, err);
    if (st == DR_OK) st = verify(&run, path, err);
    if (fault_count) *fault_count = run.findings.list.count;
    if (st == DR_OK) {
        dr_buf text = {0};
        (style == DR_STYLE_JSON ? write_json : write_text)(&run, &text);
        st = dr_report_give(&text, report, err);
    }
    dr_findings_free(&run.findings);
    dr_classes_free(&run.classes);
    dr_arena_free(&run.arena);
    dr_store_free(run.store);
    return st;
}
