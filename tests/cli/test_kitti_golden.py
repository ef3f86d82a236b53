"""Real KITTI frames, against detlec's own output and against a computation that shares no code with the library."""

import hashlib
import json

import numpy as np
import pytest
from support import build, counts, manifest, notes, real_data, records, refusal, run

CLASSES = {"Pedestrian": 0, "Car": 1, "Van": 2, "Cyclist": 3}
STRIDES = {"feature_s": 8, "feature_m": 16, "feature_l": 32}
ANCHORS = [(13, 10), (30, 16), (23, 33), (61, 30), (45, 62), (119, 59), (90, 116), (198, 156), (326, 373)]


@pytest.fixture(scope="module")
def golden():
    return json.loads(real_data("golden/detlec-kitti.json").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(real_data("data/kitti/object"), tmp_path_factory.mktemp("out"), "--preset", "detlec", "--split", "val")


def expected_boxes(stem, height, width):
    margin = (width - int(height * 3.25)) // 2
    width -= 2 * margin
    rows = []
    for line in real_data(f"data/kitti/object/training/label_2/{stem}.txt").read_text().splitlines():
        name, _, _, _, left, top, right, bottom, *_ = line.split()
        if name in CLASSES:
            left, right = np.clip([float(left) - margin, float(right) - margin], 0, width) / width
            top, bottom = float(top) / height, float(bottom) / height
            rows.append([(top + bottom) / 2, (left + right) / 2, bottom - top, right - left, CLASSES[name]])
    return np.array(rows).reshape(-1, 5)


def expected_slots(boxes):
    best = {}
    for y, x, height, width, label in boxes:
        overlaps = [min(height, a / 375) * min(width, b / 1242) for a, b in ANCHORS]
        fits = [o / (height * width + a * b / (375 * 1242) - o) for o, (a, b) in zip(overlaps, ANCHORS, strict=True)]
        anchor = int(np.argmax(fits))
        name, stride = list(STRIDES.items())[anchor // 3]
        slot = name, int(y * 256 / stride), int(x * 832 / stride), anchor % 3
        if slot not in best or fits[anchor] > best[slot][0]:
            best[slot] = fits[anchor], [y, x, height, width, 1, label]
    return {slot: values for slot, (_, values) in best.items()}


def test_images_are_detlecs_bit_for_bit(folder, golden):
    hashes = {r["frame_id"].decode(): hashlib.sha256(r["image"].tobytes()).hexdigest() for r in records(folder)}
    assert len(hashes) == 24
    assert list(hashes.items()) == [(stem, frame["image_sha256"]) for stem, frame in golden["frames"].items()]


def test_boxes(folder, golden):
    for record, (stem, frame) in zip(records(folder), golden["frames"].items(), strict=True):
        wanted = expected_boxes(stem, *frame["source_hw"])
        assert record["num_boxes"] == len(wanted)
        np.testing.assert_allclose(record["bboxes"][: len(wanted)], wanted, rtol=0, atol=1e-5)
        assert not record["bboxes"][len(wanted) :].any()
        assert (np.abs(record["bboxes"] - frame["bboxes"]) * [256, 832, 256, 832, 1000]).max() <= 2
    assert (counts(folder)["boxes_read"], counts(folder)["boxes_written"]) == (143, 66)
    assert counts(folder)["left_out"] == {"DontCare": 70, "Misc": 1, "Tram": 1, "Truck": 5}


def test_maps(folder, golden):
    total = 0
    for record, (stem, frame) in zip(records(folder), golden["frames"].items(), strict=True):
        wanted = expected_slots(expected_boxes(stem, *frame["source_hw"]))
        found = {(name, *map(int, at)) for name in STRIDES for at in np.argwhere(record[name].any(axis=3))}
        assert found == set(wanted)
        for (name, *at), values in wanted.items():
            np.testing.assert_allclose(record[name][tuple(at)], values, rtol=0, atol=1e-5)
        assert not record["feature_s"][0, 0].any()
        total += len(found)
    assert (total, counts(folder)["collisions"]) == (65, 1)
    assert [note["frame"] for note in notes(folder) if note["reason"] == "collision"] == ["000011"]


def test_tfr_config_has_detlecs_entries(folder, golden):
    assert json.loads((folder / "tfr_config.txt").read_text()).items() >= golden["tfr_config"].items()


def test_the_presets_train_split_is_empty_here(tmp_path):
    message = refusal(real_data("data/kitti/object"), tmp_path / "out", "--preset", "detlec")
    assert 'kitti_train is empty: the slice ":-500" takes none of the 24 frames' in message
    assert not (tmp_path / "out").exists()


def test_cat_reads_detlecs_own_folder(golden):
    lines = run("cat", real_data("golden/detlec_val"), "--json").stdout.splitlines()
    for line, frame in zip(lines, list(golden["frames"].values())[:3], strict=True):
        record = json.loads(line)
        np.testing.assert_array_equal(np.float32(record["bboxes"]), frame["bboxes"])
        assert record["image"]["shape"] == [256, 832, 3]
        assert [slot["index"] for slot in record["feature_s"]["nonzero"]] == [s["index"] for s in frame["feature_s"]]


def test_tracking_has_a_drive_for_each_sequence(tmp_path):
    built = build(real_data("data/kitti/tracking"), tmp_path, "--preset", "detlec", "--split", "val")
    assert [shard["name"] for shard in manifest(built)["shards"]] == [
        f"{n}_shard_00000.tfrecord" for n in ("0001", "0016")
    ]
    assert counts(built)["boxes_read"] == 51 + 50
    assert counts(built)["by_class"] == {"Car": 39, "Van": 1, "Person": 24, "Bicycle": 2}
    assert counts(built)["unmatched"] == {"labels_without_image": 4271 + 4145 - 101}
