/* Selects boxes by kind and class, and gives each its output class. */
#include "frame/steps/steps.h"

dr_status dr_step_remap(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    DR_EACH_KEPT(box, frame) {
        box->class_id = options->class_map ? options->class_map[box->source_class] : (int32_t)box->source_class;
        if (box->flags & DR_BOX_REGION)
            box->drop = DR_DROP_REGION;
        else if (box->class_id == DR_CLASS_LEFT_OUT)
            box->drop = DR_DROP_CLASS_LEFT_OUT;
        else if (options->drop_crowds && box->flags & DR_BOX_CROWD)
            box->drop = DR_DROP_CROWD;
        else if (options->drop_difficult && box->flags & DR_BOX_DIFFICULT)
            box->drop = DR_DROP_DIFFICULT;
    }
    return DR_OK;
}
