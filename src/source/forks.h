/* Which of the words on a folder's way tells its split. `train` is a class too, and a video may be called road_test, so
 * that depends on what stands beside each. */
#pragma once

#include "base/names.h"
#include "source/split_words.h"

/* Enters a folder of labels. `forks` starts empty. */
dr_status dr_forks_add(dr_names *forks, const char *path, dr_error *err);

/* `path` has been entered, or is on the way to one that has. From `inside` on, its parts lie below the format's own
 * folder of labels. */
dr_split_mark dr_telling_mark(const dr_names *forks, const char *path, size_t inside);
