"""sample, info, cat, and what reaches the terminal."""

import json
import os
import pty
import subprocess

import pytest
from support import COMMAND, build, counts, make_kitti, real_data, run, tree, write


@pytest.fixture
def folder(tmp_path):
    source = make_kitti(tmp_path / "data", [[("Car", 10, 10, 30, 30)]] * 5)
    return build(source, tmp_path / "out", layout="tensors", size=[40, 100], max_boxes=2, shard_size=2)


def test_a_sample_is_repeatable_and_builds_cleanly(tmp_path):
    for name, flags in {"a": [4], "b": [3], "c": [3, "--seed", 1]}.items():
        run("sample", tmp_path / name, "--frames", *flags)
    assert tree(tmp_path / "b").items() < tree(tmp_path / "a").items()
    assert tree(tmp_path / "b") != tree(tmp_path / "c")
    found = counts(build(tmp_path / "a", tmp_path / "out"))
    assert found["boxes_written"] == found["boxes_read"] > 4 and not found["repaired"]
    assert "is not empty" in run("sample", tmp_path / "a", status=1).stderr


def test_info_on_a_folder_a_file_and_a_pattern(folder):
    whole = json.loads(run("info", folder, "--json").stdout)
    assert (whole["length"], whole["files"], whole["classes"], whole["counts"]["boxes_read"]) == (5, 3, ["Car"], 5)
    for path, length in {"kitti00_shard_00002.tfrecord": 1, "*0[01].tfrecord": 4}.items():
        part = json.loads(run("info", folder / path, "--json").stdout)
        assert (part["length"], part["schema"], "counts" in part) == (length, whole["schema"], False)
    assert "no file matches" in run("info", folder / "*.nothing", status=1).stderr


def test_cat(folder):
    lines = run("cat", folder, "--json", "--limit", 3).stdout.splitlines()
    assert [json.loads(line)["frame_id"] for line in lines] == ["000000", "000001", "000002"]
    assert json.loads(lines[0])["bboxes"] == [[0.5, 0.2, 0.5, 0.2, 0], [0] * 5]
    assert "  num_boxes: int32 1\n" in run("cat", folder).stdout


def test_cat_names_damage_after_the_good_records(folder):
    shard = folder / "kitti00_shard_00000.tfrecord"
    damaged = bytearray(shard.read_bytes())
    damaged[-100] ^= 1
    shard.write_bytes(damaged)
    done = run("cat", folder, "--json", status=1)
    assert len(done.stdout.splitlines()) == 1
    assert f"{shard}: record 1 at offset {len(damaged) // 2}: corrupted" in done.stderr


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"length": 5', '"length": 6', "says 6 records, but the files hold 5"),
        ("[40, 100, 3]", "[40, 99, 3]", "'image' does not have the type and shape"),
        ('"tf.uint8"', "\"__import__('os').abort()\"", "cannot be decoded as"),
    ],
)
def test_a_tfr_config_that_disagrees_is_an_error(folder, before, after, message):
    (folder / "detrec.json").unlink()
    write(folder / "tfr_config.txt", (folder / "tfr_config.txt").read_text().replace(before, after))
    assert message in run("cat", folder, status=1).stderr


def test_a_manifest_cannot_lead_out_of_its_folder(folder):
    write(folder / "detrec.json", (folder / "detrec.json").read_text().replace("kitti00_shard_00000", "../x"))
    assert "is not the name of a file in the folder" in run("info", folder, status=1).stderr


@pytest.mark.parametrize(
    ("name", "length"), [("od_api_raccoon", 40), ("gzip_tfx_covertype", 38735), ("sequence_example_serengeti", 1)]
)
def test_info_and_cat_on_other_peoples_records(name, length):
    path = real_data(f"data/tfrecord/{name}")
    described = json.loads(run("info", path, "--json").stdout)
    assert described["length"] == length
    assert set(json.loads(run("cat", path, "--json", "--limit", 1).stdout)) >= set(described["schema"]) != set()


def on_a_terminal(*arguments, **environment):
    reader, terminal = pty.openpty()
    subprocess.run(
        [COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=terminal, env={"TERM": "xterm"} | environment
    )
    os.write(terminal, b".")
    shown = os.read(reader, 65536).decode()
    os.close(reader), os.close(terminal)
    return shown


def test_progress_and_colour_suit_their_destination(tmp_path):
    source = make_kitti(tmp_path / "data", [[("Car", 10, 10, 30, 30)]] * 3)
    assert "\rkitti_training [####" in on_a_terminal("build", source, "-o", tmp_path / "a")
    logged = run("build", source, "-o", tmp_path / "b")
    assert logged.stderr.startswith("kitti_training: 3/3 frames") and "\r" not in logged.stderr
    assert "3 read, 3 written" in logged.stdout
    quiet = run("build", source, "-o", tmp_path / "c", "--quiet")
    assert quiet.stdout + quiet.stderr == ""
    assert "\x1b[1;31m" in on_a_terminal("nonsense") and "\x1b" not in on_a_terminal("nonsense", NO_COLOR="1")
