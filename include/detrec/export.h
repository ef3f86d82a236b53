/* Writing datasets in other formats, and splitting them.
 * docs/export-datasets.md and docs/split-datasets.md tell more. */
#ifndef DETREC_EXPORT_H
#define DETREC_EXPORT_H

#include <detrec/build.h>
#include <detrec/table.h>

typedef struct dr_export_options {
    uint64_t struct_size; /* Set to sizeof(dr_export_options). In later fields, 0 picks the default. */
    const char *to;       /* "coco", "yolo", "voc" or "kitti". */
    const char *task;     /* "detect", "segment", "pose" or "obb". Default: what the format holds without being told. */
    uint64_t link;        /* 1 makes symbolic links to the pictures that need no change. */
    /* Its threads, splits and callbacks count. With `force`, an earlier export is replaced. May be NULL. */
    const dr_build_options *build;
} dr_export_options;

/* Writes the config's frames into its output, which must be new or empty, and appears whole or not at all. *report gets
 * the accounts, unless it is NULL; the caller frees it with dr_free(). */
DR_API dr_status dr_export(const dr_config *config, const dr_export_options *options, dr_style style, char **report,
                           dr_error *err);

/* dr_table_split() for a table. For a dataset or a config, which a folder or one of those options marks, it writes
 * `folder`/<split>.txt and `folder`/detrec.yaml. Run again, it only places the frames that no list has. Progress counts
 * pictures. */
DR_API dr_status dr_split(const char *path, const char *folder, const dr_split_options *options, dr_style style,
                          char **report, dr_error *err);

#endif
