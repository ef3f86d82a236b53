"""COCO to YOLO by Datumaro or supervision, in their own environment. Prints the seconds, less the imports."""

import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

Convert = Callable[[Path, Path, bool], None]
ANNOTATIONS = "annotations/instances_train2017.json"


def by_datumaro() -> Convert:
    import datumaro

    logging.disable(logging.WARNING)  # A line for each crowd.

    def convert(source: Path, out: Path, copies: bool) -> None:
        dataset = datumaro.Dataset.import_from(str(source / ANNOTATIONS), "coco_instances")
        dataset.transform("map_subsets", mapping={"train2017": "train"})
        dataset.export(str(out), "yolo", save_media=copies)

    return convert


def by_supervision() -> Convert:
    import supervision

    def convert(source: Path, out: Path, copies: bool) -> None:
        dataset = supervision.DetectionDataset.from_coco(str(source / "images/train2017"), str(source / ANNOTATIONS))
        dataset.as_yolo(str(out / "images") if copies else None, str(out / "labels"), str(out / "data.yaml"))

    return convert


if __name__ == "__main__":
    peer, source, out, pictures = sys.argv[1:]
    convert = {"Datumaro": by_datumaro, "supervision": by_supervision}[peer]()
    start = time.perf_counter()
    convert(Path(source), Path(out), pictures == "copied")
    os.sync()
    print(time.perf_counter() - start)
