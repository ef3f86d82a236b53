/* The lists that the layouts' readers fill. */
#include "store/frame_record.h"

void dr_frame_record_clear(dr_frame_record *record) {
    *record = (dr_frame_record){.boxes = record->boxes, .classes = record->classes};
    record->boxes.count = record->classes.count = 0;
}

dr_status dr_frame_record_add(dr_frame_record *record, dr_box box, dr_stated_class stated, const dr_limits *limits,
                              dr_error *err) {
    if (record->boxes.count == (uint64_t)limits->boxes)
        return dr_fail(err, DR_ERR_DATA, DR_TOO_MANY_BOXES, limits->boxes);
    dr_box *box_slot = DR_PUSH(&record->boxes);
    dr_stated_class *class_slot = DR_PUSH(&record->classes);
    if (!box_slot || !class_slot) return dr_fail_nomem(err);
    *box_slot = box;
    *class_slot = stated;
    return DR_OK;
}

void dr_frame_record_free(dr_frame_record *record) {
    free(record->boxes.items);
    free(record->classes.items);
}
