/* The report of verify, for people and as JSON. */
#include "base/utf8.h"
#include "inspect/figures.h"
#include "inspect/verify/verify.h"
#include "text/number.h"

/* What could not be checked, and what is odd without being wrong. */
static const struct {
    const char *one, *many, *text;
} notes[DR_SEEN_COUNT] = {
    [DR_SEEN_EMPTY_FILES] = {.one = "file", .many = "files", .text = "without any record"},
    [DR_SEEN_NOT_EXAMPLES] = {.one = "record",
                              .many = "records",
                              .text = "in files that hold no Examples, so only checksums were checked"},
    [DR_SEEN_OTHER_MESSAGES] = {.one = "record",
                                .many = "records",
                                .text = "of another protobuf than Example, so only checksums were checked"},
    [DR_SEEN_NO_PICTURE] = {.one = "frame", .many = "frames", .text = "stored without a picture"},
    [DR_SEEN_OTHER_FORMATS] = {.one = "image",
                               .many = "images",
                               .text = "in a format that detrec cannot decode, and so left unchecked"},
    [DR_SEEN_UNMAPPED_BOXES] = {.one = "box", .many = "boxes", .text = "with no label map to check against"},
    [DR_SEEN_NO_ANCHORS] = {.one = "record",
                            .many = "records",
                            .text = "whose anchors are unknown, so only the filled slots of the maps were checked"},
    [DR_SEEN_PADDING_AS_OBJECT] = {.one = "map",
                                   .many = "maps",
                                   .text = "with a row of padding as an object in the first slot, as detlec writes it"},
};

/* Gives each note to `json`, or as a line to `out` if that is NULL. */
static void write_notes(const dr_verification *run, dr_json *json, dr_buf *out) {
    dr_buf note = {0};
    for (dr_seen i = DR_SEEN_FIRST_NOTE; i < DR_SEEN_COUNT; i++) {
        if (!run->seen[i]) continue;
        dr_buf_clear(&note);
        if (!run->job->set->is_one_store) {
            dr_buf_printable(&note, dr_bytes_of(dr_part_name(run->part)));
            dr_buf_puts(&note, ": ");
        }
        dr_buf_printf(&note, "%s %s", dr_figure_of(run->seen[i], notes[i].one, notes[i].many).text, notes[i].text);
        if (i == DR_SEEN_UNMAPPED_BOXES && run->part->classes_failure.status != DR_OK)
            dr_buf_printf(&note, ": %s", run->part->classes_failure.message);
        if (json)
            dr_json_text(json, NULL, dr_buf_text(&note));
        else
            dr_buf_printf(out, "note: %s\n", dr_buf_text(&note));
        out->failed |= note.failed;
    }
    dr_buf_free(&note);
}

typedef struct {
    uint64_t files, bytes, records, images, turned_images, boxes;
    bool has_undecoded;
} amounts;

static amounts add_up(const dr_verification *runs, size_t count) {
    amounts sum = {0};
    for (const dr_verification *run = runs; run < runs + count; run++) {
        if (!run->part->maker) sum.files += run->store->files.count;
        sum.bytes += run->bytes;
        sum.records += run->seen[DR_SEEN_RECORDS];
        sum.images += run->seen[DR_SEEN_IMAGES];
        sum.turned_images += run->seen[DR_SEEN_TURNED];
        sum.boxes += run->seen[DR_SEEN_BOXES];
        sum.has_undecoded |=
            run->seen[DR_SEEN_IMAGES] && run->job->watch.options.skip_decoding && !run->part->tensors.image;
    }
    return sum;
}

static void write_amounts(amounts sum, dr_json *json) {
    dr_json_count(json, "files", sum.files);
    dr_json_count(json, "bytes", sum.bytes);
    dr_json_count(json, "records", sum.records);
    dr_json_count(json, "images", sum.images);
    if (sum.turned_images) dr_json_count(json, "exif_orientations", sum.turned_images);
    dr_json_count(json, "boxes", sum.boxes);
}

static void write_splits(const dr_verify_job *job, dr_json *json) {
    dr_json_list_block(json, "splits");
    for (size_t i = 0; i < job->set->parts.count; i++) {
        dr_json_map(json, NULL);
        dr_json_text(json, "name", dr_part_name(job->runs[i].part));
        write_amounts(add_up(&job->runs[i], 1), json);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_json(const dr_verify_job *job, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", job->set->path);
    dr_json_bool(&json, "ok", job->faults.list.count == 0);
    write_amounts(add_up(job->runs, job->set->parts.count), &json);
    dr_json_bool(&json, "decoded", !job->watch.options.skip_decoding);
    if (!job->set->is_one_store) write_splits(job, &json);
    dr_json_list_block(&json, "notes");
    for (size_t i = 0; i < job->set->parts.count; i++) write_notes(&job->runs[i], &json, out);
    dr_json_close(&json);
    dr_warnings_write(job->set, &json);
    dr_verify_faults_write(&job->faults, &json);
    dr_json_close(&json);
}

static void describe_amounts(amounts sum, dr_buf *out) {
    dr_buf_puts(out, dr_figure_of(sum.records, "intact record", "intact records").text);
    if (sum.files) {
        dr_buf_printf(out, " in %s, ", DR_FILES(sum.files));
        dr_buf_byte_size(out, sum.bytes);
    }
    if (sum.images) dr_buf_printf(out, ", %s", dr_figure_of(sum.images, "image", "images").text);
    if (sum.has_undecoded) dr_buf_puts(out, " (not decoded)");
    if (sum.boxes) dr_buf_printf(out, ", %s", DR_BOXES(sum.boxes));
    dr_buf_puts(out, "\n");
}

static void write_text(const dr_verify_job *job, dr_buf *out) {
    uint64_t faults = job->faults.list.count;
    dr_verify_faults_describe(&job->faults, out);

    for (size_t i = 0; i < job->set->parts.count; i++) write_notes(&job->runs[i], NULL, out);
    for (size_t i = 0; !job->set->is_one_store && i < job->set->parts.count; i++) {
        dr_buf_printable(out, dr_bytes_of(dr_part_place(job->runs[i].part).text));
        dr_buf_puts(out, ": ");
        describe_amounts(add_up(&job->runs[i], 1), out);
    }
    dr_buf_printable(out, dr_bytes_of(job->watch.options.more_path_count ? "in all" : job->set->path));
    dr_buf_printf(out, ": %s; ", faults ? dr_figure_of(faults, "fault", "faults").text : "no faults");
    describe_amounts(add_up(job->runs, job->set->parts.count), out);
}

void dr_verify_write(const dr_verify_job *job, dr_style style, dr_buf *out) {
    if (style == DR_STYLE_JSON)
        write_json(job, out);
    else
        write_text(job, out);
}
