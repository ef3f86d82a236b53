/* What makes a frame suspicious, and how that is put to people. */
#pragma once

#include "inspect/frame_view.h"

typedef enum dr_severity { DR_SEVERITY_PROBLEM, DR_SEVERITY_WARNING, DR_SEVERITY_NOTE, DR_SEVERITY_COUNT } dr_severity;

typedef struct dr_issue_kind {
    const char *key; /* For JSON and links. */
    dr_severity severity;
    bool is_of_boxes;
    const char *title, *advice;
} dr_issue_kind;

extern const dr_issue_kind dr_issue_kinds[DR_ISSUE_COUNT];

/* Adds the issues that are no problems of the stored frame: tiny, thin and doubled boxes, and having none. */
void dr_view_judge_boxes(dr_frame_view *view);
