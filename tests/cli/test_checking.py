"""verify, index and repair as commands: what they print, and how they exit."""

import json
import os
import subprocess

import pytest
from foreign import frame, framed
from support import BUILD, COMMAND, SANITIZED, build, make_kitti, run, tree, write

SHARD = "kitti00_shard_00000.tfrecord"


@pytest.fixture
def folder(tmp_path):
    return build(make_kitti(tmp_path / "data", [[("Car", 1, 1, 3, 3)]] * 3, size=(4, 6)), tmp_path / "out")


def flip_in_second_record(folder):
    data = bytearray((folder / SHARD).read_bytes())
    data[len(data) // 2] ^= 1
    write(folder / SHARD, data)
    return int((folder / "index/kitti00_shard_00000.idx").read_text().split()[2])


def test_verify_then_repair(tmp_path, folder):
    assert run("verify", folder).stdout.startswith(f"{folder}: no faults; 3 intact records in 1 file")
    assert run("verify", folder, "--quiet", "--no-decode", "--threads", 3).stdout == ""
    offset = flip_in_second_record(folder)
    done = run("verify", folder, "--quiet", status=1)
    assert done.stdout.startswith(f"{folder / SHARD}: record 1 at offset {offset}: corrupted payload")
    assert done.stderr == "detrec: error: verify found 1 fault\n"
    (fault,) = json.loads(run("verify", folder, "--json", status=1).stdout)["faults"]
    assert (fault["file"], fault["record"], fault["kind"]) == (str(folder / SHARD), 1, "damage")

    saved = tmp_path / "saved.tfrecord"
    lines = run("repair", folder / SHARD, "-o", saved).stdout.splitlines()
    assert lines[0].startswith(f"lost bytes {offset} to ") and lines[1] == f"{saved}: 2 records saved"
    assert run("index", saved).stdout == f"{tmp_path}/index/saved.idx: 2 records\n"
    assert "no faults; 2 intact records" in run("verify", saved).stdout
    assert "    by class       2  Car\n" in run("info", saved).stdout


def test_bad_usage_and_missing_input(tmp_path, folder):
    assert "-o FILE" in run("repair", folder / SHARD, status=2).stderr
    assert "is a folder" in run("repair", folder, "-o", tmp_path / "x", status=2).stderr
    assert "no regular file" in run("repair", folder / SHARD, "-o", tmp_path, "--force", status=2).stderr
    assert "no such file" in run("verify", tmp_path / "nothing", status=1).stderr


def test_every_one_of_many_faults_is_listed(tmp_path):
    pixels = framed(frame("a", [("cat", 10, 10, 30, 30)], size=(2, 2)))
    write(tmp_path / "a.record", pixels * 1200)
    write(tmp_path / "b.record", (pixels * 3)[:-1])
    lines = run("verify", tmp_path, status=1).stdout.splitlines()
    assert (
        sum(" at offset " in line for line in lines) == 1203
        and "b.record: record 2 at" in lines[1202]
        and "1,203 faults" in lines[-1]
    )
    assert len(json.loads(run("verify", tmp_path, "--json", status=1).stdout)["faults"]) == 1203


def test_sidecars_as_windows_saves_them(folder):
    clean = [run(job, folder, "--json").stdout for job in ("verify", "info")]
    for path in (folder / "label_map.pbtxt", folder / "index/kitti00_shard_00000.idx"):
        write(path, b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert [run(job, folder, "--json").stdout for job in ("verify", "info")] == clean


def test_a_pipe_can_be_verified(folder):
    offset = flip_in_second_record(folder)
    done = subprocess.run([COMMAND, "verify", "/dev/stdin"], input=(folder / SHARD).read_bytes(), capture_output=True)
    assert done.returncode == 1 and f"record 1 at offset {offset}:".encode() in done.stdout


def test_names_from_the_data_stay_text(tmp_path):
    folder = build(make_kitti(tmp_path / "data", [[("Car", 1, 1, 3, 3)]]), tmp_path / "out")
    write(folder / "\x1b[2J.tfrecord", "")
    write(folder / "label_map.pbtxt", r"item {id: 1 name: '\033[2J'}")
    shown = run("verify", folder, status=1).stdout
    assert shown.count("[2J") == 3 and "\x1b" not in shown


@pytest.mark.skipif(SANITIZED, reason="the sanitizers have an allocator of their own")
@pytest.mark.parametrize("job", ["verify", "info", "index", "repair"])
def test_a_failing_call_is_an_error_and_leaves_nothing_unfinished(tmp_path, folder, job):
    if job in ("verify", "repair"):
        flip_in_second_record(folder)
    saved = tmp_path / "saved.tfrecord"
    out = folder.parent
    words = {"repair": [folder / SHARD, "-o", saved, "--force"], "verify": [out, "--threads", "1"]}.get(job, [out])
    clean = subprocess.run([COMMAND, job, *words], capture_output=True)
    files = tree(tmp_path)
    for kind in ("allocation", "write", "fsync", "rename"):
        for at in range(1, 10_000):
            failure = {"LD_PRELOAD": str(BUILD / "tests/unit/libfail_nth.so"), "FAIL_CALL": kind, "FAIL_AT": str(at)}
            done = subprocess.run([COMMAND, job, *words], capture_output=True, env=os.environ | failure)
            same = (done.returncode, done.stdout) == (clean.returncode, clean.stdout)
            assert same or (done.returncode, done.stdout) == (1, b""), (kind, at, done)
            if b"injected" not in done.stderr:
                break
        assert tree(tmp_path) == files and (at > 1 or kind != "allocation")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers have an allocator of their own")
@pytest.mark.parametrize("job", ["verify", "info", "report"])
def test_a_failing_allocation_in_a_dataset_is_an_error(tmp_path, job):
    dataset = make_kitti(tmp_path / "data", [[("Car", 1, 1, 9, 9), ("Car", 5, 5, 5, 9)]] * 2)
    flags = {"verify": ["--threads", "1"], "report": ["-o", tmp_path / "a.html"]}.get(job, [])
    clean = run(job, dataset, *flags).stdout
    for at in range(1, 10_000):
        failure = {
            "LD_PRELOAD": str(BUILD / "tests/unit/libfail_nth.so"),
            "FAIL_CALL": "allocation",
            "FAIL_AT": str(at),
        }
        done = subprocess.run([COMMAND, job, dataset, *flags], capture_output=True, text=True, env=os.environ | failure)
        assert (done.returncode, done.stdout) in [(0, clean), (1, "")], (at, done)
        if "injected" not in done.stderr:
            break
    assert at > 1
