"""JPEGs to augmented uint8 batches of 640x640: detrec's recipes against Ultralytics, torchvision and DALI.

All read the image files themselves. tests/training/test_recipe_statistics.py checks that the recipes agree,
but for DALI's.
"""

import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contest
import harness
import numpy as np

sys.path.insert(0, str(harness.ROOT / "tests"))

FRAMES, BATCH_SIZE, SIDE, FILL = harness.scaled(2000), 16, 640, [123, 117, 104]
PICTURES, LARGE_PICTURES, LARGE_SIZE = 50, 10, (4000, 3000)
WARP = {"degrees": 10, "shear": 2, "mixup": 0.15}
WORKERS = [f"{count} workers{malloc}" for count in (harness.CORES, 2 * harness.CORES) for malloc in ("", ", malloc")]
LIMIT = "Limit: one decode and one resize, from memory"
# A title, the words that choose the work, and the target.
YOLO_CASES = [
    ("Defaults", "yolo", 3),
    ("`degrees=10, shear=2, mixup=0.15`", "yolo, warp", 2.5),
    ("Both caching in memory", "yolo, cache", 4),
    ("12-megapixel JPEGs", "yolo, large", 2),
]
SSD_PEERS = {
    "torchvision's v2 transforms in a DataLoader, tuned": ([f"torchvision, {workers}" for workers in WORKERS], 3),
    "DALI on the CPU, tuned": (["DALI, slice", "DALI, slice, static, malloc", "DALI, affine, static, malloc"], 1.5),
}


def data_of(way: str, scratch: Path) -> Path:
    return scratch / ("large" if "large" in way else "yolo") / "data.yaml"


def with_detrec(way: str, scratch: Path) -> Iterator[Any]:
    import detrec

    augment = "ssd" if "ssd" in way else {"recipe": "yolo"} | (WARP if "warp" in way else {})
    options: dict[str, Any] = {"size": (SIDE, SIDE), "image": "uint8", "channels_first": True, "boxes": "rel_cxcywh"}
    options |= {"shuffle": True, "epochs": None, "cache": 4 << 30 if "cache" in way else None}
    batches = iter(detrec.load(data_of(way, scratch), BATCH_SIZE, split="train", augment=augment, **options))
    for _ in range(FRAMES // BATCH_SIZE if "cache" in way else 0):
        next(batches)
    return (batch["image"] for batch in batches if len(batch["image"]) == BATCH_SIZE)


def in_data_loader(way: str, frames: Any, collate: Any) -> Any:
    import torch

    torch.set_num_threads(1)
    sampler = torch.utils.data.RandomSampler(frames, num_samples=100 * len(frames))
    workers = int(way.split(" workers")[0].split()[-1])
    return torch.utils.data.DataLoader(frames, BATCH_SIZE, sampler=sampler, num_workers=workers, collate_fn=collate)


def with_ultralytics(way: str, scratch: Path) -> Iterator[Any]:
    """Its own loader is this DataLoader, with no more workers than cores."""
    from ultralytics.cfg import get_cfg
    from ultralytics.data import build_yolo_dataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(data_of(way, scratch), autodownload=False)
    changes = {"imgsz": SIDE, "cache": "cache" in way and "ram"} | (WARP if "warp" in way else {})
    frames = build_yolo_dataset(get_cfg(overrides=changes), data["train"], BATCH_SIZE, data)
    return (batch["img"] for batch in in_data_loader(way, frames, frames.collate_fn))


class TorchvisionFrames:
    """The labels are in memory already."""

    def __init__(self, scratch: Path) -> None:
        from torchvision import tv_tensors
        from torchvision.transforms import v2

        self.frames = json.loads((scratch / "frames.json").read_text())
        zoom_out = v2.RandomZoomOut(fill={tv_tensors.Image: FILL, "others": 0})
        steps = [v2.RandomPhotometricDistort(), zoom_out, v2.RandomIoUCrop(), v2.Resize((SIDE, SIDE))]
        self.transform = v2.Compose([*steps, v2.RandomHorizontalFlip(), v2.SanitizeBoundingBoxes()])

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Any:
        import torch
        import torchvision
        from torchvision import tv_tensors

        path, objects = self.frames[index]
        image, rows = tv_tensors.Image(torchvision.io.decode_image(path, "RGB")), torch.tensor(objects).reshape(-1, 5)
        boxes = tv_tensors.BoundingBoxes(rows[:, :4], format="XYXY", canvas_size=image.shape[1:])
        return self.transform(image, {"boxes": boxes, "labels": rows[:, 4].long()})


def with_torchvision(way: str, scratch: Path) -> Iterator[Any]:
    import torch

    def collate(frames: list[Any]) -> Any:
        return torch.utils.data.default_collate([image for image, _ in frames]), [target for _, target in frames]

    return (images for images, _ in in_data_loader(way, TorchvisionFrames(scratch), collate))


def with_dali(way: str, scratch: Path) -> Iterator[Any]:
    """It is spared the shuffling of channels, and changes the colours in one pass."""
    from nvidia.dali import Pipeline, fn, types

    def sometimes(low: float, high: float, neutral: float) -> Any:
        return neutral + (fn.random.uniform(range=(low, high)) - neutral) * fn.random.coin_flip()

    with Pipeline(BATCH_SIZE, harness.CORES, device_id=None, exec_dynamic="static" not in way) as pipeline:
        files = {
            "file_root": f"{scratch}/coco/train2017",
            "annotations_file": f"{scratch}/coco/annotations/instances_train2017.json",
        }
        encoded, boxes, labels = fn.readers.coco(
            **files, ltrb=True, ratio=True, include_iscrowd=False, shuffle_after_epoch=True
        )
        image = fn.color_twist(
            fn.decoders.image(encoded),
            brightness=sometimes(0.875, 1.125, 1),
            contrast=sometimes(0.5, 1.5, 1),
            saturation=sometimes(0.5, 1.5, 1),
            hue=sometimes(-18, 18, 0),
        )
        zoom = sometimes(1, 4, 1)
        margin = fn.random.uniform(range=(0, 1), shape=[2]) * (zoom - 1)
        rules = {
            "thresholds": [0, 0.1, 0.3, 0.5, 0.7, 0.9],
            "scaling": [0.3, 1],
            "aspect_ratio": [0.5, 2],
            "num_attempts": 40,
        }
        zoomed = (boxes + fn.cat(margin, margin)) / zoom
        corner, sides, boxes, labels = fn.random_bbox_crop(
            zoomed, labels, **rules, all_boxes_above_threshold=False, bbox_layout="xyXY"
        )
        corner, sides, flips = corner * zoom - margin, sides * zoom, fn.random.coin_flip()
        if "slice" in way:
            image = fn.slice(image, corner, sides, out_of_bounds_policy="pad", fill_values=FILL)
            image = fn.resize(image, size=[SIDE, SIDE], interp_type=types.INTERP_TRIANGULAR)
        else:
            size = fn.cast(fn.peek_image_shape(encoded), dtype=types.FLOAT)
            size = fn.stack(size[1], size[0])
            back = fn.transforms.translation(fn.transforms.scale(scale=sides * size / SIDE), offset=corner * size)
            image = fn.warp_affine(image, back, size=[SIDE, SIDE], fill_value=FILL[1])
        image = fn.crop_mirror_normalize(image, mirror=flips, dtype=types.UINT8)
        pipeline.set_outputs(image, fn.bb_flip(boxes, horizontal=flips, ltrb=True), labels)
    while True:
        yield np.asarray(pipeline.run()[0].as_tensor())


LOADERS = {
    "detrec": (with_detrec, "detrec"),
    "ultralytics": (with_ultralytics, "ultralytics"),
    "torchvision": (with_torchvision, "torchvision"),
    "DALI": (with_dali, "nvidia.dali"),
}


def compete(way: str, scratch: Path) -> None:
    if way == "limit":
        images = harness.real_data("data/coco/train2017_50/train2017").glob("*.jpg")
        contest.finish(contest.Result(harness.bare_loop("resize", SIDE, *images, seconds=2 * harness.SECONDS)))
    load, module = LOADERS[way.split(",")[0]]
    importlib.import_module(module)

    def batches() -> Iterator[dict[str, Any]]:
        for images in load(way, scratch):
            assert tuple(images.shape) == (BATCH_SIZE, 3, SIDE, SIDE) and "uint8" in str(images.dtype)
            yield {"image": images}

    # A DataLoader's batches come in bursts, so it takes many to get a rate.
    contest.report(batches, BATCH_SIZE, seconds=harness.SECONDS * (8 if "large" in way else 3))


def enlarge(source: Path, root: Path) -> None:
    """Photographs of 12 megapixels, with a sensor's noise, in YOLO's layout."""
    from PIL import Image

    random = np.random.default_rng(0)
    for folder in ("images", "labels"):
        (root / folder / "train").mkdir(parents=True)
    for number, file in enumerate(sorted(source.glob("images/train/0_*"))[:LARGE_PICTURES]):
        pixels = np.array(Image.open(file).convert("RGB").resize(LARGE_SIZE))
        noisy = pixels + random.normal(0, 3, (*pixels.shape[:2], 1)).astype(np.float32)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(large := root / f"{number}.jpeg", quality=90)
        for repeat in range(FRAMES // LARGE_PICTURES):
            (root / f"images/train/{repeat}_{number}.jpg").symlink_to(large)
            (root / f"labels/train/{repeat}_{number}.txt").symlink_to(source / f"labels/train/{file.stem}.txt")
    (root / "data.yaml").write_text(json.dumps(json.loads((source / "data.yaml").read_text()) | {"path": str(root)}))


def prepare(scratch: Path) -> None:
    from build_coco import list_frames, repeat_coco
    from offline import confine_ultralytics
    from yolo_folders import write_yolo

    confine_ultralytics(scratch)
    real = harness.real_data("data/coco/train2017_50")
    write_yolo(scratch / "yolo", {"train": (real, real / "train2017")}, FRAMES // PICTURES)
    enlarge(scratch / "yolo", scratch / "large")
    frames = [
        (path, [(x, y, x + w, y + h, label) for (x, y, w, h), _, label, _, crowd in boxes if not crowd])
        for path, _, boxes in list_frames(repeat_coco(scratch / "coco", FRAMES))
    ]
    (scratch / "frames.json").write_text(json.dumps(frames))


def main() -> None:
    entrants = {LIMIT: ["limit"], "detrec, ssd": ["detrec, ssd"]} | {
        name: ways for name, (ways, _) in SSD_PEERS.items()
    }
    for _, case, _ in YOLO_CASES:
        entrants[f"detrec, {case}"] = [f"detrec, {case}"]
        entrants[f"ultralytics, {case}"] = [f"ultralytics, {case}, {workers}" for workers in WORKERS]
    with harness.scratch_folder() as scratch:
        prepare(scratch)
        results = contest.run(__file__, entrants, scratch)

    pairs = [
        (title, results[f"detrec, {case}"], results[f"ultralytics, {case}"], target)
        for title, case, target in YOLO_CASES
    ]
    rows = [(title, ours.rate, theirs.rate, ours.peak_mb) for title, ours, theirs, _ in pairs]
    harness.table(
        ["`yolo`, in frames/s", "detrec", "Ultralytics, tuned", "detrec's peak MB"],
        [*rows, (LIMIT, results[LIMIT].rate, "", "")],
    )
    for title, ours, theirs, target in pairs:
        harness.verdict(title, ours.rate / theirs.rate, target)
    harness.verdict("of the limit", 100 * results["detrec, yolo"].rate / results[LIMIT].rate, 80, "%")
    harness.verdict("memory with the defaults", results["detrec, yolo"].peak_mb, 400, " MB", at_most=True)

    contest.show(
        ["`ssd`", "Frames/s"], {"detrec": results["detrec, ssd"]} | {name: results[name] for name in SSD_PEERS}
    )
    for name, (_, target) in SSD_PEERS.items():
        harness.verdict(f"against {name.split()[0]}", results["detrec, ssd"].rate / results[name].rate, target)


if __name__ == "__main__":
    compete(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
