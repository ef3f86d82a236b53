/* COCO: coco_layout.c finds the files, and coco.c reads one. */
#pragma once

#include "source/label_files.h"
#include "source/offers.h"

bool dr_coco_claims(const char *start);
bool dr_coco_claims_name(const char *name);
dr_status dr_coco_find_splits(dr_source *source, dr_error *err);
