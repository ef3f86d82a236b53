"""COCO to YOLO: `detrec export` against Datumaro and supervision, with and without copying the pictures."""

import json
import shutil
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

import build_coco as coco
import harness
import numpy as np

FRAMES = harness.scaled(3000)
MOST_CROWDS = 2  # In one of the real pictures.
OURS, PEERS, WAYS = "`detrec export`", ("Datumaro", "supervision"), ("copied", "not copied")


def export(tool: str, source: Path, out: Path, way: str) -> float:
    harness.clear(out)
    if tool == OURS:
        return harness.run_detrec("export", source, "-o", out, "--to", "yolo", *["--link"] * (way != "copied")).seconds
    command = [harness.ROOT / ".venv/converters/bin/python", harness.ROOT / "bench/export_peers.py"]
    return float(subprocess.check_output([*command, tool, source, out, way]).split()[-1])


def check_same_boxes(ours: Path, theirs: Path) -> None:
    """A peer may keep crowds as boxes, so each of ours must be among theirs."""
    their_files = {file.name: file for file in theirs.rglob("*.txt")}
    files = list(ours.rglob("*.txt"))
    assert len(files) == FRAMES
    for file in files:
        rows, their_rows = (
            np.array(each.read_text().split(), float).reshape(-1, 5) for each in (file, their_files[file.name])
        )
        assert len(rows) >= len(their_rows) - MOST_CROWDS, file
        assert all(np.abs(their_rows - row).max(axis=1).min() < 1e-4 for row in rows), file


def remove_outlines(annotations: Path) -> None:
    """Or supervision would paint and trace them."""
    document = json.loads(annotations.read_bytes())
    for annotation in document["annotations"]:
        annotation["segmentation"] = []
    annotations.write_text(json.dumps(document))


def main(scratch: Path) -> None:
    source = coco.repeat_coco(scratch / "coco", FRAMES)
    remove_outlines(source / coco.ANNOTATIONS)
    # Datumaro looks only there, and takes no links.
    pictures = shutil.copytree(source / "train2017", source / "images/train2017")
    shutil.rmtree(source / "train2017")
    seconds = defaultdict(list)
    for _ in range(harness.ROUNDS):
        for way in WAYS:
            seconds[OURS, way].append(export(OURS, source, scratch / "ours", way))
            for peer in PEERS:
                seconds[peer, way].append(export(peer, source, scratch / "theirs", way))
                check_same_boxes(scratch / "ours", scratch / "theirs")
    rates = {key: FRAMES / statistics.median(times) for key, times in seconds.items()}
    rows = [(tool, *(rates[tool, way] for way in WAYS)) for tool in (OURS, *PEERS)]
    size = harness.bytes_in(pictures.iterdir())
    rows.append(("Limit: writing as many bytes", FRAMES / harness.bare_write(scratch / "ours", size), ""))
    harness.table([f"{FRAMES:,} frames, in frames/s", *(f"Pictures {way}" for way in WAYS)], rows)
    for way in WAYS:
        fastest = max(rates[peer, way] for peer in PEERS)
        harness.verdict(f"against the faster peer, pictures {way}", rates[OURS, way] / fastest, 10)


if __name__ == "__main__":
    with harness.scratch_folder() as folder:
        main(folder)
