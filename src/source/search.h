/* Finds the picture that a path means, when it is not where the path says. */
#pragma once

#include "source/source.h"

/* What is known of the pictures of one label file or folder. */
typedef struct dr_search {
    dr_source *source;
    const char *home, *scope; /* The trees to look in: the labels' own first, and then the whole. */
    const char *meaning;      /* Of the split's word, or "". */
    dr_listing usual;         /* Folders where the format's tools put pictures, likeliest first. */
    const char *usual_name;   /* What such a folder is called wherever it lies, or NULL. */
} dr_search;

typedef struct dr_found {
    dr_folder folder;
    const char *name; /* NULL if no picture has the stem. */
    int fit;          /* Higher for a folder that is no other split's, and then for the stated ending. */
    /* How well the folder fits. Of paths that state one folder, those that differ in this from the best have no
     * picture: a file of that name elsewhere is another one. */
    int64_t standing;
    bool is_borrowed;  /* The folder has another split's word. */
    const char *rival; /* The path of a picture that fits as well, or NULL. */
} dr_found;

/* The best is the one that is in no other split's folder; then the one with the stated ending; near the labels; with
 * the longest tail in common with `stated`; in a usual folder or the split's own; and in the stated case. */
dr_found dr_search_picture(const dr_search *search, const char *stated);
/* The message for a result that has a rival. `file` states the path. */
const char *dr_search_tie(const dr_search *search, const char *file, const char *stated, dr_found found);

/* The same for a folder that holds pictures, or for a file, in the `images` setting's tree or the whole. It has no
 * other split's word, and `meaning`'s if the stated path has that. Gives NULL if there is none. */
const char *dr_search_place(dr_source *source, const char *stated, const char *meaning, const char **rival);

/* ---- For formats that are known by the names of their folders */

/* In any case. None if the user named a file. */
dr_tree dr_folders_named(dr_source *source, const char *name);

#define DR_IMAGES_SETTLES "`images`, for the dataset or the split, names the folder of the pictures"
