/* Writes the kept boxes, in file order, into `max_boxes` rows that end in zeros. */
#include "frame/steps/steps.h"

dr_status dr_step_pad(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    size_t row_count = options->max_boxes ? (size_t)options->max_boxes : dr_frame_kept_count(frame);
    float *row = dr_buf_reset(&frame->rows, row_count * DR_BOX_ROW * sizeof *row);
    if (!row) return dr_fail_nomem(err);
    memset(row, 0, frame->rows.size);
    DR_EACH_KEPT(box, frame) {
        dr_box_row(box, row);
        row += DR_BOX_ROW;
    }
    return DR_OK;
}
