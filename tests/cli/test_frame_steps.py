"""Geometry, box rules and target maps, on made-up frames of 40 x 100 pixels."""

import numpy as np
import pytest
from support import build, counts, image_bytes, make_kitti, manifest, noise, notes, records, refusal, write

SAME_SIZE = {"layout": "tensors", "size": [40, 100]}


def one_frame(tmp_path, rows, **values):
    folder = build(make_kitti(tmp_path / "data", [rows]), tmp_path / "out", **(SAME_SIZE | values))
    return folder, records(folder)[0]


def corners(record):
    """(left, top, right, bottom) in source pixels, by way of to_source."""
    y, x, height, width, _ = record["bboxes"][: record["num_boxes"]].T
    sy, sx, ty, tx = record["to_source"]
    return np.stack(
        [(x - width / 2) * sx + tx, (y - height / 2) * sy + ty, (x + width / 2) * sx + tx, (y + height / 2) * sy + ty],
        1,
    )


@pytest.mark.parametrize("fit", ["crop", "letterbox", "stretch"])
@pytest.mark.parametrize("interpolation", ["linear", "area"])
def test_a_box_stays_on_its_object(tmp_path, fit, interpolation):
    random = np.random.default_rng(5)
    for case in range(6):
        height, width = random.integers(90, 200, 2)
        top, left = height // 2 - random.integers(5, 10), width // 2 - random.integers(5, 10)
        pixels = np.zeros((height, width, 3), np.uint8)
        pixels[top : top + 14, left : left + 16, 0] = 255
        source = make_kitti(tmp_path / f"data{case}", [[("Car", left, top, left + 16, top + 14)]])
        write(source / "training/image_2/000000.png", image_bytes(pixels))
        size, crop = random.integers(70, 150, 2).tolist(), random.integers(0, 8, 4).tolist()
        values = {"size": size, "fit": fit, "interpolation": interpolation, "datasets.kitti.crop": crop}
        (record,) = records(build(source, tmp_path / f"out{case}", layout="tensors", **values))
        rows, columns = np.nonzero(record["image"][..., 0] > 127)
        seen = [
            (rows.min() + rows.max() + 1) / 2,
            (columns.min() + columns.max() + 1) / 2,
            np.ptp(rows) + 1,
            np.ptp(columns) + 1,
        ]
        np.testing.assert_allclose(record["bboxes"][0, :4] * (size * 2), seen, atol=1.01)
        np.testing.assert_allclose(corners(record), [[left, top, left + 16, top + 14]], atol=1e-3)


def test_crop_takes_the_offsets_and_then_the_surplus(tmp_path):
    # 30 x 91 are left by the offsets. 30 x 60 are wanted, so 15 go from each end and one stays over.
    _, record = one_frame(tmp_path, [], size=[30, 60], fit="crop", **{"datasets.kitti.crop": [4, 2, 6, 7]})
    assert record["to_source"].tolist() == [30, 61, 4, 17]


def test_letterbox_puts_the_odd_pixel_at_the_bottom(tmp_path):
    _, record = one_frame(tmp_path, [], size=[45, 100], channels="bgr")
    np.testing.assert_array_equal(record["image"][2:42], noise(40, 100)[..., ::-1])
    assert (record["image"][:2] == 114).all() and (record["image"][42:] == 114).all()


def test_each_bad_box_is_counted_and_noted(tmp_path):
    rows = [
        ("Car", 90, 5, 102, 20),
        ("Car", 10, 5, 10, 20),
        ("Car", 30, 20, 40, 10),
        ("Car", 120, 5, 130, 20),
        ("Car", 50.5, 5, 60.25, 40.005),
        ("Car", 50.5, 5, 60.25, 40.005),
        ("DontCare", 1, 1, 5, 5),
    ]
    folder, record = one_frame(tmp_path, rows)
    np.testing.assert_allclose(corners(record), [[90, 5, 100, 20], [50.5, 5, 60.25, 40]], atol=1e-4)
    assert counts(folder)["dropped"] == {"no_area": 1, "reversed": 1, "outside_image": 1, "duplicate": 1, "region": 1}
    assert counts(folder)["repaired"] == {"clipped": 1}
    assert {note["file"] for note in notes(folder)} == {"training/label_2/000000.txt"}
    assert [(note["place"], note["reason"]) for note in notes(folder)] == [
        ("line 1", "clipped"),
        ("line 2", "no_area"),
        ("line 3", "reversed"),
        ("line 4", "outside_image"),
        ("line 6", "duplicate"),
    ]


def test_min_visible_judges_what_the_crop_leaves(tmp_path):
    rows = [("Car", 0, 0, 10, 10), ("Car", 12, 0, 22, 10), ("Car", 14, 0, 24, 10)]
    folder, record = one_frame(tmp_path, rows, size=[40, 80], min_visible=0.3, **{"datasets.kitti.crop": [0, 20, 0, 0]})
    np.testing.assert_allclose(corners(record), [[20, 0, 24, 10]], atol=1e-4)  # Its centre was cropped away.
    assert (counts(folder)["dropped"], counts(folder)["repaired"]) == ({"cropped_out": 2}, {"cut_by_crop": 1})


def test_overflow_rules(tmp_path):
    crowded = [("Car", 0, 0, 1 + (i + 50) % 101 * 0.5, 10) for i in range(101)]
    source = make_kitti(tmp_path / "data", [crowded, crowded[:2]])
    largest = build(source, tmp_path / "largest", **SAME_SIZE)
    np.testing.assert_allclose(corners(records(largest)[0]), [row[1:] for row in crowded if row[3] > 1], atol=1e-4)
    assert counts(largest)["dropped"] == {"overflow": 1}
    skipped = build(source, tmp_path / "skip", overflow="skip", **SAME_SIZE)
    assert (counts(skipped)["frames_dropped"], counts(skipped)["dropped"]) == ({"overflow": 1}, {"overflow": 101})
    assert "000000.txt: 101 boxes are more than max_boxes" in refusal(
        source, tmp_path / "fail", overflow="fail", **SAME_SIZE
    )


def test_empty_frames(tmp_path):
    source = make_kitti(tmp_path / "data", [[], [("DontCare", 1, 1, 9, 9)], [("Car", 1, 1, 9, 9)]])
    assert [record["num_boxes"] for record in records(build(source, tmp_path / "keep", **SAME_SIZE))] == [0, 0, 1]
    skipped = build(source, tmp_path / "skip", empty_frames="skip", shard_size=2, **SAME_SIZE)
    assert counts(skipped)["frames_dropped"] == {"empty_frame": 2}
    assert [path.name for path in skipped.glob("*.tfrecord")] == ["kitti00_shard_00001.tfrecord"]


def test_any_number_of_strides_and_anchors(tmp_path):
    targets = {"strides": [10, 20], "anchors": [[8, 8], [8, 16], [40, 40], [40, 80]], "anchors_for": [80, 200]}
    folder, record = one_frame(tmp_path, [("Van", 31, 12, 39, 16), ("Car", 60, 15, 80, 35)], targets=targets)
    assert manifest(folder)["anchors"] == [[4, 4], [4, 8], [20, 20], [20, 40]]
    assert (record["feature_10"].shape, record["feature_20"].shape) == ((4, 10, 2, 6), (2, 5, 2, 6))
    np.testing.assert_allclose(record["feature_10"][1, 3, 1], [0.35, 0.35, 0.1, 0.08, 1, 1], atol=1e-6)
    np.testing.assert_allclose(record["feature_20"][1, 3, 0], [0.625, 0.7, 0.5, 0.2, 1, 0], atol=1e-6)
    assert record["feature_10"][..., 4].sum() + record["feature_20"][..., 4].sum() == 2


@pytest.mark.parametrize("order", [1, -1])
def test_the_better_fit_keeps_a_contested_slot(tmp_path, order):
    rows = [("Car", 5, 5, 15, 15), ("Van", 4, 4, 16, 16)][::order]
    folder, record = one_frame(tmp_path, rows, targets={"strides": [20], "anchors": [[10, 10]]})
    assert record["feature_20"][0, 0, 0, 4:].tolist() == [1, 0]
    assert (record["num_boxes"], counts(folder)["collisions"]) == (2, 1)


def test_a_centre_at_one_goes_to_the_last_cell(tmp_path):
    _, record = one_frame(
        tmp_path, [("Car", 99.9999999, 39.9999999, 100, 40)], targets={"strides": [20], "anchors": [[9, 9]]}
    )
    assert record["feature_20"][-1, -1, 0, [0, 1, 4]].tolist() == [1, 1, 1]
