/* A dataset as its format has it: splits, their drives, and their frames. A source reads labels, but no pixels.
 * Every file name in it starts at the source's root, so that no output tells where the data lay. */
#pragma once

#include "base/limits.h"
#include "base/names.h"
#include "base/ordered.h"
#include "frame/shapes/schema.h"
#include "source/inventory.h"
#include "source/spool.h"

/* What makes a frame bad. */
typedef struct dr_fault {
    const char *file;
    uint32_t place; /* 0: the file as a whole. */
    const char *cause;
} dr_fault;

/* An image that is no file of its own. */
typedef struct dr_embedded_image {
    const char *file; /* Under the source's root; NULL for the spool. */
    uint64_t offset, size, hash;
} dr_embedded_image;

typedef struct dr_source_frame {
    const char *id;          /* Names the frame within its split. */
    const char *original_id; /* The format's own id, where it has one; else NULL. */
    const char *image, *labels;
    const dr_fault *fault; /* NULL for a good frame. A bad one has a box for each label row, to be counted. */
    dr_box *boxes;         /* Their `shapes` lie in the source's spool. */
    uint32_t box_count;
    uint32_t surplus;          /* Label rows beyond the limit, which are counted but get no box. */
    uint32_t drive;            /* An index into the split's drives, if it has any. Frames come drive by drive. */
    uint32_t declared_size[2]; /* What the labels say of the image; 0 if nothing. */
    bool in_fractions;         /* The boxes' edges are in 0..1 rather than pixels. */
    bool has_shapes_in_pixels; /* Whatever the boxes are in. */
    uint16_t window_number;    /* In a plan with `tile`, as a dr_frame has it. */
    const float *to_source;    /* A record's way back to the picture that it was made from, or NULL. */
    const dr_embedded_image *embedded; /* NULL when `image` is a file of its own. */
} dr_source_frame;

/* Something that belongs to no frame. */
typedef struct dr_unmatched {
    const char *reason;
    uint64_t amount;
    dr_fault where;
} dr_unmatched;

typedef struct dr_source_split {
    const char *name;
    const void *location; /* For the format's own use. */
    bool labelled, loaded;
    bool is_alias;       /* Frames of other splits under another name, for a config that asks for it. */
    bool has_no_word;    /* Its labels tell no split, although its pictures' paths might. */
    bool was_searched;   /* The user has been told that pictures were searched for. */
    bool borrows;        /* Some of its pictures were found in a folder that may be another split's. */
    const char *images;  /* The setting for this split, as a path from the root; or NULL. */
    const char *problem; /* Why it cannot be built, as a message. Its classes count all the same. */
    DR_LIST(dr_source_frame) frames;
    DR_LIST(const char *) drives; /* None: the split is one drive, named after the dataset. */
    DR_LIST(dr_unmatched) unmatched;
    DR_LIST(dr_box *) box_blocks; /* Where the frames' boxes lie if not in the arena. */
} dr_source_split;

typedef struct dr_source_options {
    dr_limits limits;
    int64_t origin;     /* Where pixel numbers start: 0, 1, or -1 for the format's own rule. */
    const char *images; /* The folder of the pictures, as a path from the root; or NULL. */
    size_t threads;
    dr_poll poll;
    bool ignore_exif;
    bool is_cut_by_config;       /* Each split of the config chooses its own frames, so loose lists make no splits. */
    bool counts_surplus;         /* Otherwise a file is given up at the first box beyond the limit. */
    const dr_shape_schema *keep; /* May be NULL. */
} dr_source_options;

/* The `polygons` of a format in which oriented boxes look like outlines. */
enum { DR_QUADRILATERALS = 1, DR_OTHER_POLYGONS = 2 };

typedef struct dr_source {
    const struct dr_source_format *format;
    const char *root;
    const char *directory; /* The working folder when it was opened, where `root` starts. */
    const char *entry;     /* The file in the root that the user named, or NULL if they named the folder. */
    dr_source_options options;
    DR_LIST(dr_source_split) splits;
    /* Every class name met so far. A box's source_class is a number in it. */
    dr_names classes;
    DR_LIST(struct dr_source_class {
        bool declared; /* In a list of the format's own, whose order counts. */
        bool region;   /* Never a class of the output. */
        int64_t id;    /* The format's own number, or -1. */
        bool has_other_ids;
    })
    class_details;
    DR_LIST(const char *) warnings;     /* Choices made on the user's behalf, to be told. */
    DR_LIST(const char *) record_files; /* The paths of those that hold its frames, which need not name them. */

    /* These last until dr_source_finish(). */
    dr_inventory *inventory;
    const struct dr_claim *claims;
    size_t claim_count;
    dr_names used; /* The paths of the claims that are read. */
    DR_LIST(struct dr_picture_index *) indexes;
    bool is_named;       /* The caller chose the format. */
    bool is_usual;       /* Its labels lie where the format's own tools put them. */
    bool lacks_pictures; /* None of its labels has one. */

    dr_shape_schema shapes;  /* All that its labels have. Of those that are not kept, only the names count. */
    dr_names keypoint_names; /* Where each point comes with its name. */
    bool has_other_keypoint_names;
    unsigned polygons;
    dr_spool image_spool, shape_spool;
    const void *details; /* For the format's own use. */
    void *state;         /* The same, where it must be freed. */
    dr_arena arena;
} dr_source;

/* Which format is read where a folder fits several. Labels often lie beside those that were made from them. */
typedef enum dr_precedence {
    DR_TRAINERS_OWN, /* In its usual form. */
    DR_RECORDS,
    DR_TRAINERS_OWN_ELSEWHERE,
    DR_TOOLS_OWN,
    DR_TABLE,
    DR_RECORDS_ELSEWHERE,
    DR_LABELS_ALONE,
    DR_ONLY_BY_NAME
} dr_precedence;

typedef struct dr_source_format {
    const char *name;
    const char *signs; /* What marks a folder as this format, for messages. */
    dr_precedence precedence;
    const char *ending;      /* Of its label files. */
    bool has_set_files;      /* Each describes many frames. */
    bool has_fixed_pictures; /* The setting `images` does not apply. */
    /* Whether a file that starts so is one. The second judges by name, for one that is broken. Both may be NULL. */
    bool (*claims)(const char *start);
    bool (*claims_name)(const char *name);
    const char *place_word; /* What a box's place counts: "line", "annotation". */
    /* Adds the splits, cheaply. Finding none is no error: the folder is then of another format. */
    dr_status (*find_splits)(dr_source *source, dr_error *err);
    /* NULL if the frames come with the splits. */
    dr_status (*load_split)(dr_source *source, dr_source_split *split, dr_error *err);
    void (*free_state)(void *state); /* May be NULL. */
} dr_source_format;

/* Reads a split's labels, unless that is done. A bad frame gets a fault, and fails nothing here. */
dr_status dr_source_load(dr_source *source, dr_source_split *split, dr_error *err);
/* Loads every split that has labels. */
dr_status dr_source_load_labelled(dr_source *source, dr_error *err);
/* Ends the loading: warns of what was not read, and frees the inventory. `has_own_splits` is false if a config makes
 * them. */
dr_status dr_source_finish(dr_source *source, bool has_own_splits, dr_error *err);
void dr_source_free(dr_source *source); /* Accepts NULL. */

/* The classes' numbers: the declared ones by id, then the rest by name. In the source's arena; NULL without memory. */
uint32_t *dr_source_class_order(dr_source *source);

/* A fault as a message, with the path as the user would type it. Gives DR_ERR_DATA. */
dr_status dr_source_fail(const dr_source *source, const dr_fault *fault, dr_error *err);

/* shape_spool.c. Gives the box a copy of these bytes as its shapes. */
dr_status dr_source_spool_shapes(dr_source *source, dr_box *box, dr_bytes shapes, dr_error *err);
/* Appends the bytes of a box's shapes, if it has any. Any thread may call it. */
dr_status dr_source_read_shapes(const dr_source *source, const dr_box *box, dr_buf *out, dr_error *err);

/* Gives the frame an image that lies at `offset` in `file`, or, with a NULL file, a spooled copy of `image`. */
dr_status dr_source_embed(dr_source *source, dr_source_frame *frame, dr_bytes image, const char *file, uint64_t offset,
                          dr_error *err);

/* Hashes of a file's dr_stamp, since a plan keeps one for each frame. */
typedef struct dr_image_version {
    uint32_t written; /* Of the size and the time of modification. 0 only for a missing file. */
    uint16_t inode, status_changed;
} dr_image_version;

/* What planning finds of an image. All zero for a missing one. */
typedef struct dr_image_stamp {
    uint64_t size;
    uint64_t content; /* Changes when the image does, as far as can be told cheaply, and not when it is copied. */
    dr_image_version version; /* Of a file of its own. */
} dr_image_stamp;

dr_status dr_source_image_stamp(const dr_source *source, const dr_source_frame *frame, dr_image_stamp *out,
                                dr_error *err);
/* Reads the image's first `most` bytes. Any thread may call it. DR_ERR_CHANGED unless the file has the `version` that
 * was planned with. An image that was missing then too is DR_ERR_DATA, with the cause only. */
dr_status dr_source_read_image(const dr_source *source, const dr_source_frame *frame, dr_image_version version,
                               size_t most, dr_buf *out, dr_error *err);
