/* Reads labels on all threads, for the formats that have a label file for each frame. */
#pragma once

#include "source/format.h"
#include "source/sheet_shapes.h"
#include "text/text.h"

enum { DR_DECLARED_HEIGHT, DR_DECLARED_WIDTH }; /* Indexes into a `declared_size`. */

/* What a parser finds in one file. Start from {0}. */
struct dr_label_sheet {
    const dr_source *source;
    const dr_source_frame *frame;
    dr_buf text; /* The file's bytes, which the parser may change. */
    DR_LIST(dr_box) boxes;
    uint32_t surplus;   /* Boxes beyond the limit. */
    dr_buf class_names; /* One for each box, each ended by a NUL. */
    dr_sheet_shapes shapes;
    uint32_t declared_size[2];
    dr_buf image_name; /* If the file names its image. */
    dr_buf scratch;
    bool may_be_utf8; /* As in dr_xml_handler. */
    bool faulty;
    uint32_t fault_place;
    dr_error fault;
};

/* Bad content is entered with dr_sheet_fault(). A failure that the parser returns ends the whole load. */
typedef dr_status (*dr_label_parser)(dr_label_sheet *sheet, const void *context, dr_error *err);

typedef struct dr_label_reader {
    dr_label_parser parse;
    const void *context;

    /* May be NULL. Called for each frame in turn, on one thread at a time, once its labels are entered. */
    void (*finish)(dr_source *source, dr_source_frame *frame, dr_label_sheet *sheet, void *context);
    void *finish_context;
} dr_label_reader;

/* Reads each frame's `labels`, where that is not NULL. */
dr_status dr_split_read_labels(dr_source *source, dr_source_split *split, const dr_label_reader *reader, dr_error *err);

void dr_sheet_clear(dr_label_sheet *sheet);
/* Empties the sheet and loads a file under the source's root into it. A missing file is a fault. */
dr_status dr_sheet_load(dr_label_sheet *sheet, const char *file, dr_error *err);
/* The same for a file with the rows of many frames, which may be larger. */
dr_status dr_sheet_load_list(dr_label_sheet *sheet, const char *file, dr_error *err);
/* Makes the file's bytes UTF-8 and gives its lines. If they cannot be, that is a fault, and the lines are best effort.
 */
dr_status dr_sheet_lines(dr_label_sheet *sheet, dr_lines *lines, dr_error *err);
/* A row that could not be parsed is added too, with a NULL class, so that it is counted. */
dr_status dr_sheet_add(dr_label_sheet *sheet, const char *class_name, dr_box box, dr_error *err);
/* Whether the parser should stop, since the boxes are over the limit and nobody needs their number. */
static inline bool dr_sheet_is_full(const dr_label_sheet *sheet) {
    return sheet->surplus > 0 && !sheet->source->options.counts_surplus;
}
/* The sheet keeps its first fault. */
void dr_sheet_fault(dr_label_sheet *sheet, uint32_t place, const char *format, ...) DR_PRINTF(3, 4);
/* Reads a coordinate. A text that is none is a fault, which names it as `what`. */
bool dr_sheet_number(dr_label_sheet *sheet, uint32_t place, const char *what, const char *text, double *out);
/* Reads an image's stated height or width, where nothing, like 0, means that it is not known. */
bool dr_parse_side(const char *text, uint32_t *out);
/* Whether a flag's text means yes. */
bool dr_is_set(const char *text);
/* Gives the frame the sheet's boxes, shapes, size and fault. */
dr_status dr_sheet_enter(dr_source *source, dr_source_frame *frame, dr_label_sheet *sheet, dr_error *err);
/* For a file that `may_be_utf8`. */
dr_status dr_warn_of_encoding(dr_source *source, const char *file, dr_error *err);
void dr_sheet_free(dr_label_sheet *sheet);
