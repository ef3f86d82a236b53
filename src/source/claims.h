/* Which files of a dataset look like labels, and of which format, by their content. */
#pragma once

#include "source/source.h"

/* A file that describes many frames, or all the files of one ending in a folder that has one for each frame. */
typedef struct dr_claim {
    dr_folder folder;
    const char *file; /* Its path; for a folder, that of the first one. */
    const char *ending;
    const dr_source_format *format; /* NULL if we do not read it. */
    const char *kind;               /* What it is, for messages. NULL if that is not known. */
    bool is_folder;
    bool is_blank; /* Only empty files were seen. */
} dr_claim;

/* Fills the source's `claims` from its entry, or else from its whole tree. `formats` ends with NULL. */
dr_status dr_find_claims(dr_source *source, const dr_source_format *const *formats, dr_error *err);
/* Whether it is the output of a build, finished or not. */
bool dr_is_built_folder(dr_inventory *inventory, const char *path);

/* Whether any claim is of the source's format. */
bool dr_has_own_claim(const dr_source *source);
/* Whether any format claims a folder of files with the ending of the source's. */
bool dr_has_claimed_folder(const dr_source *source);

/* Notes that the source reads a file, or the label files of a folder. */
void dr_use_file(dr_source *source, const char *path);
static inline void dr_use_folder(dr_source *source, dr_folder folder) {
    if (folder.holds->exists) dr_use_file(source, folder.holds->path);
}
/* The same for all that lies below a folder, whatever it looks like. */
void dr_use_tree(dr_source *source, const char *path);

/* Warns of the claims that the source does not read: those of its own format only if `with_own`, and lists of frames
 * only if `with_lists`. */
dr_status dr_warn_of_unread(dr_source *source, bool with_own, bool with_lists, dr_error *err);
/* Whether the claim is a list of a split's frames, such as val.txt. */
bool dr_is_frame_list(const dr_claim *claim);

/* ---- For telling formats apart */

/* Whether a text holds one of the `marks` (ended by NULL), in any case, once white space is taken out. */
bool dr_text_has(const char *text, const char *const *marks);
/* The same for the start of a file. */
bool dr_file_has(dr_source *source, const char *file, const char *const *marks);
/* The first row that is no comment. */
dr_path dr_first_row_of(dr_source *source, const char *file);
/* A letter for each field of a text's first row: f for a number from -2 to 2, i for any other whole one,
 * n for any other number, and t for text. */
dr_path dr_first_row_pattern(const char *text);
