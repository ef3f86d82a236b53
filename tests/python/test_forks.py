"""Nothing that a forked child does disturbs its parent."""

import subprocess
import sys

import pytest
from support import SANITIZED

ROWS = 30_000
PRELUDE = f"""
import gzip, os, sys, warnings, detrec
from detrec import *
warnings.simplefilter("ignore", DeprecationWarning)

def in_child(work):
    "The child ends as a script does, so that all that it has inherited is cleaned up."
    sys.stdout.flush()
    if os.fork() == 0:
        try:
            print(work())
        except Error as error:
            print(error)
        sys.exit()
    assert os.wait()[1] == 0

def write_files():
    for path, compression in [("plain.tfrecord", None), ("gzip.tfrecord", "GZIP"), ("folder/", None)]:
        with TFRecordWriter(path, compression) as writer:
            for row in range({ROWS}):
                writer.write({{"row": row, "noise": os.urandom(50)}})
    text = "".join(f"{{row}},{{os.urandom(25).hex()}}x\\n" for row in range({ROWS})).encode()
    for opener, path in [(__builtins__.open, "a.csv"), (gzip.open, "a.csv.gz")]:
        with opener(path, "wb") as file:
            file.write(text)
"""


def lines_of(code, folder, **options):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + code], capture_output=True, cwd=folder, timeout=120, **options
    )
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()
    return done.stdout.decode().splitlines()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    lines_of("write_files()", folder := tmp_path_factory.mktemp("files"))
    return folder


@pytest.mark.parametrize(
    "dataset",
    [
        "TFRecordDataset('plain.tfrecord')",
        "TFRecordDataset('gzip.tfrecord')",
        "TextLineDataset('a.csv')",
        "TextLineDataset('a.csv.gz')",
        "CsvDataset('a.csv', [0, ''])",
        "csv('a.csv', header=False)",
        "detrec.open('folder')",
        "detrec.open('gzip.tfrecord')",
        pytest.param(
            "load('folder', 1, shuffle=True)",
            marks=pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot start threads in the child of threads"),
        ),
    ],
)
def test_a_child_that_reads_on_takes_nothing_from_the_parent(files, dataset):
    child, parent = lines_of(
        f"""
iterator = iter({dataset})
next(iterator)
count = lambda: 1 + sum(1 for _ in iterator)
in_child(count)
print(count())
""",
        files,
    )
    assert parent == str(ROWS)
    assert child == str(ROWS) or "parent process" in child


def test_a_child_may_not_read_the_parents_pipe(tmp_path):
    code = """
iterator = iter(TextLineDataset("/dev/stdin"))
next(iterator)
count = lambda: 1 + sum(1 for _ in iterator)
in_child(count)
print(count())
"""
    child, parent = lines_of(code, tmp_path, input=b"a line of text\n" * 300_000)
    assert "parent process" in child and parent == "300000"


@pytest.mark.parametrize("before", [0, 3])
@pytest.mark.parametrize("work", ["writer.write({'row': -1})", "writer.close()", "writer.__exit__(KeyError)", "None"])
@pytest.mark.parametrize("arguments", ["'a.tfrecord'", "'a.tfrecord', 'GZIP'", "'a/', shard_size=2", "'undecided'"])
def test_a_writer_stays_the_parents(tmp_path, arguments, work, before):
    child, rows, left = lines_of(
        f"""
writer = TFRecordWriter({arguments})
for row in range({before}):
    writer.write({{"row": row}})
in_child(lambda: {work})
writer.write({{"row": {before}}})
writer.close()
(name,) = os.listdir()
print([record["row"].item() for record in detrec.open(name)])
print(verify(name)["ok"])
""",
        tmp_path,
    )
    assert ("parent process" in child) == work.startswith(("writer.write", "writer.close"))
    assert (rows, left) == (str(list(range(before + 1))), "True")
