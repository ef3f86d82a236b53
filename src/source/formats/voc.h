/* Pascal VOC: voc.c finds the files, and voc_xml.c reads one. */
#pragma once

#include "source/label_files.h"

/* A dr_label_parser. */
dr_status dr_voc_parse(dr_label_sheet *sheet, const void *context, dr_error *err);
