"""Callables, threads, signals, and the end of an iterator or of the process."""

import gc
import os
import subprocess
import sys
import threading
import time
import traceback
import weakref

import numpy as np
import pytest

import detrec
from detrec import Dataset


def thread_count():
    return len(os.listdir("/proc/self/task"))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


@pytest.fixture
def threads_before():
    list(Dataset.range(1).prefetch(1))  # ThreadSanitizer starts a thread of its own with the first one.
    gc.collect()
    time.sleep(0.02)
    return thread_count()


def run_python(code):
    prelude = "import os, signal, threading, time\nfrom detrec import *\n"
    return subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True, timeout=60)


def test_parallel_calls_overlap_and_keep_their_order():
    together = threading.Barrier(3, timeout=30)

    def slower_first(number):
        together.wait()
        time.sleep(0.01 * (2 - number % 3))
        return number

    assert list(Dataset.range(9).map(slower_first, num_parallel_calls=3)) == list(range(9))


@pytest.mark.parametrize(("asked", "size", "depth"), [(4, 1, 4), (detrec.AUTOTUNE, 1 << 20, 2)])
def test_prefetch_reads_ahead_but_not_further(asked, size, depth):
    made = []
    iterator = iter(Dataset.range(100).map(lambda x: made.append(x) or bytes(size)).prefetch(asked))
    next(iterator)
    assert eventually(lambda: len(made) == 1 + depth)
    time.sleep(0.05)
    assert len(made) == 1 + depth


def refuse_two(number):
    if number == 2:
        raise KeyError("two")
    return number


@pytest.mark.parametrize(
    "make",
    [
        lambda numbers: numbers.map(refuse_two),
        lambda numbers: numbers.map(refuse_two, 3).prefetch(2),
        lambda numbers: numbers.filter(lambda x: refuse_two(x) >= 0).prefetch(2),
        lambda numbers: numbers.interleave(lambda x: Dataset.from_tensors(x).map(refuse_two), 2, 1, 2),
        lambda numbers: Dataset.from_generator(lambda: map(refuse_two, numbers)).prefetch(1),
    ],
)
def test_an_exception_arrives_in_its_place_with_its_traceback(make):
    dataset = make(Dataset.range(4))
    iterator = iter(dataset)
    assert [next(iterator), next(iterator)] == [0, 1]
    with pytest.raises(KeyError, match="two") as raised:
        next(iterator)
    assert traceback.extract_tb(raised.tb)[-1].name == "refuse_two"
    assert list(iterator) == [3]
    assert list(dataset.ignore_errors()) == [0, 1, 3]


def test_ignored_errors_can_be_logged(caplog):
    list(Dataset.range(4).map(refuse_two).ignore_errors(log_warning=True))
    assert caplog.messages == ["ignored KeyError: 'two'"]


def test_stop_iteration_ends_no_loop_and_exit_is_not_ignored():
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(Dataset.range(3).map(lambda x: next(iter([]))))
    with pytest.raises(SystemExit):
        list(Dataset.range(3).map(sys.exit, 2).ignore_errors())


def test_an_abandoned_iterator_leaves_no_thread(threads_before):
    never_again = Dataset.range(2**62).filter(lambda x: x == 0)
    iterator = iter(never_again.map(abs, 3).prefetch(2))
    assert next(iterator) == 0 and thread_count() == threads_before + 4
    del iterator
    assert eventually(lambda: thread_count() == threads_before)


class Trainer:
    """Holds an iterator whose callables hold the trainer."""

    def __init__(self):
        self.batches = iter(Dataset.from_generator(self.numbers).map(self.convert, 2).prefetch(2))
        next(self.batches)

    def numbers(self):
        yield from range(10**9)

    def convert(self, number):
        return number


def test_an_iterator_in_a_cycle_is_collected(threads_before):
    trainer = weakref.ref(Trainer())
    assert eventually(lambda: (gc.collect(), trainer())[1] is None)
    assert eventually(lambda: thread_count() == threads_before)


def test_an_iterator_may_end_on_its_own_thread(threads_before):
    holder, alone = [], threading.Event()

    def drop_iterator(number):
        if number == 1 and alone.wait(30):
            holder.clear()
        return number

    holder.append(iter(Dataset.range(9).map(drop_iterator).prefetch(2)))
    next(holder[0])
    alone.set()
    assert eventually(lambda: thread_count() == threads_before)


def test_a_callable_cannot_read_its_own_iterator():
    iterator = iter(Dataset.range(3).map(lambda x: next(iterator)))
    with pytest.raises(detrec.Error, match="being read"):
        next(iterator)


def test_a_kept_batch_is_never_overwritten():
    dataset = Dataset.range(60).map(lambda x: np.full(20000, x)).batch(2).prefetch(2)
    kept = [batch for number, batch in enumerate(dataset) if number % 3 == 0]
    assert [np.unique(batch).tolist() for batch in kept] == [[first, first + 1] for first in range(0, 60, 6)]
    assert all(batch.flags.writeable and batch.ctypes.data % 64 == 0 for batch in kept)


def test_arrays_pass_through_a_callable_without_a_copy():
    addresses = []
    (batch,) = Dataset.range(9).batch(9).map(lambda x: addresses.append(x.ctypes.data) or {"x": x})
    assert addresses == [batch["x"].ctypes.data]


@pytest.mark.parametrize(
    "ending", ["", ".prefetch(1)", ".map(abs, 2).ignore_errors()", ".shuffle(2).prefetch(1).prefetch(1)"]
)
def test_ctrl_c_stops_a_read_that_would_never_end(ending):
    # The timer is a Python thread, so it fires only if the read has released the GIL.
    done = run_python(f"""
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    next(iter(Dataset.range(2**62).skip(2**61){ending}))
except KeyboardInterrupt:
    print("interrupted")
""")
    assert (done.stdout, done.stderr, done.returncode) == ("interrupted\n", "", 0)


def test_the_process_ends_cleanly_with_iterators_at_work():
    done = run_python("""
iterators = [iter(Dataset.from_generator(lambda: range(10**9)).filter(lambda x: x == 0).prefetch(1)) for _ in range(3)]
print(*map(next, iterators))
""")
    assert (done.stdout, done.stderr, done.returncode) == ("0 0 0\n", "", 0)


def test_a_forked_child_reads_afresh_and_ends():
    done = run_python("""
import warnings; warnings.simplefilter("ignore")
dataset = Dataset.range(100)
iterator = iter(dataset.prefetch(2))
next(iterator)
time.sleep(0.1)
if os.fork() == 0:
    try:
        next(iterator)
    except Error as error:
        print(error, sum(dataset))
else:
    print(os.wait()[1], sum(iterator))
""")
    assert done.stdout == "this iterator's threads belong to the parent process; make a new one 4950\n0 4950\n", (
        done.stderr
    )
