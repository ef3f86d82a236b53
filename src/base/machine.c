/* Combines the hardware, the affinity mask, the cgroup's limits and LOCAL_WORLD_SIZE. */
#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"

static dr_cgroup_limits own_limits;

static void read_own_limits(void) { own_limits = dr_cgroup_read("/proc/self"); }

/* Read once, since every dataset and iterator asks. */
static dr_cgroup_limits cgroup_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}

static size_t local_ranks(void) {
    const char *text = getenv("LOCAL_WORLD_SIZE");
    long ranks = text ? strtol(text, NULL, 10) : 1;
    return ranks > 1 ? (size_t)ranks : 1;
}

size_t dr_cpu_count(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    size_t cores = online > 0 ? (size_t)online : 1;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = (size_t)CPU_COUNT(&allowed);
    uint64_t quota = cgroup_limits().cores;
    return DR_MIN(DR_MIN(cores, quota), DR_MAX_THREADS);
}

size_t dr_default_threads(void) {
    size_t share = dr_cpu_count() / local_ranks();
    return DR_MAX(share, 1);
}

uint64_t dr_memory_share(void) {
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = cgroup_limits().memory_bytes;
    uint64_t share = DR_MIN(physical, limit) / local_ranks();
    struct rlimit address_space;
    return getrlimit(RLIMIT_AS, &address_space) == 0 ? DR_MIN(share, address_space.rlim_cur) : share;
}
