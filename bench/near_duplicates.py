"""`report --near-duplicates` against `verify`, which decodes every picture too, and its growth with the frames.

The frames are random windows of the 50 real COCO pictures, so some of them are near-duplicates.
"""

import multiprocessing
import sys
from pathlib import Path

import cv2
import harness
import numpy as np

sys.path.insert(0, str(harness.ROOT / "build/release/python"))
import detrec

FRAMES, SHARD_FRAMES = harness.scaled(100_000), harness.scaled(50_000)
SETS = [(FRAMES, 160), (FRAMES, 32), (10 * FRAMES, 32)]
ONE_BOX = {
    "image/object/class/label": np.array([1]),
    **{f"image/object/bbox/{axis}min": np.array([0.25], np.float32) for axis in "xy"},
    **{f"image/object/bbox/{axis}max": np.array([0.75], np.float32) for axis in "xy"},
}


def write_shard(folder: Path, number: int, side: int) -> None:
    files = sorted(harness.real_data("data/coco/train2017_50/train2017").glob("*.jpg"))
    pictures = [cv2.imread(str(file)) for file in files]
    places = np.random.default_rng(number).random((SHARD_FRAMES, 2)).tolist()
    with detrec.TFRecordWriter(folder / f"train-{number:05}.tfrecord") as writer:
        for index, (y, x) in enumerate(places):
            picture = pictures[index % len(pictures)]
            top, left = int(y * (picture.shape[0] - side)), int(x * (picture.shape[1] - side))
            file = cv2.imencode(".jpg", picture[top : top + side, left : left + side])[1].tobytes()
            writer.write({"image/encoded": file, **ONE_BOX})


def measure(scratch: Path, frames: int, side: int) -> tuple[harness.Usage, harness.Usage]:
    folder = scratch / "records"
    harness.clear(folder)
    folder.mkdir()
    with multiprocessing.Pool(harness.CORES) as pool:
        pool.starmap(write_shard, [(folder, number, side) for number in range(frames // SHARD_FRAMES)])
    decoding = harness.run_detrec("verify", folder)
    return decoding, harness.run_detrec("report", folder, "-o", scratch / "report.html", "--near-duplicates")


def main(scratch: Path) -> None:
    found = [measure(scratch, frames, side) for frames, side in SETS]
    rows = [
        (f"{frames:,} of {side}x{side}", f"{decoding.seconds:.1f}", f"{report.seconds:.1f}", report.peak_mb)
        for (frames, side), (decoding, report) in zip(SETS, found, strict=True)
    ]
    harness.table(["Frames", "`verify`, s", "`report --near-duplicates`, s", "Its peak MB"], rows)
    (decoding, report), (_, few), (_, many) = found
    harness.verdict(f"against decoding, at {SETS[0][1]} pixels", report.seconds / decoding.seconds, 1.5, at_most=True)
    harness.verdict("time at ten times the frames", many.seconds / few.seconds, 10, at_most=True)


if __name__ == "__main__":
    with harness.scratch_folder() as folder:
        main(folder)
