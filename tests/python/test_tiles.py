"""`tile`: each window of a picture is a frame, in a load and in a build."""

import json
from pathlib import Path

import numpy as np
import painted
import pytest
from painted import rows
from support import counts, make_kitti, run, tree

import detrec

TILE = {"size": (40, 50), "overlap": 0.2}
BOXES = [
    ("Car", 5, 5, 20, 20),
    ("Van", 42, 10, 62, 20),
    ("Bus", 0, 0, 120, 70),
    ("Car", 200, 5, 220, 20),
    ("DontCare", 0, 0, 120, 70),
]
OPTIONS = {"boxes": "xyxy", "image": "uint8"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_kitti(tmp_path_factory.mktemp("data"), [BOXES, []], size=(70, 120))


@pytest.fixture(params=["load", "build", "config"])
def tiles(request, source, tmp_path):
    """The three ways to the same frames."""
    settings = {"tile": TILE, "min_visible": 0.4}
    if request.param == "load":
        return detrec.load(source, 4, **settings, **OPTIONS)
    config = {"output": str(tmp_path / "out"), "datasets": {"kitti": {"path": str(source)}}} | settings
    (tmp_path / "detrec.yaml").write_text(json.dumps(config))
    if request.param == "build":
        detrec.build(config)
    path = tmp_path / ("out/kitti_training" if request.param == "build" else "detrec.yaml")
    return detrec.load(path, 4, size=TILE["size"], **OPTIONS)


def test_windows_have_their_pixels_boxes_and_way_back(tiles, source):
    frames, whole = rows(tiles), rows(detrec.load(source, 2, size="source", **OPTIONS))
    places = [(left, top) for top in (0, 30) for left in (0, 40, 70)]
    assert [frame["frame_id"].decode() for frame in frames] == [f"00000{n}__{x}_{y}" for n in (0, 1) for x, y in places]
    for number, frame in enumerate(frames):
        left, top = places[number % 6]
        np.testing.assert_array_equal(frame["image"], whole[number // 6]["image"][top : top + 40, left : left + 50])
        np.testing.assert_allclose(frame["transform"], [[1, 0, left], [0, 1, top], [0, 0, 1]], atol=1e-4)
        assert frame["source_id"] == whole[number // 6]["source_id"]
    found = [frame["boxes"].round(3).tolist() for frame in frames]
    assert found == [[[5, 5, 20, 20], [42, 10, 50, 20]], [[2, 10, 22, 20]], *[[]] * 10]


def test_a_box_counts_as_dropped_only_if_no_window_keeps_it(tiles, request, tmp_path):
    iterator = iter(tiles)
    assert len(list(iterator)) == len(tiles) == 3
    found = counts(tmp_path / "out/kitti_training") if request.node.callspec.id == "build" else iterator.counts
    assert (found["boxes_read"], found["boxes_written"], found["repaired"]) == (6, 3, {"cut_by_crop": 1})
    assert found["dropped"] == {"cropped_out": 1, "outside_image": 1, "region": 1}


def test_a_build_crops_first_fits_last_and_is_the_same_in_parts(source, tmp_path):
    settings = {
        "tile": TILE,
        "layout": "tensors",
        "size": [20, 25],
        "empty_frames": "skip",
        "min_visible": 0.4,
        "shard_size": 1,
    }
    settings["datasets.kitti.crop"] = [0, 30, 30, 0]
    detrec.build(source, output=tmp_path / "whole", settings=settings, threads=3)
    [frame] = rows(detrec.load(tmp_path / "whole/kitti_training", 4, **OPTIONS))
    assert frame["frame_id"] == b"000000__30_0" and frame["boxes"].round(3).tolist() == [[6, 5, 16, 10]]
    assert frame["source_id"] == b"000000"
    run("verify", tmp_path / "whole")
    for step in {"part": (1, 2)}, {"part": (0, 2)}, {"commit": True}:
        detrec.build(source, output=tmp_path / "parts", settings=settings, **step)
    assert tree(tmp_path / "parts") == tree(tmp_path / "whole")


def test_a_box_that_overflows_outside_its_home_is_counted(tmp_path):
    source = make_kitti(tmp_path / "set", [[("Car", 41, 5, 49, 15), ("Van", 55, 5, 68, 30)]], size=(40, 90))
    [report] = detrec.build(source, output=tmp_path / "out", settings={"tile": TILE, "max_boxes": 1})["folders"]
    assert report["counts"]["dropped"] == {"overflow": 1}


def test_a_bad_pictures_boxes_are_counted_once(tmp_path):
    source = make_kitti(tmp_path / "set", [BOXES, BOXES[:1], BOXES[:2]], size=(70, 120))
    for name, length in ("000000", 5000), ("000002", 10):
        picture = source / f"training/image_2/{name}.png"
        picture.write_bytes(picture.read_bytes()[:length])
    [report] = detrec.build(source, output=tmp_path / "out", settings={"tile": TILE, "on_error": "skip"})["folders"]
    assert report["counts"]["dropped"] == {"bad_frame": 7} and report["counts"]["frames_dropped"] == {"bad_frame": 7}
    assert report["counts"]["boxes_read"] == 8


@pytest.mark.parametrize(
    "options",
    [{}, {"shuffle": True, "cache": 10**8}, {"augment": {"recipe": "yolo", "hsv_h": 0, "hsv_s": 0, "hsv_v": 0}}],
    ids=str,
)
def test_masks_follow_their_windows(tmp_path, options):
    folder, covered, either = painted.make(tmp_path, painted.solids, 2), 0, 0
    for frame in rows(
        detrec.load(folder, 3, tile={"size": (128, 128)}, min_visible=0, fields=["masks"], fill=0, **OPTIONS, **options)
    ):
        masks, coloured = frame["masks"].any(0), frame["image"].max(-1) > 127
        covered, either = covered + (masks & coloured).sum(), either + (masks | coloured).sum()
    assert covered > 0.95 * either > 10000


def test_results_on_a_tile_are_in_the_pictures_pixels(source):
    ds = detrec.load(source, 6, tile=TILE, size=(80, 100), **OPTIONS)
    boxes = [np.array([[0, 0, 100, 80]], np.float32)] * 6
    results = detrec.coco_results(ds, ds[0], boxes, [[1]] * 6, [[0]] * 6)
    assert ds[0]["source_size"].tolist() == [[70, 120]] * 6 and results[5]["bbox"] == [70, 30, 50, 40]


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.parametrize("job", ["build", "load", "mosaic"])
def test_in_order_a_picture_is_read_once_for_all_its_tiles(tmp_path, job):
    source = make_kitti(tmp_path / "set", [BOXES] * 3, size=(600, 600))
    tile, size = {"size": (150, 150), "overlap": 0}, 3 * 600 * 600 * 3
    before = bytes_read()
    if job == "build":
        detrec.build(source, output=tmp_path / "out", settings={"tile": tile}, threads=4)
    else:
        assert (
            len(
                rows(
                    detrec.load(source, 5, tile=tile, threads=4, augment="yolo" if job == "mosaic" else None, **OPTIONS)
                )
            )
            == 48
        )
    assert size < bytes_read() - before < 2.5 * size


def test_too_many_windows_are_refused(tmp_path):
    source, tile = make_kitti(tmp_path / "set", [[]], size=(300, 300)), {"size": (1, 1)}
    with pytest.raises(detrec.InvalidArgumentError, match=r"000000\.png: `tile` would cut it into 90000 windows"):
        detrec.build(source, output=tmp_path / "out", settings={"tile": tile})
    with pytest.raises(detrec.InvalidArgumentError, match="90000 windows"):
        detrec.load(source, 1, tile=tile)
