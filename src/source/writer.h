/* Writing a dataset in a format's own way. A writer gives texts, and says where they go; convert/export/ makes the
 * files.
 */
#pragma once

#include "frame/frame.h"
#include "frame/shapes/mask.h"
#include "io/path.h"

typedef enum dr_task { DR_TASK_ANY, DR_TASK_DETECT, DR_TASK_SEGMENT, DR_TASK_POSE, DR_TASK_OBB } dr_task;

/* What a writer had to do to an object that it could not hold as it was. */
typedef enum dr_change {
    DR_CHANGE_ROUNDED,
    DR_CHANGE_NOT_DIFFICULT,
    DR_CHANGE_JOINED,
    DR_CHANGE_BOX_AS_OUTLINE,
    DR_CHANGE_OUTLINE_CLIPPED,
    DR_CHANGE_COUNT
} dr_change;

typedef struct dr_written_split {
    const char *name;    /* Fit for a file. */
    const char *meaning; /* "train", "val" or "test", if no other split is that too; else its name. */
} dr_written_split;

/* What holds for the whole export. */
typedef struct dr_written_set {
    dr_task task;
    const char *const *classes;
    const int64_t *class_ids; /* All differ. */
    size_t class_count;
    const dr_shape_schema *shapes; /* It tells of the key points. */
    const dr_written_split *splits;
    size_t split_count;
} dr_written_set;

typedef struct dr_written_frame {
    const dr_written_set *set;
    const dr_frame *frame;         /* Settled. */
    const dr_shape_schema *shapes; /* Its dataset's. */
    const char *stem, *picture;    /* Names without a folder. */
    const char *id;                /* As JSON. */
    uint64_t first_object;         /* Its objects may be numbered from here on. */
} dr_written_frame;

/* What is written of one frame. One thread reuses it. Start from {0}. */
typedef struct dr_frame_texts {
    dr_buf labels;   /* A file of its own. */
    dr_buf parts[2]; /* For the two parts of its split's file. */
    uint64_t changes[DR_CHANGE_COUNT];
    dr_mask mask;
    dr_buf scratch;
} dr_frame_texts;

/* Paths start at the output folder. One that a format does not have is "". */
typedef struct dr_split_places {
    dr_path pictures, labels, file;
} dr_split_places;

typedef struct dr_format_writer {
    const char *name;
    const char *holds; /* For people: what it has a place for, beside boxes. */
    const char *label_ending;
    bool holds_crowds, holds_difficult, holds_any_attribute, needs_jpeg;
    bool shares_folders;           /* Among its splits. */
    const char *not_in_names;      /* Characters that its tools misread in a file's name. */
    const char *const *attributes; /* That it has a place for. It ends with NULL. */
    unsigned tasks;                /* A bit for each, beside DR_TASK_ANY and DR_TASK_DETECT. */
    unsigned usual_shapes;         /* A bit for each dr_shape_field that it holds under DR_TASK_ANY. */

    dr_split_places (*places)(const dr_written_split *split);
    /* The others may be NULL. This one changes a name in place. */
    void (*fit_class_name)(char *name);
    dr_status (*write_frame)(const dr_written_frame *frame, dr_frame_texts *out, dr_error *err);
    /* A split's file is text 0, the frames' first parts, text 1, their second parts, and text 2. */
    void (*write_split_text)(const dr_written_set *set, size_t number, dr_buf *out);
    const char *separator; /* Between two frames' parts. */
    const char *set_file;
    void (*write_set)(const dr_written_set *set, dr_buf *out);
} dr_format_writer;

extern const dr_format_writer dr_coco_writer, dr_yolo_writer, dr_voc_writer, dr_kitti_writer;

/* A float32 fraction is good to about this many decimals of a pixel. */
enum { DR_PIXEL_DECIMALS = 3 };

/* An object's values of an attribute that has that many, or NULL. */
static inline const double *dr_written_attribute(const dr_written_frame *written, const dr_box *box, const char *name,
                                                 size_t width) {
    const dr_attribute *attribute = dr_shape_schema_find(written->shapes, name);
    if (!attribute || attribute->width != width) return NULL;
    const dr_shape *shape = dr_shapes_find_attribute(dr_frame_shapes_of(written->frame, box),
                                                     (size_t)(attribute - written->shapes->attributes));
    const double *values = shape ? dr_shape_items(shape) : NULL;
    for (size_t i = 0; values && i < width; i++)
        if (isnan(values[i])) return NULL;
    return values;
}
