"""Configs, presets, splits and classes."""

import json

import pytest
from support import build, counts, make_kitti, manifest, records, refusal, run, settings, tree, write

CAR = ("Car", 10, 10, 30, 30)


@pytest.fixture
def source(tmp_path):
    return make_kitti(tmp_path / "data", [[CAR, ("Pedestrian", 40, 5, 50, 30), ("Tram", 60, 5, 90, 30)]] * 10)


def frame_numbers(folder):
    return [int(record["image/original_id"]) for record in records(folder)]


def test_layers_and_relative_paths(tmp_path, source):
    text = "output: ../built\nmax_boxes: 7\nsize: [32, 64]\n"
    text += "datasets:\n  mine:\n    path: ../data\n    splits: {train: null}\n"
    config = write(tmp_path / "configs/a.yaml", text)
    run("build", config, "--set", "size=[64, 96]", "--set", "targets=null", "--preset", "detlec", cwd="/")
    assert [path.name for path in (tmp_path / "built").iterdir()] == ["mine_val"]
    described = manifest(tmp_path / "built/mine_val")
    assert (described["size"], described["channels"], described["schema"]["bboxes"]["shape"]) == (
        [64, 96],
        "bgr",
        [7, 5],
    )
    assert "feature_s" not in described["schema"]
    assert described["counts"]["by_class"] == {"Car": 10, "Person": 10}


@pytest.mark.parametrize("preset", [[], ["--preset", "detlec"]])
def test_init_writes_what_build_would_assume(tmp_path, source, preset):
    split = ["--split", "val"] if preset else []
    run("init", "data", "-o", "configs/detrec.yaml", *preset, cwd=tmp_path)
    run("build", *split, cwd=tmp_path / "configs")
    run("build", "data", *preset, *split, cwd=tmp_path)
    assert tree(tmp_path / "out") and tree(tmp_path / "configs/out") == tree(tmp_path / "out")
    assert "The most boxes in one frame: 3" in (tmp_path / "configs/detrec.yaml").read_text()
    assert "exists already" in run("init", "data", "-o", "configs/detrec.yaml", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_box: 3", "a.yaml:4: max_box: unknown key; did you mean 'max_boxes'?"),
        ("version: 2", "version: expected a whole number from 1 to 1"),
        ("fit: crpo", "did you mean 'crop'?"),
        ("size: 416", "size: expected a list of 2 whole numbers, found '416'"),
        ("min_visible: 25%", "expected a number from 0 to 1"),
        ("layout: tensors", "needs a size"),
        ("channels: bgr", "the encoded layout cannot honour this"),
        ("targets: {}", "the encoded layout cannot honour this"),
        ("layout: tensors\nsize: [100, 96]\ntargets: {}", "the stride 8 does not divide the height, 100"),
        ("layout: tensors\nsize: [96, 96]\ntargets: {strides: [8, 16]}", "9 anchors cannot be shared evenly among 2"),
        ("classes: [a, b, a]", "'a' is listed twice"),
        ("output: again", "given twice"),
        ("  other: {path: data, splits: {a: {frames: '5'}}}", "expected a slice"),
        ("  other: {path: data, splits: {a: {from: trianing}}}", "did you mean 'training'?"),
        ("  other: {path: data, splits: {../../a: {}}}", "cannot name a folder"),
        ("  other: {use: [Car]}", "`path` is missing"),
        ("limits:\n\tboxes: 3", "not tabs"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, source, text, message):
    config = write(tmp_path / "a.yaml", f"output: out\ndatasets:\n  kitti: {{path: data}}\n{text}\n")
    assert message in run("build", config, status=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["biuld"], "did you mean 'build'?"),
        (["build", "data", "--thread", "2"], "did you mean '--threads'?"),
        (["build", "data", "--threads", "0"], "1 or more"),
        (["build", "data", "--preset", "detlek"], "did you mean 'detlec'?"),
        (["build", "data", "--split", "test"], "unknown split 'test'"),
        (["build", "data", "--set", "size"], "KEY.PATH=VALUE"),
        (["build"], "there is no detrec.yaml"),
        (["info"], "usage: detrec info PATH"),
    ],
)
def test_bad_usage(tmp_path, source, arguments, message):
    assert message in run(*arguments, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("frames", "wanted"),
    [
        (":-3", slice(7)),
        ("-3:", slice(7, 10)),
        ("-50:", slice(10)),
        (":75%", slice(7)),
        ("75%:", slice(7, 10)),
        ("1:8:3", slice(1, 8, 3)),
    ],
)
def test_slices(tmp_path, source, frames, wanted):
    folder = build(source, tmp_path / "out", "--set", f"datasets.kitti.splits.part.frames={frames}")
    assert frame_numbers(folder) == list(range(10))[wanted]


def test_seeds(tmp_path, source):
    splits = {"datasets.kitti.splits": {"train": {"frames": ":70%"}, "val": {"frames": "70%:"}}}
    train = frame_numbers(build(source, tmp_path / "a", **splits, **{"datasets.kitti.split_seed": 1}))
    assert train == sorted(train) != list(range(7))
    assert sorted(train + frame_numbers(tmp_path / "a/kitti_val")) == list(range(10))
    shuffled = [frame_numbers(build(source, tmp_path / f"b{i}", shuffle_seed=seed)) for i, seed in enumerate([1, 1, 2])]
    assert shuffled[0] == shuffled[1] != shuffled[2] and sorted(shuffled[0]) == list(range(10))


def test_a_list_file_picks_frames(tmp_path, source):
    listing = write(tmp_path / "val.txt", "\ufeff000007\r\n\r\n training/image_2/000002.png \r\n000004")
    split = {"datasets.kitti.splits.val.list": str(listing)}
    assert frame_numbers(build(source, tmp_path / "a", **split)) == [2, 4, 7]
    write(listing, "000001\n000099\n")
    assert "val.txt: line 2 names '000099'" in refusal(source, tmp_path / "b", **split)
    assert counts(build(source, tmp_path / "b", on_error="skip", **split))["unmatched"] == {"listed_without_frame": 1}


def test_a_frame_in_two_splits_is_warned_of(tmp_path, source):
    splits = settings({"datasets.kitti.splits": {"train": {"frames": ":8"}, "val": {"frames": "6:"}}})
    assert (
        "2 frames are in both kitti_train and kitti_val" in run("build", source, "-o", tmp_path / "out", *splits).stderr
    )


def test_use_then_rename_then_classes(tmp_path, source):
    values = {
        "classes": ["person", "car", "bus"],
        "datasets.kitti.use": ["pedestrian", "Tram", "Cra"],
        "datasets.kitti.rename": {"Pedestrian": "Person"},
    }
    done = run("build", source, "-o", tmp_path / "out", *settings(values))
    found = counts(tmp_path / "out/kitti_training")
    assert (found["by_class"], found["left_out"]) == ({"person": 10}, {"Car": 10, "Tram": 10})
    assert "no label has the class 'Cra'; did you mean 'Car'?" in done.stderr
    assert "person 10, car 0, bus 0" in done.stdout


def test_datasets_share_one_class_list(tmp_path, source):
    make_kitti(tmp_path / "more", [[("Bus", 1, 1, 9, 9), CAR]])
    config = {
        "output": "out",
        "layout": "tensors",
        "size": [32, 32],
        "datasets": {"a": {"path": "data"}, "b": {"path": "more", "size": [16, 48]}},
    }
    run("build", write(tmp_path / "config.json", json.dumps(config)))
    first, second = tmp_path / "out/a_training", tmp_path / "out/b_training"
    assert manifest(first)["classes"] == manifest(second)["classes"] == ["Bus", "Car", "Pedestrian", "Tram"]
    assert records(first)[0]["bboxes"][:3, 4].tolist() == [1, 2, 3]
    assert records(second)[0]["image"].shape == (16, 48, 3)


def test_an_unlabelled_split_is_built_only_when_asked_for(tmp_path, source):
    write(source / "testing/image_2/000000.png", (source / "training/image_2/000000.png").read_bytes())
    assert "only with --split testing" in run("build", source, "-o", tmp_path / "out").stderr
    assert not (tmp_path / "out/kitti_testing").exists()
    assert counts(build(source, tmp_path / "out", "--split", "testing"))["frames_written"] == 1
