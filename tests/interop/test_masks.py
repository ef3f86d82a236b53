"""Masks are pycocotools' to the bit, from a load and as TensorFlow decodes the records."""

import json

import numpy as np
import pytest
import tensorflow as tf
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from support import build, image_bytes, noise, real_data, write

import detrec


def parsed(folder):
    for record in tf.data.TFRecordDataset(sorted(map(str, folder.glob("*.tfrecord")))):
        yield tf.train.Example.FromString(record.numpy()).features.feature


def decoded_pngs(features):
    return [
        tf.io.decode_png(each, channels=1).numpy()[..., 0] for each in features["image/object/mask"].bytes_list.value
    ]


def assert_masks_are_pycocotools(source, labels, out):
    truth, folder = COCO(labels), build(source, out, keep=["masks"])
    wanted = {str(image).encode(): [truth.annToMask(each) for each in truth.imgToAnns[image]] for image in truth.imgs}
    for path in source, folder:
        for batch in detrec.load(path, 1, size="source", boxes="xyxy", fields=["masks"], crowds="keep", image=None):
            np.testing.assert_array_equal(list(batch["masks"][0]), wanted[batch["source_id"][0]])
    for features in parsed(folder):
        masks = wanted[features["image/original_id"].bytes_list.value[0]]
        np.testing.assert_array_equal(decoded_pngs(features), masks)
        for text, mask in zip(features["image/object/runs"].bytes_list.value, masks, strict=True):
            assert text in (b"", coco_mask.encode(np.asfortranarray(mask))["counts"])
    return sum(map(len, wanted.values()))


def test_cocos_masks(tmp_path):
    source = real_data("data/coco/train2017_50")
    assert assert_masks_are_pycocotools(source, source / "annotations/instances_train2017.json", tmp_path) > 300


def test_random_polygons_that_overhang_and_cross_themselves(tmp_path):
    random, images, annotations = np.random.default_rng(0), [], []
    for number in range(40):
        height, width = random.integers(1, 300, 2).tolist()
        write(tmp_path / f"set/{number}.png", image_bytes(noise(height, width)))
        images.append({"id": number, "file_name": f"{number}.png", "height": height, "width": width})
        for _ in range(25):
            # Tenths lie just between two of COCO's subpixels.
            rings = [random.uniform(-0.4, 1.4, (random.integers(3, 9), 2)) * (width, height) for _ in range(2)]
            rings[0][0] = 0
            shape = [ring.round(random.choice([0, 1, 1, 2, 9])).ravel().tolist() for ring in rings]
            if random.random() < 0.2:
                pixels = np.asfortranarray(random.random((height, width)) < random.choice([0, 0.1, 0.999, 1]), np.uint8)
                shape = {"size": [height, width], "counts": coco_mask.encode(pixels)["counts"].decode()}
            box = [0, 0, width * random.uniform(0.5, 1), height]
            ids = {"id": len(annotations), "image_id": number, "category_id": 1}
            annotations.append(ids | {"bbox": box, "segmentation": shape})
    described = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}
    labels = write(tmp_path / "set/train.json", json.dumps(described))
    assert assert_masks_are_pycocotools(tmp_path / "set", labels, tmp_path / "out") == 1000


def test_the_object_detection_apis_masks_load_and_survive_a_rebuild(tmp_path):
    source = real_data("data/masks/od_api_records")
    record = tf.data.TFRecordDataset(str(source / "train.record"))
    theirs = [decoded_pngs(tf.train.Example.FromString(each.numpy()).features.feature) for each in record]
    assert sum(map(len, theirs)) == 49
    folder = build(source, tmp_path, keep=["masks"])
    for path in source, folder:
        batches = detrec.load(path, 1, size="source", boxes="xyxy", fields=["masks"])
        for batch, wanted in zip(batches, theirs, strict=True):
            np.testing.assert_array_equal(batch["masks"][0], wanted)
    for features, wanted in zip(parsed(folder), theirs, strict=True):
        np.testing.assert_array_equal(decoded_pngs(features), wanted)


@pytest.mark.parametrize("size", [(64, 96), "source"])
def test_masks_become_ragged_tensors(size):
    frames = detrec.load(real_data("data/coco/train2017_50"), 2, size=size, boxes="xyxy", fields=["masks"])
    np.testing.assert_array_equal(next(iter(frames.to_tf()))["masks"].values, frames[0]["masks"].values)
