"""The recipes: boxes follow their pixels, and results follow from the seed and the epoch alone."""

import itertools
import pickle

import numpy as np
import pytest
import rectangles
from rectangles import assert_same
from support import SANITIZED, build, image_bytes, kitti_row, write

import detrec

COUNT, SIZE = 24, (96, 128)
PLAIN_YOLO = {"recipe": "yolo", "hsv_h": 0, "hsv_s": 0, "hsv_v": 0}
STILL_YOLO = PLAIN_YOLO | {"mosaic": 0, "scale": 0, "translate": 0, "fliplr": 0}
WARPED = {"degrees": 25, "shear": 8, "perspective": 0.0008, "flipud": 0.5}
EVERYTHING = {"recipe": "yolo", "mosaic": 0.7, "mixup": 0.4, "bgr": 0.2, "window": 7} | WARPED
RECIPES = [EVERYTHING, "yolo", "ssd", "rtdetr", "lsj"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("frames"), COUNT)


def load(path, augment, batch_size=5, **options):
    defaults = {"size": SIZE, "image": "uint8", "boxes": "xyxy", "shuffle": True}
    return detrec.load(path, batch_size, augment=augment, **(defaults | options))


def frames(batches):
    return [{key: rows[row] for key, rows in batch.items()} for batch in batches for row in range(len(batch["valid"]))]


def area_of(box, grown_by):
    left, top, right, bottom = np.rint(box + np.array([-1, -1, 1, 1]) * grown_by).astype(int).clip(0)
    return np.s_[top:bottom, left:right]


def classes_shown(frame, least=110):
    pixels = frame["image"].astype(int)
    return pixels - (pixels.sum(-1, keepdims=True) - pixels) > least


@pytest.mark.parametrize(
    "augment",
    [
        PLAIN_YOLO,
        PLAIN_YOLO | {"mosaic": 0, "flipud": 0.5},
        {"recipe": "ssd", "photometric_p": 0},
        {"recipe": "rtdetr", "photometric_p": 0},
        "lsj",
    ],
    ids=str,
)
def test_each_box_is_filled_by_its_object_and_ends_with_it(folder, augment):
    ends_with_it = []
    for frame in frames(load(folder, augment, epochs=6)):
        shows = classes_shown(frame)
        margin = 1.5 if np.isnan(frame["transform"][0, 0]) else max(1.5, *1 / np.abs(np.diag(frame["transform"])))
        for box, label in zip(frame["boxes"], frame["labels"], strict=True):
            assert shows[(*area_of(box, -margin), label)].all()
            beyond = shows[(*area_of(box, margin + 1), label)].sum() - shows[(*area_of(box, margin), label)].sum()
            ends_with_it.append(beyond == 0 and shows[area_of(box, -margin)].size > 0)
    # A few touch another object of their class, or are thinner than the margin.
    assert len(ends_with_it) > 100 and np.mean(ends_with_it) > 0.9


@pytest.mark.parametrize("mosaic", [0, 1])
def test_under_a_warp_a_box_is_the_bounds_of_its_object(folder, mosaic):
    checked = 0
    for frame in frames(load(folder, PLAIN_YOLO | WARPED | {"mosaic": mosaic}, epochs=6, size=(192, 256))):
        shows = classes_shown(frame)
        for box, label in zip(frame["boxes"], frame["labels"], strict=True):
            is_whole = (box[:2] > 0).all() and (box[2:] < [256, 192]).all()
            if not is_whole or (frame["labels"] == label).sum() > 1:
                continue
            rows, columns = np.nonzero(shows[(*area_of(box, 0.5), label)])
            np.testing.assert_allclose([np.ptp(columns) + 1, np.ptp(rows) + 1], box[2:] - box[:2], atol=7)
            assert mosaic or shows[..., label].sum() <= len(rows) + 4
            checked += 1
    assert checked > 20


def test_mixup_shows_both_pictures_at_about_half(folder):
    shares = []
    for frame in frames(load(folder, STILL_YOLO | {"mixup": 1}, epochs=3, fill=0)):
        assert np.isnan(frame["transform"]).all() and np.isnan(frame["to_source"]).all()
        for box, label in zip(frame["boxes"], frame["labels"], strict=True):
            shares.append(frame["image"][(*area_of(box, -2), label)].min() / 255)
    shares = np.array(shares)
    assert (
        shares.min() > 0.25 and 0.45 < shares[shares < 0.9].mean() < 0.55 and 0.04 < shares[shares < 0.9].std() < 0.08
    )


@pytest.mark.parametrize("augment", [PLAIN_YOLO | WARPED | {"mosaic": 0}, "ssd", "lsj"], ids=str)
def test_the_transform_leads_from_a_pixel_to_its_source(folder, augment):
    if augment == "ssd":
        augment = {"recipe": "ssd", "photometric_p": 0}
    checked = 0
    for frame in frames(load(folder, augment, epochs=2)):
        source, _ = rectangles.paint(int(frame["frame_id"]))
        rows, columns, kinds = np.nonzero(frame["image"] == 255)
        x, y, w = frame["transform"] @ [columns + 0.5, rows + 0.5, np.ones_like(rows)]
        assert (source[(y / w).astype(int), (x / w).astype(int), kinds] == 255).all()
        checked += len(rows)
        if not np.isnan(frame["to_source"]).any():
            sy, sx, ty, tx = frame["to_source"]
            np.testing.assert_allclose(
                [[sx / SIZE[1], 0, tx], [0, sy / SIZE[0], ty]], frame["transform"][:2], atol=1e-4
            )
    assert checked > 10_000


@pytest.mark.parametrize("augment", RECIPES, ids=str)
def test_threads_the_cache_and_random_access_change_nothing(folder, augment):
    wanted = list(load(folder, augment, epochs=2, threads=1))
    for options in [{"threads": 2}, {"threads": 7}, {"cache": 10**9, "threads": 7}, {"cache": 100_000}]:
        assert_same(load(folder, augment, epochs=2, **options), wanted)
    ds = load(folder, augment, epochs=2)
    assert_same([ds[index] for index in range(len(ds))], wanted)
    labels = list(load(folder, augment, epochs=2, image=None))
    assert_same(labels, [{key: rows for key, rows in batch.items() if key != "image"} for batch in wanted])


@pytest.mark.parametrize("share", [{}, {"rank": 1, "world_size": 2}], ids=str)
def test_a_restore_at_any_position_gives_the_same_rest(folder, share):
    options = {"augment": EVERYTHING, "epochs": 2, **share}
    wanted, iterator = list(load(folder, **options)), iter(load(folder, **options))
    for position in range(len(wanted) + 1):
        restored = iter(load(folder, **options))
        restored.load_state_dict(iterator.state_dict())
        assert_same(restored, wanted[position:])
        next(iterator, None)


def test_the_batch_size_changes_no_frame(folder):
    assert_same(frames(load(folder, EVERYTHING, 3)), frames(load(folder, EVERYTHING, 8)))


def numbered_set(root, count):
    """Each frame is one box of a class of its own, so that a mosaic's labels name its partners."""
    for number in range(count):
        write(root / f"training/image_2/{number:06}.png", image_bytes(np.zeros((16, 16, 3), np.uint8)))
        write(root / f"training/label_2/{number:06}.txt", kitti_row(f"c{number:03}", 0, 0, 16, 16))
    return root


def test_partners_come_from_a_window_of_the_ranks_own_order(tmp_path):
    augment = STILL_YOLO | {"mosaic": 1, "window": 5, "scale": (0.4, 0.4)}
    seen = frames(load(numbered_set(tmp_path, 61), augment, rank=1, world_size=3, size=(64, 64)))[:20]
    order, distances = [int(frame["frame_id"]) for frame in seen], set()
    for turn, frame in enumerate(seen):
        assert len(frame["labels"]) == 4 and frame["labels"][0] == order[turn]
        assert set(frame["labels"]) <= set(order[max(turn - 4, 0) :][:5])
        distances |= {turn - order.index(label) for label in frame["labels"][1:]}
    assert distances >= {0, 1, 2, 3, 4} and min(distances) < 0


def test_a_damaged_partner_is_left_out_or_fails(tmp_path):
    source = numbered_set(tmp_path, 6)
    broken = source / "training/image_2/000002.png"
    broken.write_bytes(broken.read_bytes()[:-20])
    augment = STILL_YOLO | {"mosaic": 1, "scale": (0.4, 0.4)}
    iterator = iter(load(source, augment, on_error="skip", epochs=3))
    seen = frames(iterator)
    assert sum(frame["valid"] for frame in seen) == 15 and iterator.counts["skipped"] == 3
    assert all(2 not in frame["labels"] for frame in seen) and {len(frame["labels"]) for frame in seen} > {0, 4}
    with pytest.raises(detrec.DataError, match=r"000002\.png"):
        list(load(source, augment))


@pytest.mark.parametrize("augment", RECIPES, ids=str)
def test_every_box_is_accounted_for(folder, augment):
    iterator = iter(load(folder, augment, epochs=4))
    written, counts = sum(batch["num_boxes"].sum() for batch in iterator), iterator.counts
    assert counts["frames_written"] == 4 * COUNT and counts["boxes_written"] == written
    assert counts["boxes_read"] == written + sum(counts["dropped"].values()) and counts["dropped"]["cropped_out"] > 0


def test_yolo_drops_what_has_become_too_small(folder):
    iterator = iter(load(folder, STILL_YOLO | {"scale": (0.04, 0.04)}))
    assert sum(len(batch["labels"].values) for batch in iterator) == 0
    assert iterator.counts["dropped"] == {"too_small": 36}


@pytest.mark.parametrize("augment", RECIPES, ids=str)
def test_bgr_is_the_same_picture(folder, augment):
    for first, second in zip(load(folder, augment), load(folder, augment, channels="bgr"), strict=True):
        np.testing.assert_allclose(first["image"], second["image"][..., ::-1].astype(int), atol=2)


def test_a_recipe_can_fill_the_rows_and_maps_of_yolov3(folder):
    rows, lists = (
        detrec.load(folder, 6, size=SIZE, augment="yolo", targets=True, boxes=form)[0] for form in [None, "rel_cxcywh"]
    )
    for own, boxes in zip(rows["bboxes"], lists["boxes"], strict=True):
        np.testing.assert_allclose(own[: len(boxes), [1, 0, 3, 2]], boxes, atol=1e-6)
    assert rows["feature_s"].any() and (rows["feature_s"] == lists["feature_s"]).all()


def test_set_augment_holds_from_the_next_pass_and_in_a_pickle(folder):
    ds, closed = load(folder, "yolo", cache=10**8), {"recipe": "yolo", "mosaic": 0}
    under_way, unread = iter(ds), iter(ds)
    first = next(under_way)
    ds.set_augment(closed)
    assert_same([first, *under_way], load(folder, "yolo"))
    copy, wanted = pickle.loads(pickle.dumps(ds)), load(folder, closed)
    for found in (unread, copy):
        wanted.set_epoch(1)
        assert_same(found, wanted)
    ds.set_augment(None)
    ds.set_epoch(0)
    assert_same(ds, load(folder, None))
    with pytest.raises(detrec.InvalidArgumentError, match="mosiac: unknown key; did you mean 'mosaic'"):
        ds.set_augment({"recipe": "yolo", "mosiac": 0})


@pytest.mark.parametrize("fit", [None, "letterbox", "pad"])
def test_set_augment_gives_what_a_new_load_would(folder, fit):
    ds = load(folder, None, fit=fit)
    for augment, own_fit in [("ssd", fit), ("yolo", None), ("lsj", None), (True, fit)]:
        ds.set_augment(augment)
        ds.set_epoch(0)
        assert_same(ds, load(folder, augment, fit=own_fit))


@pytest.mark.parametrize(("augment", "factors"), [(None, 0.5), ("yolo", 0.5), ("lsj", 0.5), ("ssd", (0.5, 2))], ids=str)
def test_stored_anchors_are_scaled_as_the_recipe_scales_pictures(tmp_path, augment, factors):
    built = rectangles.make(tmp_path, 2, layout="tensors", size=[64, 64], targets=True)
    np.testing.assert_allclose(load(built, augment, size=(32, 128)).anchors, detrec.load(built, 1).anchors * factors)


def test_an_object_that_reaches_behind_the_horizon_keeps_its_box(tmp_path):
    write(tmp_path / "training/image_2/0.png", image_bytes(np.full((640, 640, 3), 255, np.uint8)))
    write(tmp_path / "training/label_2/0.txt", kitti_row("Car", 0, 0, 640, 640))
    for frame in frames(load(tmp_path, STILL_YOLO | {"perspective": 0.01}, size=(640, 640), epochs=12)):
        shows = frame["image"][..., 0] == 255
        assert len(frame["boxes"]) == 1 and shows[area_of(frame["boxes"][0], 1)].sum() == shows.sum() > 0


def test_the_box_of_an_object_across_the_horizon_is_what_shows_of_it(tmp_path):
    pixels = np.zeros((320, 320, 3), np.uint8)
    pixels[:60] = 255
    write(tmp_path / "training/image_2/0.png", image_bytes(pixels))
    write(tmp_path / "training/label_2/0.txt", kitti_row("Car", 0, 0, 320, 60))
    checked = 0
    for frame in frames(load(tmp_path, STILL_YOLO | {"perspective": 0.01}, size=(320, 320), epochs=120)):
        depths = np.linalg.inv(frame["transform"])[2] @ [[0, 320, 0, 320], [0, 0, 60, 60], [1, 1, 1, 1]]
        if depths.min() < 0 and len(frame["boxes"]):
            rows, columns = np.nonzero(frame["image"][..., 0] > 127)
            np.testing.assert_allclose(
                frame["boxes"][0], [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=12
            )
            checked += 1
    assert checked > 5


@pytest.mark.parametrize("augment", [{"mosaic": 1}, "yolo"], ids=str)
def test_the_boxes_that_a_dataset_drops_are_counted_for_partners_too(tmp_path, augment):
    source = numbered_set(tmp_path, 2)
    for label in source.glob("training/label_2/*"):
        label.write_text(label.read_text() + kitti_row("c000", 4, 4, 4, 9))
    iterator = iter(load(source, augment))
    assert (
        len(frames(iterator)) == 2
        and iterator.counts["boxes_read"] == 16
        and iterator.counts["dropped"]["no_area"] == 8
    )


@pytest.mark.parametrize("kind", ["jpeg", "png"])
@pytest.mark.parametrize("side", [301, 1203, 2405])
def test_a_large_picture_is_reduced_and_stays_under_its_box(tmp_path, kind, side):
    pixels = np.zeros((side * 2 // 3, side, 3), np.uint8)
    left, top, right, bottom = (np.array([0.5, 0.25, 0.875, 0.5]) * side).astype(int)
    pixels[top:bottom, left:right] = 255
    write(tmp_path / f"training/image_2/0.{kind}", image_bytes(pixels, kind))
    write(tmp_path / "training/label_2/0.txt", kitti_row("Car", left, top, right, bottom))
    (frame,), ds = frames(load(tmp_path, STILL_YOLO, fill=0)), load(tmp_path, STILL_YOLO, fill=0, cache=60_000 * 4)
    light = frame["image"][..., 1] / 255
    centre = [(light.sum(axis) * (np.arange(SIZE[1 - axis]) + 0.5)).sum() / light.sum() for axis in (0, 1)]
    np.testing.assert_allclose(centre, frame["boxes"][0].reshape(2, 2).mean(0), atol=0.15)
    assert_same(frames(ds), [frame])
    # Only a reduced picture fits into that cache, and then the file is not read again.
    (tmp_path / f"training/image_2/0.{kind}").unlink()
    assert_same(frames(ds), [frame])


def test_the_cache_keeps_to_its_size(tmp_path):
    ds = load(numbered_set(tmp_path, 20), "lsj", 1, cache=10_000, threads=1, shuffle=False)
    list(ds)
    for image in tmp_path.glob("training/image_2/*"):
        image.unlink()
    assert 2 <= len(list(itertools.takewhile(lambda index: is_served(ds, index), range(20)))) <= 10_000 // (16 * 16 * 3)


def is_served(ds, index):
    try:
        return ds[index]["valid"].all()
    except detrec.FileChangedError:
        return False


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"augment": "yolov8"}, "did you mean 'yolo'"),
        ({"augment": {"recipe": "yolo", "cutmix": 0.1}}, "cutmix: unknown key"),
        ({"augment": {"recipe": "yolo", "mixup": 2}}, "mixup"),
        ({"augment": {"recipe": "ssd", "side_range": (4, 1)}}, "lower factor comes first"),
        ({"augment": {"recipe": "ssd", "sampler_options": []}}, "sampler_options"),
        ({"augment": "lsj", "size": "source"}, r"as \(height, width\)"),
        ({"augment": "ssd", "fit": "crop"}, "another `fit`"),
        ({"augment": {"recipe": "ssd", "min_aspect_ratio": 5}}, "above max_aspect_ratio"),
        ({"augment": {"hsv": (0, 0.5, 0)}, "rect": True}, "for validation"),
        ({"augment": "ssd", "size": None}, "needs `size`"),
        ({"augment": "ssd", "crop": (1, 1, 1, 1)}, "own cropping"),
        ({"augment": "ssd", "interpolation": "area"}, "linear or antialias"),
        ({"augment": EVERYTHING, "interpolation": "antialias"}, "need the linear"),
        ({"augment": "yolo", "rect": True}, "for validation"),
        ({"augment": {"mosaic": 1}, "fit": "pad"}, "a mosaic needs"),
    ],
    ids=str,
)
def test_what_a_recipe_cannot_do_is_refused(folder, options, cause):
    with pytest.raises(detrec.InvalidArgumentError, match=cause):
        load(folder, **options)


def test_compressed_shards_allow_all_but_partners(folder, tmp_path):
    compressed = build(folder.parent.parent / "source", tmp_path, compression="gzip", classes=rectangles.CLASSES)
    assert_same(
        load(compressed, "ssd", shuffle=False, cache=10**8, epochs=2), load(folder, "ssd", shuffle=False, epochs=2)
    )
    with pytest.raises(detrec.InvalidArgumentError, match="compressed"):
        load(compressed, "yolo")


@pytest.mark.parametrize("seed", range(4 if SANITIZED else 12))
def test_extreme_settings_give_sound_boxes(tmp_path, seed):
    random = np.random.default_rng(seed)
    for number, (height, width) in enumerate([(1, 1), (1, 300), (200, 2), (33, 47)]):
        write(tmp_path / f"training/image_2/{number}.png", image_bytes(np.full((height, width, 3), 200, np.uint8)))
        write(tmp_path / f"training/label_2/{number}.txt", kitti_row("Car", 0, 0, width, height))
    pick = lambda *values: values[random.integers(len(values))]  # noqa: E731
    yolo = {"degrees": pick(0, 180), "shear": pick(0, 89), "perspective": pick(0, 0.01), "scale": pick(1, (0, 100))}
    for augment in [
        {"recipe": "yolo", "translate": pick(0, 1), "mixup": 0.5, "mosaic": 0.5} | yolo,
        {"recipe": "ssd", "side_range": (1, pick(1, 100)), "min_scale": 0.01, "sampler_options": [pick(0, 0.99)]},
        {"recipe": "lsj", "scale_range": (0.01, pick(0.02, 100))},
    ]:
        size = pick(1, 7, 300), pick(1, 9, 200)
        for batch in load(tmp_path, augment, size=size, epochs=8):
            boxes = batch["boxes"].values
            assert (
                (boxes[:, :2] >= 0).all() and (boxes[:, 2:] <= size[::-1]).all() and (boxes[:, 2:] > boxes[:, :2]).all()
            )
