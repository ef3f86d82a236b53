#include "convert/convert.h"

#include "convert/notes.h"
#include "record/framing.h"
#include "store/encoded_layout.h"
#include "store/tensors_layout.h"

/* One frame on its way. */
typedef struct {
    size_t position;
    const dr_source_frame *input;
    dr_image_header header;
    bool tagged;        /* The file has an orientation, whether or not it is applied. */
    const char *repair; /* How a size mismatch was settled, or NULL. */
    const char *blamed; /* The file that a failure would be about. */
    dr_error cause;
} job;

dr_converter dr_converter_make(const dr_plan *plan, const dr_folder_plan *folder) {
    return (dr_converter){plan, folder, dr_frame_make(), dr_decoder_make()};
}

/* An image that is no file of its own is known by where its labels are. */
static const char *image_name(const dr_source_frame *input) { return input->embedded ? input->labels : input->image; }

static dr_status read_image(dr_converter *c, job *j, size_t most) {
    DR_TRY(dr_source_read_image(c->folder->dataset->source, j->input, most, &c->file, &j->cause));
    dr_status st =
        dr_image_read_header(dr_buf_bytes(&c->file), c->plan->settings.limits.image_pixels, &j->header, &j->cause);
    if (st == DR_ERR_DATA && c->file.size == most)
        return read_image(c, j, SIZE_MAX); /* The header may lie further in. */
    j->tagged = j->header.orientation != 1;
    if (c->folder->dataset->settings->ignore_exif) j->header.orientation = 1;
    return st;
}

/* Brings the boxes into pixels of the real image. Nobody can tell a resize from a crop, so a mismatch is the user's
 * call. */
static dr_status reconcile_size(dr_converter *c, job *j, const size_t size[2]) {
    const uint32_t *declared = j->input->declared_size;
    dr_size_mismatch rule = c->folder->dataset->settings->size_mismatch;
    bool mismatch = (declared[0] && declared[0] != size[0]) || (declared[1] && declared[1] != size[1]);
    if (mismatch && rule == DR_MISMATCH_FAIL) {
        bool swapped = j->tagged && declared[0] == size[1] && declared[1] == size[0];
        return dr_fail(
            &j->cause, DR_ERR_DATA, "the image is %zux%zu, but %s says %" PRIu32 "x%" PRIu32 " (width x height); %s",
            size[1], size[0], j->input->labels, declared[1], declared[0],
            swapped ? "it has an EXIF orientation, so see `exif`" : "`size_mismatch: scale` or `keep` settles it");
    }
    if (mismatch) j->repair = rule == DR_MISMATCH_SCALE ? "size_mismatch_scaled" : "size_mismatch_kept";
    double factor[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double measured_on = declared[axis] ? declared[axis] : (double)size[axis];
        factor[axis] = (j->input->in_fractions ? measured_on : 1) *
                       (rule == DR_MISMATCH_SCALE ? (double)size[axis] / measured_on : 1);
    }
    DR_EACH_KEPT(box, &c->frame) {
        box->top *= factor[0], box->bottom *= factor[0], box->left *= factor[1], box->right *= factor[1];
        if (mismatch) box->area = 0;
    }
    return DR_OK;
}

static dr_status make_pixels(dr_converter *c, job *j) {
    DR_TRY(dr_image_decode(&c->decoder, dr_buf_bytes(&c->file), &j->header, &c->frame.image, &j->cause));
    return dr_frame_make_pixels(&c->frame, &c->folder->dataset->frame, &j->cause);
}

static dr_status make_encoded(dr_converter *c, job *j, dr_buf *record) {
    const dr_settings *settings = &c->plan->settings;
    const dr_codec *codec = j->header.codec;
    dr_bytes image = dr_buf_bytes(&c->file);
    if (j->tagged || dr_frame_moved(&c->frame) || !codec->encode) {
        bool jpeg = settings->image_format == DR_IMAGE_JPEG ||
                    (settings->image_format == DR_IMAGE_SAME && codec == &dr_jpeg_codec);
        codec = jpeg ? &dr_jpeg_codec : &dr_png_codec;
        DR_TRY(make_pixels(c, j));
        DR_TRY(codec->encode(c->frame.image, (int)settings->jpeg_quality, &c->encoded, &j->cause));
        image = dr_buf_bytes(&c->encoded);
    } else {
        DR_TRY(codec->check_whole(image, &j->cause));
        if (settings->decode_all) DR_TRY(dr_image_decode(&c->decoder, image, &j->header, &c->frame.image, &j->cause));
    }
    dr_encoded_image fields = {image, codec->name, dr_path_name(j->input->image), dr_original_id(j->input),
                               dr_planned_source_id(c->folder, j->position)};
    return dr_encoded_record(&c->frame, &fields, c->plan->labels, record, &j->cause);
}

static dr_status make_record(dr_converter *c, job *j, dr_buf *record) {
    enum { HEADER_BYTES = 4096 };
    const dr_dataset_plan *dataset = c->folder->dataset;
    bool dry_run = c->plan->options.dry_run, tensors = c->plan->settings.layout == DR_LAYOUT_TENSORS;
    size_t size[2];
    DR_TRY(read_image(c, j, dry_run ? HEADER_BYTES : SIZE_MAX));
    dr_image_upright_size(&j->header, size);
    DR_TRY(reconcile_size(c, j, size));
    if (j->input->labels) j->blamed = j->input->labels;
    DR_TRY(dr_frame_settle(&c->frame, size, &dataset->frame, &j->cause));
    j->blamed = image_name(j->input);
    if (tensors) DR_TRY(dr_frame_make_arrays(&c->frame, &dataset->frame, &j->cause));
    if (dry_run || c->frame.drop != DR_KEPT) return DR_OK;
    if (tensors) DR_TRY(make_pixels(c, j));
    DR_TRY(tensors ? dr_tensors_record(&c->frame, dataset->schema, j->input->id, record, &j->cause)
                   : make_encoded(c, j, record));
    if (record->size - DR_RECORD_OVERHEAD <= (uint64_t)c->plan->settings.limits.record_bytes) return DR_OK;
    return dr_fail(&j->cause, DR_ERR_DATA, "its record of %zu bytes is over the limit (limits.record_bytes)",
                   record->size);
}

static void note_repair(const dr_converter *c, const job *j, const char *reason, dr_converted *out) {
    dr_counts_add(&out->counts, DR_FRAMES_REPAIRED, reason, 1);
    dr_note_write(c->folder->dataset->source,
                  &(dr_note){"frame", "repaired", reason, j->input->id, NULL, {image_name(j->input)}}, &out->notes);
}

static dr_status account(const dr_converter *c, const job *j, const dr_fault *fault, dr_converted *out, dr_error *err) {
    const dr_source *source = c->folder->dataset->source;
    const dr_source_frame *input = j->input;
    dr_counts_clear(&out->counts);
    dr_buf_clear(&out->notes);
    dr_counts_add_frame(&out->counts, &c->frame, (dr_class_names){source->classes.list.items, c->plan->classes});
    out->counts.totals[DR_BOXES_READ] += input->surplus;
    dr_counts_add(&out->counts, DR_DROPPED, dr_drop_name(DR_DROP_BAD_FRAME), input->surplus);
    if (c->frame.drop != DR_KEPT) {
        dr_fault where = fault ? *fault : (dr_fault){input->labels ? input->labels : input->image};
        dr_note_write(source, &(dr_note){"frame", "dropped", dr_drop_name(c->frame.drop), input->id, NULL, where},
                      &out->notes);
    } else {
        if (j->repair) note_repair(c, j, j->repair, out);
        if (j->header.orientation != 1) note_repair(c, j, "turned_upright", out);
    }
    dr_note_boxes(source, input, &c->frame, &out->notes);
    DR_TRY(dr_counts_status(&out->counts, err));
    return dr_buf_status(&out->notes, err);
}

/* A gzip member for each record, so that the threads compress and not the one writer. */
static dr_status compress(dr_converter *c, dr_converted *out, dr_error *err) {
    if (!c->deflater) DR_TRY(dr_deflater_new(DR_COMPRESSION_GZIP, &c->deflater, err));
    return dr_deflate(c->deflater, dr_buf_bytes(&c->uncompressed), true, &out->bytes, err);
}

dr_status dr_convert(dr_converter *converter, size_t position, dr_converted *out, dr_error *err) {
    const dr_source_frame *input = dr_planned_frame(converter->folder, position);
    bool gzip = converter->plan->settings.compression == DR_COMPRESSION_GZIP;
    dr_buf *record = gzip ? &converter->uncompressed : &out->bytes;
    dr_buf_clear(record);
    dr_buf_clear(&out->bytes);
    DR_TRY(dr_frame_start(&converter->frame, input->boxes, input->box_count, err));

    job j = {position, input, .blamed = image_name(input)};
    dr_status st = input->fault ? DR_ERR_DATA : make_record(converter, &j, record);
    if (st != DR_OK && st != DR_ERR_DATA) return dr_fail(err, st, "%s", j.cause.message);
    dr_fault fault = input->fault ? *input->fault : (dr_fault){j.blamed, 0, j.cause.message};
    if (st == DR_ERR_DATA) {
        if (!converter->plan->settings.skip_bad_frames)
            return dr_source_fail(converter->folder->dataset->source, &fault, err);
        dr_buf_clear(record);
        DR_TRY(dr_frame_start(&converter->frame, input->boxes, input->box_count, err));
        dr_frame_drop(&converter->frame, DR_DROP_BAD_FRAME);
    }
    out->record_size = record->size;
    if (gzip && record->size) DR_TRY(compress(converter, out, err));
    return account(converter, &j, st == DR_OK ? NULL : &fault, out, err);
}

void dr_converter_free(dr_converter *converter) {
    dr_frame_free(&converter->frame);
    dr_decoder_free(&converter->decoder);
    dr_buf_free(&converter->file);
    dr_buf_free(&converter->encoded);
    dr_buf_free(&converter->uncompressed);
    free(converter->deflater);
}

void dr_converted_free(dr_converted *converted) {
    dr_buf_free(&converted->bytes);
    dr_buf_free(&converted->notes);
    dr_counts_free(&converted->counts);
}
