/* Finds the process's cgroup folders from its `cgroup` and `mountinfo` files, and reads the limits in them. */
#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The numbers on a file's first line. "max" and -1, which mean no limit, give 0. */
static void read_numbers(const char *folder, const char *name, uint64_t *numbers, size_t count) {
    char line[64] = "", *rest = line;
    FILE *file = open_in(folder, name);
    if (file && !fgets(line, sizeof line, file)) line[0] = 0;
    if (file) fclose(file);
    for (size_t i = 0; i < count; i++) {
        long long number = strtoll(rest, &rest, 10);
        numbers[i] = number > 0 ? (uint64_t)number : 0;
    }
}

/* Each file exists in one version only. */
static void tighten(const char *folder, dr_cgroup_limits *limits) {
    static const char *const memory_files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    enum { QUOTA, PERIOD };
    uint64_t cpu[2], bytes;
    read_numbers(folder, "cpu.max", cpu, 2);
    if (!cpu[QUOTA]) {
        read_numbers(folder, "cpu.cfs_quota_us", &cpu[QUOTA], 1);
        read_numbers(folder, "cpu.cfs_period_us", &cpu[PERIOD], 1);
    }
    if (cpu[QUOTA] && cpu[PERIOD]) limits->cores = DR_MIN(limits->cores, (cpu[QUOTA] - 1) / cpu[PERIOD] + 1);
    for (size_t i = 0; i < DR_COUNT(memory_files); i++) {
        read_numbers(folder, memory_files[i], &bytes, 1);
        if (bytes) limits->memory_bytes = DR_MIN(limits->memory_bytes, bytes);
    }
}

/* `mount_point` shows the group `mount_root`, as in a container, which sees no group above its own. */
static void tighten_up_to_mount(const char *group, const char *mount_root, const char *mount_point,
                                dr_cgroup_limits *limits) {
    char folder[PATH_MAX];
    size_t root_length = dr_streq(mount_root, "/") ? 0 : strlen(mount_root);
    if (strncmp(group, mount_root, root_length) != 0 || (group[root_length] && group[root_length] != '/')) return;
    if (snprintf(folder, sizeof folder, "%s%s", mount_point, group + root_length) >= PATH_MAX) return;
    for (char *end = strchr(folder, 0); end && end >= folder + strlen(mount_point); end = strrchr(folder, '/')) {
        *end = 0;
        tighten(folder, limits);
    }
}

/* `controllers` is empty in version 2. In version 1 the mount's options end with them. */
static bool is_mount_of(const char *mount_line, const char *controllers) {
    const char *type = strstr(mount_line, controllers[0] ? " - cgroup " : " - cgroup2 ");
    if (!type || !controllers[0]) return type != NULL;
    size_t length = strlen(controllers);
    for (const char *at = strstr(type, controllers); at; at = strstr(at + 1, controllers))
        if (at[-1] == ',' && (at[length] == ',' || at[length] == '\n')) return true;
    return false;
}

static void tighten_in_mounts(const char *process, const char *controllers, const char *group,
                              dr_cgroup_limits *limits) {
    char line[PATH_MAX], mount_root[PATH_MAX], mount_point[PATH_MAX];
    FILE *mounts = open_in(process, "mountinfo");
    if (!mounts) return;
    while (fgets(line, sizeof line, mounts))
        if (is_mount_of(line, controllers) && sscanf(line, "%*s %*s %*s %4095s %4095s", mount_root, mount_point) == 2)
            tighten_up_to_mount(group, mount_root, mount_point, limits);
    fclose(mounts);
}

dr_cgroup_limits dr_cgroup_read(const char *process) {
    dr_cgroup_limits limits = {.cores = UINT64_MAX, .memory_bytes = UINT64_MAX};
    char line[PATH_MAX];
    FILE *groups = open_in(process, "cgroup");
    if (!groups) return limits;
    while (fgets(line, sizeof line, groups)) {
        /* <number>:<controllers>:<group> */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && (!controllers[0] || strstr(controllers, "cpu") || strstr(controllers, "memory")))
            tighten_in_mounts(process, controllers, group, &limits);
    }
    fclose(groups);
    return limits;
}
