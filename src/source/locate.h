/* Turns the paths that a label file states into those of the pictures. */
#pragma once

#include "source/search.h"

/* For the split's frames from `first` on, whose `image` is as `file` states it. A picture that is not found is left to
 * be reported as missing. If none is, or two fit, the split gets a problem. */
dr_status dr_locate_pictures(dr_source *source, dr_source_split *split, size_t first, const char *file, dr_error *err);

/* The search alone, for frames of which some are settled: `stated` has a path for each from `first` on, and `is_found`
 * says which of them need none. It is set for those that are found here. */
dr_status dr_search_frames(const dr_search *search, dr_source_split *split, size_t first, const char *file,
                           const char *const *stated, bool *is_found, dr_error *err);
/* A search from a label file's `home`, within the `images` setting if there is one, and else within `top`. */
dr_search dr_search_for_split(dr_source *source, const dr_source_split *split, const char *home, const char *top);
/* Fails where a split has found, in another's folder, a picture to which that one gives other boxes. */
dr_status dr_refuse_borrowed_pictures(const dr_source *source, dr_error *err);
/* Gives the split a problem if two of its label files have one picture. */
dr_status dr_refuse_shared_pictures(dr_source *source, dr_source_split *split, dr_error *err);
