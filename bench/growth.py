"""How the CPU time of each job grows with the number of columns or of classes."""

import functools
import io
import itertools
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import harness
import numpy as np
from PIL import Image

sys.path.insert(0, str(harness.ROOT / "build/release/python"))
import detrec
from detrec import encode

COLUMNS, CLASSES = harness.scaled(1_000), harness.scaled(2_000)
ROWS = 20
Jobs = dict[str, Callable[[], object]]


def column_jobs(root: Path, count: int) -> Jobs:
    names = [f"column_{number}" for number in range(count)]
    mixed = [str(name) for name in np.random.default_rng(0).permutation(names)]
    rows = (",".join(["1.5"] * count) + "\n") * ROWS
    (root / "a.csv").write_text(",".join(names) + "\n" + rows)
    (root / "b.csv").write_text(",".join(mixed).upper() + "\n" + rows)
    table = detrec.csv(root / "a.csv")
    plain = encode.Columns(dict.fromkeys(mixed))
    outputs = (f"{root}/out{number}" for number in itertools.count())

    def write(path: str) -> str:
        with detrec.TFRecordWriter(path) as writer:
            for row in range(ROWS):
                writer.write(dict.fromkeys(mixed if row % 2 else names, 1))
        return path

    def adapt() -> None:
        encode.Columns({name: encode.Normalization() for name in mixed}).adapt(table.batch(ROWS))

    folder, file = write(f"{root}/folder/"), write(f"{root}/loose.tfrecord")
    features = {name: detrec.FixedLenFeature([], np.int64) for name in names}
    return {
        "`csv`, two files in other orders": lambda: list(detrec.csv([root / "a.csv", root / "b.csv"]).batch(ROWS)),
        "`csv`, with `dtypes`": lambda: detrec.csv(root / "a.csv", dtypes=dict.fromkeys(mixed, float)),
        "`Columns`, batches": lambda: list(table.batch(2).map(plain)),
        "`Columns.adapt`": adapt,
        "`map` and `batch` of dicts": lambda: list(table.map(lambda row: dict(reversed(row.items()))).batch(4)),
        "`TFRecordWriter`, a folder": lambda: write(f"{next(outputs)}/"),
        "`open`": lambda: list(detrec.open(folder)),
        "`load`, without a sidecar": lambda: list(detrec.load(file, 4)),
        "`parse`": lambda: list(detrec.TFRecordDataset(file).parse(features).batch(4)),
        "`verify` and `info`": lambda: (detrec.verify(folder), detrec.info(folder), detrec.info(file)),
    }


def class_jobs(root: Path, count: int) -> Jobs:
    """Each frame has ten boxes, and each class one."""
    names = [f"class_{number}" for number in np.random.default_rng(0).permutation(count)]
    picture = io.BytesIO()
    Image.new("RGB", (16, 16)).save(picture, "png")
    coco, yolo = root / "coco", root / "yolo"
    for folder in (coco / "train", coco / "annotations", yolo / "images/train", yolo / "labels/train"):
        folder.mkdir(parents=True)
    for frame in range(count // 10):
        for folder in (coco / "train", yolo / "images/train"):
            (folder / f"{frame}.png").write_bytes(picture.getvalue())
        lines = (f"{frame * 10 + box} .5 .5 .25 .25\n" for box in range(10))
        (yolo / f"labels/train/{frame}.txt").write_text("".join(lines))
    labels = {
        "images": [{"id": frame, "file_name": f"{frame}.png"} for frame in range(count // 10)],
        "annotations": [{"image_id": box // 10, "category_id": box + 1, "bbox": [1, 1, 9, 9]} for box in range(count)],
        "categories": [{"id": number + 1, "name": name} for number, name in enumerate(names)],
    }
    (coco / "annotations/instances_train.json").write_text(json.dumps(labels))
    listed = "".join(f"  {number}: {name}\n" for number, name in enumerate(names))
    (yolo / "data.yaml").write_text(f"train: images/train\nnames:\n{listed}")
    renaming = {"path": str(coco), "use": names, "rename": {name: f"{name}_new" for name in names}}
    config = {"datasets": {"set": renaming}, "classes": [f"{name}_new" for name in sorted(names)], "ids": "source"}
    build = functools.partial(detrec.build, force=True, threads=1)
    folder = build(coco, output=root / "built")["folders"][0]["path"]
    return {
        "`build`, COCO": lambda: build(coco, output=root / "out"),
        "`build`, YOLO": lambda: build(yolo, output=root / "out"),
        "`build`, with `use`, `rename` and `classes`": lambda: build(config, output=root / "out"),
        "`build`, of records": lambda: build(folder, output=root / "out"),
        "`build`, current": lambda: detrec.build(coco, output=root / "built", threads=1),
        "`load` of frames": lambda: list(detrec.load(folder, 8, size=(8, 8), threads=1)),
        "`verify` and `info` of frames": lambda: (detrec.verify(folder, threads=1), detrec.info(folder)),
        "`report`": lambda: detrec.report(folder, root / "report.html"),
    }


def cpu_seconds(*jobs: Callable[[], object]) -> list[float]:
    """The least for each. They take turns, since the machine's speed drifts."""

    def once(job: Callable[[], object]) -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    rounds = [[once(job) for job in jobs] for _ in range(2 * harness.ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    warnings.simplefilter("ignore")
    for what, make_jobs, least in (("columns", column_jobs, COLUMNS), ("classes", class_jobs, CLASSES)):
        with harness.scratch_folder() as small, harness.scratch_folder() as large:
            few_jobs, many_jobs = make_jobs(small, least), make_jobs(large, 10 * least)
            times = {name: cpu_seconds(job, many_jobs[name]) for name, job in few_jobs.items()}
        rows = [
            (name, f"{few * 1e3:.1f}", f"{many * 1e3:.1f}", f"{many / few:.1f}") for name, (few, many) in times.items()
        ]
        harness.table(["Job", f"CPU ms, {least:,} {what}", f"{10 * least:,}", "Ratio"], rows)
        harness.verdict(
            f"ten times the {what}, at worst", max(many / few for few, many in times.values()), 15, at_most=True
        )


if __name__ == "__main__":
    main()
