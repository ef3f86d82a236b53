"""--part and --commit, and builds that meet in one output."""

import fcntl
import json
import random
import shutil
import subprocess
import time

import pytest
from support import COMMAND, SANITIZED, make_kitti, refusal, run, settings, tree

SPLITS = {"train": {"frames": ":30"}, "val": {"frames": "30:"}}
VALUES = {"layout": "tensors", "size": [64, 160], "targets": {}, "shard_size": 6, "datasets.kitti.splits": SPLITS}
OTHER = VALUES | {"channels": "bgr"}  # Other bytes in shards of the same names and sizes.


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    frames = [[("Car", 5 + i, 10, 60 + i, 35), ("Van", 80, 20, 105, 30)] for i in range(40)]
    return make_kitti(tmp_path_factory.mktemp("data"), frames)


def steps(source, out, *flags, values=VALUES):
    """Runs a build for each string of flags, and gives the last one's folders."""
    for words in flags:
        done = run("build", source, "-o", out, "--json", *words.split(), *settings(values))
    return json.loads(done.stdout)["folders"]


def start(source, out, flags, values=VALUES):
    command = [COMMAND, "build", source, "-o", out, "--quiet", *flags.split(), *settings(values)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def outcome(process):
    said = process.communicate()[1]
    return process.returncode, said


@pytest.fixture(scope="module")
def clean(source, tmp_path_factory):
    steps(source, out := tmp_path_factory.mktemp("clean"), "")
    return tree(out)


@pytest.fixture(scope="module")
def other(source, tmp_path_factory):
    steps(source, out := tmp_path_factory.mktemp("other"), "", values=OTHER)
    return tree(out)


def test_parts_share_the_shards_and_add_up_to_a_local_build(source, clean, tmp_path):
    reports = [steps(source, tmp_path, f"--part {i}/3") for i in (2, 0, 1)]
    assert [[folder["shards"] for folder in report] for report in reports] == [[1, 1], [2, 1], [2, 0]]
    assert sum(folder["counts"]["frames_read"] for report in reports for folder in report) == 40
    assert {folder["outcome"] for report in reports for folder in report} == {"part"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kitti_train__", "kitti_val__"]
    assert [folder["outcome"] for folder in steps(source, tmp_path, "--commit")] == ["built", "built"]
    assert tree(tmp_path) == clean


def test_every_step_can_be_repeated(source, clean, tmp_path):
    assert steps(source, tmp_path, "--part 0/2", "--part 0/2")[0]["kept_shards"] == 3
    for late in ("--part 1/2", "--commit", "--commit", "--part 1/2", "--commit --force"):
        folders = steps(source, tmp_path, late)
    assert [folder["outcome"] for folder in folders] == ["current", "current"]
    assert tree(tmp_path) == clean and len(list(tmp_path.iterdir())) == 2


def test_commit_names_the_missing_shards_of_all_folders_and_changes_nothing(source, clean, tmp_path):
    assert "7 of 7 shards are missing" in refusal(source, tmp_path, "--commit", **VALUES)
    assert not list(tmp_path.iterdir())
    steps(source, tmp_path, "--part 1/3", "--part 2/3")
    before = tree(tmp_path)
    assert (
        "3 of 7 shards are missing. kitti_train: kitti00_shard_00000.tfrecord, kitti00_shard_00003.tfrecord; "
        "kitti_val: kitti00_shard_00001.tfrecord. "
    ) in refusal(source, tmp_path, "--commit", **VALUES)
    assert tree(tmp_path) == before
    assert [folder["kept_shards"] for folder in steps(source, tmp_path, "")] == [3, 1]
    assert tree(tmp_path) == clean


def test_a_long_list_of_missing_shards_keeps_its_advice(source, tmp_path):
    said = refusal(source, tmp_path, "--commit", shard_size=1, **{"datasets.kitti.splits": {"a": {}, "b": {}}})
    assert "80 of 80 shards" in said and " more. Run the parts again" in said


def test_commit_says_why_a_shard_does_not_count(source, tmp_path):
    steps(source, tmp_path, "--part 0/1")
    steps(source, tmp_path, "--part 0/7", values=OTHER)
    work = tmp_path / "kitti_train__"
    receipt = work / "receipts/kitti00_shard_00001.json"
    receipt.write_text(receipt.read_text().replace('"detrec": "', '"detrec": "9'))
    (work / "kitti00_shard_00002.tfrecord").write_bytes(b"cut")
    (work / "kitti00_shard_00003.tfrecord").unlink()
    assert (
        "kitti00_shard_00000.tfrecord (made from other settings or data), "
        "kitti00_shard_00001.tfrecord (made by another build of detrec), "
        "kitti00_shard_00002.tfrecord (changed since it was made), kitti00_shard_00003.tfrecord. "
    ) in refusal(source, tmp_path, "--commit", **VALUES)


def test_forced_parts_replace_a_folder_only_at_the_commit(source, clean, other, tmp_path):
    steps(source, tmp_path, "", values=OTHER)
    assert "is stale" in refusal(source, tmp_path, "--part", "0/2", **VALUES)
    steps(source, tmp_path, "--part 0/2 --force", "--part 1/2 --force")
    assert {name: data for name, data in tree(tmp_path).items() if "__/" not in name} == other
    steps(source, tmp_path, "--commit --force")
    assert tree(tmp_path) == clean


def test_a_part_of_a_dry_run_counts_its_own_frames(source, tmp_path):
    assert [f["counts"]["frames_read"] for f in steps(source, tmp_path, "--part 1/3 --dry-run")] == [12, 0]
    assert not list(tmp_path.iterdir())


def test_an_idle_part_says_so(source, tmp_path):
    done = run("build", source, "-o", tmp_path, "--part", "7/8", *settings(VALUES))
    assert "part 7 has nothing to do, as there are only 7 shards" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "flags", ["--part=3/3", "--part=1", "--part=-1/3", "--part=0/0", "--part=0/2x", "--part=0/2 --commit"]
)
def test_bad_usage(source, tmp_path, flags):
    assert "part" in refusal(source, tmp_path, *flags.split(), status=2)


def test_killed_and_doubled_parts_with_racing_commits(source, clean, tmp_path):
    moments = random.Random(3)
    for attempt in range(2 if SANITIZED else 10):
        out = tmp_path / str(attempt)
        victim = start(source, out, "--part 1/3")
        time.sleep(moments.uniform(0, 0.03))
        victim.kill()
        running = [start(source, out, f"--part {i % 3}/3") for i in range(6)]
        early = start(source, out, "--commit")
        assert [outcome(process) for process in running] == [(0, "")] * 6
        status, said = outcome(early)
        assert status == 0 or " missing. " in said
        assert [outcome(process) for process in [start(source, out, "--commit") for _ in range(3)]] == [(0, "")] * 3
        outcome(victim)
        assert tree(out) == clean and len(list(out.iterdir())) == 2


@pytest.mark.parametrize("flags", ["", "--force", "--part 0/1"])
def test_two_builds_on_one_output_cannot_damage_it(source, clean, other, tmp_path, flags):
    for _ in range(2 if SANITIZED else 8):
        for status, said in map(outcome, [start(source, tmp_path / "out", flags, v) for v in (VALUES, OTHER)]):
            assert status == 0 or "another build is working" in said or "is stale" in said
        for values in (VALUES, OTHER):
            outcome(start(source, tmp_path / "out", "--commit", values))
        for final in tmp_path.glob("out/*[!_]"):
            found = {f"{final.name}/{name}": data for name, data in tree(final).items()}
            assert found in [{k: v for k, v in whole.items() if k.startswith(final.name)} for whole in (clean, other)]
        steps(source, tmp_path / "out", "--force")
        assert tree(tmp_path / "out") == clean
        shutil.rmtree(tmp_path / "out")


def test_the_lock_is_on_a_file_as_nfs_needs(source, tmp_path):
    with (tmp_path / ".kitti_train.lock__").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        assert "another build is working in it" in refusal(source, tmp_path, **VALUES)
        assert steps(source, tmp_path, "--part 0/1")[0]["shards"] == 5
    steps(source, tmp_path, "--commit")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kitti_train", "kitti_val"]


@pytest.mark.parametrize(("forced", "reruns"), [("--force", [""]), ("--force --part 0/1", ["--part 0/1", "--commit"])])
def test_a_plain_rerun_finishes_a_forced_build_of_every_folder(source, clean, tmp_path, forced, reruns):
    own, out = shutil.copytree(source, tmp_path / "data"), tmp_path / "out"
    steps(own, out, "", values=OTHER)
    image = own / "training/image_2/000000.png"
    whole = image.read_bytes()
    image.write_bytes(whole[:500])
    assert "broken PNG" in refusal(own, out, *forced.split(), **VALUES)
    image.write_bytes(whole)
    assert "is stale" in refusal(own, out, **VALUES | {"max_boxes": 3})  # Nobody has forced these settings.
    steps(own, out, *reruns)
    assert tree(out) == clean
