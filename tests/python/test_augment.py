import colorsys

import numpy as np
import pytest
import rectangles
from support import build, make_kitti

import detrec

COUNT, SIZE = 12, (64, 96)
EVERYTHING = {"flip": 0.5, "scale": (0.6, 1.8), "hsv": (0.02, 0.2, 0.2), "mosaic": 0.5}


@pytest.fixture(scope="module", params=["encoded", "tensors"])
def folder(request, tmp_path_factory):
    values = {"layout": "tensors", "size": [96, 128], "targets": True} if request.param == "tensors" else {}
    return rectangles.make(tmp_path_factory.mktemp("frames"), COUNT, **values)


def frames(folder, batch_size=5, **options):
    batches = detrec.load(folder, batch_size, image="uint8", **({"size": SIZE} | options))
    return [{key: rows[row] for key, rows in batch.items()} for batch in batches for row in range(len(batch["valid"]))]


def area_of(box, grown_by):
    edges = np.array([box[:2] - box[2:4] / 2, box[:2] + box[2:4] / 2]) * SIZE + [[-grown_by], [grown_by]]
    (top, left), (bottom, right) = np.rint(edges).astype(int).clip(0)
    return np.s_[top:bottom, left:right]


@pytest.mark.parametrize("fit", ["letterbox", "crop", "stretch"])
@pytest.mark.parametrize("augment", [{"flip": 1}, {"scale": (0.5, 2)}, {"mosaic": 1}, EVERYTHING], ids=str)
def test_each_box_covers_its_object_and_each_object_has_its_box(folder, augment, fit):
    checked = 0
    for frame in frames(folder, augment=augment, fit=fit, min_visible=0, epochs=4, targets=True):
        pixels = frame["image"].astype(int)
        shows = pixels - (pixels.sum(-1, keepdims=True) - pixels) > 110  # By class: that channel stands out.
        boxes = frame["bboxes"][: frame["num_boxes"]]
        for box in boxes:
            assert shows[(*area_of(box, -1.5), int(box[4]))].all()
            checked += shows[area_of(box, -1.5)].size > 0
        for box in boxes:
            shows[(*area_of(box, 1.5), int(box[4]))] = False
        assert not shows.any()
        slots = np.concatenate([frame[f"feature_{name}"].reshape(-1, 6) for name in "sml"])
        in_maps = {(*slot[:4], slot[5]) for slot in slots[slots[:, 4] == 1]}
        assert in_maps <= set(map(tuple, boxes)) and bool(in_maps) == bool(len(boxes))
    assert checked > 30


def test_boxes_lead_back_to_the_source(folder):
    ways = []
    for frame in frames(folder, augment={"flip": 0.5, "scale": (0.5, 1)}, epochs=2):
        way, boxes = frame["to_source"], frame["bboxes"][: frame["num_boxes"]]
        found = np.hstack([boxes[:, :2] * way[:2] + way[2:], boxes[:, 2:4] * abs(way[:2])])
        labels = np.array(rectangles.paint(int(frame["frame_id"]))[1]).reshape(-1, 5)[:, [2, 1, 4, 3]]
        wanted = np.hstack([(labels[:, :2] + labels[:, 2:]) / 2, labels[:, 2:] - labels[:, :2]])
        np.testing.assert_allclose(found, wanted, atol=1e-3)
        ways.append(way)
    assert 4 < sum(way[1] < 0 for way in ways) < 20 and len({way[0] for way in ways}) > COUNT


def test_a_flip_mirrors_the_pixels(folder):
    for plain, flipped in zip(frames(folder), frames(folder, augment={"flip": 1}), strict=True):
        assert np.array_equal(flipped["image"], plain["image"][:, ::-1])


def test_a_mosaic_mixes_frames_and_keeps_the_accounts(folder):
    iterator = iter(detrec.load(folder, COUNT, size=SIZE, augment={"mosaic": 1}, max_boxes=4))
    (batch,) = iterator
    assert np.isnan(batch["to_source"]).all() and rectangles.ids([batch]) == list(range(COUNT))
    counts = iterator.counts
    assert batch["num_boxes"].max() == 4 and counts["boxes_written"] == batch["num_boxes"].sum()
    assert counts["boxes_read"] == counts["boxes_written"] + sum(counts["dropped"].values())
    assert counts["dropped"].keys() == {"cropped_out", "overflow"}


def test_draws_follow_from_seed_epoch_and_record_alone(folder):
    def by_id(found):
        return sorted(found, key=lambda frame: frame["frame_id"])

    wanted = frames(folder, augment=EVERYTHING, threads=1)
    rectangles.assert_same(by_id(frames(folder, 2, augment=EVERYTHING, threads=5, shuffle=True)), wanted)
    shares = [frames(folder, augment=EVERYTHING, rank=rank, world_size=2) for rank in (0, 1)]
    rectangles.assert_same(by_id(shares[0] + shares[1]), wanted)
    for other in frames(folder, augment=EVERYTHING, seed=1), frames(folder, augment=EVERYTHING, epochs=2)[COUNT:]:
        assert not any(np.array_equal(a["image"], b["image"]) for a, b in zip(other[1::4], wanted[1::4], strict=True))


def test_compressed_shards_get_the_same_draws_but_no_mosaic(tmp_path):
    plain, packed = (rectangles.make(tmp_path / kind, 7, compression=kind, shard_size=3) for kind in ("none", "gzip"))
    rectangles.assert_same(frames(packed, augment=True), frames(plain, augment=True))
    with pytest.raises(detrec.InvalidArgumentError, match="mosaic reads records at random"):
        frames(packed, augment={"mosaic": 0.1})


@pytest.fixture
def noisy(tmp_path):
    return build(make_kitti(tmp_path / "kitti", [[("Car", 2, 2, 9, 9)]] * 6, size=(21, 45)), tmp_path / "out")


@pytest.mark.parametrize("part", [0, 1, 2])
def test_hsv_changes_one_part_by_one_amount(noisy, part):
    def to_hsv(frame):
        return np.array([colorsys.rgb_to_hsv(*pixel) for pixel in frame["image"].reshape(-1, 3) / 255])

    amounts = []
    changed = frames(noisy, size=(21, 45), augment={"hsv": np.eye(3)[part] * 0.4})
    for plain, frame in zip(frames(noisy, size=(21, 45)), changed, strict=True):
        hsv, after = to_hsv(plain), to_hsv(frame)
        clear = (hsv[:, 1:] > 0.4).all(1) & (after[:, part] < 1)
        before, after = hsv[clear, part], after[clear, part]
        amounts.append(((after - before + 0.5) % 1 - 0.5).mean() if part == 0 else (after / before).mean() - 1)
        hsv[:, part] = (hsv[:, 0] + amounts[-1]) % 1 if part == 0 else (hsv[:, part] * (1 + amounts[-1])).clip(0, 1)
        wanted = np.array([colorsys.hsv_to_rgb(*pixel) for pixel in hsv]) * 255
        np.testing.assert_allclose(frame["image"].reshape(-1, 3), wanted, atol=1)
    assert max(np.abs(amounts)) <= 0.4 and np.ptp(amounts) > 0.2


def test_hsv_leaves_margins_grey_and_minds_the_channel_order(noisy):
    rgb, bgr = (frames(noisy, size=(45, 45), augment={"hsv": (0.5, 0.5, 0.5)}, channels=c) for c in ("rgb", "bgr"))
    for first, second in zip(rgb, bgr, strict=True):
        np.testing.assert_allclose(first["image"], second["image"][..., ::-1].astype(int), atol=1)
        assert (first["image"][:12] == 114).all()


def test_the_portable_paths_give_the_same_bytes(noisy, monkeypatch):
    options = {"size": (50, 77), "augment": EVERYTHING | {"hsv": (1, 1, 1)}, "epochs": 8}
    fast = frames(noisy, **options)
    monkeypatch.setenv("DETREC_SIMD", "0")
    rectangles.assert_same(frames(noisy, **options), fast)
