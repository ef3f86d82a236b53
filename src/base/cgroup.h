/* The limits that a container or a scheduler has put on this process. */
#pragma once

#include "base/common.h"

/* UINT64_MAX where there is none. */
typedef struct dr_cgroup_limits {
    uint64_t cores; /* The CPU quota, rounded up. */
    uint64_t memory_bytes;
} dr_cgroup_limits;

/* The tightest limits of the process's cgroups and of those above them, in version 1 or 2. `process` is its folder in
 * /proc. */
dr_cgroup_limits dr_cgroup_read(const char *process);
