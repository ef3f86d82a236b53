"""One picture with shapes in each format, and what a build keeps of them."""

import io
import json

import foreign
import numpy as np
from PIL import Image
from support import build, image_bytes, noise, records, write

SIZE = 40, 60
SQUARE = [10, 10, 30, 10, 30, 20, 10, 20]


def rectangle(left, top, right, bottom):
    mask = np.zeros(SIZE, np.uint8)
    mask[top:bottom, left:right] = 1
    return mask


def masks(record):
    return [np.asarray(Image.open(io.BytesIO(each))) for each in record["image/object/mask"]]


def points(record):
    columns = [record[f"image/object/keypoint/{key}"] for key in ("x", "y", "visibility")]
    found = np.column_stack(columns) * (record["image/width"], record["image/height"], 1)
    return found.round(3).reshape(len(record["image/object/area"]), -1, 3).tolist()


def corners(record):
    return np.round(record["image/object/oriented/xy"], 3).reshape(-1, 8).tolist()


def attribute(record, name):
    return record[f"image/object/attribute/{name}"]


def kept(source, *names, **values):
    [record] = records(build(source, source.parent / "out", "--force", keep=names, **values))
    return record


def picture(root, name="a.png"):
    write(root / name, image_bytes(noise(*SIZE)))
    return root


def coco(root, *annotations, category=None, stated=SIZE):
    described = {
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [10, 10, 20, 10]} | each for each in annotations],
        "images": [{"id": 1, "file_name": "a.png", "height": stated[0], "width": stated[1]}],
        "categories": [{"id": 1, "name": "cat"} | (category or {})],
    }
    return write(picture(root / "set") / "train.json", json.dumps(described)).parent


def yolo(root, text, **keys):
    write(root / "set/labels/train/a.txt", text)
    write(root / "set/data.yaml", json.dumps({"names": ["cat"], "train": "images/train"} | keys))
    return picture(root / "set", "images/train/a.png")


def labelme(root, *shapes):
    return write(picture(root / "set") / "a.json", json.dumps({"shapes": shapes, "imagePath": "a.png"})).parent


def cvat(root, shapes, meta=""):
    text = f'<annotations><meta>{meta}</meta><image name="a.png" width="60" height="40">{shapes}</image></annotations>'
    return write(picture(root / "set") / "annotations.xml", text).parent


def other_record(root, **features):
    frame = foreign.frame("a", [("cat", 0.25, 0.25, 0.5, 0.5)])
    frame |= {"image/object/" + key.replace("__", "/"): values for key, values in features.items()}
    return foreign.write_records(root / "set/train.record", [frame]).parent
