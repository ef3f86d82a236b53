/* What splitting a dataset shares with splitting a table. */
#pragma once

#include <detrec/table.h>

/* Copies the options, checks their names and fractions, and fills in the defaults. */
dr_status dr_split_options_take(dr_split_options *ours, const dr_split_options *theirs, dr_error *err);
