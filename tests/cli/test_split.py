import csv
import fcntl
import gzip
import io
import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from support import COMMAND, run, tree, write

HEADER = ["id", "note"]
ROWS = [[str(i), 'two\r\n"lines", here' if i % 3 else "é"] for i in range(3001)]


def table_text():
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *ROWS])
    return text.getvalue()


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "t.csv", table_text())


def test_every_row_is_in_one_shard(tmp_path, table):
    report = json.loads(run("split", table, "-o", tmp_path / "out", "--shards", 3, "--json").stdout)
    assert report == {"rows": 3001, "shards": 3, "seed": 0, "splits": {"train": 2401, "val": 300, "test": 300}}
    shards = {name: list(csv.reader(io.StringIO(data.decode(), ""))) for name, data in tree(tmp_path / "out").items()}
    assert list(shards) == [f"{split}/part-0000{i}.csv" for split in ("test", "train", "val") for i in range(3)]
    assert [len(rows) - 1 for rows in shards.values()] == [100, 100, 100, 801, 800, 800, 100, 100, 100]
    assert all(rows[0] == HEADER for rows in shards.values())
    shuffled = [row for rows in shards.values() for row in rows[1:]]
    assert sorted(shuffled) == sorted(ROWS)
    ids = np.array([int(row[0]) for row in shuffled])
    assert abs(np.corrcoef(ids, np.arange(len(ids)))[0, 1]) < 0.06 and abs(np.corrcoef(ids[1:], ids[:-1])[0, 1]) < 0.06
    assert sorted(os.listdir(tmp_path)) == ["out", "t.csv"]


def test_only_the_seed_changes_the_result(tmp_path, table):
    untidy = write(tmp_path / "u.gz", gzip.compress(f"Title\r\n\r\n{table_text()}\r\n,\r\n".encode("utf-16")))
    latin = write(tmp_path / "l.csv", table_text().encode("cp1252"))
    for name, *arguments in ["a", table], ["b", untidy], ["c", latin, "--encoding=cp1252"], ["d", table, "--seed=1"]:
        run("split", *arguments, "-o", tmp_path / name)
    run("split", "/dev/stdin", "-o", tmp_path / "e", input=table_text())
    a, b, c, d, e = (tree(tmp_path / name) for name in "abcde")
    assert a == b == c == e != d


def test_fractions_and_empty_shards(tmp_path):
    path = write(tmp_path / "t.csv", "1;2\n")
    run("split", path, "-o", tmp_path / "out/", "--fractions", "a=0.25,b=0.75", "--shards", 2, "--header", "no")
    assert list(tree(tmp_path / "out").values()) == [b"", b"", b"1;2\n", b""]


@pytest.mark.parametrize(
    ("tail", "flags", "status", "message"),
    [
        (b'1,"open\n', [], 1, "t.csv:5003: column 2: a quote is never closed"),
        (b"1,2,3\n", [], 1, "t.csv:5003: the row '1,2,3' has 3 fields"),
        (b"1,\xe9\n", [], 1, "set encoding"),
        (b"", ["--fractions", "a=0.5,b=0.6"], 2, "add up to 1.1"),
        (b"", ["--fractions", "../a=1"], 2, "cannot name"),
        (b"", ["--fractions", "0.8,0.2"], 2, "such as train=0.8"),
        (b"", ["--encoding", "klingon"], 2, "no encoding 'klingon'"),
    ],
)
def test_a_failure_leaves_nothing(tmp_path, tail, flags, status, message):
    path = write(tmp_path / "t.csv", table_text().encode() + tail)
    assert message in run("split", path, "-o", tmp_path / "out", *flags, status=status).stderr
    assert os.listdir(tmp_path) == ["t.csv"]


def test_a_full_disk_leaves_nothing(tmp_path, table):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    assert "cannot write" in run("split", table, "-o", tmp_path / "out", status=1, preexec_fn=limit).stderr
    assert os.listdir(tmp_path) == ["t.csv"]


def test_a_folder_in_use_is_left_alone(tmp_path, table):
    kept = write(tmp_path / "out/mine.txt", "mine")
    assert "not an empty folder" in run("split", table, "-o", kept.parent, status=1).stderr
    assert tree(kept.parent) == {"mine.txt": b"mine"}


def test_a_rerun_clears_up_after_a_kill(tmp_path, table):
    with subprocess.Popen([COMMAND, "split", "/dev/stdin", "-o", tmp_path / "out"], stdin=subprocess.PIPE) as process:
        # Once more than the pipe holds is written, the command is at work.
        process.stdin.write(b"id,note\n" + b"1,a\n" * fcntl.fcntl(process.stdin, fcntl.F_GETPIPE_SZ))
        process.stdin.flush()
        assert "another split" in run("split", table, "-o", tmp_path / "out", status=1).stderr
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "out").exists()
    run("split", table, "-o", tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == ["out", "t.csv"] and len(tree(tmp_path / "out")) == 3
