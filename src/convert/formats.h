/* The formats that a dataset can have. They are listed here, above the frame set, since records are one of them. */
#pragma once

#include "source/source.h"

/* How the message goes on after the path, where no format fits. */
#define DR_NO_ANNOTATIONS "no annotations found"
/* And where it is a URL. */
#define DR_NO_DATASET_AT_URL "a dataset, a config and the source of a build or an export cannot be a URL; download it"

/* `path` is a folder, or the main file of a format that has one. A NULL format is found from the files. */
dr_status dr_source_open(const char *path, const char *format, const dr_source_options *options, dr_source **out,
                         dr_error *err);
/* The name of the format that a folder's label files have, or NULL. Records do not count. */
const char *dr_label_format_of(const char *folder);
/* Ends with NULL. */
const char *const *dr_source_format_names(void);
