/* The counts of the frames that a pass has delivered. */
#pragma once

#include "frame/counts.h"
#include "pipeline/pass.h"

dr_status dr_accounts_add(dr_pass *pass, const dr_counts *counts, dr_error *err);
