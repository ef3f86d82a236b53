"""JPEGs to Ultralytics' batches for segments and poses, with its default augmentation: detrec against its loader."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np
from load_recipes import BATCH_SIZE, FRAMES, SIDE, WORKERS, in_data_loader

FLIP_IDX = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]
# The labels, detrec's field, the batch's key, and the target.
TASKS = {
    "segment": ("coco/train2017_50/annotations/instances_train2017.json", "instance_map", "masks", 4),
    "pose": ("keypoints/coco_train2017_50/annotations/person_keypoints_train2017.json", "keypoints", "keypoints", 3),
}
FIELD_SHAPES = {"segment": (SIDE // 4, SIDE // 4), "pose": (17, 3)}


def to_row(task: str, annotation: dict[str, Any], size: tuple[int, int]) -> list[float]:
    """A YOLO row holds one ring, so an object's longest stands for it."""
    if task == "segment":
        ring = np.reshape(max(annotation["segmentation"], key=len), (-1, 2)) / size
        return list(ring.clip(0, 1).ravel().tolist())
    x, y, width, height = annotation["bbox"]
    box = np.array([[x + width / 2, y + height / 2], [width, height]]) / size
    return [*box.ravel().tolist(), *(np.reshape(annotation["keypoints"], (-1, 3)) / (*size, 1)).ravel().tolist()]


def write_set(task: str, root: Path) -> None:
    """Of the pictures that have objects, repeated."""
    document = json.loads(harness.real_data("data/" + TASKS[task][0]).read_text())
    classes = {category["id"]: number for number, category in enumerate(document["categories"])}
    objects = defaultdict(list)
    for annotation in document["annotations"]:
        if not annotation["iscrowd"] and annotation.get("num_keypoints", 1):
            objects[annotation["image_id"]].append(annotation)
    images = [image for image in document["images"] if objects[image["id"]]]
    for folder in ("images", "labels"):
        (root / folder / "train").mkdir(parents=True)
    for number in range(FRAMES):
        image = images[number % len(images)]
        real = harness.real_data("data/coco/train2017_50/train2017") / image["file_name"]
        (root / f"images/train/{number}.jpg").symlink_to(real)
        size = image["width"], image["height"]
        rows = [[classes[each["category_id"]], *to_row(task, each, size)] for each in objects[image["id"]]]
        (root / f"labels/train/{number}.txt").write_text(
            "".join(" ".join(f"{x:g}" for x in row) + "\n" for row in rows)
        )
    described = {"path": str(root), "train": "images/train", "val": "images/train", "nc": len(classes)}
    described |= {"kpt_shape": [len(FLIP_IDX), 3], "flip_idx": FLIP_IDX} if task == "pose" else {}
    (root / "data.yaml").write_text(json.dumps(described))


def with_detrec(way: str, task: str, data: Path) -> Any:
    from detrec.torch import Loader

    options: dict[str, Any] = {"augment": "yolo", "shuffle": True, "epochs": None, "drop_remainder": True}
    return Loader(data, BATCH_SIZE, split="train", style="ultralytics", fields=[TASKS[task][1]], **options)


def with_ultralytics(way: str, task: str, data: Path) -> Any:
    from ultralytics.cfg import get_cfg
    from ultralytics.data import build_yolo_dataset
    from ultralytics.data.utils import check_det_dataset

    described = check_det_dataset(data, autodownload=False)
    settings = get_cfg(overrides={"imgsz": SIDE, "task": task})
    frames = build_yolo_dataset(settings, described["train"], BATCH_SIZE, described)
    return in_data_loader(way, frames, frames.collate_fn)


def compete(way: str, scratch: Path) -> None:
    import torch

    torch.set_num_threads(1)
    loader, task = way.split(", ")[:2]
    made = (with_detrec if loader == "detrec" else with_ultralytics)(way, task, scratch / task / "data.yaml")

    def batches() -> Iterator[dict[str, Any]]:
        for batch in made:
            assert batch["img"].shape == (BATCH_SIZE, 3, SIDE, SIDE)
            assert batch[TASKS[task][2]].shape[1:] == FIELD_SHAPES[task]
            yield {"image": batch["img"]}

    contest.report(batches, BATCH_SIZE, seconds=3 * harness.SECONDS)


def main() -> None:
    from offline import confine_ultralytics

    entrants = {}
    with harness.scratch_folder() as scratch:
        confine_ultralytics(scratch)
        for task in TASKS:
            write_set(task, scratch / task)
            entrants[f"detrec, {task}"] = [f"detrec, {task}"]
            entrants[f"ultralytics, {task}"] = [f"ultralytics, {task}, {workers}" for workers in WORKERS]
        results = contest.run(__file__, entrants, scratch)
    rates = {task: [results[f"{loader}, {task}"].rate for loader in ("detrec", "ultralytics")] for task in TASKS}
    harness.table(
        ["In frames/s", "detrec", "Ultralytics, tuned"], [(f"`{task}`", *pair) for task, pair in rates.items()]
    )
    for task, (ours, theirs) in rates.items():
        harness.verdict(task, ours / theirs, TASKS[task][3])


if __name__ == "__main__":
    compete(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
