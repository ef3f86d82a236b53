/* Pictures, a report and anchors from detection records, ours or anybody's. docs/inspect-datasets.md tells more.
 *
 * `path` is a folder of records, a file, a pattern, a folder whose subfolders or files are splits, or a dataset or a
 * config, of which nothing is built. Damaged framing is DR_ERR_CORRUPT. A record that is whole but makes no sense is
 * reported, and is no failure unless all are like that.
 * An output appears whole or not at all. It replaces an older one, but never an input.
 *
 * `options` and `report` may be NULL, and no argument is retained. The caller frees *report with dr_free(). */
#ifndef DETREC_EXPLORE_H
#define DETREC_EXPLORE_H

#include <detrec/element.h>
#include <detrec/verify.h>

typedef struct dr_show_options {
    uint64_t struct_size;              /* Set to sizeof(dr_show_options). In later fields, 0 picks the default. */
    const dr_records_options *reading; /* The split, further paths, limits, label map and callbacks. */
    uint64_t count;                    /* Frames, at most 1,000. Default: 12, or all that `ids` name. */
    uint64_t skip;                     /* Frames to pass over first, of those that `ids` and `classes` admit. */
    const char *const *ids;            /* Only frames with one of these ids. */
    uint64_t id_count;
    const char *const *classes; /* Only frames with a box of one of these classes. */
    uint64_t class_count;
    uint64_t seed;
    uint32_t shuffle; /* 1 picks frames at random, by `seed`. Default: the first ones. */
    uint32_t targets; /* 1 draws the cells and anchors of the stored target maps. */
    uint64_t columns;
    uint64_t width; /* Of the sheet, in pixels. Default: up to 1,600. */
    /* Unless NULL, the frames are drawn as a load gives them with this `augment`: a recipe's name, or JSON. It takes
     * none of `skip`, `ids`, `classes` and `targets`. */
    const char *augment;
    uint64_t size[2]; /* For that load. Default: 640 by 640. */
} dr_show_options;

/* Draws frames with their boxes into a file whose name ends in .png. *report lists the frames and the legend. */
DR_API dr_status dr_records_show(const char *path, const char *output, const dr_show_options *options, dr_style style,
                                 char **report, dr_error *err);

typedef struct dr_batch_show_options {
    uint64_t struct_size; /* Set to sizeof(dr_batch_show_options). In later fields, 0 picks the default. */
    const char *boxes;    /* The form of the batch's boxes. Default: "xyxy". */
    const char *const *classes;
    uint64_t class_count;
    /* A dict of ragged `boxes` in that form, int64 `labels` and float32 `scores`, with a row for each of the batch's.
     */
    const dr_element *predictions;
    uint64_t columns, width; /* As above. */
} dr_batch_show_options;

/* The same for the valid rows of a batch from a load with `boxes`, whose images are uint8 RGB with the channels last.
 */
DR_API dr_status dr_batch_show(const dr_element *batch, const char *output, const dr_batch_show_options *options,
                               dr_style style, char **report, dr_error *err);

typedef struct dr_report_options {
    uint64_t struct_size;              /* Set to sizeof(dr_report_options). In later fields, 0 picks the default. */
    const dr_records_options *reading; /* The split, further paths, limits, label map and callbacks. */
    uint64_t size[2];                  /* As in dr_anchors_options. */
    const char *fit;
    uint64_t near_duplicates; /* 1 decodes every image, to find those that look the same. */
    /* "problem" or "warning": a finding that is at least as grave gives DR_ERR_DATA, with the page and *report. */
    const char *fail_on;
} dr_report_options;

/* Writes a page that needs no other file, under a name that ends in .html. *report has its findings and counts. */
DR_API dr_status dr_records_report(const char *path, const char *output, const dr_report_options *options,
                                   dr_style style, char **report, dr_error *err);

typedef struct dr_anchors_options {
    uint64_t struct_size;              /* Set to sizeof(dr_anchors_options). In later fields, 0 picks the default. */
    const dr_records_options *reading; /* The split, further paths, limits, label map and callbacks. */
    uint64_t size[2];        /* The model's input as (height, width). Default: the stored size, else 640 by 640. */
    const char *fit;         /* "letterbox", "crop" or "stretch". Default: the build's, else letterbox. */
    uint64_t count;          /* Anchors, at most 64. Default: as many as the present ones. */
    const uint64_t *strides; /* Default: the present ones, or the coarsest of them that share `count` evenly. */
    uint64_t stride_count;
    uint64_t seed;
} dr_anchors_options;

/* Fits anchors by k-means on IoU. *report compares them with the present ones, and has YAML for a config. */
DR_API dr_status dr_records_anchors(const char *path, const dr_anchors_options *options, dr_style style, char **report,
                                    dr_error *err);

#endif
