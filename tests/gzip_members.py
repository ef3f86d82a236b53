"""gzip files whose first member would end close to the 256 KiB at which TensorFlow cuts its reads."""

import gzip
import zlib
from pathlib import Path

import numpy as np
from support import image_bytes, noise

import detrec

PIECE = 256 << 10
NOISE = np.random.default_rng(0).bytes(PIECE)
IMAGE = image_bytes(noise(8, 8))


def first_member_size(data):
    inflater = zlib.decompressobj(wbits=31)
    inflater.decompress(data)
    return len(data) - len(inflater.unused_data)


def write_two(path, size, compression):
    with detrec.TFRecordWriter(path, compression) as writer:
        writer.write(NOISE[:size])
        writer.write(b"last")
    return path


def by_build(folder, size):
    frames = [{"image": image, "boxes": [[1, 1, 5, 5]], "classes": ["a"]} for image in (IMAGE + NOISE[:size], IMAGE)]
    built = detrec.build({"compression": "gzip"}, frames=frames, output=folder / str(size))
    return next(Path(built["folders"][0]["path"]).glob("*.tfrecord"))


def by_repair(folder, size):
    detrec.repair(write_two(folder / "input.tfrecord", size, "GZIP"), path := folder / f"{size}.tfrecord", force=True)
    return path


def by_another_writer(folder, size):
    framed = write_two(folder / "input.tfrecord", size, None).read_bytes()
    path = folder / f"{size}.tfrecord"
    path.write_bytes(gzip.compress(framed[: size + 16], 0) + gzip.compress(framed[size + 16 :]))
    return path


def near_the_boundary(write, folder):
    """Files of two records, each with how far past the boundary its first member ends."""

    def with_overhang(size):
        path = write(folder, size)
        return path, first_member_size(path.read_bytes()) - PIECE

    # Compression adds a little to noise, so the size that ends there is approached from below.
    near = PIECE - 4000
    for margin in (400, 30):
        near -= with_overhang(near)[1] + margin
    return [with_overhang(size) for size in range(near, near + 70)]
