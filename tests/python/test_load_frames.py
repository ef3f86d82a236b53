"""`load` through the frame steps, without augmentation."""

import numpy as np
import pytest
import rectangles
from PIL import Image
from support import build, counts, image_bytes, noise, real_data, records

import detrec


def assert_same_frames(found, wanted):
    for ours, built in zip(found, wanted, strict=True):
        assert list(ours) == list(built)
        for key in ours:
            if ours[key].dtype == np.float32:
                np.testing.assert_allclose(ours[key], built[key], 1e-6 * (key == "to_source"), 1e-6, err_msg=key)
            else:
                np.testing.assert_array_equal(ours[key], built[key], err_msg=key, strict=True)


SETTINGS = [
    {"size": [64, 96], "targets": True},
    {"size": [96, 32], "fit": "crop", "channels": "bgr", "min_visible": 0.5, "max_boxes": 2, "targets": True},
    {"size": [30, 20], "fit": "stretch", "interpolation": "area", "targets": {"strides": [10], "anchors": [[9, 4]]}},
]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("real", [None, "data/kitti/object", "data/coco/train2017_50"])
def test_both_layouts_give_the_same_batches(tmp_path, real, settings):
    encoded = build(real_data(real), tmp_path / "a") if real else rectangles.make(tmp_path / "a", 12)
    values = settings | {"layout": "tensors"}
    tensors = (
        build(real_data(real), tmp_path / "b", **values) if real else rectangles.make(tmp_path / "b", 12, **values)
    )
    ours, built = detrec.load(encoded, 5, image="uint8", **settings), detrec.load(tensors, 5, image="uint8")
    assert (ours.classes, ours.size, ours.strides) == (built.classes, built.size, built.strides)
    assert ours.anchors.tolist() == built.anchors.tolist() and ours.element_spec == built.element_spec
    iterator = iter(ours)
    assert_same_frames(iterator, built)
    for key in ("boxes_written", "collisions", "frames_written"):
        assert iterator.counts[key] == counts(tensors)[key]
    assert iterator.counts["boxes_read"] == counts(encoded)["boxes_written"]


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("image", ["signed", "unit", "uint8"])
def test_stored_tensors_come_through_the_steps_unchanged(tmp_path, image, channels_first):
    folder = rectangles.make(tmp_path, 4, layout="tensors", size=[64, 96], targets=True, channels="bgr")
    options = {"image": image, "channels_first": channels_first}
    assert_same_frames(detrec.load(folder, 3, augment={}, **options), detrec.load(folder, 3, **options))


def test_new_settings_for_stored_tensors(tmp_path):
    folder = rectangles.make(tmp_path, 4, layout="tensors", size=[64, 128], targets=True, channels="bgr")
    stored, smaller = detrec.load(folder, 4), detrec.load(folder, 4, size=(32, 64), targets=True)
    assert smaller.anchors.tolist() == (stored.anchors / 2).tolist() and smaller[0]["feature_l"].shape[1:3] == (1, 2)
    np.testing.assert_allclose(smaller[0]["to_source"], stored[0]["to_source"], 1e-6)
    turned = detrec.load(folder, 4, channels="rgb", targets=False)[0]
    assert np.array_equal(turned["image"], stored[0]["image"][..., ::-1]) and "feature_l" not in turned


def test_the_way_back_leads_through_a_build_that_moved_the_picture(tmp_path):
    folder = rectangles.make(tmp_path, 4, size=[100, 100])
    assert detrec.load(folder, 1).size == (100, 100)
    batch = detrec.load(folder, 4, size=(48, 80), crop=(1, 0, 0, 0))[0]
    way, boxes = batch["to_source"][3], batch["bboxes"][3, :3]
    wanted = [((top + bottom) / 2, (left + right) / 2) for _, left, top, right, bottom in rectangles.paint(3)[1]]
    np.testing.assert_allclose(boxes[:, :2] * way[:2] + way[2:], wanted, atol=1e-3)


def foreign(labels, encoded=None, **more):
    """A record as other writers make it: without objects it has no such keys at all."""
    record = {"image/encoded": encoded or image_bytes(noise(20, 30), "jpeg"), "image/source_id": "7"}
    for name, edge in {"xmin": 0.25, "xmax": 0.75, "ymin": 0.0, "ymax": 0.5}.items() if labels else ():
        record[f"image/object/bbox/{name}"] = [edge + number / 16 for number in range(len(labels))]
    return record | ({"image/object/class/label": labels} if labels else {}) | more


def write_records(folder, *examples):
    with detrec.TFRecordWriter(folder / "train.record") as writer:
        for example in examples:
            writer.write(example)
    return folder


def test_records_with_no_one_and_two_boxes_from_another_writer(tmp_path):
    dataset = detrec.load(write_records(tmp_path, foreign([]), foreign([90]), foreign([5, 1])), 3, size=(20, 30))
    (batch,) = dataset
    assert batch["bboxes"].shape == (3, 100, 5) and batch["num_boxes"].tolist() == [0, 1, 2] and dataset.classes == []
    assert batch["bboxes"][1, 0].tolist() == [0.25, 0.5, 0.5, 0.5, 89] and batch["frame_id"].tolist() == [b"7"] * 3


def test_a_label_map_numbers_and_names_the_classes(tmp_path):
    write_records(tmp_path, foreign([90, 5]), foreign([5], **{"image/object/class/text": ["ant"]}), foreign([6]))
    items = {90: "cat", 0: "background", 1: "ant", 5: "bee"}
    (tmp_path / "pets.pbtxt").write_text("".join(f"item {{ id: {n} name: '{name}' }}" for n, name in items.items()))
    dataset = detrec.load(tmp_path, 2, size=(8, 8))
    assert dataset.classes == ["ant", "bee", "cat"]
    with pytest.warns(UserWarning, match=r"record 1 .* box 1: its text is 'ant', but its label 5 is 'bee'"):
        assert dataset[0]["bboxes"][:, :2, 4].tolist() == [[2, 1], [0, 0]]
    with pytest.raises(detrec.DataError, match=r"train.record: record 2 at offset \d+: box 1: its label 6 is no class"):
        list(dataset)
    (tmp_path / "other.pbtxt").write_text("item { id: 6 name: 'dog' }")
    with pytest.raises(detrec.InvalidArgumentError, match="could both be the label map"):
        detrec.load(tmp_path, 1, size=(8, 8))
    assert detrec.load(tmp_path, 1, size=(8, 8), label_map=tmp_path / "other.pbtxt").classes == ["dog"]


def test_source_ids_keep_the_classes_of_the_build(tmp_path):
    folder = build(real_data("data/coco/train2017_50"), tmp_path, ids="source", classes=["toothbrush", "dog", "person"])
    dataset = detrec.load(folder, 1, size=(32, 32))
    for batch, record in zip(dataset, records(folder), strict=True):
        texts = zip(record["image/object/class/text"], record["image/object/is_crowd"], strict=True)
        found = [dataset.classes[int(number)] for number in batch["bboxes"][0, : batch["num_boxes"][0], 4]]
        assert found == [text.decode() for text, crowd in texts if not crowd]


def sideways():
    exif = Image.Exif()
    exif[0x112] = 6
    return image_bytes(noise(20, 30), "jpeg", exif=exif)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (foreign([1], image_bytes(noise(40, 40), "jpeg")[:900]), "broken JPEG"),
        (foreign([0]), "box 1: its label 0 is outside"),
        (foreign([1], **{"image/object/bbox/xmax": [22.0]}), "far outside 0..1"),
        (foreign([1], **{"image/object/bbox/ymin": [float("nan")]}), "not a finite number"),
        (foreign([1], **{"image/object/bbox/ymin": [0.1, 0.2]}), "ymin has 2 values"),
        (foreign([1], sideways(), **{"image/height": 20, "image/width": 30}), "EXIF"),
        ({"other": 1}, "no image/encoded"),
    ],
)
def test_a_bad_frame_is_named_or_skipped(tmp_path, record, message):
    write_records(tmp_path, foreign([1]), record, foreign([2]))
    with pytest.raises(detrec.DataError, match=f"train.record: record 1 at offset .*{message}"):
        list(detrec.load(tmp_path, 3, size=(8, 8)))
    for augment in (None, {"mosaic": 1}):
        iterator = iter(detrec.load(tmp_path, 3, size=(8, 8), on_error="skip", augment=augment))
        (batch,) = iterator
        assert batch["valid"].tolist() == [True, False, True] and not batch["image"][1].any()
        assert iterator.counts["skipped"] == 1 and iterator.counts["frames_read"] == 2


@pytest.mark.filterwarnings("ignore:.*EXIF orientation")
def test_exif_can_be_ignored(tmp_path):
    write_records(tmp_path, foreign([1], sideways()))
    for exif, source in (("apply", [30, 20]), ("ignore", [20, 30])):
        assert detrec.load(tmp_path, 1, size=(8, 8), fit="stretch", exif=exif)[0]["to_source"][0, :2].tolist() == source


def test_every_box_is_accounted_for(tmp_path):
    crowd, overhang = {"image/object/is_crowd": [1]}, {"image/object/bbox/xmax": [1.1]}
    write_records(tmp_path, foreign([1], **crowd), foreign([1], **overhang), foreign([1, 2, 3]))
    for overflow, valid, dropped in (("largest", True, 1), ("skip", False, 3)):
        iterator = iter(detrec.load(tmp_path, 1, size=(8, 8), max_boxes=2, overflow=overflow))
        next(iterator)
        assert iterator.counts["boxes_read"] == 1
        assert [batch["valid"][0] for batch in iterator] == [True, valid]
        assert iterator.counts["dropped"] == {"crowd": 1, "overflow": dropped}
        assert iterator.counts["repaired"] == {"clipped": 1} and iterator.counts["boxes_written"] == 4 - dropped
    with pytest.raises(detrec.DataError, match=r"record 2 .* 3 boxes are more than max_boxes"):
        list(detrec.load(tmp_path, 1, size=(8, 8), max_boxes=2, overflow="fail"))
    with pytest.raises(detrec.DataError, match=r"limits\.image_pixels"):
        list(detrec.load(tmp_path, 1, size=(8, 8), limits={"image_pixels": 599}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": None}, "load needs `size`"),
        ({"size": 32}, "^load: size: "),
        ({"size": (40, 32), "targets": True}, "stride 16 does not divide the height"),
        ({"fit": "strech"}, "stretch"),
        ({"augment": {"flips": 1}}, "augment.flips: unknown key.*flip"),
        ({"augment": {"scale": (2, 1)}}, "the lower factor comes first"),
        ({"augment": {"hsv": 0.1}}, "a list of 3 numbers"),
        ({"augment": print}, "cannot be a setting"),
        ({"rank": 2, "world_size": 2}, "rank must be from 0 to below world_size"),
    ],
)
def test_bad_settings_are_refused_at_once(tmp_path, options, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        detrec.load(write_records(tmp_path, foreign([1])), 1, **({"size": (32, 32)} | options))


def test_records_that_are_no_frames_take_no_frame_settings(tmp_path):
    with pytest.raises(detrec.InvalidArgumentError, match="need `image/encoded`"):
        detrec.load(write_records(tmp_path, {"id": 1}), 1, augment=True)
