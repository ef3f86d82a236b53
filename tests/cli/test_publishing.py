"""What a build may replace, when a folder counts as current, and what killed writers and odd mounts leave."""

import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest
from support import BUILD, COMMAND, SANITIZED, build, make_kitti, refusal, run, tree, write

NAME = "kitti_training"
BUCKET = os.environ | {"LD_PRELOAD": str(BUILD / "tests/unit/libfail_nth.so"), "FAIL_FOLDER_RENAMES": "1"}
preloads = pytest.mark.skipif(SANITIZED, reason="a sanitizer wants these calls for itself")


@pytest.fixture
def source(tmp_path):
    return make_kitti(tmp_path / "data", [[("Car", 10, 10, 130, 30)]] * 3)


def outcome(source, out, **options):
    return json.loads(run("build", source, "-o", out, "--json", **options).stdout)["folders"][0]["outcome"]


def build_from(path, out):
    """A forced build whose one folder is `out`/NAME."""
    config = {"output": str(out), "datasets": {"kitti": {"path": str(path), "splits": {"training": {}}}}}
    return run("build", write(out.parent / "a.yaml", json.dumps(config)), "--force", status=2).stderr


def itself(source, built):
    return built


def a_link_to_it(source, built):
    (link := source.with_name("link")).symlink_to(built)
    return link


def a_dataset_in_it(source, built):
    return source.rename(built / "data")


def linked_images(source, built):
    images = source / "training/image_2"
    images.symlink_to(images.rename(built / "images"))
    return source


def one_linked_label(source, built):
    label = source / "training/label_2/000002.txt"
    label.symlink_to(label.rename(built / "label.txt"))
    return source


def a_linked_shard(source, built):
    (links := source.with_name("links")).mkdir()
    (links / "training.tfrecord").symlink_to(next(built.glob("*.tfrecord")))
    return links


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize(
    "arrange", [itself, a_link_to_it, a_dataset_in_it, linked_images, one_linked_label, a_linked_shard]
)
def test_a_build_never_replaces_its_source(tmp_path, source, arrange, compression):
    built = build(source, tmp_path / "out", compression=compression)
    path = arrange(source, built)
    before = tree(built)
    assert "its own source" in build_from(path, tmp_path / "out")
    assert tree(built) == before


def test_a_build_never_replaces_its_config(tmp_path, source):
    config = {"output": str(tmp_path / "out"), "datasets": {"kitti": {"path": str(source)}}}
    path = write(build(source, tmp_path / "out") / "a.yaml", json.dumps(config))
    assert "its own source" in run("build", path, "--force", status=2).stderr and path.exists()


DAMAGE = {
    "removed": os.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "name, layout",
    [("label_map.pbtxt", "encoded"), ("tfr_config.txt", "tensors"), ("notes.jsonl", "encoded"), ("*/*.idx", "encoded")],
)
def test_a_damaged_sidecar_makes_a_folder_not_current(tmp_path, source, name, layout, damage):
    values = {"layout": layout, "size": [32, 64]}
    built = build(source, tmp_path / "out", **values)
    whole, path = tree(built), next(built.glob(name))
    DAMAGE[damage](path)
    assert path.name in refusal(source, tmp_path / "out", **values)
    assert tree(build(source, tmp_path / "out", "--force", **values)) == whole


def test_a_stray_shard_makes_a_folder_not_current(tmp_path, source):
    built = build(source, tmp_path / "out")
    write(built / "readme.txt", "Other files do no harm.")
    assert outcome(source, tmp_path / "out") == "current"
    shutil.copy(next(built.glob("*.tfrecord")), built / "stray.tfrecord")
    assert "stray.tfrecord" in refusal(source, tmp_path / "out")


def test_the_advice_to_force_says_what_would_be_replaced(tmp_path, source):
    build(source, tmp_path / "out")
    other = make_kitti(tmp_path / "other", [[("Van", 1, 1, 9, 9)]])
    said = refusal(other, tmp_path / "out")
    assert "--force to replace its 3 kitti frames of " in said and f"with a build of {other}" in said


@pytest.mark.skipif(SANITIZED, reason="Python needs the sanitizer preloaded")
@pytest.mark.parametrize("path", ["a.tfrecord", "a/"])
def test_a_rerun_clears_what_a_killed_writer_left(tmp_path, path):
    code = f"import detrec, os; w = detrec.TFRecordWriter({path!r}); w.write({{'a': 1}}); "
    python = [sys.executable, "-c"]
    for _ in range(2):
        assert subprocess.run([*python, code + "os.kill(os.getpid(), 9)"], cwd=tmp_path).returncode == -9
    assert os.listdir(tmp_path) and not (tmp_path / path).exists()
    subprocess.run([*python, code + "w.close()"], cwd=tmp_path, check=True)
    assert os.listdir(tmp_path) == [path.strip("/")]


@preloads
@pytest.mark.parametrize("words", ["repair a.tfrecord -o b.tfrecord", "index a.tfrecord", "split a.csv -o parts"])
def test_a_rerun_clears_what_a_killed_command_left(tmp_path, source, words):
    (shard,) = build(source, tmp_path / "out").glob("*.tfrecord")
    for name in ("killed", "clean"):
        write(tmp_path / name / "a.tfrecord", shard.read_bytes())
        write(tmp_path / name / "a.csv", "a,b\n" + "1,2\n" * 20)
    before = tree(tmp_path / "killed")
    killing = {"LD_PRELOAD": BUCKET["LD_PRELOAD"], "FAIL_CALL": "fsync", "FAIL_AT": "1", "FAIL_BY_KILL": "1"}
    run(*words.split(), cwd=tmp_path / "killed", env=killing, status=-9)
    assert tree(tmp_path / "killed") != before
    for name in ("killed", "clean"):
        run(*words.split(), cwd=tmp_path / name)
    assert tree(tmp_path / "killed") == tree(tmp_path / "clean")
    assert sorted(os.listdir(tmp_path / "killed")) == sorted(os.listdir(tmp_path / "clean"))


@preloads
def test_a_build_commits_where_folders_cannot_be_renamed(tmp_path, source):
    build(source, tmp_path / "clean")
    run("build", source, "-o", tmp_path / "out", "--set", "shard_size=1", env=BUCKET)
    run("build", source, "-o", tmp_path / "out", "--force", env=BUCKET)
    assert tree(tmp_path / "out") == tree(tmp_path / "clean") and os.listdir(tmp_path / "out") == [NAME]
    assert outcome(source, tmp_path / "out", env=BUCKET) == "current"


@preloads
def test_a_build_that_is_killed_there_leaves_no_folder_that_passes_for_whole(tmp_path, source):
    clean, out = tree(build(source, tmp_path / "clean").parent), tmp_path / "out"
    unfinished = 0
    for number in itertools.count(1):
        shutil.rmtree(out, ignore_errors=True)
        killing = BUCKET | {"FAIL_CALL": "rename", "FAIL_AT": str(number), "FAIL_BY_KILL": "1"}
        if subprocess.run([COMMAND, "build", source, "-o", out], env=killing, capture_output=True).returncode == 0:
            break
        if (out / NAME).exists():
            assert not (out / NAME / "detrec.json").exists()
            assert "unfinished" in run("info", out / NAME, status=1).stderr
            unfinished += 1
        run("build", source, "-o", out, env=BUCKET)
        assert tree(out) == clean and os.listdir(out) == [NAME]
    assert unfinished >= 4


@preloads
def test_split_and_the_writer_commit_there_too(tmp_path):
    table = write(tmp_path / "a.csv", "a,b\n" + "1,2\n" * 20)
    code = "import detrec, sys\nwith detrec.TFRecordWriter(sys.argv[1] + '/') as w: w.write({'a': 1})"
    for name, environment in [("clean", None), ("bucket", BUCKET)]:
        run("split", table, "-o", tmp_path / name / "parts", env=environment)
        subprocess.run([sys.executable, "-c", code, tmp_path / name / "rows"], env=environment, check=True)
    assert tree(tmp_path / "bucket") == tree(tmp_path / "clean")
    assert sorted(os.listdir(tmp_path / "bucket")) == ["parts", "rows"]
