"""Reading and loading refuse input past each limit by name, in little memory, and the caller can move the limit."""

import gzip
import json
import os
import resource
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from oversized import CAP, ENDLESS, LONG, MOST_BOXES, framed_length, png_header, stretched
from support import SANITIZED, image_bytes, noise, write

import detrec


@contextmanager
def refused(message):
    """Expects an error, with the cap on top of the addresses that Python has taken already."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (taken + CAP, before[1]))
    try:
        with pytest.raises(detrec.Error) as caught:
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert message in str(caught.value)


def load(path, **options):
    return list(detrec.load(path, 1, threads=1, **options))


RECORD_READERS = {
    "stream": lambda path, **limit: list(detrec.TFRecordDataset(path, **limit)),
    "open": lambda path, **limit: list(detrec.open(path, **limit)),
    "load": load,
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress], ids=["plain", "gzip", "zlib"])
@pytest.mark.parametrize("reader", RECORD_READERS)
def test_too_large_a_record(tmp_path, reader, pack):
    path = write(tmp_path / "a.tfrecord", pack(framed_length(2**30 + 1) + bytes(2**20)))
    with refused("a length of 1073741825 bytes is over the limit of 1073741824"):
        RECORD_READERS[reader](path)
    with refused("truncated"):
        RECORD_READERS[reader](path, max_record_bytes=2**30 + 1)


@pytest.mark.parametrize(
    "shape, message",
    [
        ([2**15, 2**15, 3], "with 'image', a record is over the limit of 1073741824 bytes"),
        ([16385, 16385, 3], "16385x16385 pixels are over the limit of 268435456 (limits.image_pixels)"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"size": (8, 8)}])
def test_a_sidecar_cannot_ask_for_memory(tmp_path, shape, message, options):
    with detrec.TFRecordWriter(tmp_path / "a.tfrecord") as writer:
        writer.write({"image": b"123", "bboxes": bytes(20)})
    fields = {"image": ("tf.uint8", shape), "bboxes": ("tf.float32", [1, 5])}
    config = {key: {"parse_type": "tf.string", "decode_type": kind, "shape": s} for key, (kind, s) in fields.items()}
    write(tmp_path / "tfr_config.txt", json.dumps(config))
    with refused(message):
        load(tmp_path, **options)


def encoded(folder, image=None, boxes=1):
    edges = {"xmin": 0.1, "ymin": 0.1, "xmax": 0.9, "ymax": 0.9}
    record = {f"image/object/bbox/{edge}": np.full(boxes, value) for edge, value in edges.items()}
    record |= {"image/encoded": image or image_bytes(noise(8, 8)), "image/object/class/label": np.ones(boxes, int)}
    with detrec.TFRecordWriter(folder / "a.tfrecord") as writer:
        writer.write(record)
    return folder


def test_too_many_pixels(tmp_path):
    with refused("16385x16385 pixels are over the limit of 268435456 (limits.image_pixels)"):
        load(encoded(tmp_path, png_header(16385, 16385)), size=(8, 8))
    with refused("load: size: 16385x16385 pixels are over the limit"):
        load(encoded(tmp_path), size=(16385, 16385))
    frame = {"image": noise(8, 8), "boxes": [], "classes": []}
    with refused("8x8 pixels are over the limit of 63 (limits.image_pixels)"):
        detrec.build({"limits": {"image_pixels": 63}}, frames=[frame], output=tmp_path / "out")


def test_too_many_boxes_in_encoded_records(tmp_path):
    encoded(tmp_path, boxes=MOST_BOXES + 1)
    with refused("more boxes in one frame than the limit of 100000 (limits.boxes)"):
        load(tmp_path, size=(8, 8))
    with refused("more boxes in one frame than the limit of 100000 (limits.boxes)"):
        detrec.build(tmp_path, output=tmp_path / "out")
    assert load(tmp_path, size=(8, 8), limits={"boxes": MOST_BOXES + 1})[0]["num_boxes"] == [1]


def test_too_many_boxes_supplied_or_in_tensors(tmp_path):
    frame = {"image": noise(8, 8), "boxes": [[0, 0, 4, 4 + i] for i in range(3)], "classes": ["a"] * 3}
    config = {"layout": "tensors", "size": [8, 8]}
    message = "more boxes in one frame than the limit of 2 (limits.boxes)"
    with refused(message):
        detrec.build(config | {"limits": {"boxes": 2}}, frames=[frame], output=tmp_path)
    folder = detrec.build(config, frames=[frame], output=tmp_path)["folders"][0]["path"]
    with refused(message):
        load(folder, limits={"boxes": 2})
    assert load(folder, limits={"boxes": 3})[0]["num_boxes"] == [3]


def test_label_maps(tmp_path):
    path = write(encoded(tmp_path) / "label_map.pbtxt", "item {id: 1 name: 'a' " + "x {" * 128 + "}" * 129)
    with refused("label_map.pbtxt:1: nested deeper than the limit of 128 (limits.depth)"):
        load(tmp_path, size=(8, 8))
    assert load(tmp_path, size=(8, 8), limits={"depth": 129})[0]["num_boxes"] == [1]
    with refused("label_map.pbtxt:1: the line is longer than the limit of 99 bytes (limits.line_bytes)"):
        load(tmp_path, size=(8, 8), limits={"line_bytes": 99})
    os.truncate(path, ENDLESS)
    with refused("label_map.pbtxt: the file is larger than the limit of 68157440 bytes"):
        load(tmp_path, size=(8, 8))


TEXT_READERS = {
    "lines": lambda path, limit=None: list(detrec.TextLineDataset(path, max_line_bytes=limit)),
    "strict": lambda path, limit=None: list(detrec.CsvDataset(path, [""], max_record_bytes=limit)),
    "table": lambda path, limit=None: list(detrec.csv(path, header=True, max_record_bytes=limit)),
}


@pytest.mark.parametrize("reader", TEXT_READERS)
def test_an_endless_line(tmp_path, reader):
    with refused("longer than the limit of 67108864 bytes"):
        TEXT_READERS[reader](write(tmp_path / "a.csv.gz", gzip.compress(b"a\nb\n") + LONG))
    path = write(tmp_path / "a.csv", "a\n" + "x" * 100 + "\n")
    assert TEXT_READERS[reader](path, 100)
    with refused("longer than the limit of 99 bytes"):
        TEXT_READERS[reader](path, 99)


@pytest.mark.parametrize("reader", ["strict", "table"])
def test_an_endless_quoted_field(tmp_path, reader):
    lines = gzip.compress((b"x" * 1023 + b"\n") * 1024) * 900
    with refused("longer than the limit of 67108864 bytes (max_record_bytes); is a quote left open?"):
        TEXT_READERS[reader](write(tmp_path / "a.csv.gz", gzip.compress(b'a\nb\n"') + lines))


def test_saved_encoders_states_and_settings(tmp_path):
    path, deep = tmp_path / "encoder.json", json.loads("[" * 200 + "]" * 200)
    with refused("encoder.json:1: a value is longer than the limit of 67108864 bytes"):
        detrec.encode.load(stretched(path, '{"format": "', b"x"))
    with refused("nested deeper than the limit of 128"):
        detrec.encode.load(write(path, json.dumps(deep)))
    with refused("nested deeper than the limit of 128"):
        iter(detrec.Dataset.range(3)).load_state_dict({"version": deep})
    with refused("nested deeper than the limit of 128"):
        detrec.build({"classes": deep})


def test_a_supplied_name_leads_no_write_outside_the_output(tmp_path):
    frame = {"image": noise(8, 8), "boxes": [[0, 0, 4, 4]], "classes": ["../a"], "id": "../../id"}
    with refused("cannot name a folder"):
        detrec.build(frames=[frame | {"split": "x/../../up"}], output=tmp_path / "a/out")
    detrec.build(frames=[frame], output=tmp_path / "a/out")
    assert [path.name for path in (*tmp_path.iterdir(), *(tmp_path / "a").iterdir())] == ["a", "out"]
