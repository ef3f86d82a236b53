"""Ctrl-C, checkpoints from handlers and threads, and calls that would wait for ever."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from support import COMMAND, make_kitti

import detrec
from detrec import Dataset

ROWS, BATCH = 640, 32
PIPELINES = {
    "load": lambda path: detrec.load(path, BATCH, epochs=None, threads=1),
    "load under map": lambda path: detrec.load(path, BATCH, epochs=None).map(dict, 2).prefetch(2),
    "no threads": lambda path: detrec.open(path).repeat().batch(BATCH),
    "prefetch": lambda path: detrec.open(path).repeat().batch(BATCH).prefetch(2),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with detrec.TFRecordWriter(path := tmp_path_factory.mktemp("rows")) as writer:
        for row in range(ROWS):
            writer.write({"row": row, "padding": np.zeros(20_000, np.uint8)})
    return path


@pytest.fixture
def alarm():
    """Arms a timer whose signal goes to the given handler."""

    def arm(handler, seconds):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    yield arm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)


def first_row_after(dataset, state):
    with iter(dataset) as resumed:
        resumed.load_state_dict(state)
        return next(resumed)["row"][0]


@pytest.mark.parametrize("name", PIPELINES)
def test_a_state_counts_what_was_delivered_before_ctrl_c(folder, alarm, name):
    moments = random.Random(0)
    for _ in range(15):
        delivered = []
        with iter(PIPELINES[name](folder)) as iterator:
            with pytest.raises(KeyboardInterrupt):
                alarm(signal.default_int_handler, moments.uniform(0.001, 0.01))
                delivered.extend(iterator)  # A loop in C, which cannot itself drop a batch.
            assert first_row_after(PIPELINES[name](folder), iterator.state_dict()) == len(delivered) * BATCH % ROWS


@pytest.mark.parametrize("asker", ["handler", "thread"])
@pytest.mark.parametrize("ending", [lambda dataset: dataset, lambda dataset: dataset.prefetch(1)], ids=["own", "ahead"])
def test_a_state_can_be_had_during_next(folder, alarm, asker, ending):
    states, saved, is_first_pass = [], threading.Event(), True

    def save(*_):
        states.append(iterator.state_dict())
        saved.set()

    def hold_the_third(batch):
        if is_first_pass and batch["row"][0] == 2 * BATCH:
            assert saved.wait(30)
        return batch

    dataset = ending(detrec.load(folder, BATCH).map(hold_the_third))
    iterator = iter(dataset)
    next(iterator), next(iterator)
    if asker == "handler":
        alarm(save, 0.05)
    else:
        threading.Timer(0.05, save).start()
    assert [batch["row"][0] for batch in iterator] == list(range(2 * BATCH, ROWS, BATCH))
    is_first_pass = False
    assert first_row_after(dataset, states[0]) == 2 * BATCH


def run_python(code, folder):
    prelude = "import os, queue, signal, threading, time, detrec\nfrom detrec import *\n"
    command = [sys.executable, "-c", prelude + code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=folder)
    return done.stdout, done.stderr, done.returncode


@pytest.mark.parametrize("has_writer", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        "next(iter(TFRecordDataset('pipe')))",
        "next(iter(TFRecordDataset(['pipe'], num_parallel_reads=2).prefetch(1)))",
        "next(iter(TextLineDataset('pipe').batch(2)))",
        "next(iter(CsvDataset('pipe', [0])))",
        "TextLineDataset('pipe').map(len).element_spec",
        "encode.StringLookup().adapt(TextLineDataset('pipe'))",
    ],
)
def test_ctrl_c_ends_the_wait_for_a_silent_pipe(tmp_path, call, has_writer):
    os.mkfifo(tmp_path / "pipe")
    code = f"""
{"os.open('pipe', os.O_RDWR)" * has_writer}
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(code, tmp_path) == ("interrupted\n", "", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_that_waits_for_input(number):
    with subprocess.Popen([COMMAND, "cat", "/dev/stdin"], stdin=subprocess.PIPE) as process:
        time.sleep(0.2)
        assert process.poll() is None
        process.send_signal(number)
        assert process.wait(30) == -number


@pytest.mark.parametrize("ending", ["pass", "iterator.close()", "del iterator"])
@pytest.mark.parametrize(
    "dataset",
    [
        "Dataset.from_generator(lambda: iter(items.get, None)).prefetch(2)",
        "Dataset.range(9).map(lambda x: x and items.get() + items.get(), 2)",
    ],
)
def test_a_script_ends_while_a_function_waits(tmp_path, dataset, ending):
    code = f"""
items = queue.Queue()
items.put(0)
iterator = iter({dataset})
print(next(iterator))
time.sleep(0.1)
{ending}
"""
    assert run_python(code, tmp_path) == ("0\n", "", 0)


def test_a_slow_generator_is_waited_for(tmp_path):
    code = """
def numbers():
    try:
        yield from range(100)
    finally:
        time.sleep(0.7)
        print("flushed")
for _ in Dataset.from_generator(numbers).prefetch(2):
    break
print("after")
"""
    assert run_python(code, tmp_path) == ("flushed\nafter\n", "", 0)


@pytest.mark.parametrize("call", ["encode.IntegerLookup().adapt(numbers)", "list(numbers)"])
def test_ctrl_c_ends_the_wait_for_stuck_generators(tmp_path, call):
    code = f"""
stuck = lambda _: Dataset.from_generator(lambda: iter(queue.Queue().get, None))
numbers = Dataset.range(6).interleave(stuck, 6, 1, 6)
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(code, tmp_path) == ("interrupted\n", "", 0)


def test_ctrl_c_is_not_lost_while_a_dropped_iterator_waits(tmp_path):
    code = """
(items := queue.Queue()).put(0)
try:
    for _ in Dataset.from_generator(lambda: iter(items.get, None)).prefetch(2):
        time.sleep(0.1)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        break
    for _ in range(3000):
        time.sleep(0.01)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(code, tmp_path) == ("interrupted\n", "", 0)


def test_an_interrupted_iterator_takes_no_state(alarm):
    iterator = iter(Dataset.range(2**62).skip(2**61))
    state = iterator.state_dict()
    with pytest.raises(KeyboardInterrupt):
        alarm(signal.default_int_handler, 0.01)
        next(iterator)
    with pytest.raises(detrec.CancelledError, match="a new one"):
        iterator.load_state_dict(state)


def test_closing_ends_a_read_on_another_thread():
    iterator = iter(Dataset.range(2**62).skip(2**61))
    threading.Timer(0.05, iterator.close).start()
    with pytest.raises(detrec.CancelledError):
        next(iterator)


@pytest.mark.parametrize("name", ["image_2/000001.png", "label_2/000001.txt"])
@pytest.mark.parametrize(
    "read",
    [
        lambda source: detrec.build(source, output=source.parent / "out", settings={"on_error": "skip"}),
        lambda source: list(detrec.load(source, 2, size=(8, 8), on_error="skip")),
        lambda source: detrec.report(source, source.parent / "report.html"),
    ],
    ids=["build", "load", "report"],
)
def test_only_regular_files_are_images_and_labels(tmp_path, name, read):
    source = make_kitti(tmp_path / "data", [[("Car", 10, 10, 30, 30)]] * 3)
    (source / "training" / name).unlink()
    os.mkfifo(source / "training" / name)
    with pytest.raises(detrec.FileError, match=f"{name}: .*not a regular file"):
        read(source)
