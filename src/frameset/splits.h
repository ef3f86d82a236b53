/* The names of splits: which one a file belongs to, and which ones a caller means. */
#pragma once

#include "frameset/frameset.h"

/* "train", "val" or the like, however the split spells it; "" if it has no word. */
const char *dr_split_meaning(dr_frameset_split split);
/* The length of a file's name without its shard number and ending: `train` of train-00000-of-00004.tfrecord. */
size_t dr_shard_stem_length(const char *name);
bool dr_shards_share_stem(const char *first_path, const char *second_path);
/* Gives the split of each record file in a folder that has no sidecar, in `arena`. Files with different words are never
 * merged, and those without any are one split. Unless NULL, `whole` names the split if all files are one. */
dr_status dr_splits_of_files(dr_listing files, const char *whole, dr_arena *arena, dr_frameset_split *out,
                             dr_error *err);
/* Marks the splits that `wanted` names: the one of that name, else those whose word means the same. With NULL it marks
 * all. DR_ERR_ARGUMENT if that is none, or if `wants_one` and it is left open which. `path` is for the message. */
dr_status dr_splits_choose(const dr_frameset_split *splits, size_t count, const char *wanted, bool wants_one,
                           const char *path, bool *chosen, dr_error *err);
