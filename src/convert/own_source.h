/* A build must not replace or clear a folder that it reads from. */
#pragma once

#include "convert/workspace.h"

/* DR_ERR_ARGUMENT if a folder of the workspace is, or holds, a dataset of the plan or one of its files. */
dr_status dr_refuse_own_source(const dr_plan *plan, const dr_workspace *space, dr_error *err);
