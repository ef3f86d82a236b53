"""What the Python-driven tests share: the command, real data, made-up datasets, and a reader of our own."""

import io
import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("DETREC_BUILD", "build/release")
COMMAND = BUILD / "detrec"
SANITIZED = "san" in BUILD.name


def real_data(name):
    """A path under DETREC_TEST_DATA, which holds data/ and golden/. Skips the test without it."""
    root = os.environ.get("DETREC_TEST_DATA")
    if not root:
        pytest.skip("set DETREC_TEST_DATA to test on real data")
    return Path(root).resolve() / name


def run(*arguments, status=0, **options):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def settings(values):
    """Turns {"datasets.kitti.crop": [1, 2, 3, 4]} into --set flags."""
    return [word for key, value in values.items() for word in ("--set", f"{key}={json.dumps(value)}")]


def build(source, out, *flags, **values):
    """Builds, and gives the first folder."""
    report = json.loads(run("build", source, "-o", out, "--json", *flags, *settings(values)).stdout)
    return Path(report["folders"][0]["path"])


def refusal(source, out, *flags, status=1, **values):
    """Builds, expects a failure, and gives what was said."""
    return run("build", source, "-o", out, *flags, *settings(values), status=status).stderr


def manifest(folder):
    return json.loads((folder / "detrec.json").read_text())


def counts(folder):
    """The accounts, after checking that they balance."""
    found = manifest(folder)["counts"]
    assert found["boxes_read"] == found["boxes_written"] + sum(found["dropped"].values())
    assert found["frames_read"] == found["frames_written"] + sum(found["frames_dropped"].values())
    return found


def notes(folder):
    return [json.loads(line) for line in (folder / "notes.jsonl").read_text().splitlines()]


def tree(folder):
    """Every file under a folder, hidden ones too, with its bytes."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def image_bytes(pixels, kind="png", **options):
    out = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(out, kind, **options)
    return out.getvalue()


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def kitti_row(name, left, top, right, bottom):
    return f"{name} 0.00 0 -1.5 {left} {top} {right} {bottom} 1.5 1.6 3.9 1.0 1.7 20.0 -1.5\n"


def make_kitti(root, frames, size=(40, 100)):
    """A KITTI object set of noise images. `frames` has a list of (name, left, top, right, bottom) for each."""
    for number, rows in enumerate(frames):
        write(root / f"training/image_2/{number:06}.png", image_bytes(noise(*size, seed=number)))
        write(root / f"training/label_2/{number:06}.txt", "".join(kitti_row(*row) for row in rows))
    return root


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def _fields(data):
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        assert tag & 7 == 2
        length, at = _varint(data, at)
        yield tag >> 3, data[at : at + length]
        at += length


def _values(feature):
    for kind, body in _fields(feature):
        runs = [values for _, values in _fields(body)]
        if kind == 1:
            return runs
        packed = b"".join(runs)
        if kind == 2:
            return np.frombuffer(packed, "<f4").tolist()
        numbers, at = [], 0
        while at < len(packed):
            number, at = _varint(packed, at)
            numbers.append(number)
        return numbers
    return []


def examples(data):
    """The Examples in a plain TFRecord file's bytes, as dicts of lists."""
    at = 0
    while at < len(data):
        (length,) = struct.unpack_from("<Q", data, at)
        ((_, features),) = _fields(data[at + 12 : at + 12 + length])
        entries = [dict(_fields(entry)) for _, entry in _fields(features)]
        yield {entry[1].decode(): _values(entry[2]) for entry in entries}
        at += length + 16


def records(folder):
    """A built folder's records, with raw arrays decoded and scalars unwrapped as its schema says."""
    described = manifest(folder)
    found = []
    for shard in described["shards"]:
        for record in examples((folder / shard["name"]).read_bytes()):
            for name, values in record.items():
                field = described["schema"][name]
                if field["stored"] == "bytes" and field["dtype"] != "bytes":
                    record[name] = np.frombuffer(values[0], field["dtype"]).reshape(field["shape"])
                elif not field["shape"]:
                    (record[name],) = values
            found.append(record)
    assert len(found) == described["length"]
    return found


def objects(record):
    """An encoded record's boxes as (class, left, top, right, bottom) in pixels, to a thousandth."""
    sides = {"x": record["image/width"], "y": record["image/height"]}
    edges = [
        [round(v * sides[key[0]], 3) for v in record[f"image/object/bbox/{key}"]]
        for key in ("xmin", "ymin", "xmax", "ymax")
    ]
    return list(zip(map(bytes.decode, record["image/object/class/text"]), *edges, strict=True))
