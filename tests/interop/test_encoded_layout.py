"""TensorFlow reads the encoded layout as the Model Garden does, and finds pycocotools' boxes."""

import numpy as np
import pytest
import tensorflow as tf
from pycocotools.coco import COCO
from support import build, real_data, records, write

FIXED, RAGGED = tf.io.FixedLenFeature, tf.io.VarLenFeature
GARDEN_SPEC = {
    "image/encoded": FIXED((), tf.string),
    "image/source_id": FIXED((), tf.string),
    "image/height": FIXED((), tf.int64, -1),
    "image/width": FIXED((), tf.int64, -1),
    **{f"image/object/bbox/{edge}": RAGGED(tf.float32) for edge in ("xmin", "xmax", "ymin", "ymax")},
    "image/object/class/label": RAGGED(tf.int64),
    "image/object/area": RAGGED(tf.float32),
    "image/object/is_crowd": RAGGED(tf.int64),
}


def read_like_the_garden(folder, compression=None):
    for record in tf.data.TFRecordDataset(sorted(map(str, folder.glob("*.tfrecord"))), compression):
        parsed = tf.io.parse_single_example(record, GARDEN_SPEC)
        found = {key.split("/")[-1]: getattr(value, "values", value).numpy() for key, value in parsed.items()}
        found["image"] = tf.io.decode_image(found["encoded"], channels=3).numpy()
        found["source_id"] = int(tf.strings.to_number(found["source_id"], tf.int64))
        assert found["image"].shape == (found["height"], found["width"], 3)
        yield found


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_coco(tmp_path, compression):
    source = real_data("data/coco/train2017_50")
    coco = COCO(source / "annotations/instances_train2017.json")
    folder = build(source, tmp_path, ids="source", shard_size=20, compression=compression)
    read = list(read_like_the_garden(folder, "GZIP" if compression == "gzip" else None))
    assert [found["source_id"] for found in read] == list(coco.imgs)
    for found in read:
        wanted = coco.imgToAnns[found["source_id"]]
        x, y, right, bottom = found["xmin"], found["ymin"], found["xmax"], found["ymax"]
        boxes = np.stack([x, y, right - x, bottom - y], 1) * ([found["width"], found["height"]] * 2)
        np.testing.assert_allclose(boxes, np.reshape([a["bbox"] for a in wanted], (-1, 4)), rtol=0, atol=0.011)
        np.testing.assert_allclose(found["area"], [a["area"] for a in wanted], rtol=1e-6)
        assert list(zip(found["label"], found["is_crowd"], strict=True)) == [
            (a["category_id"], a["iscrowd"]) for a in wanted
        ]


@pytest.mark.parametrize("values", [{}, {"size": [96, 128]}])
def test_tensorflow_decodes_every_kind_of_image_that_we_store(tmp_path, values):
    files = [file for file in sorted(real_data("data/images").glob("*/[!x]*.??g")) if file.name != "testorig12.jpg"]
    for number, file in enumerate(files):
        write(tmp_path / f"data/image_2/{number:06}{file.suffix}", file.read_bytes())
        write(tmp_path / f"data/label_2/{number:06}.txt", "")
    assert len(list(read_like_the_garden(build(tmp_path / "data", tmp_path / "out", **values)))) == len(files) == 176


def kinds(file):
    record = next(tf.data.TFRecordDataset(str(file)).as_numpy_iterator())
    return {
        key: feature.WhichOneof("kind") for key, feature in tf.train.Example.FromString(record).features.feature.items()
    }


def test_we_have_every_key_of_the_raccoon_records(tmp_path):
    folder = build(real_data("data/voc/labelimg_raccoon"), tmp_path)
    theirs = kinds(real_data("data/tfrecord/od_api_raccoon/test.record"))
    assert len(theirs) == 12 and kinds(folder / "voc00_shard_00000.tfrecord").items() >= theirs.items()
    assert len(list(read_like_the_garden(folder))) == len(records(folder)) == 6
