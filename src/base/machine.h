/* How much of the machine this process may use. */
#pragma once

#include "base/common.h"

#define DR_MAX_THREADS 1024

/* The cores, counting the process's affinity and its cgroup's quota. */
size_t dr_cpu_count(void);
/* Its share of those, where a launcher says that the host runs several ranks. */
size_t dr_default_threads(void);
