/* Writes Annotations/ and ImageSets/Main/, for the pictures in JPEGImages/. */
#include "base/utf8.h"
#include "source/writer.h"

static dr_split_places places(const dr_written_split *split) {
    return (dr_split_places){.pictures = dr_path_format("JPEGImages"),
                             .labels = dr_path_format("Annotations"),
                             .file = dr_path_format("ImageSets/Main/%s.txt", split->meaning)};
}

/* XML has no way to write these. */
static void fit_class_name(char *name) {
    for (char *at = name; *at;) {
        uint32_t c;
        size_t length = dr_utf8_decode((const uint8_t *)at, strlen(at), &c);
        if (length == 0 || c < ' ' || c == 0xfffe || c == 0xffff) memset(at, '_', DR_MAX(length, 1));
        at += DR_MAX(length, 1);
    }
}

static void put_element(dr_buf *out, const char *indent, const char *tag, const char *text) {
    dr_buf_printf(out, "%s<%s>", indent, tag);
    for (; *text; text++) {
        const char *entity = *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '&' ? "&amp;" : NULL;
        dr_buf_append(out, entity ? entity : text, entity ? strlen(entity) : 1);
    }
    dr_buf_printf(out, "</%s>\n", tag);
}

/* VOC's tools read whole pixels, from 1, with both ends included. */
static void put_box(const dr_written_frame *written, const dr_box *box, dr_frame_texts *out) {
    dr_area edges = dr_box_pixel_edges(box, written->frame->size);
    const double low[] = {edges.left, edges.top}, high[] = {edges.right, edges.bottom};
    long first[2], last[2];
    bool is_rounded = false;
    for (size_t i = 0; i < 2; i++) {
        first[i] = DR_MIN(lround(low[i]) + 1, (long)written->frame->size[1 - i]);
        last[i] = DR_MAX(lround(high[i]), first[i]);
        is_rounded |= fmax(fabs((double)first[i] - 1 - low[i]), fabs((double)last[i] - high[i])) > 0.01;
    }
    out->changes[DR_CHANGE_ROUNDED] += is_rounded;
    dr_buf_printf(&out->labels,
                  "    <bndbox>\n      <xmin>%ld</xmin>\n      <ymin>%ld</ymin>\n      <xmax>%ld</xmax>\n"
                  "      <ymax>%ld</ymax>\n    </bndbox>\n",
                  first[0], first[1], last[0], last[1]);
}

static dr_status write_frame(const dr_written_frame *written, dr_frame_texts *out, dr_error *err) {
    (void)err;
    dr_buf *xml = &out->labels;
    dr_buf_puts(xml, "<annotation>\n");
    put_element(xml, "  ", "filename", written->picture);
    dr_buf_printf(xml, "  <size>\n    <width>%zu</width>\n    <height>%zu</height>\n    <depth>3</depth>\n  </size>\n",
                  written->frame->size[1], written->frame->size[0]);
    DR_EACH_KEPT(box, written->frame) {
        const double *truncated = dr_written_attribute(written, box, "truncated", 1);
        const double *occluded = dr_written_attribute(written, box, "occluded", 1);
        dr_buf_puts(xml, "  <object>\n");
        put_element(xml, "    ", "name", written->set->classes[box->class_id]);
        put_element(xml, "    ", "pose", "Unspecified");
        put_element(xml, "    ", "truncated", truncated && *truncated > 0 ? "1" : "0");
        if (occluded) put_element(xml, "    ", "occluded", *occluded > 0 ? "1" : "0");
        put_element(xml, "    ", "difficult", box->flags & DR_BOX_DIFFICULT ? "1" : "0");
        put_box(written, box, out);
        dr_buf_puts(xml, "  </object>\n");
    }
    dr_buf_puts(xml, "</annotation>\n");
    dr_buf_printf(&out->parts[0], "%s\n", written->stem);
    return DR_OK;
}

const dr_format_writer dr_voc_writer = {
    .name = "voc",
    .holds = "without --task, voc holds truncated and occluded",
    .label_ending = ".xml",
    .holds_difficult = true,
    .needs_jpeg = true,
    .shares_folders = true,
    .not_in_names = " ",
    .attributes = (const char *const[]){"truncated", "occluded", NULL},
    .places = places,
    .fit_class_name = fit_class_name,
    .write_frame = write_frame,
};
