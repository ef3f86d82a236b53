"""Small inputs that are easy to read in two ways."""

import json
import warnings

import numpy as np
import pytest
from foreign import frame, framed, label_map, write_records
from PIL import Image
from support import image_bytes, kitti_row, noise, write

import detrec

PICTURE = image_bytes(noise(80, 100), "jpeg")
BOX = (0.1, 0.1, 0.5, 0.5)


def supplied(name="cat", count=1, **more):
    boxes = [[i // 20 * 4, i % 20 * 5, i // 20 * 4 + 3, i % 20 * 5 + 4] for i in range(count)]
    return {"image": PICTURE, "boxes": boxes, "classes": [name] * count, **more}


def built(out, source=None, frames=None, **settings):
    report = detrec.build(source or {}, output=out, frames=frames, settings=settings)
    return [folder["path"] for folder in report["folders"]]


def first_classes(path, **options):
    batches = detrec.load(path, 1, **({"size": (32, 32)} | options))
    return [batches.classes[int(batch["bboxes"][0, 0, 4])] for batch in batches]


def ids_of(path, **options):
    return [name.decode() for batch in detrec.load(path, 4, size=(8, 8), **options) for name in batch["frame_id"]]


@pytest.mark.parametrize("layout", ["encoded", "tensors"])
def test_folders_with_their_own_label_maps_are_matched_by_name(tmp_path, layout):
    (cats,) = built(tmp_path / "all/a", frames=[supplied("cat")], layout=layout, size=[32, 32])
    (dogs,) = built(tmp_path / "all/b", frames=[supplied("dog")], layout=layout, size=[32, 32])
    assert first_classes(tmp_path / "all/*/*/*.tfrecord", size=None) == ["cat", "dog"]
    assert first_classes([dogs, cats], size=None) == ["dog", "cat"]
    assert detrec.load([dogs, cats], 1).classes == ["dog", "cat"]


def test_parts_in_other_channel_orders_come_in_one(tmp_path):
    settings = {"frames": [supplied()], "layout": "tensors", "size": [32, 32]}
    folders = built(tmp_path / "a", **settings) + built(tmp_path / "b", channels="bgr", **settings)
    first, second = detrec.load(folders, 2, image="uint8")[0]["image"]
    assert np.array_equal(first, second) and not np.array_equal(first, first[..., ::-1])


def test_a_split_is_found_after_a_date(tmp_path):
    for number, split in enumerate(("train", "val")):
        write_records(tmp_path / f"set/cars_2024-05_{split}.tfrecord", [frame(split, [("cat", *BOX)], number)])
    assert [ids_of(folder) for folder in built(tmp_path / "out", tmp_path / "set")] == [["train"], ["val"]]
    assert ids_of(tmp_path / "set", split="validation") == ["val"]
    with pytest.warns(UserWarning, match="the splits train and val are read as one; `split` chooses"):
        assert ids_of(tmp_path / "set") == ["train", "val"]


def test_files_without_a_split_word_are_one_split_that_a_config_can_cut(tmp_path):
    for number, name in enumerate(("day", "night")):
        write_records(tmp_path / f"set/{name}-00000-of-00001.tfrecord", [frame(name, [("cat", *BOX)], number)])
    with pytest.warns(UserWarning, match="have no word such as train or val, so they are one split"):
        assert [ids_of(folder) for folder in built(tmp_path / "one", tmp_path / "set")] == [["day", "night"]]
    cut = {"datasets.tfrecord.splits": {"train": {"from": "day"}, "val": {"from": "night"}}}
    assert [ids_of(folder) for folder in built(tmp_path / "two", tmp_path / "set", **cut)] == [["day"], ["night"]]


def test_a_text_that_is_the_label_maps_code_takes_the_display_name(tmp_path):
    write_records(tmp_path / "set/train.tfrecord", [frame("a", [("/m/01", *BOX)]) | {"image/object/class/label": [1]}])
    items = "item { name: '/m/01' id: 1 display_name: 'cat' } item { name: '/m/02' id: 2 display_name: 'dog' }"
    write(tmp_path / "set/label_map.pbtxt", items)
    assert first_classes(tmp_path / "set") == first_classes(built(tmp_path / "out", tmp_path / "set")) == ["cat"]


@pytest.mark.parametrize("layout", ["tensors", "encoded"])
def test_ids_name_the_sequence(tmp_path, layout):
    for sequence in ("0000", "0001"):
        write(tmp_path / f"set/training/image_02/{sequence}/000000.png", image_bytes(noise(80, 100)))
        write(tmp_path / f"set/training/label_02/{sequence}.txt", "0 1 " + kitti_row("Car", 10, 8, 50, 40))
    folders = built(tmp_path / "out", tmp_path / "set", layout=layout, size=[32, 32])
    assert ids_of(folders) == ids_of(tmp_path / "set") == ["0000/000000", "0001/000000"]


@pytest.mark.parametrize("layout", ["tensors", "encoded"])
def test_the_callers_ids_come_back_as_given(tmp_path, layout):
    ids = ["cam3/frame.001", "cam3/frame.002", "a.jpg", "b/c.png", "plain", ".hidden", "d/"]
    folders = built(tmp_path / "out", frames=[supplied(id=name) for name in ids], layout=layout, size=[8, 8])
    assert ids_of(folders) == ids_of(built(tmp_path / "again", folders[0])) == ids


def test_images_of_one_name_get_ids_of_their_own(tmp_path):
    names = ["a/1.jpg", "b/1.jpg", "b/2.jpg", "b/2.jpeg", "b/3.jpg"]
    for name in names:
        write(tmp_path / "set/images" / name, PICTURE)
    document = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 1, "bbox": [1, 1, 9, 9]}],
        "categories": [{"id": 1, "name": "cat"}],
    }
    write(tmp_path / "set/annotations/instances.json", json.dumps(document))
    expected = ["a/1", "b/1", "b/2.jpg", "b/2.jpeg", "3"]
    assert ids_of(tmp_path / "set") == ids_of(built(tmp_path / "out", tmp_path / "set")) == expected


def test_load_takes_the_builds_max_boxes_and_fit(tmp_path):
    folders = built(tmp_path / "out", frames=[supplied(count=150)], max_boxes=300, fit="stretch")
    batch = detrec.load(folders, 1, size=(50, 50))[0]
    assert batch["num_boxes"][0] == 150 and batch["bboxes"].shape[1] == 300
    assert batch["to_source"][0].tolist() == [80, 100, 0, 0]
    assert detrec.load(folders, 1, size=(50, 50), fit="letterbox")[0]["to_source"][0].tolist() == [100, 100, -10, 0]


def test_the_default_cap_warns_once_and_a_chosen_one_does_not(tmp_path):
    folders = built(tmp_path / "out", frames=[supplied(count=150)] * 3)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        batches = detrec.load(folders, 1, size=(80, 100))
        assert len([*batches, *batches.map(dict).prefetch(2), batches[0]]) == 7
        list(detrec.load(folders, 1, size=(80, 100), max_boxes=100))
    (warning,) = seen
    assert "loses 50 of its boxes to the default max_boxes of 100" in str(warning.message)
    assert warning.filename == __file__


def test_label_0_without_a_label_map_is_a_fault_to_verify_and_to_load(tmp_path):
    write_records(tmp_path / "a.tfrecord", [frame("a", [(0, *BOX)])])
    (fault,) = detrec.verify(tmp_path)["faults"]
    with pytest.raises(detrec.DataError) as refusal:
        list(detrec.load(tmp_path, 1, size=(32, 32)))
    assert "its label 0 is outside 1.." in fault["message"] and "its label 0 is outside 1.." in str(refusal.value)


@pytest.mark.parametrize("layouts", [("encoded", "encoded"), ("encoded", "tensors"), ("tensors", "encoded")])
def test_a_rebuild_keeps_the_way_back_to_the_first_picture(tmp_path, layouts):
    (first,) = built(tmp_path / "a", frames=[supplied()], size=[40, 50], layout=layouts[0])
    second = built(tmp_path / "b", first, size=[40, 50] if layouts[1] == "tensors" else None, layout=layouts[1])
    assert detrec.load(second, 1, size=(20, 25))[0]["to_source"][0].tolist() == [80, 100, 0, 0]


def test_a_build_names_the_features_that_it_does_not_copy(tmp_path):
    write_records(tmp_path / "set/train.tfrecord", [frame("a", [("cat", *BOX)]) | {"image/object/weight": [0.5]}])
    with pytest.warns(UserWarning, match=r"does not copy: image/object/weight$"):
        report = detrec.build(tmp_path / "set", output=tmp_path / "out")
    assert "image/object/weight" in report["warnings"][0]


def test_dvcs_file_beside_a_shard_is_no_shard(tmp_path):
    write_records(tmp_path / "train.tfrecord", [frame("a", [("cat", *BOX)])])
    write(tmp_path / "train.tfrecord.dvc", "outs:\n- path: train.tfrecord\n")
    assert len(detrec.open(tmp_path)) == 1 and detrec.verify(tmp_path)["ok"]


def test_an_exif_tag_in_a_record_is_warned_of_and_counted(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 3
    turned = image_bytes(noise(40, 60), "jpeg", exif=exif)
    write_records(tmp_path / "set/train.tfrecord", [frame(name, [("cat", *BOX)], turned) for name in "ab"])
    iterator = iter(detrec.load(tmp_path / "set", 1, size=(8, 8)))
    with pytest.warns(UserWarning, match=r"record . .* TensorFlow ignores") as seen:
        list(iterator)
    assert len(seen) == 1 and iterator.counts["frames_repaired"] == {"turned_upright": 2}
    with pytest.warns(UserWarning, match=r"record 0: .* TensorFlow ignores"):
        built(tmp_path / "out", tmp_path / "set")


def test_a_label_map_that_lacks_a_text_stops_load_and_is_mended_by_a_build(tmp_path):
    write_records(tmp_path / "set/train.tfrecord", [frame("a", [("dog", *BOX)])])
    write(tmp_path / "set/label_map.pbtxt", label_map(["cat"]))
    with pytest.raises(detrec.DataError, match="its class 'dog' is not in the label map"):
        first_classes(tmp_path / "set")
    with pytest.warns(
        UserWarning, match="its class 'dog' is not in the label map; it is built as a class of that name"
    ):
        assert first_classes(built(tmp_path / "out", tmp_path / "set")) == ["dog"]


def test_pictures_for_classification_are_not_built_as_empty_frames(tmp_path):
    write_records(tmp_path / "set/digits-train.tfrecord", [{"image": [image_bytes(noise(8, 8))], "label": [3]}])
    with pytest.raises(detrec.DataError, match="record 0: it has no image/encoded, and no boxes under TFDS's keys"):
        built(tmp_path / "out", tmp_path / "set")


def test_detlecs_later_folders_have_their_boxes_under_inst(tmp_path):
    rows = np.zeros((4, 6), np.float32)
    rows[:2] = [[0.5, 0.25, 0.5, 0.25, 1, 2], [0.5, 0.75, 0.25, 0.25, 0, 0]]
    pixels = noise(16, 32)
    write(tmp_path / "shard_00.tfrecord", framed({"image": [pixels.tobytes()], "inst": [rows.tobytes()]}))
    config = {
        name: {"parse_type": "tf.string", "decode_type": kind, "shape": list(array.shape)}
        for name, kind, array in (("image", "tf.uint8", pixels), ("inst", "tf.float32", rows))
    }
    write(tmp_path / "tfr_config.txt", json.dumps(config | {"length": 1}))
    assert np.array_equal(detrec.load(tmp_path, 1)[0]["inst"][0], rows)
    iterator = iter(detrec.load(tmp_path, 1, channels="rgb", image="uint8"))
    (batch,) = iterator
    assert batch["bboxes"][0, 0].tolist() == [0.5, 0.25, 0.5, 0.25, 2] and batch["num_boxes"][0] == 1
    assert np.array_equal(batch["image"][0], pixels[..., ::-1]) and iterator.counts["dropped"] == {"region": 1}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n")])
def test_class_files_of_slim_and_tfds_as_people_save_them(tmp_path, saved):
    slim = frame("a", [(2, *BOX)])
    slim["image/object/bbox/label"] = slim.pop("image/object/class/label")
    write_records(tmp_path / "slim/a.tfrecord", [slim])
    write(tmp_path / "slim/labels.txt", saved("0:background\n1:cat\n2:traffic light\n"))
    write_records(tmp_path / "tfds/a.tfrecord", [{"image": [PICTURE], "objects/bbox": BOX, "objects/label": [1]}])
    names = write(tmp_path / "tfds/objects-label.labels.txt", saved("cat\ntraffic light\n"))
    assert first_classes([tmp_path / "slim", tmp_path / "tfds"]) == ["traffic light"] * 2
    assert "objects/bbox" in detrec.load(tmp_path / "tfds", 1)[0]
    write(names, saved(""))
    with pytest.raises(detrec.DataError, match=r"labels.txt: it lists no class"):
        first_classes(tmp_path / "tfds")


def both(text, label):
    return frame(text, [(text, *BOX)]) | {"image/object/class/label": [label]}


def first_numbers(path, **options):
    return [int(batch["bboxes"][0, 0, 4]) for batch in detrec.load(path, 1, size=(8, 8), **options)]


def test_without_a_label_map_the_labels_stay_the_class_numbers(tmp_path):
    write_records(tmp_path / "a.tfrecord", [both("car", 1), both("Car", 1), both("person", 3), both("car", 4)])
    with pytest.warns(UserWarning, match="its labels and class texts do not go one to one"):
        assert first_numbers(tmp_path) == [0, 0, 2, 3]
        assert detrec.load(tmp_path, 1, size=(8, 8)).classes == ["car", "(unused 1)", "person", "car (3)"]


def test_classes_that_only_texts_name_come_with_a_warning(tmp_path):
    empty = frame("empty", image=image_bytes(noise(2, 2)), size=(2, 2))
    write_records(tmp_path / "a.tfrecord", [empty] * 1001 + [frame("a", [("dog", *BOX)])])
    with pytest.warns(UserWarning, match="Another split may then get other numbers"):
        batches = detrec.load(tmp_path, 1, size=(8, 8))
    assert batches.classes == ["dog"] and batches[-1]["num_boxes"][0] == 1


def test_a_label_map_does_not_rename_the_classes_of_built_tensors(tmp_path):
    folders = built(tmp_path / "out", frames=[supplied("cat")], layout="tensors", size=[8, 8])
    records = write_records(tmp_path / "a.tfrecord", [frame("a", [(1, *BOX)])])
    with pytest.raises(detrec.InvalidArgumentError, match="`label_map` has no use"):
        first_numbers([*folders, records], label_map=write(tmp_path / "map.pbtxt", label_map(["dog", "cat"])))


def test_the_folders_of_a_pattern_share_the_label_map_of_the_first(tmp_path):
    for folder in "ab":
        write_records(tmp_path / folder / "x.tfrecord", [frame(folder, [(2, *BOX)])])
    write(tmp_path / "a/label_map.pbtxt", label_map(["cat", "dog"]))
    assert first_classes(tmp_path / "*/x.tfrecord") == ["dog", "dog"]


def test_a_folders_split_word_wins_over_that_of_its_files(tmp_path):
    for split in ("train", "valid"):
        write_records(tmp_path / split / "test-tubes.tfrecord", [frame(split, [(1, *BOX)])])
    assert ids_of(tmp_path, split="val") == ["valid"]
    with pytest.raises(detrec.InvalidArgumentError, match="has no split 'test'"):
        ids_of(tmp_path, split="test")


def test_a_list_of_files_has_splits_and_no_repeats(tmp_path):
    files = [write_records(tmp_path / f"{name}.record", [frame(name, [(1, *BOX)])]) for name in ("val", "train")]
    assert ids_of(files) == ["val", "train"] and ids_of(files, split="train") == ["train"]
    with pytest.raises(detrec.InvalidArgumentError, match=r"val\.record: is given twice"):
        detrec.info([tmp_path, files[0]])


def test_another_writers_numbers_under_our_own_keys_are_passed_over(tmp_path):
    write_records(tmp_path / "a.tfrecord", [frame("a", [(1, *BOX)]) | {"image/frame_id": [7], "image/to_source": [1]}])
    assert ids_of(tmp_path) == ["a"]
