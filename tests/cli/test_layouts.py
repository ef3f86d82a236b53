"""Datasets as people keep them: each box reaches its own picture and split, or a message says why not."""

import ctypes
import json
import os
import struct

import pytest
from support import image_bytes, kitti_row, manifest, noise, notes, objects, records, run, settings, write

A, B, C = PICTURES = [image_bytes(noise(40, 100, seed), "jpeg") for seed in range(3)]
CAT = ("cat", 10, 10, 30, 30)
ROW, KITTI = "0 0.2 0.5 0.2 0.5\n", kitti_row(*CAT)
DOTA = "10 10 30 10 30 30 10 30 cat 0\n"
LABELME = json.dumps({"shapes": [{"label": "cat", "points": [[10, 10], [30, 10], [30, 30]]}], "imagePath": "x.jpg"})
XML = (
    "<annotation><object><name>cat</name>"
    "<bndbox><xmin>11</xmin><ymin>11</ymin><xmax>30</xmax><ymax>30</ymax></bndbox></object></annotation>"
)


def coco(*names, left=10):
    return json.dumps(
        {
            "images": [{"id": i, "file_name": name} for i, name in enumerate(names)],
            "annotations": [{"image_id": i, "category_id": 1, "bbox": [left, 10, 20, 20]} for i in range(len(names))],
            "categories": [{"id": 1, "name": "cat"}],
        }
    )


def table(*names):
    return "filename,class,xmin,ymin,xmax,ymax\n" + "".join(f"{name},cat,10,10,30,30\n" for name in names)


def make(root, files):
    for name, contents in files.items():
        write(root / "set" / name, contents)
    return root / "set"


def build_all(root, files, *flags, **values):
    """Gives each folder's pictures with their boxes, and the warnings."""
    said = run("build", make(root, files), "-o", root / "out", *flags, *settings(values)).stderr
    found = {
        folder.name: [(record["image/encoded"], objects(record)) for record in records(folder)]
        for folder in (root / "out").iterdir()
    }
    return found, "\n".join(line for line in said.splitlines() if "warning" in line)


def cats(**splits):
    return {name: [(picture, [CAT]) for picture in pictures] for name, pictures in splits.items()}


def refusal(root, files, status=1):
    return run("build", make(root, files), "-o", root / "out", status=status).stderr


def yolo_folders(top=""):
    return {
        f"{top}images/train/a.jpg": A,
        f"{top}labels/train/a.txt": ROW,
        f"{top}images/val/a.jpg": B,
        f"{top}labels/val/a.txt": ROW,
    }


def pair(pictures, labels, picture, text):
    return {f"{pictures}/a.jpg": picture, f"{labels}/a.{'xml' if text == XML else 'txt'}": text}


NAMES, YOLO_TWO = {"classes.txt": "cat\n"}, cats(yolo_train=[A], yolo_val=[B])

# The files, the folders that they give, and a part of the only warning, if there is one.
LAYOUTS = {
    "voc by split below its folders": (
        {"annotations/train/a.xml": XML, "annotations/val/a.xml": XML, "images/train/a.jpg": A, "images/val/a.jpg": B},
        cats(voc_train=[A], voc_val=[B]),
        "",
    ),
    "voc beside pictures two folders down": (
        {"images/train/a.JPG": A, "images/train/a.xml": XML, "images/test/a.jpg": B, "images/test/a.xml": XML},
        cats(voc_train=[A], voc_test=[B]),
        "",
    ),
    "voc with a later batch": (
        {"train/a.jpg": A, "train/a.xml": XML, "train/more/a.jpg": B, "train/more/a.xml": XML},
        cats(voc_train=[A, B]),
        "",
    ),
    "voc whose pictures alone are parted": (
        {"Annotations/a.xml": XML, "Annotations/b.xml": XML, "images/train/a.jpg": A, "images/val/b.jpg": B},
        cats(voc_train=[A], voc_val=[B]),
        "paired by their names",
    ),
    "voc with an older copy": (
        {"Annotations/a.xml": XML, "old/a.xml": XML.replace("cat", "dog"), "JPEGImages/a.jpg": A},
        cats(voc_train=[A]),
        "not read: old/a.xml",
    ),
    "vott": (
        {
            "ImageSets/Main/big cat_train.txt": "a 1.jpg 1\n",
            "ImageSets/Main/big cat_val.txt": "b.jpg -1\n",
            "ImageSets/Main/dog_train.txt": "a 1.jpg -1\r\nc.jpg 1\r\n",
            **{f"Annotations/{name}.xml": XML for name in ("a 1", "b", "c")},
            **{f"JPEGImages/{name}.jpg": picture for name, picture in zip(("a 1", "b", "c"), PICTURES, strict=True)},
        },
        cats(voc_train=[A, C], voc_val=[B]),
        "",
    ),
    "coco with the same names in each split": (
        {
            "annotations/own_train.json": coco("1.jpg"),
            "annotations/own_val.json": coco("1.jpg"),
            "train2017/1.jpg": A,
            "val2017/1.jpg": B,
        },
        cats(coco_own_train=[A], coco_own_val=[B]),
        "is taken to be val2017/1.jpg",
    ),
    "coco with previews": (
        {"labels.json": coco("a.jpg"), "data/a.jpg": A, "annotated/a.jpg": B},
        cats(coco_train=[A]),
        "",
    ),
    "coco from another computer": (
        {"a.json": coco("/old/images/a.jpg", "D:\\Images\\Night\\A.PNG"), "images/a.jpg": A, "images/night/a.jpg": B},
        cats(coco_train=[A, B]),
        "2 of its pictures were found by searching",
    ),
    "coco with two cameras": (
        {"a.json": coco("/old/cam2/0.jpg", "/old/cam1/0.jpg"), "images/cam1/0.jpg": A, "images/cam2/0.jpg": B},
        cats(coco_train=[B, A]),
        "found by searching",
    ),
    "coco with another ending": (
        {"annotations/instances_default.json": coco("0.png"), "frames/0.jpg": A},
        cats(coco_default=[A]),
        "'0.png' is taken to be frames/0.jpg",
    ),
    "coco with a split of another name": (
        {
            "annotations/instances_train.json": coco("a.jpg"),
            "annotations/captions_test.json": coco("a.jpg"),
            "annotations/val.json": coco("a.jpg"),
            "train/a.jpg": A,
            "val/a.jpg": B,
        },
        cats(coco_train=[A], coco_val=[B]),
        "",
    ),
    "fiftyone": (
        {
            "train/labels.json": coco("a.jpg"),
            "train/data/a.jpg": A,
            "validation/labels.json": coco("a.jpg"),
            "validation/data/a.jpg": B,
        },
        cats(coco_train=[A], coco_validation=[B]),
        "",
    ),
    "an export for each split": (
        {
            "all/train/annotations/instances_default.json": coco("a.jpg"),
            "all/train/images/a.jpg": A,
            "all/val/annotations/instances_default.json": coco("a.jpg"),
            "all/val/images/a.jpg": B,
        },
        cats(coco_train=[A], coco_val=[B]),
        "",
    ),
    "tables without a word": (
        {"x/boxes.csv": table("a.jpg"), "x/a.jpg": A, "y/boxes.csv": table("a.jpg"), "y/a.jpg": B},
        cats(csv_train=[A, B]),
        "x/boxes.csv and y/boxes.csv make one split",
    ),
    "a table beside the xml that it was made from": (
        {"a.xml": XML, "a.jpg": A, "labels.csv": table("a.jpg")},
        cats(voc_train=[A]),
        "not read: labels.csv (a CSV file with a row for each box, which `format: csv` would read)",
    ),
    "one file for pictures of two splits": (
        {"a.json": coco("train/a.jpg", "test/b.jpg"), "train/a.jpg": A, "test/b.jpg": B},
        cats(coco_train=[A, B]),
        "train/a.jpg and test/b.jpg are both in the split 'train'",
    ),
    "yaml naming the folder above": (
        {
            "data.yaml": "train: train\nval: val\nnames: [cat]",
            "train/images/a.jpg": A,
            "train/labels/a.txt": ROW,
            "val/images/a.jpg": B,
            "val/labels/a.txt": ROW,
        },
        YOLO_TWO,
        "",
    ),
    "yaml from windows": (
        {"data.yaml": "train: C:\\pets\\Images\\train\nval: C:\\pets\\images\\val\\\nnames: [cat]", **yolo_folders()},
        YOLO_TWO,
        "is taken to be images/val",
    ),
    "yaml without splits": ({"data.yaml": "nc: 1\nnames: [cat]", **yolo_folders()}, YOLO_TWO, ""),
    "yaml for the datasets folder": (
        {
            "pets.yaml": "path: pets\ntrain: images/train\nval: images/val\nnames: [cat]",
            **yolo_folders("datasets/pets/"),
        },
        YOLO_TWO,
        "is taken to be datasets/pets/images/train",
    ),
    "yaml in a wrapping folder": (
        {
            "a/b/data.yaml": "train: images/train\nval: images/val\nnames: [cat]",
            "__MACOSX/a/b/labels/val/a.txt": ROW,
            **yolo_folders("a/b/"),
        },
        YOLO_TWO,
        "",
    ),
    "yaml that leaves a split out": (
        {"data.yaml": "train: images/train\nnames: [cat]", **yolo_folders()},
        cats(yolo_train=[A]),
        "not read: labels/val/a.txt",
    ),
    "a list's own folder": (
        {
            "data.yaml": "path: .\ntrain: day/list.txt\nnames: [cat]",
            "day/list.txt": "./images/a.jpg",
            "day/images/a.jpg": A,
            "day/labels/a.txt": ROW,
            "images/a.jpg": B,
        },
        cats(yolo_train=[A]),
        "",
    ),
    "darknet from a server": (
        {
            "obj.data": "train = /srv/data/train.txt\nnames = /srv/data/obj.names",
            "obj.names": "cat",
            "train.txt": "/srv/data/obj/a.jpg",
            "obj/a.jpg": A,
            "obj/a.txt": ROW,
        },
        cats(yolo_train=[A]),
        "'/srv/data/obj/a.jpg' is taken to be obj/a.jpg",
    ),
    "darknet's lists alone": (
        {
            **NAMES,
            "train.txt": "images/a.jpg",
            "test.txt": "images/b.jpg",
            **{f"images/{name}.jpg": picture for name, picture in zip("abc", PICTURES, strict=True)},
            **{f"labels/{name}.txt": ROW for name in "abc"},
        },
        cats(yolo_train=[A], yolo_test=[B]),
        "images/c.jpg is in no split",
    ),
    "a list of classes in each folder": (
        {
            **yolo_folders(),
            "labels/train/classes.txt": "cat\ndog",
            "labels/val/classes.txt": "dog\ncat",
            "labels/val/a.txt": "1" + ROW[1:],
        },
        YOLO_TWO,
        "class 0 is 'cat' in labels/train/classes.txt, but 'dog' in labels/val/classes.txt",
    ),
    "a list of classes against the yaml": (
        {
            "data.yaml": "train: images/train\nval: images/val\nnames: [cat]",
            "labels/val/classes.txt": "dog",
            **yolo_folders(),
        },
        YOLO_TWO,
        "'dog' in labels/val/classes.txt; the first counts",
    ),
    "a blank line among the classes": (
        {"classes.txt": "dog\n\ncat\n\n", "a.jpg": A, "a.txt": "2" + ROW[1:]},
        cats(yolo_train=[A]),
        "blank lines",
    ),
    "label studio's yolo": (
        {**NAMES, "images/a.jpg": A, "labels/a.txt": ROW, "notes.json": '{"categories": [{"id": 0, "name": "cat"}]}'},
        cats(yolo_train=[A]),
        "",
    ),
    "yolo with folders of other names": (
        {"data/a.jpg": A, "labels/A.txt": ROW, "labels/classes.txt": "cat"},
        cats(yolo_train=[A]),
        "the labels in labels/ are paired by their names with the pictures in data/",
    ),
    "yolo whose labels alone are parted": (
        {
            **NAMES,
            "labels/train/a.txt": ROW,
            "labels/val/b.txt": ROW,
            "images/a.jpg": A,
            "images/b.jpg": B,
            "images/c.jpg": C,
        },
        YOLO_TWO,
        "images/c.jpg is in no split",
    ),
    "yolo with a trainer's predictions": (
        {**NAMES, **yolo_folders(), "runs/test/labels/a.txt": ROW},
        YOLO_TWO,
        "not read: runs/test/labels/a.txt",
    ),
    "tao": ({"images/0.jpg": A, "labels/0.txt": KITTI}, cats(kitti_train=[A]), ""),
    "digits": (
        {"train/images/0.jpg": A, "train/labels/0.txt": KITTI, "val/images/0.jpg": B, "val/labels/0.txt": KITTI},
        cats(kitti_train=[A], kitti_val=[B]),
        "",
    ),
    "kitti's archives, each in a folder": (
        {
            "left/training/image_2/0.png": A,
            "left/testing/image_2/0.png": B,
            "right/training/image_3/0.png": C,
            "boxes/training/label_2/0.txt": KITTI,
        },
        cats(kitti_training=[A]),
        "the split 'testing' has no labels",
    ),
    "kitti with lists": (
        {"training/image_2/0.png": A, "training/label_2/0.txt": KITTI, "ImageSets/val.txt": "0\n"},
        cats(kitti_training=[A]),
        "not read: ImageSets/val.txt (a list of frames",
    ),
    "roboflow's dota": (
        {"data.yaml": "train: train/images\nnames: [cat]", "train/images/a.jpg": A, "train/labelTxt/a.txt": DOTA},
        cats(dota_train=[A]),
        "",
    ),
    "a class named train": (
        {
            **pair("train/images/bus", "train/annotations/bus", A, XML),
            **pair("val/images/bus", "val/annotations/bus", B, XML),
            **pair("val/images/train", "val/annotations/train", C, XML),
        },
        cats(voc_train=[A], voc_val=[B, C]),
        "not for a split of its own",
    ),
    "a folder for each class": (
        {
            **pair("images/bus", "annotations/bus", A, XML),
            **pair("images/car", "annotations/car", B, XML),
            **pair("images/train", "annotations/train", C, XML),
        },
        cats(voc_train=[A, B, C]),
        "not for a split of its own",
    ),
    "two classes": (
        {**pair("images/bus", "annotations/bus", A, XML), **pair("images/train", "annotations/train", B, XML)},
        cats(voc_train=[A, B]),
        "annotations/train/ is taken for a class",
    ),
    "a class named train in splits of unlike names": (
        {
            **pair("train/images/train", "train/annotations/train", A, XML),
            **pair("test_v2/images/train", "test_v2/annotations/train", B, XML),
        },
        cats(voc_train=[A], voc_test_v2=[B]),
        "is taken for a class",
    ),
    "a word inside a split": (
        {**NAMES, **yolo_folders(), **pair("images/train/dev", "labels/train/dev", C, ROW)},
        cats(yolo_train=[A, C], yolo_val=[B]),
        "labels/train/dev/ is taken for a class",
    ),
    "loose frames beside a video": (
        {**NAMES, "a.jpg": A, "a.txt": ROW, **pair("road_test", "road_test", B, ROW)},
        cats(yolo_train=[A, B]),
        "road_test/ is taken for a class",
    ),
    "a split among batches": (
        {
            **NAMES,
            **pair("x/images/day", "x/labels/day", A, ROW),
            **pair("x/images/night", "x/labels/night", B, ROW),
            **pair("x/images/val", "x/labels/val", C, ROW),
        },
        cats(yolo_train=[A, B], yolo_val=[C]),
        "",
    ),
    "a loose frame beside the splits": (
        {**NAMES, "a.jpg": C, "a.txt": ROW, **pair("train", "train", A, ROW), **pair("val", "val", B, ROW)},
        cats(yolo_train=[A], yolo_val=[B], yolo_other=[C]),
        "",
    ),
    "a project with predictions": (
        {
            "ds/data.yaml": "names: [cat]\ntrain: images/train\nval: images/val",
            **yolo_folders("ds/"),
            "runs/detect/p/labels/a.txt": ROW,
        },
        YOLO_TWO,
        "not read: runs/detect/p/labels/a.txt",
    ),
    "a video named like a split": (
        {**NAMES, **yolo_folders(), **pair("images/train/road_test", "labels/train/road_test", C, ROW)},
        cats(yolo_train=[A, C], yolo_val=[B]),
        "not for a split of its own",
    ),
    "words joined to a noun": (
        {
            "w/TrainSet/x.json": coco("a.jpg"),
            "w/TrainSet/a.jpg": A,
            "w/testset/x.json": coco("a.jpg"),
            "w/testset/a.jpg": B,
        },
        cats(coco_TrainSet=[A], coco_testset=[B]),
        "",
    ),
    "both splits in each of two folders": (
        {
            **{f"training_{time}/train.json": coco("a.jpg") for time in ("day", "night")},
            "training_day/val.json": coco("c.jpg"),
            **{"training_day/a.jpg": A, "training_night/a.jpg": B, "training_day/c.jpg": C},
        },
        cats(coco_train=[A, B], coco_val=[C]),
        "make one split, 'train'",
    ),
    "voc's bare ids in a folder for each split": (
        {
            **pair("JPEGImages/train", "Annotations/train", A, XML),
            **pair("JPEGImages/val", "Annotations/val", B, XML),
            **{f"ImageSets/Main/{name}.txt": "a" for name in ("train", "val")},
        },
        cats(voc_train=[A], voc_val=[B]),
        "",
    ),
    "coco with masks": (
        {"annotations/train.json": coco("a.jpg"), "imgs/a.jpg": A, "annotations/a.png": B, "masks/train/a.png": C},
        cats(coco_train=[A]),
        "is taken to be imgs/a.jpg",
    ),
    "coco with a stray picture": (
        {
            "annotations/train.json": coco("a.jpg", "b.jpg"),
            "annotations/a.jpg": C,
            "images/a.jpg": A,
            "images/b.jpg": B,
        },
        cats(coco_train=[A, B]),
        "",
    ),
    "coco among other json": (
        {**{f"labels/{i}.json": "{}" for i in range(70)}, "labels/val.json": coco("a.jpg"), "images/a.jpg": A},
        cats(coco_val=[A]),
        "not read: labels/0.json",
    ),
    "classes written by python on windows": (
        {"classes.txt": "dog\r\r\ncat\r\r\n", "a.jpg": A, "a.txt": "1" + ROW[1:]},
        cats(yolo_train=[A]),
        "",
    ),
    "a trainer's example beside the set": (
        {
            "yolov5/coco8.yaml": "train: images/train\nnames: [bus]",
            "sets/p/classes.txt": "cat",
            **yolo_folders("sets/p/"),
        },
        YOLO_TWO,
        "not read: yolov5/coco8.yaml",
    ),
    "lists of another set": (
        {**NAMES, **pair("images", "labels", A, ROW), "train.txt": "/old/1.jpg", "test.txt": "/old/2.jpg"},
        cats(yolo_train=[A]),
        "not read: test.txt, train.txt",
    ),
    "a listed picture that the listing hides": (
        {
            "data.yaml": "train: all.txt\nnames: [cat]",
            "all.txt": "images/a.jpg\nimages/.b.jpg",
            **{"images/.b.jpg": B, "labels/.b.txt": ROW, **pair("images", "labels", A, ROW)},
        },
        cats(yolo_train=[A, B]),
        "",
    ),
    "a table that is not read beside one that is": (
        {"train.csv": table("a.jpg"), "val.csv": "image,x,y,w,h\nb.jpg,1,2,3,4", "a.jpg": A, "b.jpg": B},
        cats(csv_train=[A]),
        "not read: val.csv (a table",
    ),
    "labelme by split": (
        {"x/my_train/a.json": LABELME, "x/my_train/a.jpg": A, "x/my_val/a.json": LABELME, "x/my_val/a.jpg": B},
        cats(labelme_my_train=[A], labelme_my_val=[B]),
        "",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    files, expected, warning = LAYOUTS[name]
    found, warnings = build_all(tmp_path, files)
    assert found == expected
    assert warning in warnings if warning else not warnings


@pytest.mark.parametrize("name", LAYOUTS)
def test_wrapping_folders_change_no_frame(tmp_path, name):
    files, expected, _ = LAYOUTS[name]
    found, _ = build_all(tmp_path, {f"new/pets v2/{path}": contents for path, contents in files.items()})
    assert sorted(found.values()) == sorted(expected.values())


YOLO_ONE, VOC_ONE = {**NAMES, **pair("images", "labels", A, ROW)}, pair("JPEGImages", "Annotations", A, XML)
COCO_ONE = {"annotations/instances_default.json": coco("a.jpg"), "images/a.jpg": A}
KITTI_ONE = {**pair("training/image_2", "training/label_2", A, KITTI), "testing/image_2/a.jpg": B}


@pytest.mark.parametrize(
    ("files", "more"),
    [
        (YOLO_ONE, {**pair("train/images", "train/labels", B, ROW), **pair("val/images", "val/labels", C, ROW)}),
        ({**NAMES, **yolo_folders()}, yolo_folders("augmented/")),
        ({**NAMES, **yolo_folders(), "images/test/b.jpg": C}, {"runs/detect/exp/labels/b.txt": ROW}),
        (VOC_ONE, yolo_folders("yolo/")),
        (VOC_ONE, pair("sample/JPEGImages", "sample/Annotations", B, XML)),
        (VOC_ONE, {"XML/a.xml": XML.replace("cat", "dog")}),
        (
            {f"VOCdevkit/VOC2007/{name}": data for name, data in VOC_ONE.items()},
            {"VOCdevkit/VOC2007/labels/a.txt": ROW},
        ),
        (KITTI_ONE, {"results/testing/data/a.txt": KITTI}),
        (KITTI_ONE, {"results/data/a.txt": KITTI}),
        (COCO_ONE, {"annotations/train.json": coco("a.jpg"), "annotations/val.json": coco("a.jpg")}),
        ({"train.json": coco("a.jpg"), "a.jpg": A}, {"work_dirs/test/pseudo.json": coco("a.jpg", left=50)}),
    ],
    ids=lambda files: list(files)[-1],
)
def test_copies_and_results_beside_a_set_are_only_named(tmp_path, files, more):
    found, warnings = build_all(tmp_path / "with", files | more)
    assert found == build_all(tmp_path, files)[0]
    assert "not read: " in warnings


def test_a_config_that_cuts_the_set_goes_before_loose_lists(tmp_path):
    files = {**YOLO_ONE, "images/b.jpg": B, "labels/b.txt": ROW, "train.txt": "images/b.jpg", "val.txt": "images/a.jpg"}
    splits = {"train": {"frames": ":50%"}, "val": {"frames": "50%:"}}
    assert build_all(tmp_path, files, **{"datasets.yolo.splits": splits})[0] == YOLO_TWO


def test_init_gives_the_warnings(tmp_path):
    source = make(tmp_path, VOC_ONE | {"old/a.xml": XML})
    assert "warning  not read: old/a.xml" in run("init", source, "-o", tmp_path / "config.yaml").stdout


def test_without_names_the_numbers_are_the_classes(tmp_path):
    found, warnings = build_all(tmp_path / "beside", {"a.jpg": A, "a.txt": ROW})
    assert found == {"yolo_train": [(A, [("0", *CAT[1:])])]} and "the numbers are the names" in warnings
    build_all(tmp_path, {"data.yaml": "train: images/train\nval: images/val\nnc: 3", **yolo_folders()})
    assert manifest(tmp_path / "out/yolo_val")["classes"] == ["0", "1", "2"]


TIE = {"a.json": coco("a.jpg"), "raw/a.jpg": A, "drawn/a.jpg": B}
PAIRED_TIE = {"boxes/a.xml": XML, "raw/a.jpg": A, "drawn/a.jpg": B}
LENT = {"train.json": coco("1.jpg"), "val.json": coco("1.jpg", left=50), "train2017/1.jpg": A}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (TIE, "the picture 'a.jpg' could be drawn/a.jpg or raw/a.jpg; `images`"),
        (PAIRED_TIE, "the picture 'a' could be drawn/a.jpg or raw/a.jpg; `images`"),
        (LENT, "give this picture different boxes, and 'val' has no such picture of its own"),
        ({"a.json": coco("/x/0.jpg", "/y/0.jpg"), "z/0.jpg": A}, "both '/x/0.jpg' and '/y/0.jpg' would be the picture"),
        ({"a.json": coco("a.jpg", "b.jpg"), "images/a.jpg": A, "drawn/b.jpg": B}, "images/b.jpg: the image is missing"),
        ({"a.csv": table("a.jpg"), "b.csv": table("a.jpg"), "a.jpg": A}, "both a.csv and b.csv label this picture"),
        ({"a.jpg": A, "a.xml": XML, "b.xml": XML.replace("<object>", "<filename>a.jpg</filename><object>")}, "its own"),
        (
            {"data.yaml": "train: images\nval: /old/valid/images\nnames: [a]", "images/a.jpg": A, "labels/a.txt": ROW},
            "val: '/old/valid/images' is not found",
        ),
        ({"a.jpg": A, "a.csv": "image_id,name,xmin,ymin,xmax,ymax\na,a.jpg,1,2,3,4"}, "its class would be 'a.jpg'"),
        ({"labels/a.txt": ROW}, "labels/a.txt: no picture below"),
        (pair("testing/image_2", "training/label_2", A, KITTI), "label_2/a.txt: no picture below"),
        ({"a.json": coco("a.jpg", "b.jpg"), "a.jpg": A, "a.png": B, "b.png": C}, "b.jpg: the image is missing"),
        ({"a.json": coco("c1/0.jpg", "c2/1.jpg"), "c1/0.jpg": A, "c1/1.jpg": B}, "c2/1.jpg: the image is missing"),
        (
            {"data.yaml": "train: ../train/images\nnames: [cat]", **yolo_folders()},
            "train: '../train/images' is not found",
        ),
        (
            {
                **pair("JPEGImages/day", "Annotations/day", A, XML),
                **pair("JPEGImages/night", "Annotations/night", B, XML),
                "ImageSets/Main/train.txt": "a",
            },
            "names 'a', which both Annotations/day and Annotations/night have",
        ),
        ({"train/x/a.record": "", "val/x/a.record": ""}, "there are records both below train and in val/x"),
        ({"a.jpg": A, "tasks.json": '[{"annotations": [{"result": []}]}]'}, "tasks.json (Label Studio's JSON"),
        ({"a.jpg": A, "bdd.json": '[{"labels": [{"box2d": {}}]}]'}, "bdd.json (BDD100K's JSON"),
        ({"images/a.jpg": A, "annotations/a.txt": "1,2,3,4,1,4,0,0\n"}, "annotations/a.txt (VisDrone's"),
        ({"a.jpg": A, "a.xml": "<boxes/>"}, "a.xml (perhaps labels"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_open_or_unread_is_named(tmp_path, files, message):
    assert message in refusal(tmp_path, files)


def test_a_borrowed_picture_is_found_out_when_one_split_is_built(tmp_path):
    flags = ["--split", "val", "--set", "classes=[cat]"]
    assert "different boxes" in run("build", make(tmp_path, LENT), "-o", tmp_path / "out", *flags, status=1).stderr


def test_a_format_that_cannot_honour_the_setting_refuses_it(tmp_path):
    flags = ["--format", "images", "--set", "datasets.images.images=raw"]
    assert "takes no `images`" in run("build", make(tmp_path, TIE), "-o", tmp_path / "out", *flags, status=2).stderr


def test_the_setting_overrules_a_yaml(tmp_path):
    files = {"data.yaml": "train: images/train\nnames: [cat]", **pair("photos/train", "labels/train", A, ROW)}
    assert build_all(tmp_path, files, **{"datasets.yolo.images": "photos"})[0] == cats(yolo_train=[A])


def test_cityscapes_archives_each_in_a_folder(tmp_path):
    car = {"label": "car", "polygon": [[10, 10], [30, 10], [30, 30]]}
    labels = json.dumps({"imgHeight": 40, "imgWidth": 100, "objects": [car]})
    files = {f"fine/gtFine/gtFine/{split}/ulm/0_gtFine_polygons.json": labels for split in ("train", "val", "test")}
    files |= {"a/leftImg8bit/train/ulm/0_leftImg8bit.jpg": A, "b/leftImg8bit/val/ulm/0_leftImg8bit.jpg": B}
    found, warnings = build_all(tmp_path, files)
    assert {name: frames[0][0] for name, frames in found.items()} == {"cityscapes_train": A, "cityscapes_val": B}
    assert "not read: fine/gtFine/gtFine/test/" in warnings


@pytest.mark.parametrize("key", ["images", "splits.train.images"])
@pytest.mark.parametrize(("name", "files"), [("coco", TIE), ("voc", PAIRED_TIE)])
def test_the_setting_settles_a_tie(tmp_path, name, files, key):
    found, _ = build_all(tmp_path, files, **{f"datasets.{name}.{key}": "raw"})
    assert found == cats(**{f"{name}_train": [A]})


@pytest.mark.parametrize(("name", "files"), [("coco", {"a.json": coco("a.jpg")}), ("kitti", {"label_2/a.txt": KITTI})])
def test_the_setting_reaches_pictures_outside(tmp_path, name, files):
    write(tmp_path / "photos/2024/a.jpg", A)
    found, _ = build_all(tmp_path, files, **{f"datasets.{name}.images": str(tmp_path / "photos")})
    assert found == cats(**{f"{name}_train": [A]})


def test_labels_without_a_picture_are_named_wherever_they_lie(tmp_path):
    _, said = build_all(tmp_path, {**NAMES, **yolo_folders(), "labels/val/b.txt": ROW, "labels/val/deep/c.txt": ROW})
    assert "not read: labels/val/deep/c.txt" in said
    assert [note["file"] for note in notes(tmp_path / "out/yolo_val")] == ["labels/val/b.txt"]


def test_pictures_alone_are_read_when_asked_for(tmp_path):
    files = {"train/day/a.jpg": A, "train/night/a.jpg": B, "val/a.jpg": C}
    assert "the format `images` takes pictures alone" in refusal(tmp_path, files)
    found, _ = build_all(tmp_path, files, "--format", "images")
    assert found == {"images_train": [(A, []), (B, [])], "images_val": [(C, [])]}


@pytest.mark.parametrize(
    ("first", "second", "splits"),
    [
        ("project/work/data/pets_train.record", "project/work/data/pets_val.record", [[A], [B]]),
        ("annotations/train.record", "annotations/test.record", [[A], [B]]),
        ("tfrecords/train00-2071.tfrec", "tfrecords/test00-687.tfrec", [[A], [B]]),
        ("ld_train00-1338.tfrec", "ld_train01-1338.tfrec", [[A, B]]),
        ("jpeg-192/train/00-192x192-798.tfrec", "jpeg-192/val/00-192x192-232.tfrec", [[A], [B]]),
        ("shot0001.tfrecord", "shot0002.tfrecord", [[A, B]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_records_are_parted_by_their_words_at_any_depth(tmp_path, first, second, splits):
    build_all(tmp_path, {**NAMES, **yolo_folders()})
    shards = [next((tmp_path / f"out/yolo_{split}").glob("*.tfrecord")).read_bytes() for split in ("train", "val")]
    found, _ = build_all(tmp_path / "again", dict(zip((first, second), shards, strict=True)))
    assert sorted(found.values()) == sorted([(picture, [CAT]) for picture in split] for split in splits)


def test_links_are_followed_but_not_in_circles(tmp_path):
    source = make(tmp_path, {**NAMES, "labels/a.txt": ROW})
    write(tmp_path / "elsewhere/a.jpg", A)
    write(tmp_path / "neighbour/val/b.xml", XML)
    for name, target in {"images": "../elsewhere", "labels/again": "..", "up": ".."}.items():
        (source / name).symlink_to(target)
    assert build_all(tmp_path, {}) == (cats(yolo_train=[A]), "")


def test_each_folder_is_listed_once(tmp_path):
    opened, closed, is_folder = 0x20, 0x10, 0x40000000
    source = make(tmp_path, {**NAMES, **yolo_folders()})
    folders = [source, *(path for path in source.rglob("*") if path.is_dir())]
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    watches = [libc.inotify_add_watch(watcher, bytes(folder), opened | closed) for folder in folders]
    run("init", source, "-o", tmp_path / "config.yaml")
    events, listed = os.read(watcher, 1 << 16), []
    os.close(watcher)
    while events:
        watch, mask, _, name_length = struct.unpack_from("iIII", events)
        listed += [watch] * (mask == opened | is_folder and name_length == 0)
        events = events[16 + name_length :]
    assert sorted(listed) == watches


def test_a_build_into_the_dataset_does_not_become_its_source(tmp_path):
    source = make(tmp_path, {"a.json": LABELME, "a.jpg": A})
    run("build", source, "-o", source)
    again = run("build", source, "-o", source)
    assert "labelme_train: current" in again.stdout and not again.stderr
