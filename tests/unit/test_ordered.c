#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/ordered.h"

enum { ITEMS = 3000, MOST_THREADS = 7 };

typedef struct {
    size_t slots[2 * MOST_THREADS + 2];
    size_t taken, out_of_order, failing_from;
    pthread_t caller;
    size_t polls_left;
    bool polled_elsewhere;
} tracker;

static dr_status make(void *context, size_t index, size_t worker, size_t slot, dr_error *error) {
    tracker *t = context;
    if ((index + worker) % 5 == 0) sched_yield();
    t->slots[slot] = index;
    return index < t->failing_from ? DR_OK : dr_fail(error, DR_ERR_DATA, "item %zu", index);
}

static dr_status take(void *context, size_t index, size_t slot, dr_error *error) {
    (void)error;
    tracker *t = context;
    t->out_of_order += index != t->taken++ || t->slots[slot] != index;
    return DR_OK;
}

static bool ask(void *context) {
    tracker *t = context;
    t->polled_elsewhere |= !pthread_equal(pthread_self(), t->caller);
    return t->polls_left > 0 && t->polls_left--;
}

static dr_status run(tracker *t, size_t count, size_t threads) {
    t->caller = pthread_self();
    dr_status st = dr_ordered_run(&(dr_ordered_job){count, threads, make, take, t, {ask, t}}, &err);
    assert_int_equal(t->out_of_order, 0);
    assert_false(t->polled_elsewhere);
    return st;
}

static void items_are_taken_in_order_up_to_the_first_failure(void **state) {
    (void)state;
    for (size_t threads = 1; threads <= MOST_THREADS; threads++) {
        tracker all = {.failing_from = ITEMS, .polls_left = SIZE_MAX},
                some = {.failing_from = 777, .polls_left = SIZE_MAX};
        assert_ok(run(&all, ITEMS, threads));
        assert_int_equal(all.taken, ITEMS);
        assert_fails(run(&some, ITEMS, threads), DR_ERR_DATA, "item 777");
        assert_int_equal(some.taken, 777);
    }
}

static void a_poll_stops_work_that_would_not_end(void **state) {
    (void)state;
    for (size_t threads = 1; threads <= MOST_THREADS; threads++)
        assert_fails(run(&(tracker){.failing_from = SIZE_MAX, .polls_left = 20}, SIZE_MAX, threads), DR_ERR_CANCELLED,
                     "interrupted");
}

enum { STREAMS = 60, STREAM_ITEMS = ITEMS / STREAMS };

typedef struct {
    tracker items;
    size_t taken[STREAMS];
    atomic_size_t out_of_order, last_stream_taken;
    bool first_waits_for_last;
    atomic_bool first_is_waiting;
} stream_tracker;

static dr_status take_from_stream(void *context, size_t index, size_t slot, dr_error *error) {
    (void)error;
    stream_tracker *t = context;
    t->first_is_waiting = true;
    while (index == 0 && t->first_waits_for_last && t->last_stream_taken < STREAM_ITEMS) sched_yield();
    if (index % 7 == 0) sched_yield();
    t->out_of_order += index % STREAM_ITEMS != t->taken[index / STREAM_ITEMS]++ || t->items.slots[slot] != index;
    t->last_stream_taken += index / STREAM_ITEMS == STREAMS - 1;
    return DR_OK;
}

static dr_status run_streams(stream_tracker *t, __typeof__(make) *maker, size_t threads) {
    size_t ends[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) ends[i] = (i + 1) * STREAM_ITEMS;
    dr_status st = dr_ordered_run(&(dr_ordered_job){ITEMS, threads, maker, take_from_stream, t, {0}, ends}, &err);
    assert_int_equal(t->out_of_order, 0);
    return st;
}

static void streams_keep_their_order_and_the_earliest_failure_counts(void **state) {
    (void)state;
    for (size_t threads = 1; threads <= MOST_THREADS; threads++) {
        stream_tracker all = {{.failing_from = ITEMS}}, some = {{.failing_from = 777}};
        assert_ok(run_streams(&all, make, threads));
        assert_fails(run_streams(&some, make, threads), DR_ERR_DATA, "item 777");
        for (size_t i = 0, left = 777; i < STREAMS; left -= some.taken[i++]) {
            assert_int_equal(all.taken[i], STREAM_ITEMS);
            assert_int_equal(some.taken[i], DR_MIN(left, STREAM_ITEMS));
        }
    }
}

static dr_status make_once_taking(void *context, size_t index, size_t worker, size_t slot, dr_error *error) {
    stream_tracker *t = context;
    while (index > 0 && !t->first_is_waiting) sched_yield();
    return make(context, index, worker, slot, error);
}

static void a_stuck_taker_holds_up_its_own_stream_only(void **state) {
    (void)state;
    stream_tracker t = {{.failing_from = ITEMS}, .first_waits_for_last = true};
    assert_ok(run_streams(&t, make_once_taking, 2));
    assert_int_equal(t.taken[0], STREAM_ITEMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_are_taken_in_order_up_to_the_first_failure),
        cmocka_unit_test(a_poll_stops_work_that_would_not_end),
        cmocka_unit_test(streams_keep_their_order_and_the_earliest_failure_counts),
        cmocka_unit_test(a_stuck_taker_holds_up_its_own_stream_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
