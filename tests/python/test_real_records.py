"""Records that other tools wrote."""

import hashlib
import json
from collections import Counter

import numpy as np
import pytest
from support import real_data

import detrec

LABEL = "image/object/class/text"


@pytest.mark.parametrize(
    ("name", "records", "boxes", "commonest"),
    [
        ("od_api_raccoon", 40, 44, (b"raccoon", 44)),
        ("roboflow_chess", 29, 376, (b"white-pawn", 88)),
        ("cvat_voc100", 100, 273, (b"person", 91)),
    ],
)
def test_detection_sets(name, records, boxes, commonest):
    folder = real_data(f"data/tfrecord/{name}")
    dataset = detrec.open(folder)
    labels = Counter(label for record in dataset for label in record[LABEL])
    assert (len(dataset), labels.total(), labels.most_common(1)[0]) == (records, boxes, commonest)
    assert all(array.ndim == 1 for record in dataset for array in record.values())
    frames = detrec.load(folder, 16, shuffle=True, size=(64, 64))
    if name == "cvat_voc100":  # Exported without its images.
        with pytest.raises(detrec.DataError, match="the image is empty"):
            list(frames)
        return
    batches = list(frames)
    assert sum(batch["valid"].sum() for batch in batches) == records
    rows = [row for batch in batches for row in batch["bboxes"].reshape(-1, 5) if row[2]]
    assert Counter(frames.classes[int(row[4])].encode() for row in rows) == labels


def test_mnist():
    dataset = detrec.open(real_data("data/tfrecord/tfds_mnist"))
    labels = np.concatenate([batch["label"][:, 0] for batch in dataset.batch(1000)])
    assert np.bincount(labels).tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
    assert dataset[-1]["image"][0].startswith(b"\x89PNG") and dataset[-1]["label"] == labels[-1]


@pytest.mark.parametrize("shuffle", [False, True])
def test_gzip_covertype(shuffle):
    dataset = detrec.load(real_data("data/tfrecord/gzip_tfx_covertype"), 4096, shuffle=shuffle)
    assert [spec.dtype for spec in dataset.schema.values()] == [np.int64] * 9
    covers = np.concatenate([batch["Cover_Type"][:, 0] for batch in dataset])
    assert np.bincount(covers).tolist() == [14148, 18833, 2393, 168, 658, 1152, 1383]


def test_sequence_example():
    (record,) = detrec.open(real_data("data/tfrecord/sequence_example_serengeti"))
    lists = [value for value in record.values() if isinstance(value, detrec.Ragged)]
    assert len(record) - len(lists) == 10
    assert [len(steps) for steps in lists] == [10] * 14
    assert record["region/bbox/xmin"].row_lengths().tolist() == [1, 0, 2, 0, 0, 0, 1, 1, 0, 1]


def test_detlecs_folder_gives_its_readers_floats():
    frames = list(json.loads(real_data("golden/detlec-kitti.json").read_text())["frames"].values())[:3]
    folder = real_data("golden/detlec_val")
    rows = list(detrec.load(folder, 2).unbatch())
    assert [hashlib.sha256(row["image"]).hexdigest() for row in rows] == [f["image_float_sha256"] for f in frames]
    assert [row["bboxes"].tolist() for row in rows] == [f["bboxes"] for f in frames]
    assert [hashlib.sha256(row["image"]).hexdigest() for row in detrec.open(folder)] == [
        f["image_sha256"] for f in frames
    ]
