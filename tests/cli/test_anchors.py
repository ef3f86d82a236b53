import json

import numpy as np
import pytest
from foreign import frame, write_records
from support import build, counts, make_kitti, manifest, real_data, records, run, write


def anchors(path, *flags):
    return json.loads(run("anchors", path, "--json", *flags).stdout)


def rebuild(folder, source, printed, extra=""):
    """Pastes the end of the command's output into a config."""
    pasted = printed[printed.index("# For the config") :]
    config = write(folder / "pasted.yaml", f"output: rebuilt\n{extra}{pasted}datasets:\n  set:\n    path: {source}\n")
    return config, folder / "rebuilt"


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    random = np.random.default_rng(1)
    frames = []
    for _ in range(12):
        corners, sides = random.uniform((-5, -5), (90, 30), (18, 2)), np.exp(random.uniform(1.2, 3.6, (18, 2)))
        frames.append([("Car", *row) for row in np.hstack([corners, corners + sides]).round(2)])
    return make_kitti(tmp_path_factory.mktemp("crowded"), frames)


@pytest.mark.parametrize("flags", [[], ["-k", 4], ["-k", 5, "--seed", 3], ["--strides", "16,32"]], ids=str)
def test_pasted_yaml_gives_the_predicted_collisions(tmp_path, crowded, flags):
    # The preset has an `anchors_for` of its own, which the pasted one must replace.
    preset = ["--preset", "detlec", "--set", "datasets.set.splits={train: {frames: ':'}, val: null}"]
    config, _ = rebuild(tmp_path, crowded, "# For the config\n", "size: [32, 64]\n")
    before = build(config, tmp_path / "before", *preset)
    predicted = anchors(before, *flags)
    assert predicted["present_is_stored"] and predicted["present"]["anchors"] == manifest(before)["anchors"]
    assert predicted["present"]["collisions"] == counts(before)["collisions"]

    after = build(*rebuild(tmp_path, crowded, run("anchors", before, *flags).stdout, "size: [32, 64]\n"), *preset)
    assert predicted["fitted"]["collisions"] == counts(after)["collisions"] > 0
    assert anchors(after)["present"] == predicted["fitted"]


@pytest.mark.parametrize("fit", ["letterbox", "crop", "stretch"])
def test_the_prediction_holds_from_encoded_records(tmp_path, crowded, fit):
    flags = (build(crowded, tmp_path / "encoded", compression="gzip"), "--size", "32x64", "--fit", fit, "-k", 6)
    predicted = anchors(*flags)
    assert not predicted["present_is_stored"] and predicted["size"] == [32, 64]
    found = counts(build(*rebuild(tmp_path, crowded, run("anchors", *flags).stdout)))
    assert (predicted["boxes"], predicted["fitted"]["collisions"]) == (found["boxes_written"], found["collisions"])
    assert found["collisions"] > 0


def test_scores_agree_with_numpy(tmp_path, crowded):
    folder = build(crowded, tmp_path, layout="tensors", size=[64, 160], targets={})
    shapes = np.concatenate([record["bboxes"][: record["num_boxes"], 2:4] for record in records(folder)]) * [64, 160]
    report = anchors(folder)
    for score in (report["present"], report["fitted"]):
        overlap = np.minimum(shapes[:, None], score["anchors"]).prod(axis=2)
        best = (overlap / (shapes.prod(axis=1)[:, None] + np.prod(score["anchors"], axis=1) - overlap)).max(axis=1)
        assert (score["mean_iou"], score["recall"]) == pytest.approx((best.mean(), (best >= 0.5).mean()))
    assert report["fitted"]["mean_iou"] > report["present"]["mean_iou"] + 0.05
    assert report == anchors(folder) and report["fitted"] != anchors(folder, "--seed", 1)["fitted"]
    assert anchors(folder, "--size", "128x320")["present"]["anchors"][0] == [26, 20]


def test_planted_clusters_are_found_as_height_and_width(tmp_path):
    planted, random = [[10, 30], [80, 20], [60, 200]], np.random.default_rng(0)
    sides = np.repeat(planted, 20000, axis=0) * random.uniform(0.95, 1.05, (60000, 2)) / 320
    # There are more boxes than k-means takes, and the last cluster comes last.
    frames = [frame("a", [("a", 0, 0, *pair) for pair in part], b"", (320, 320)) for part in np.split(sides, 600)]
    report = anchors(write_records(tmp_path / "a.record", [b"\xff", *frames]), "-k", 3, "--size", "320x320")
    assert report["fitted"]["anchors"] == planted and report["fitted"]["recall"] == 1
    assert report["bad_records"] == 1 and report["boxes"] + report["boxes_left_out"] == 60000


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 1, "there are only 2"),
        (["-k", 65], 2, "at most 64"),
        (["-k", 0], 2, "1 or more"),
        (["--size", "416"], 2, "such as 256x832"),
        (["--size", "0x32"], 2, "such as 256x832"),
        (["--size", "100x96"], 2, "stride 8 does not divide"),
        (["--size", "65536x65536"], 2, "would not fit"),
        (["--fit", "crops"], 2, "did you mean 'crop'"),
        (["--strides", "16,8"], 2, "must rise"),
        (["--strides", "8,16", "-k", 3], 2, "shared evenly"),
    ],
)
def test_refusals(tmp_path, flags, status, message):
    path = write_records(tmp_path / "a.record", [frame("a", [("a", 0, 0, 1, 1), ("a", 0, 0, 0.5, 1)])] * 9)
    assert message in run("anchors", path, *flags, status=status).stderr


def test_no_boxes_and_splits_that_differ_are_refused(tmp_path, crowded):
    assert "no box" in run("anchors", write_records(tmp_path / "a.record", [frame("a")]), status=1).stderr
    for side in (32, 64):
        build(crowded, tmp_path / "made", size=[side, side]).rename(tmp_path / f"made/{side}")
    assert "32 and 64 differ" in run("anchors", tmp_path / "made", status=2).stderr
    assert anchors(tmp_path / "made", "--size", "64x64")["frames"] == 24


@pytest.mark.parametrize("name", ["coco/train2017_50", "tfrecord/roboflow_chess"])
def test_real_sets(tmp_path, name):
    source = real_data(f"data/{name}")
    flags = (build(source, tmp_path / "encoded"), "--size", "128x128")
    predicted, found = anchors(*flags), counts(build(*rebuild(tmp_path, source, run("anchors", *flags).stdout)))
    assert (predicted["boxes"], predicted["fitted"]["collisions"]) == (found["boxes_written"], found["collisions"])
    assert predicted["fitted"]["mean_iou"] > max(predicted["present"]["mean_iou"], 0.6)
