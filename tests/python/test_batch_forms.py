"""The forms that a batch can take, and the way from it back to the source."""

import gc
import json
import shutil
import weakref

import numpy as np
import pytest
import rectangles
from PIL import Image
from rectangles import assert_same
from support import build, image_bytes, noise, run, write

import detrec

COUNT = 11
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
SIZES = [(40, 60), (90, 30), (50, 50), (21, 77), (64, 48)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("frames"), COUNT)


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    """Picture 100 + n has the size SIZES[n], an object of class 7 that half fills its box, and a crowd of 90."""
    root = tmp_path_factory.mktemp("coco")
    document = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "cat"}, {"id": 90, "name": "dog"}]}
    for number, (height, width) in enumerate(SIZES):
        write(root / f"train/p{number}.png", image_bytes(noise(height, width, number)))
        document["images"].append({"id": 100 + number, "file_name": f"p{number}.png", "height": height, "width": width})
        for crowd, box in enumerate([[2, 4, 20, 10], [1.5, 1, 8, 12]]):
            facts = {"category_id": [7, 90][crowd], "bbox": box, "area": box[2] * box[3] / 2, "iscrowd": crowd}
            document["annotations"].append({"id": 2 * number + crowd, "image_id": 100 + number} | facts)
    write(root / "annotations/instances_train.json", json.dumps(document))
    return root


@pytest.mark.parametrize(
    ("form", "wanted"),
    [("xyxy", [4, 12, 44, 42]), ("xywh", [4, 12, 40, 30]), ("cxcywh", [24, 27, 40, 30]), ("yxyx", [12, 4, 42, 44])],
)
def test_each_form_of_boxes(coco, form, wanted):
    for prefix, unit in [("", 1), ("rel_", 120)]:
        batch = detrec.load(coco, 1, size=(120, 120), fit="stretch", boxes=prefix + form)[0]
        np.testing.assert_allclose(batch["boxes"][0], [np.array(wanted) / unit], rtol=1e-6)
        assert batch["area"][0] == pytest.approx([600]) and "bboxes" not in batch


def test_the_keys_of_a_batch_fit_its_spec(coco):
    ds = detrec.load(coco, 5, size=(32, 64), boxes="xyxy", crowds="keep", drop_remainder=True)
    batch, spec = ds[0], ds.element_spec
    assert list(batch) == list(spec) and spec["boxes"] == detrec.TensorSpec((5, None, 4), np.float32, 1)
    for key, value in batch.items():
        assert getattr(value, "values", value).dtype == spec[key].dtype
        assert spec[key].ragged_rank or value.shape == spec[key].shape
    assert batch["labels"].tolist() == [[0, 1]] * 5 and batch["crowd"].tolist() == [[False, True]] * 5
    assert batch["source_id"].tolist() == [b"100", b"101", b"102", b"103", b"104"] and ds.class_ids == [7, 90]
    assert batch["source_size"].tolist() == list(map(list, SIZES)) and batch["frame_number"].tolist() == [0, 1, 2, 3, 4]
    assert batch["image_size"].tolist() == [[32, 48], [32, 11], [32, 32], [17, 64], [32, 24]]


def test_a_crowd_gets_no_slot_in_the_target_maps(coco):
    dropped, kept = (
        detrec.load(coco, 5, size=(64, 64), boxes="xyxy", targets=True, crowds=rule)[0] for rule in ("drop", "keep")
    )
    maps = [key for key in kept if key.startswith("feature_")]
    assert sum(kept[key][..., 4].sum() for key in maps) == 5 and all((kept[key] == dropped[key]).all() for key in maps)


def test_a_cache_alone_leaves_stored_rows_as_they_are(tmp_path):
    built = rectangles.make(tmp_path, 3, layout="tensors", size=[64, 64], targets=True)
    (built / "detrec.json").unlink()
    assert_same(detrec.load(built, 2, cache=10**6), detrec.load(built, 2))
    with pytest.raises(detrec.InvalidArgumentError, match="cache"):
        detrec.load(built, 2, cache=-1)


def test_difficult_objects_are_marked(tmp_path):
    write(tmp_path / "JPEGImages/a.jpg", image_bytes(noise(20, 20), "jpeg"))
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>{}</xmax><ymax>9</ymax></bndbox>"
    objects = [f"<object><name>cat</name><difficult>{n}</difficult>{box.format(9 + n)}</object>" for n in (1, 0)]
    write(tmp_path / "Annotations/a.xml", f"<annotation><filename>a.jpg</filename>{''.join(objects)}</annotation>")
    assert detrec.load(tmp_path, 1, size="source", boxes="xyxy")[0]["difficult"].tolist() == [[True, False]]


def test_there_is_no_cap_unless_one_is_asked_for(tmp_path):
    write(tmp_path / "images/train/a.png", image_bytes(noise(20, 20)))
    write(tmp_path / "labels/train/a.txt", "".join(f"0 .5 .5 {0.1 + n / 1000} .5\n" for n in range(300)))
    write(tmp_path / "classes.txt", "thing\n")
    counts = [
        len(detrec.load(tmp_path, 1, size=(8, 8), boxes="xyxy", max_boxes=most)[0]["boxes"][0]) for most in (None, 9)
    ]
    assert counts == [300, 9]


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("size", [(70, 90), "source", {"shortest": 45, "longest": 100, "multiple": 16}], ids=str)
def test_a_picture_lies_at_the_top_left_as_pillow_resizes_it(coco, size, channels_first):
    options = {"size": size, "fit": "pad" if isinstance(size, tuple) else None, "interpolation": "antialias"}
    options |= {"boxes": "xyxy", "channels_first": channels_first}
    for values, fill in [
        ({"image": "uint8", "fill": (1, 2, 3)}, [1, 2, 3]),
        ({"normalize": "imagenet"}, 0),
        ({"image": "unit"}, 114 / 255),
    ]:
        batch = detrec.load(coco, 5, **options, **values)[0]
        images = batch["image"].transpose(0, 2, 3, 1) if channels_first else batch["image"]
        for number, (image, (height, width)) in enumerate(zip(images, batch["image_size"], strict=True)):
            found = image[:height, :width]
            if "fill" not in values:
                found = (found * DEVIATION + MEAN if "normalize" in values else found) * 255
            wanted = Image.fromarray(noise(*SIZES[number], number)).resize((width, height), Image.BILINEAR)
            np.testing.assert_allclose(found, np.array(wanted, float), atol=1.001)
            for margin in (image[height:], image[:, width:]):
                np.testing.assert_allclose(margin, np.broadcast_to(fill, margin.shape), rtol=1e-6)
            scale = np.tile([width / SIZES[number][1], height / SIZES[number][0]], 2)
            np.testing.assert_allclose(batch["boxes"][number], [[2, 4, 22, 14] * scale], rtol=1e-6)


def test_sizes_by_sides(coco):
    batch = detrec.load(coco, 5, boxes="xyxy", size={"shortest": 45, "longest": 100, "multiple": 16})[0]
    assert batch["image_size"].tolist() == [[45, 67], [100, 33], [45, 45], [27, 100], [60, 45]]
    assert batch["image"].shape == (5, 112, 112, 3)
    drawn = detrec.load(coco, 5, boxes="xyxy", size={"shortest": [20, 30]}, epochs=4, image=None)
    assert {min(size) for batch in drawn for size in batch["image_size"].tolist()} == {20, 30}


def test_a_flip_leaves_a_padded_picture_at_the_top_left(folder):
    options = {"size": (64, 160), "fit": "pad", "image": "uint8", "boxes": "xyxy"}
    plain, flipped = detrec.load(folder, 4, **options)[0], detrec.load(folder, 4, augment={"flip": 1}, **options)[0]
    for row, (_, width) in enumerate(plain["image_size"]):
        assert (flipped["image"][row, :, :width] == plain["image"][row, :, width - 1 :: -1]).all()
        np.testing.assert_allclose(flipped["boxes"][row][:, [2, 0]], width - plain["boxes"][row][:, [0, 2]], atol=1e-4)
        sy, sx, ty, tx = flipped["to_source"][row]
        np.testing.assert_allclose([[sx / 160, 0, tx], [0, sy / 64, ty]], flipped["transform"][row, :2], atol=1e-4)


def test_the_rows_of_bboxes_are_fractions_of_a_padded_batch(folder):
    options = {"size": (64, 160), "fit": "pad", "targets": True}
    rows, lists = detrec.load(folder, 4, **options)[0], detrec.load(folder, 4, boxes="rel_cxcywh", **options)[0]
    np.testing.assert_allclose(rows["bboxes"][3, :3, [1, 0, 3, 2]].T, lists["boxes"][3], atol=1e-6)


def test_rect_batches_go_by_aspect_ratio_and_are_centred(coco):
    ds = detrec.load(coco, 2, size=(64, 64), rect={"stride": 8}, boxes="xyxy", image="uint8")
    batches = list(ds)
    assert [batch["frame_number"].tolist() for batch in batches] == [[3, 0], [2, 4], [1]] and ds.size is None
    assert [batch["image"].shape[1:3] for batch in batches] == [(48, 72), (72, 72), (72, 32)]
    assert batches[0]["image_size"].tolist() == [[18, 64], [43, 64]]
    is_picture = (batches[0]["image"][1] != 114).any(-1)
    assert np.flatnonzero(is_picture.any(1))[[0, -1]].tolist() == [2, 44] and np.flatnonzero(is_picture.any(0))[0] == 4
    with pytest.raises(detrec.InvalidArgumentError, match="from a load with rect"):
        iter(detrec.load(coco, 2, size=(64, 64))).load_state_dict(iter(ds).state_dict())


def test_a_row_that_fills_in_is_empty(coco):
    *_, last = detrec.load(coco, 1, size="source", boxes="xyxy", rank=1, world_size=2)
    assert not last["valid"][0] and last["boxes"].tolist() == [[]] and not last["image"].any()


def test_a_dataset_gives_the_labels_of_its_build_without_decoding(coco, tmp_path):
    options = {"size": (32, 32), "boxes": "xywh", "crowds": "keep", "image": None, "rect": True}
    assert_same(detrec.load(coco, 2, **options), detrec.load(build(coco, tmp_path), 2, **options))


@pytest.mark.parametrize(
    "options",
    [
        {"size": (64, 96), "boxes": "cxcywh"},
        {"size": (64, 96), "boxes": "rel_yxyx", "fit": "pad", "augment": {"flip": 0.5}, "channels_first": True},
        {"size": {"shortest": 100}, "boxes": "rel_cxcywh"},
        {"size": (64, 64), "boxes": "xywh", "rect": True, "rank": 1, "world_size": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("settings", [None, {"ids": "source"}, {"ids": "source", "size": [90, 90]}], ids=str)
def test_a_batchs_own_boxes_are_the_sources_as_coco_results(coco, tmp_path, options, settings):
    ds, results = detrec.load(build(coco, tmp_path, **settings) if settings else coco, 2, **options), []
    for batch in ds:
        results += detrec.coco_results(ds, batch, batch["boxes"], batch["area"], batch["labels"])
    assert len(results) == 5 // options.get("world_size", 1) and {each["image_id"] for each in results} <= set(
        range(100, 105)
    )
    for result in json.loads(json.dumps(results)):
        assert result["category_id"] == 7 and result["bbox"] == pytest.approx([2, 4, 20, 10], abs=1e-3)


def test_coco_results_cuts_boxes_and_can_take_fractions_of_the_picture(coco):
    ds = detrec.load(coco, 2, size="source", boxes="rel_xyxy")
    results = detrec.coco_results(ds, ds[0], [[[0.5, -1, 2, 0.5]], []], [[0.25], []], [[1], []], relative_to="picture")
    assert results == [{"image_id": 100, "category_id": 90, "bbox": [30, 0, 30, 20], "score": 0.25}]


def test_coco_results_names_what_it_cannot_do(coco, tmp_path):
    ds, mosaic = (detrec.load(coco, 1, size=(32, 32), boxes="xyxy", augment=augment) for augment in (None, "yolo"))
    for source, arguments, cause in [
        (ds, ([], [], []), "has 1 pictures"),
        (ds, ([[[0, 0, 1, 1]]], [[1, 1]], [[0]]), r"boxes \[N, 4\]"),
        (ds, ([[[0, 0, 1, 1]]], [[1]], [[2]]), "label 2 is none of the 2"),
        (ds, ([[[0, 0, 1, 1]]], [[0]], [[0.5]]), "whole numbers"),
        (ds, ([[[5, 5, np.inf, 20]]], [[1]], [[0]]), "no place in the source"),
        (mosaic, ([[[0, 0, 1, 1]]], [[1]], [[0]]), "made of several"),
        (detrec.load(coco, 1, size=(32, 32)), ([[]], [[]], [[]]), "a load with `boxes`"),
    ]:
        with pytest.raises(detrec.InvalidArgumentError, match=cause):
            detrec.coco_results(source, source[0], *arguments)
    with pytest.raises(detrec.InvalidArgumentError, match="what `load` itself gave"):
        detrec.coco_results(ds.prefetch(1), ds[0], [[]], [[]], [[]])
    centred = detrec.load(coco, 1, size=(32, 32), boxes="rel_xyxy")
    with pytest.raises(detrec.InvalidArgumentError, match="at the top left"):
        detrec.coco_results(centred, centred[0], [[]], [[]], [[]], relative_to="picture")
    renumbered = detrec.load(build(coco, tmp_path), 1, size=(32, 32), boxes="xyxy")
    with pytest.warns(UserWarning, match="build with `ids: source`"):
        detrec.coco_results(renumbered, renumbered[0], [[]], [[]], [[]])


def test_two_classes_with_one_id_are_a_warning(coco, tmp_path):
    labels = shutil.copytree(coco, tmp_path / "other") / "annotations/instances_train.json"
    labels.write_text(labels.read_text().replace('"cat"', '"owl"'))
    ds = detrec.load([coco, tmp_path / "other"], 1, size=(32, 32), boxes="xyxy")
    with pytest.warns(UserWarning, match="two classes one number"):
        detrec.coco_results(ds, ds[0], [[]], [[]], [[]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"boxes": "xyzw"}, "unknown value 'xyzw'"),
        ({"crowds": "keep"}, "needs `boxes`"),
        ({"size": "source"}, "need `boxes`"),
        ({"size": 640}, r"expected \(height, width\)"),
        ({"size": {"shortest": []}, "boxes": "xyxy"}, "from 1 to 64 lengths"),
        ({"size": "source", "boxes": "xyxy", "fit": "pad"}, "no use"),
        ({"size": "source", "boxes": "xyxy", "targets": True}, "target maps need one"),
        ({"size": "source", "boxes": "xyxy", "rect": True}, "it needs `size`"),
        ({"rect": True, "boxes": "xyxy", "shuffle": True}, "no `shuffle`"),
        ({"normalize": "imagenet", "image": "uint8"}, "cannot be uint8"),
        ({"normalize": ([124, 116, 104], [58, 57, 57])}, "normalize"),
        ({"normalize": ([0, 0, 0], [1, 0, 1])}, "normalize"),
        ({"fill": 256}, "fill"),
        ({"cache": True}, "cache"),
    ],
    ids=str,
)
def test_a_form_that_makes_no_sense_is_refused(coco, options, cause):
    with pytest.raises(detrec.InvalidArgumentError, match=cause):
        detrec.load(coco, 1, **({"size": (32, 32)} | options))


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ({"shortest": 200}, "p0: it would come out at"),
        ({"shortest": 40}, "padded to 146x120"),
        ({"multiple": 4096}, "padded to 4096x4096"),
    ],
)
def test_sizes_that_follow_from_the_pictures_keep_to_the_limit(coco, size, cause):
    with pytest.raises(detrec.DataError, match=cause):
        detrec.load(coco, 5, size=size, boxes="xyxy", limits={"image_pixels": 10_000})[0]


@pytest.mark.parametrize("options", [{"size": (96, 128)}, {"size": "source", "boxes": "xyxy"}, {}], ids=str)
def test_an_allocator_supplies_the_large_arrays_for_as_long_as_they_live(tmp_path, options):
    ds = detrec.load(rectangles.make(tmp_path, 8, layout="tensors", size=[64, 96]), 4, **options)
    given = []

    def allocate(count):
        given.append(weakref.ref(memory := np.empty(count, np.uint8)))
        return memory

    batches = list(detrec.Iterator(ds, allocate))
    assert_same(batches, ds)
    assert all(any(np.shares_memory(batch["image"], memory()) for memory in given) for batch in batches)
    del batches
    gc.collect()
    assert len(given) == 2 and all(memory() is None for memory in given)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("allocate", [lambda count: bytearray(8), lambda count: bytes(count), lambda count: 1 / 0])
def test_an_allocator_that_fails_is_an_error(folder, allocate):
    with pytest.raises(detrec.OutOfMemoryError):
        next(detrec.Iterator(detrec.load(folder, 4, size=(96, 128)), allocate))


def pixels_of(path):
    return np.array(Image.open(path))


def test_show_draws_every_form_of_a_batch_alike(folder, tmp_path):
    def drawn(dataset=False, **options):
        ds = detrec.load(folder, 4, size=(96, 128), **options)
        report = detrec.show(ds[0], tmp_path / "batch.png", dataset=ds if dataset else None)
        assert [frame["boxes"] for frame in report["frames"]] == [0, 1, 2, 3]
        return pixels_of(tmp_path / "batch.png"), report

    wanted, report = drawn(boxes="xyxy", image="uint8")
    assert {each["name"] for each in report["legend"]} == set(rectangles.CLASSES)
    for options in [
        {"boxes": "rel_cxcywh", "normalize": "imagenet", "fill": 114, "channels_first": True},
        {"boxes": "yxyx", "channels": "bgr"},
        {"dataset": True, "image": "unit", "channels_first": True},
    ]:
        assert (drawn(**options)[0] != wanted).mean() < 0.002
    assert len(drawn()[1]["frames"]) == 4


@pytest.mark.parametrize("relative_to", ["batch", "picture"])
def test_show_draws_predictions_where_they_are(folder, tmp_path, relative_to):
    batch = detrec.load(folder, 1, size=(320, 320), boxes="rel_xyxy", fit="pad")[0]
    unit = np.tile(batch["image_size"][0, ::-1], 2) if relative_to == "picture" else 320
    top, left, _, _ = detrec.show(batch, tmp_path / "plain.png")["frames"][0]["place"]
    found = [{"boxes": np.array([[100.1, 140, 199.9, 179.9]]) / unit, "scores": [0.5], "labels": [1]}]
    report = detrec.show(batch, tmp_path / "found.png", predictions=found, relative_to=relative_to)
    assert report["frames"][0]["predictions"] == 1 and [each["boxes"] for each in report["legend"]] == [0]
    before, after = (
        pixels_of(tmp_path / name)[top : top + 320, left : left + 320] for name in ("plain.png", "found.png")
    )
    rows, columns = np.nonzero((before != after).any(-1))
    assert (columns.min(), columns.max(), rows.max()) == (100, 199, 179)


def test_the_command_shows_the_batch_that_a_recipe_gives(folder, tmp_path):
    augment = {"recipe": "yolo", "degrees": 10}
    run(
        "show",
        folder,
        "-o",
        tmp_path / "command.png",
        "--augment",
        json.dumps(augment),
        "--size",
        "96x128",
        "--seed",
        3,
    )
    detrec.show(folder, tmp_path / "function.png", augment=augment, size=(96, 128), seed=3)
    ds = detrec.load(folder, 12, augment=augment, size=(96, 128), shuffle=True, seed=3, boxes="xyxy")
    detrec.show(ds[0], tmp_path / "batch.png")
    assert len({(tmp_path / f"{name}.png").read_bytes() for name in ("command", "function", "batch")}) == 1
    assert "11. 000010" in run("show", folder, "-o", tmp_path / "named.png", "--augment", "ssd").stdout
    assert (
        "takes no skip"
        in run("show", folder, "-o", tmp_path / "no.png", "--augment", "ssd", "--skip", 1, status=2).stderr
    )
    assert "augment:1" in run("show", folder, "-o", tmp_path / "no.png", "--augment", '{}, "fill": 0', status=2).stderr
    assert not (tmp_path / "no.png").exists()
