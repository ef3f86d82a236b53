/* Writes <split>/label_2/, for the pictures in <split>/image_2/. */
#include "base/words.h"
#include "source/writer.h"
#include "text/number.h"
#include "text/text.h"

static dr_split_places places(const dr_written_split *split) {
    const char *folder = dr_streq(split->meaning, "train")  ? "training"
                         : dr_streq(split->meaning, "test") ? "testing"
                                                            : split->meaning;
    return (dr_split_places){.pictures = dr_path_format("%s/image_2", folder),
                             .labels = dr_path_format("%s/label_2", folder)};
}

/* White space parts the fields, and DontCare would be a region. */
static void fit_class_name(char *name) {
    for (char *at = dr_tidy_spaces(name); *at; at++)
        if ((unsigned char)*at <= ' ') *at = '_';
    if (dr_equal_nocase(name, "DontCare")) name[strlen(name) - 1] = '_';
}

/* Where it is unknown, a field has the number that KITTI's own files use for that. */
static void put_attribute(const dr_written_frame *written, const dr_box *box, const char *name, size_t width,
                          float unknown, dr_buf *out) {
    const double *values = dr_written_attribute(written, box, name, width);
    for (size_t i = 0; i < width; i++) {
        dr_buf_puts(out, " ");
        dr_buf_real(out, values ? (float)values[i] : unknown, true);
    }
}

static dr_status write_frame(const dr_written_frame *written, dr_frame_texts *out, dr_error *err) {
    (void)err;
    dr_buf *text = &out->labels;
    DR_EACH_KEPT(box, written->frame) {
        dr_area edges = dr_box_pixel_edges(box, written->frame->size);
        const double numbers[] = {edges.left, edges.top, edges.right, edges.bottom};
        const double *occluded = dr_written_attribute(written, box, "occluded", 1);
        dr_buf_puts(text, written->set->classes[box->class_id]);
        put_attribute(written, box, "truncated", 1, 0, text);
        dr_buf_printf(text, " %.0f", occluded ? ceil(*occluded) : 0);
        put_attribute(written, box, "alpha", 1, -10, text);
        for (size_t i = 0; i < DR_COUNT(numbers); i++) {
            dr_buf_puts(text, " ");
            dr_buf_decimal(text, numbers[i], DR_PIXEL_DECIMALS);
        }
        put_attribute(written, box, "dimensions", 3, -1, text);
        put_attribute(written, box, "location", 3, -1000, text);
        put_attribute(written, box, "rotation_y", 1, -10, text);
        if (dr_written_attribute(written, box, "score", 1)) put_attribute(written, box, "score", 1, 0, text);
        dr_buf_puts(text, "\n");
    }
    return DR_OK;
}

const dr_format_writer dr_kitti_writer = {
    .name = "kitti",
    .holds = "without --task, kitti holds its own fields",
    .label_ending = ".txt",
    .not_in_names = ".", /* torchvision ends a picture's stem at the first. */
    .attributes =
        (const char *const[]){"truncated", "occluded", "alpha", "dimensions", "location", "rotation_y", "score", NULL},
    .places = places,
    .fit_class_name = fit_class_name,
    .write_frame = write_frame,
};
