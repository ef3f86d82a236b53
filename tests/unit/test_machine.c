#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include <detrec/detrec.h>

#include "base/cgroup.h"
#include "base/machine.h"
#include "image/budget.h"

/* In `mounts`, @ stands for a scratch folder. */
static dr_cgroup_limits limits_of(const char *groups, const char *mounts) {
    dr_buf text = {0};
    for (const char *at = mounts; *at; at++) {
        if (*at == '@')
            dr_buf_printf(&text, "%s", scratch("fs").text);
        else
            dr_buf_append(&text, at, 1);
    }
    scratch_text("proc/cgroup", groups);
    scratch_text("proc/mountinfo", dr_buf_text(&text));
    dr_buf_free(&text);
    return dr_cgroup_read(scratch("proc").text);
}

static void version_2_takes_the_tightest_limits_above_the_process(void **state) {
    (void)state;
    const char *mounts = "30 20 0:26 / @/two rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";
    scratch_text("fs/two/jobs/cpu.max", "250000 100000\n");
    scratch_text("fs/two/jobs/memory.max", "9000\n");
    scratch_text("fs/two/jobs/mine/cpu.max", "max 100000\n");
    scratch_text("fs/two/jobs/mine/memory.max", "max\n");
    scratch_text("fs/two/jobs/mine/memory.high", "7000\n");
    scratch_text("fs/two/jobs/theirs/cpu.max", "100000 100000\n");
    dr_cgroup_limits limits = limits_of("0::/jobs/mine\n", mounts);
    assert_int_equal(limits.cores, 3);
    assert_int_equal(limits.memory_bytes, 7000);

    limits = limits_of("0::/\n", mounts);
    assert_true(limits.cores == UINT64_MAX && limits.memory_bytes == UINT64_MAX);
}

static void version_1_is_found_through_a_containers_mounts(void **state) {
    (void)state;
    const char *mounts = "31 20 0:27 /docker/a @/cpuset rw - cgroup cgroup rw,cpuset\n"
                         "32 20 0:28 /docker/a @/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "33 20 0:29 /docker/a @/memory rw - cgroup cgroup rw,memory\n"
                         "34 20 0:29 /docker/ab @/other rw - cgroup cgroup rw,memory\n";
    scratch_text("fs/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_text("fs/cpu/cpu.cfs_period_us", "100000\n");
    scratch_text("fs/cpu/step/cpu.cfs_quota_us", "400000\n");
    scratch_text("fs/cpu/step/cpu.cfs_period_us", "100000\n");
    scratch_text("fs/memory/memory.limit_in_bytes", "5000\n");
    scratch_text("fs/other/memory.limit_in_bytes", "1\n");
    dr_cgroup_limits limits =
        limits_of("5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a/step\n3:memory:/docker/a\n", mounts);
    assert_int_equal(limits.cores, 4);
    assert_int_equal(limits.memory_bytes, 5000);
}

static void the_ranks_of_a_host_share_it(void **state) {
    (void)state;
    size_t cores = dr_cpu_count();
    unsetenv("LOCAL_WORLD_SIZE");
    uint64_t memory = dr_memory_share();
    assert_int_equal(dr_default_threads(), cores);
    setenv("LOCAL_WORLD_SIZE", "2", true);
    assert_int_equal(dr_default_threads(), DR_MAX(cores / 2, 1));
    assert_int_equal(dr_memory_share(), memory / 2);
    setenv("LOCAL_WORLD_SIZE", "5000", true);
    assert_int_equal(dr_default_threads(), 1);
    unsetenv("LOCAL_WORLD_SIZE");
}

enum { BUDGET = 1000, BORROWERS = 8 };
static atomic_uint_fast64_t held, breaches;

static void *borrow(void *size) {
    uint64_t bytes = *(const uint64_t *)size;
    for (int round = 0; round < 50; round++) {
        dr_loan *loan;
        if (dr_loan_take(size, bytes, &loan, NULL) != DR_OK) return size;
        uint64_t total = held += bytes;
        breaches += total > BUDGET && total > bytes;
        usleep(100);
        held -= bytes;
        dr_loan_return(loan);
    }
    dr_loans_forget(size);
    return NULL;
}

static void only_a_lone_picture_exceeds_the_budget(void **state) {
    (void)state;
    uint64_t sizes[BORROWERS] = {100, 100, 300, 300, 400, 600, BUDGET, 5000};
    pthread_t threads[BORROWERS];
    dr_set_image_memory(BUDGET);
    for (size_t i = 0; i < BORROWERS; i++) assert_int_equal(pthread_create(&threads[i], NULL, borrow, &sizes[i]), 0);
    for (size_t i = 0; i < BORROWERS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_int_equal(breaches, 0);
    dr_set_image_memory(0);
    assert_in_range(dr_image_memory(), BUDGET + 1, dr_memory_share());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_limits_above_the_process),
        cmocka_unit_test(version_1_is_found_through_a_containers_mounts),
        cmocka_unit_test(the_ranks_of_a_host_share_it),
        cmocka_unit_test(only_a_lone_picture_exceeds_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
