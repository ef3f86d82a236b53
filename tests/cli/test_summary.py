"""What a summary says of classes."""

import json

import pytest
from support import build, make_kitti, run, write


@pytest.mark.parametrize("empty", [10, 11])
def test_many_classes_without_boxes_are_only_counted(tmp_path, empty):
    source = make_kitti(tmp_path / "data", [[("Car", 1, 1, 9, 9)]])
    classes = json.dumps([*(f"rare{i}" for i in range(empty)), "Car"])
    built = run("build", source, "-o", tmp_path / "out", "--set", f"classes={classes}").stdout
    folder = tmp_path / "out/kitti_training"
    described = run("info", folder).stdout
    for name in ("detrec.json", "notes.jsonl"):
        (folder / name).unlink()
    for text in (built, described, run("info", folder).stdout):
        assert "Car" in text.split("by class")[1]
        assert (text.count("rare"), "without boxes  11 classes" in text) == ((10, False) if empty == 10 else (0, True))


@pytest.mark.parametrize("other", ["Traffic_Light", "traffic-light", "trafficlight"])
def test_classes_of_merged_sets_that_are_spelled_alike(tmp_path, other):
    for name, light in (("a", "traffic_light"), ("b", other)):
        make_kitti(tmp_path / name, [[(light, 1, 1, 9, 9), ("Car", 2, 2, 8, 8)]])
    config = {"output": "out", "datasets": {"a": {"path": "a"}, "b": {"path": "b"}}}
    together = run("build", write(tmp_path / "detrec.yaml", json.dumps(config))).stderr
    for name in "ab":
        build(tmp_path / name, tmp_path / "apart").rename(tmp_path / f"apart/{name}_training")
    apart = run("report", tmp_path / "apart", "-o", tmp_path / "report.html").stderr
    for said in (together, apart):
        (line,) = [line for line in said.splitlines() if "differ only in spacing or case" in line]
        assert "'traffic_light'" in line and f"'{other}'" in line
