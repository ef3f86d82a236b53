/* Reads a frame's image, takes the frame through the steps, makes its record, and draws up its accounts. */
#include "convert/convert.h"

#include "convert/notes.h"
#include "convert/source_shapes.h"
#include "record/framing.h"
#include "store/encoded_layout.h"
#include "store/tensors_layout.h"

/* One frame on its way. */
typedef struct {
    size_t position;
    const dr_source_frame *input;
    dr_image_header header;
    bool is_part;       /* Of a picture that has other tiles too. */
    bool tagged;        /* The file has an orientation, whether or not it is applied. */
    const char *repair; /* How a size mismatch was settled, or NULL. */
    const char *blamed; /* The file that a failure would be about. */
    uint32_t blamed_place;
    dr_error cause;
    dr_buf *shape_fault;
} conversion;

dr_converter dr_converter_make(const dr_plan *plan, const dr_folder_plan *folder) {
    return (dr_converter){.plan = plan,
                          .folder = folder,
                          .own_shelf.lock = PTHREAD_MUTEX_INITIALIZER,
                          .frame = dr_frame_make(),
                          .decoder = dr_decoder_make()};
}

/* An image that is no file of its own is known by where its labels are. */
static const char *image_name(const dr_source_frame *input) { return input->embedded ? input->labels : input->image; }

static dr_status read_image(dr_converter *c, conversion *item, size_t most) {
    DR_TRY(dr_planned_image_read(c->plan, c->folder->dataset, item->input, c->folder->image_versions[item->position],
                                 most, &c->file, &item->header, &item->cause));
    item->tagged = item->header.orientation != 1;
    if (c->folder->dataset->settings->ignore_exif) item->header.orientation = 1;
    return DR_OK;
}

static dr_status take_shapes(dr_converter *c, conversion *item, dr_label_units units) {
    const dr_dataset_plan *dataset = c->folder->dataset;
    dr_fault fault = {.file = item->input->labels, .cause = item->cause.message};
    dr_status st = dr_frame_take_shapes(&c->frame, dataset, units, &c->shapes, &fault.place, &item->cause);
    if (st != DR_ERR_DATA) return st;
    if (!dataset->shapes.is_survey) {
        item->blamed = fault.file;
        item->blamed_place = fault.place;
        return st;
    }
    dr_error message;
    (void)dr_source_fail(dataset->source, &fault, &message);
    dr_buf_puts(item->shape_fault, message.message);
    return dr_buf_status(item->shape_fault, &item->cause);
}

/* Brings the labels into pixels of the real image. Nobody can tell a resize from a crop, so a mismatch is the user's
 * call. */
static dr_status reconcile_size(dr_converter *c, conversion *item, const size_t size[2]) {
    const uint32_t *declared = item->input->declared_size;
    dr_size_mismatch rule = c->folder->dataset->settings->size_mismatch;
    bool mismatch = (declared[0] && declared[0] != size[0]) || (declared[1] && declared[1] != size[1]);
    if (mismatch && rule == DR_MISMATCH_FAIL) {
        bool swapped = item->tagged && declared[0] == size[1] && declared[1] == size[0];
        return dr_fail(
            &item->cause, DR_ERR_DATA, "the image is %zux%zu, but %s says %" PRIu32 "x%" PRIu32 " (width x height); %s",
            size[1], size[0], item->input->labels, declared[1], declared[0],
            swapped ? "it has an EXIF orientation, so see `exif`" : "`size_mismatch: scale` or `keep` settles it");
    }
    if (mismatch) item->repair = rule == DR_MISMATCH_SCALE ? "size_mismatch_scaled" : "size_mismatch_kept";
    dr_label_units units = {.in_fractions = item->input->in_fractions};
    double factor[2];
    for (size_t axis = 0; axis < 2; axis++) {
        units.measured_on[axis] = declared[axis] ? declared[axis] : size[axis];
        units.scale[axis] = rule == DR_MISMATCH_SCALE ? (double)size[axis] / (double)units.measured_on[axis] : 1;
        factor[axis] = (units.in_fractions ? (double)units.measured_on[axis] : 1) * units.scale[axis];
    }
    DR_EACH_KEPT(box, &c->frame) {
        box->top *= factor[0];
        box->bottom *= factor[0];
        box->left *= factor[1];
        box->right *= factor[1];
        if (mismatch) box->area = 0;
    }
    units.in_fractions &= !item->input->has_shapes_in_pixels;
    return take_shapes(c, item, units);
}

static dr_status decode_to_share(dr_converter *c, conversion *item, dr_shared_pixels *out) {
    dr_image own;
    DR_TRY(read_image(c, item, SIZE_MAX));
    item->header.working_bytes += 3; /* For the copy. */
    DR_TRY(dr_image_decode(&c->decoder, dr_buf_bytes(&c->file), &item->header, &own, &item->cause));
    DR_TRY(dr_image_make(&out->memory, own.height, own.width, &out->image, &item->cause));
    dr_image_copy(own, out->image);
    return DR_OK;
}

static dr_status make_tile_pixels(dr_converter *c, conversion *item) {
    dr_pixel_shelf *shelf = c->shelf ? c->shelf : &c->own_shelf;
    dr_pixels_key key = {.folder = c->folder, .first_position = item->position - item->input->window_number};
    dr_shared_pixels *shared = dr_pixel_shelf_take(shelf, key);
    if (!shared) return dr_fail_nomem(&item->cause);
    pthread_mutex_lock(&shared->lock);
    dr_status st = shared->image.pixels ? DR_OK : decode_to_share(c, item, shared);
    c->frame.image = shared->image;
    pthread_mutex_unlock(&shared->lock);
    dr_decoder_release(&c->decoder);
    if (st == DR_OK) st = dr_frame_make_pixels(&c->frame, &c->folder->dataset->frame, &item->cause);
    dr_pixel_shelf_give_back(shelf, shared);
    return st;
}

static dr_status make_pixels(dr_converter *c, conversion *item) {
    if (item->is_part) return make_tile_pixels(c, item);
    if (!c->folder->dataset->frame.size[0]) item->header.working_bytes += 3; /* For the output. */
    DR_TRY(dr_image_decode(&c->decoder, dr_buf_bytes(&c->file), &item->header, &c->frame.image, &item->cause));
    return dr_frame_make_pixels(&c->frame, &c->folder->dataset->frame, &item->cause);
}

static const dr_codec *codec_for_changed(const dr_converter *c, const dr_codec *own) {
    dr_image_format format = c->plan->settings.image_format;
    if (c->sink.only_codec) return c->sink.only_codec;
    if (format == DR_IMAGE_JPEG || (format == DR_IMAGE_SAME && own == &dr_jpeg_codec)) return &dr_jpeg_codec;
    /* A record that is read at once needs no compression. */
    return c->plan->is_unwritten ? &dr_bmp_codec : &dr_png_codec;
}

static dr_status make_image_file(dr_converter *c, conversion *item, dr_finished_frame *out) {
    const dr_settings *settings = &c->plan->settings;
    const dr_codec *own = item->header.codec;
    bool is_held = c->sink.take ? !c->sink.only_codec || own == c->sink.only_codec : own->encode != NULL;
    *out = (dr_finished_frame){.position = item->position,
                               .frame = &c->frame,
                               .image = dr_buf_bytes(&c->file),
                               .codec = own,
                               .own_codec = own};
    if (c->omits_image) {
        out->image.size = 0;
        return DR_OK;
    }
    out->is_untouched = is_held && !item->tagged && !dr_frame_moved(&c->frame);
    if (out->is_untouched) {
        if (own->check_whole) DR_TRY(own->check_whole(out->image, &item->cause));
        if (!settings->decode_all && own->check_whole) return DR_OK;
        return dr_image_decode(&c->decoder, out->image, &item->header, &c->frame.image, &item->cause);
    }
    out->codec = codec_for_changed(c, own);
    DR_TRY(make_pixels(c, item));
    dr_image pixels = c->frame.image;
    if (out->codec == &dr_bmp_codec)
        DR_TRY(dr_bmp_encode(pixels.pixels, pixels.height, pixels.width, &c->encoded, &item->cause));
    else
        DR_TRY(out->codec->encode(pixels, (int)settings->jpeg_quality, &c->encoded, &item->cause));
    out->image = dr_buf_bytes(&c->encoded);
    return DR_OK;
}

static dr_status make_encoded(dr_converter *c, conversion *item, dr_buf *record) {
    dr_finished_frame finished;
    DR_TRY(make_image_file(c, item, &finished));
    if (c->sink.take) return c->sink.take(c->sink.context, &finished, &item->cause);
    const dr_source_frame *input = item->input;
    DR_TRY(dr_shape_features_write(&c->shape_writer, &c->folder->dataset->shape_layout, &c->frame, &item->cause));
    float to_source[4];
    dr_frame_to_source(&c->frame, input->to_source, to_source);
    dr_encoded_image fields = {.encoded = finished.image,
                               .format = finished.codec->name,
                               .filename = dr_path_name(input->image),
                               .original_id = dr_original_id(input),
                               .frame_id = input->id,
                               .source_id = dr_planned_source_id(c->folder, item->position),
                               .to_source = dr_frame_moved(&c->frame) || input->to_source ? to_source : NULL,
                               .shapes = &c->shape_writer};
    return dr_encoded_record(&c->frame, &fields, c->plan->labels, record, &item->cause);
}

static dr_status make_tensors(dr_converter *c, conversion *item, dr_buf *record) {
    dr_schema schema = c->folder->dataset->schema;
    float to_source[4];
    DR_TRY(make_pixels(c, item));
    dr_frame_to_source(&c->frame, item->input->to_source, to_source);
    return dr_tensors_record(&c->frame, to_source, dr_bytes_of(item->input->id), schema, record, &item->cause);
}

static dr_status make_record(dr_converter *c, conversion *item, dr_buf *record) {
    const dr_dataset_plan *dataset = c->folder->dataset;
    bool dry_run = c->plan->options.dry_run || c->only_counts, tensors = c->plan->settings.layout == DR_LAYOUT_TENSORS;
    size_t size[2];
    DR_TRY(read_image(c, item, dry_run || c->omits_image || item->is_part ? DR_IMAGE_START_BYTES : SIZE_MAX));
    dr_image_upright_size(&item->header, size);
    DR_TRY(reconcile_size(c, item, size));
    if (item->input->labels) item->blamed = item->input->labels;
    c->frame.window_number = item->input->window_number;
    DR_TRY(dr_frame_settle(&c->frame, size, &dataset->frame, &item->cause));
    item->blamed = image_name(item->input);
    if (tensors) DR_TRY(dr_frame_make_arrays(&c->frame, &dataset->frame, &item->cause));
    if (dry_run || c->frame.drop != DR_KEPT) return DR_OK;
    DR_TRY(tensors ? make_tensors(c, item, record) : make_encoded(c, item, record));
    /* An unwritten record may hold a bitmap, which is larger than what a build would store. */
    if (c->plan->is_unwritten || c->sink.take ||
        record->size - DR_RECORD_OVERHEAD <= (uint64_t)c->plan->settings.limits.record_bytes)
        return DR_OK;
    return dr_fail(&item->cause, DR_ERR_DATA, "its record of %zu bytes is over the limit (limits.record_bytes)",
                   record->size);
}

static void release_pictures(dr_converter *c) {
    /* Without `size`, these are as large as the source's picture. */
    enum { KEPT_BYTES = 16 << 20 };
    if (!c->folder->dataset->frame.size[0] && c->frame.canvas.capacity > KEPT_BYTES) {
        dr_buf_free(&c->frame.canvas);
        dr_buf_free(&c->encoded);
    }
    dr_decoder_release(&c->decoder);
}

void dr_converted_note_repair(dr_converted *converted, const dr_source *source, const dr_source_frame *input,
                              const char *reason, const char *detail) {
    dr_counts_add(&converted->counts, DR_FRAMES_REPAIRED, reason, 1);
    dr_note note = {.what = "frame",
                    .action = "repaired",
                    .reason = reason,
                    .frame = input->id,
                    .where = {.file = image_name(input), .cause = detail}};
    dr_note_write(source, &note, &converted->notes);
}

static dr_status account(const dr_converter *c, const conversion *item, const dr_fault *fault, dr_converted *out,
                         dr_error *err) {
    const dr_source *source = c->folder->dataset->source;
    const dr_source_frame *input = item->input;
    dr_counts_clear(&out->counts);
    dr_buf_clear(&out->notes);
    dr_class_names names = {
        .source = source->classes.list.items, .output = c->plan->classes, .shapes = &c->folder->dataset->shapes};
    dr_counts_add_frame(&out->counts, &c->frame, names);
    out->counts.totals[DR_BOXES_READ] += input->surplus;
    dr_counts_add(&out->counts, DR_DROPPED, dr_drop_name(DR_DROP_BAD_FRAME), input->surplus);
    if (c->frame.drop != DR_KEPT) {
        dr_note note = {.what = "frame",
                        .action = "dropped",
                        .reason = dr_drop_name(c->frame.drop),
                        .frame = input->id,
                        .where.file = input->labels ? input->labels : input->image};
        if (fault) note.where = *fault;
        dr_note_write(source, &note, &out->notes);
    } else {
        if (item->repair) dr_converted_note_repair(out, source, input, item->repair, NULL);
        if (item->header.orientation != 1) dr_converted_note_repair(out, source, input, "turned_upright", NULL);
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

/* A cluster's task may end between a picture's first tile and its second, and then reads that picture twice. */
static bool is_one_of_several_tiles(const dr_folder_plan *folder, size_t position) {
    size_t number = dr_planned_frame(folder, position)->window_number;
    return number > 1 || (number == 1 && position + 1 < folder->frame_count &&
                          dr_planned_frame(folder, position + 1)->window_number == 2);
}

/* Each of a picture's boxes is counted once, also if all of its tiles are bad. */
static dr_status drop_bad_frame(dr_frame *frame, const dr_source_frame *input, dr_error *err) {
    if (!frame->has_guests)
        DR_TRY(dr_frame_start(frame, input->boxes, input->window_number > 1 ? 0 : input->box_count, err));
    DR_EACH_OF(box, frame->boxes, frame->box_count) {
        box->drop = DR_KEPT;
    }
    dr_frame_drop(frame, DR_DROP_BAD_FRAME);
    dr_frame_forget_dropped_guests(frame);
    return DR_OK;
}

dr_status dr_convert(dr_converter *converter, size_t position, dr_converted *out, dr_error *err) {
    const dr_source_frame *input = dr_planned_frame(converter->folder, position);
    bool gzip = converter->plan->settings.compression == DR_COMPRESSION_GZIP;
    dr_buf *record = gzip ? &converter->uncompressed : &out->bytes;
    dr_buf_clear(record);
    dr_buf_clear(&out->bytes);
    dr_buf_clear(&out->shape_fault);
    DR_TRY(dr_frame_start(&converter->frame, input->boxes, input->box_count, err));

    conversion item = {
        .position = position, .input = input, .blamed = image_name(input), .shape_fault = &out->shape_fault};
    item.is_part = is_one_of_several_tiles(converter->folder, position);
    dr_status st = input->fault ? DR_ERR_DATA : make_record(converter, &item, record);
    release_pictures(converter);
    if (st != DR_OK && st != DR_ERR_DATA) return dr_fail(err, st, "%s", item.cause.message);
    dr_fault fault = input->fault
                         ? *input->fault
                         : (dr_fault){.file = item.blamed, .place = item.blamed_place, .cause = item.cause.message};
    if (st == DR_ERR_DATA) {
        dr_buf_clear(record);
        DR_TRY(drop_bad_frame(&converter->frame, input, err));
    }
    out->record_size = record->size;
    if (gzip && record->size) DR_TRY(compress(converter, out, err));
    DR_TRY(account(converter, &item, st == DR_OK ? NULL : &fault, out, err));
    if (st == DR_OK || converter->plan->settings.skip_bad_frames) return DR_OK;
    st = dr_source_fail(converter->folder->dataset->source, &fault, err);
    /* Whoever reads an unwritten folder decides what becomes of a bad frame. */
    if (!converter->plan->is_unwritten) dr_error_advise(err, DR_SKIP_ADVICE);
    return st;
}

void dr_converter_free(dr_converter *converter) {
    dr_frame_free(&converter->frame);
    dr_pixel_shelf_free(&converter->own_shelf);
    dr_decoder_free(&converter->decoder);
    dr_buf_free(&converter->file);
    dr_buf_free(&converter->encoded);
    dr_buf_free(&converter->uncompressed);
    dr_buf_free(&converter->shapes);
    dr_shape_writer_free(&converter->shape_writer);
    free(converter->deflater);
}

dr_converter *dr_converters_make(const dr_plan *plan, const dr_folder_plan *folder, size_t count,
                                 dr_pixel_shelf *shelf) {
    dr_converter *converters = calloc(count, sizeof *converters);
    for (size_t i = 0; converters && i < count; i++) {
        converters[i] = dr_converter_make(plan, folder);
        converters[i].shelf = shelf;
    }
    return converters;
}

void dr_converters_free(dr_converter *converters, size_t count) {
    for (size_t i = 0; converters && i < count; i++) dr_converter_free(&converters[i]);
    free(converters);
}

void dr_converted_free(dr_converted *converted) {
    dr_buf_free(&converted->bytes);
    dr_buf_free(&converted->notes);
    dr_buf_free(&converted->shape_fault);
    dr_counts_free(&converted->counts);
}
