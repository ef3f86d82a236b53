"""Odd records in odd folders, drawn from a seed. Every command must see what was put in."""

import collections
import gzip
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from foreign import framed
from support import image_bytes, noise, write

import detrec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLASSES = ["cat", "traffic light", "Äpfel", "<b>&"]
EDGES = ("ymin", "xmin", "ymax", "xmax")
HOMES = [
    "{split}.record",
    "cars_2024-05_{split}.tfrecord",
    "{split}-0000{shard}-of-00002.tfrecord",
    "{split}/shard_{shard}.tfrecord",
    "pets_{split}.record-0000{shard}-of-00002",
]
DEFECTS = ["not a number", "pixels", "short list", "cut picture", "no picture", "no example", "unknown label"]


@dataclass
class Frame:
    split: str
    file: Path
    number: int
    id: str
    classes: list
    defect: str | None


def class_features(writer, naming, names):
    labels = [CLASSES.index(name) + (writer != "tfds") for name in names]
    label_key, text_key = {
        "api": ("image/object/class/label", "image/object/class/text"),
        "slim": ("image/object/bbox/label", "image/object/bbox/label_text"),
        "tfds": ("objects/label", None),
    }[writer]
    texts = [f"/m/{CLASSES.index(name)}" for name in names] if naming == "codes" else names
    features = {} if naming == "texts" else {label_key: labels}
    return features if naming == "labels" else features | {text_key: texts}, label_key


def write_class_file(root, writer, naming):
    if writer == "tfds":
        write(root / "objects-label.labels.txt", "".join(f"{name}\n" for name in CLASSES))
    elif writer == "slim":
        write(root / "labels.txt", "".join(f"{number}:{name}\n" for number, name in enumerate(CLASSES, 1)))
    else:
        item = (
            "item {{ id: {0} name: '/m/{1}' display_name: '{2}' }}"
            if naming == "codes"
            else "item {{ id: {0} name: '{2}' }}"
        )
        write(root / "map.pbtxt", "\n".join(item.format(i + 1, i, name) for i, name in enumerate(CLASSES)))


def make_record(rng, writer, naming, names, defect, seed):
    boxes = [[0.1 + 0.1 * i, rng.uniform(0, 0.4), 0.5 + 0.1 * i, rng.uniform(0.6, 1)] for i in range(len(names))]
    picture = image_bytes(noise(rng.randint(16, 40), rng.randint(16, 40), seed), rng.choice(["png", "jpeg"]))
    features, label_key = class_features(writer, naming, names)
    if defect in ("not a number", "pixels"):
        boxes[-1][2] = float("nan") if defect == "not a number" else 37.0
    if defect == "short list":
        boxes.append(boxes[0])
    if defect == "unknown label":
        features = {label_key: [99] * len(names)}
    if writer == "tfds":
        features["objects/bbox"] = [edge for box in boxes for edge in box]
    else:
        features |= {f"image/object/bbox/{edge}": [box[i] for box in boxes] for i, edge in enumerate(EDGES)}
    picture = {"cut picture": picture[:-40], "no picture": b""}.get(defect, picture)
    return features | {"image" if writer == "tfds" else "image/encoded": [picture]}


def make_set(root, seed):
    rng = random.Random(seed)
    writer = rng.choice(["api", "api", "slim", "tfds"])
    naming = "labels" if writer == "tfds" else rng.choice(["labels", "texts", "both"] + ["codes"] * (writer == "api"))
    is_declared = naming in ("labels", "codes") or rng.random() < 0.5
    home, pack = rng.choice(HOMES), rng.choice([bytes, bytes, gzip.compress])
    if is_declared:
        write_class_file(root, writer, naming)
    frames, files = [], collections.defaultdict(list)
    for split in rng.choice([["train"], ["train", "val"], ["test", "training", "valid"]]):
        count = rng.randint(3, 7)
        for i in range(count):
            file = root / home.format(split=split, shard=i * 2 // count)
            defect = rng.choice(DEFECTS[: None if is_declared else -1]) if i and rng.random() < 0.25 else None
            names = rng.choices(CLASSES, k=rng.randint(1 if defect or not i else 0, 4))
            features = make_record(rng, writer, naming, names, defect, len(frames))
            frame_id = f"v1.{len(frames)} é"
            source = rng.choice(["filename", "filename", "source_id", None])
            if source == "filename":
                features["image/filename"] = [f"{rng.choice(['', '/home/x/', 'a/b/'])}{frame_id}.JPG"]
            elif source:
                features["image/source_id"] = [frame_id]
            else:
                frame_id = f"{file.name}_{len(files[file])}"
            frames.append(Frame(split, file, len(files[file]), frame_id, names, defect))
            files[file].append(framed(b"\x0a\x05ab" if defect == "no example" else features))
    for file, records in files.items():
        write(file, pack(b"".join(records)))
    return frames


def loaded(path, **options):
    """Each row's id and classes, or None for a bad one."""
    batches = detrec.load(path, 3, size=(32, 32), on_error="skip", **options)
    return [
        (name.decode(), [batches.classes[int(number)] for number in rows[:count, 4]]) if valid else None
        for batch in batches
        for name, rows, count, valid in zip(*map(batch.get, ("frame_id", "bboxes", "num_boxes", "valid")), strict=True)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_all_commands_see_the_same_frames_ids_classes_splits_and_faults(tmp_path, seed):
    root = tmp_path / "set"
    frames = make_set(root, seed)
    splits = {split: [frame for frame in frames if frame.split == split] for split in (frame.split for frame in frames)}

    verified = detrec.verify(root)
    faulty = {(Path(fault["file"]).resolve(), fault["record"]) for fault in verified["faults"]}
    assert faulty == {(frame.file, frame.number) for frame in frames if frame.defect}
    assert verified["records"] == len(frames) and verified["ok"] == (not faulty)

    sizes = sorted(map(len, splits.values()))
    assert sorted(split["frames"] for split in detrec.report(root, tmp_path / "report.html")["splits"]) == sizes
    folders = detrec.build(root, output=tmp_path / "out", settings={"on_error": "skip"})["folders"]
    assert sorted(folder["counts"]["frames_read"] for folder in folders) == sizes

    for split, own in splits.items():
        expected = [None if frame.defect else (frame.id, frame.classes) for frame in own]
        good = [row for row in expected if row]
        assert loaded(root, split=split) == expected
        built_split = split if len(splits) > 1 else None  # A lone split is named after its files.
        assert loaded(tmp_path / "out", split=built_split) == good
        if broken := [frame for frame in own if frame.defect == "no example"]:
            with pytest.raises(detrec.DataError, match=f"{broken[0].file.name}: record {broken[0].number} "):
                detrec.info(root, split=split)
        else:
            assert [entry["frames"] for entry in detrec.info(root, split=split)["split_frames"]] == [len(own)]

        shown = detrec.show(root, tmp_path / "sheet.png", split=split, ids=[name for name, _ in good])
        assert [(frame["id"], frame["boxes"]) for frame in shown["frames"]] == [(n, len(c)) for n, c in good]
        by_class = collections.Counter(name for _, names in good for name in names)
        assert {entry["name"]: entry["boxes"] for entry in shown["legend"]} == by_class
        for path, name in [(tmp_path / "out", built_split)] + [(root, split)] * (good == expected):
            reported = detrec.report(path, tmp_path / "report.html", split=name)
            assert +collections.Counter(reported["boxes_by_class"]) == by_class
            assert detrec.anchors(path, 1, split=name, strides=[32])["boxes"] == by_class.total()
