"""Builds a million tiny frames in each layout, and times the way from nothing to the first shuffled batch."""

import io
import os
import subprocess
import sys
from pathlib import Path

import harness
from PIL import Image

FRAMES, BOXES, SIDE = 1_000_000, 4, 8
# ext4 allows a file 65,000 names.
NAMES_PER_FILE = 50_000
LAYOUTS = {
    "encoded": [],
    "tensors": ["--set", "layout=tensors", "--set", f"size=[{SIDE}, {SIDE}]", "--set", f"max_boxes={BOXES}"],
}
FIRST_BATCH = f"""
import sys, time, detrec
start = time.perf_counter()
batches = detrec.load(sys.argv[1], 32, shuffle=True, size=({SIDE}, {SIDE}))
first = next(iter(batches))
print(time.perf_counter() - start)
assert len(batches) == {FRAMES // 32} and first["valid"].all() and (first["num_boxes"] == {BOXES}).all()
"""


def link_frames(root: Path) -> Path:
    """KITTI's layout, which costs the most memory and system calls: two files for each frame."""
    image = io.BytesIO()
    Image.new("RGB", (SIDE, SIDE), "teal").save(image, "png")
    labels = "".join(f"Car 0 0 0 {i} {i} {i + 3} {i + 3} 1 1 1 1 1 1 0\n" for i in range(BOXES))
    for folder, ending, contents in (("image_2", "png", image.getvalue()), ("label_2", "txt", labels.encode())):
        (root / "training" / folder).mkdir(parents=True)
        for first in range(0, FRAMES, NAMES_PER_FILE):
            original = root / "training" / folder / f"{first:07}.{ending}"
            original.write_bytes(contents)
            for number in range(first + 1, first + NAMES_PER_FILE):
                os.link(original, f"{root}/training/{folder}/{number:07}.{ending}")
    return root


def first_batch_seconds(folder: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(harness.COMMAND.parent / "python")}
    return float(subprocess.check_output([sys.executable, "-c", FIRST_BATCH, folder], env=environment))


def main() -> None:
    with harness.scratch_folder() as scratch:
        source = link_frames(scratch / "data")
        print(f"\n{FRAMES:,} frames of {SIDE}x{SIDE} pixels, with {BOXES} boxes each\n")
        print("| Layout | Build, s | Peak MB | To the first shuffled batch, s |\n|---|---|---|---|")
        peaks, waits = [], []
        for layout, flags in LAYOUTS.items():
            harness.clear(scratch / "out")
            usage = harness.run_detrec("build", source, "-o", scratch / "out", *flags)
            peaks.append(usage.peak_mb)
            waits.append(first_batch_seconds(scratch / "out/kitti_training"))
            print(f"| {layout} | {usage.seconds:.1f} | {usage.peak_mb:.0f} | {waits[-1]:.2f} |", flush=True)
    harness.verdict("peak memory", max(peaks), 500, " MB", at_most=True)
    harness.verdict("to the first shuffled batch", 1000 * max(waits), 1000, " ms", at_most=True)


if __name__ == "__main__":
    main()
