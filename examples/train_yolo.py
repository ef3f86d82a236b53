"""Trains a small three-scale detector on the CPU, and scores it on frames that it has not seen.

    pip install torch pycocotools
    detrec sample streets --frames 1200
    python examples/train_yolo.py streets

The records hold the source's PNGs. `load` decodes, augments and makes the target maps while the model trains.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import Tensor, nn
from torch.nn import functional

import detrec
from detrec.torch import Loader

SIZE, BATCH_SIZE = (160, 512), 8
ANCHORS = [[12, 6], [10, 14], [20, 9], [18, 28], [34, 14], [28, 44], [56, 26], [46, 70], [80, 110]]
AUGMENT = {"flip": 0.5, "scale": (0.85, 1.15), "hsv": (0.01, 0.2, 0.2), "mosaic": 0.2}
MAPS = ["feature_s", "feature_m", "feature_l"]


def layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Detector(nn.Module):  # type: ignore[misc, unused-ignore]
    """Gives [batch, rows, columns, anchors, 5 + classes] for each map: y, x, h and w in 0..1, then logits."""

    anchors: Tensor

    def __init__(self, class_count: int, anchors: NDArray[np.float32]) -> None:
        super().__init__()
        self.register_buffer("anchors", torch.from_numpy(anchors) / torch.tensor(SIZE))
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(3, 24, 4, 4), layer(24, 48, 2), layer(48, 48)),
                nn.Sequential(layer(48, 64, 2), layer(64, 64)),
                nn.Sequential(layer(64, 96, 2), layer(96, 96)),
            ]
        )
        self.up = nn.ModuleList([layer(48 + 64, 48, kernel=1), layer(64 + 96, 64, kernel=1)])
        self.heads = nn.ModuleList(
            nn.Sequential(layer(width, 48), nn.Conv2d(48, anchors.shape[1] * (5 + class_count), 1))
            for width in (48, 64, 96)
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [image := stage(image) for stage in self.down]
        for level in (1, 0):
            coarser = functional.interpolate(features[level + 1], scale_factor=2)
            features[level] = self.up[level](torch.cat([features[level], coarser], 1))
        return [self.decode(head(features[level]), self.anchors[level]) for level, head in enumerate(self.heads)]

    @staticmethod
    def decode(raw: Tensor, anchors: Tensor) -> Tensor:
        raw = raw.permute(0, 2, 3, 1).unflatten(3, (len(anchors), -1))  # type: ignore[no-untyped-call, unused-ignore]
        rows, columns = raw.shape[1:3]
        cells = torch.stack(torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij"), -1)[:, :, None]
        centres = (cells + raw[..., :2].sigmoid() * 2 - 0.5) / torch.tensor([rows, columns])
        objectness = raw[..., 4:5] - 5  # Nearly every slot is empty, so start from that.
        return torch.cat([centres, anchors * raw[..., 2:4].clamp(-4, 4).exp(), objectness, raw[..., 5:]], -1)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """The intersection over union of boxes that start with y, x, h and w."""
    near = torch.maximum(first[..., :2] - first[..., 2:4] / 2, second[..., :2] - second[..., 2:4] / 2)
    far = torch.minimum(first[..., :2] + first[..., 2:4] / 2, second[..., :2] + second[..., 2:4] / 2)
    common = (far - near).clamp(min=0).prod(-1)
    return common / (first[..., 2:4].prod(-1) + second[..., 2:4].prod(-1) - common)


def loss_of(outputs: list[Tensor], batch: dict[str, Any]) -> Tensor:
    total = torch.zeros(())
    for output, name in zip(outputs, MAPS, strict=True):
        target = batch[name]
        taken = target[..., 4] > 0
        found, wanted = output[taken], target[taken]
        total += functional.binary_cross_entropy_with_logits(output[..., 4], target[..., 4], reduction="sum")
        total += functional.cross_entropy(found[:, 5:], wanted[:, 5].long(), reduction="sum")
        total += 3 * ((found[:, :2] - wanted[:, :2]) / wanted[:, 2:4]).abs().sum()
        total += 2 * (found[:, 2:4] / wanted[:, 2:4]).log().abs().sum()
    return total / max(int(batch["num_boxes"].sum()), 1)


def train(folder: Path, steps: int) -> Detector:
    options: dict[str, Any] = {"size": SIZE, "targets": {"anchors": ANCHORS}, "augment": AUGMENT, "threads": 1}
    loader = Loader(folder, BATCH_SIZE, shuffle=True, epochs=None, drop_remainder=True, channels_first=False, **options)
    model = Detector(len(loader.batches.classes), loader.batches.anchors)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, pct_start=0.15)
    for step, batch in zip(range(1, steps + 1), loader, strict=False):
        # A permuted view is PyTorch's channels-last format, in which a CPU convolves fastest.
        loss = loss_of(model(batch["image"].permute(0, 3, 1, 2)), batch)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        if step % 200 == 0 or step in (1, steps):
            print(f"step {step}: loss {loss.item():.2f}", flush=True)
    return model


def detect(slots: Tensor, to_source: Tensor) -> Iterator[dict[str, Any]]:
    """One frame's best boxes in source pixels, less those that a better one of their class overlaps."""
    scores, classes = (slots[:, 4:5].sigmoid() * slots[:, 5:].softmax(-1)).max(-1)
    left = scores.topk(60).indices
    while len(left):
        best, left = left[0], left[1:]
        left = left[(overlap(slots[left], slots[best]) < 0.45) | (classes[left] != classes[best])]
        y, x = (slots[best, :2] * to_source[:2] + to_source[2:]).tolist()
        height, width = (slots[best, 2:4] * to_source[:2]).tolist()
        box = [x - width / 2, y - height / 2, width, height]
        yield {"bbox": box, "category_id": int(classes[best]), "score": float(scores[best])}


def ground_truth(source: Path, frame_ids: list[int], classes: list[str]) -> Any:
    """From the label files themselves, so that the score also tests the way back to the source."""
    objects: list[dict[str, Any]] = []
    for frame_id in frame_ids:
        for row in map(str.split, (source / f"training/label_2/{frame_id:06}.txt").read_text().splitlines()):
            left, top, right, bottom = map(float, row[4:8])
            box = [left, top, right - left, bottom - top]
            objects.append({"id": len(objects) + 1, "image_id": frame_id, "category_id": classes.index(row[0])})
            objects[-1] |= {"bbox": box, "area": box[2] * box[3], "iscrowd": 0}
    truth = COCO()
    categories = [{"id": number} for number in range(len(classes))]
    truth.dataset = {"images": [{"id": n} for n in frame_ids], "annotations": objects, "categories": categories}
    truth.createIndex()
    return truth


def score(model: Detector, folder: Path, source: Path) -> tuple[float, float]:
    """AP and AP50."""
    loader = Loader(folder, BATCH_SIZE, size=SIZE)
    frame_ids: list[int] = []
    found: list[dict[str, Any]] = []
    model.eval()
    for batch in loader:
        with torch.no_grad():
            slots = torch.cat([output.flatten(1, 3) for output in model(batch["image"])], 1)
        for row, frame_id in enumerate(map(int, batch["frame_id"])):
            frame_ids.append(frame_id)
            found += [box | {"image_id": frame_id} for box in detect(slots[row], batch["to_source"][row])]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = ground_truth(source, frame_ids, loader.batches.classes)
        evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0], evaluation.stats[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder that `detrec sample` wrote")
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    start = time.perf_counter()
    splits = {"train": {"from": "training", "frames": ":85%"}, "val": {"from": "training", "frames": "85%:"}}
    with tempfile.TemporaryDirectory() as out:
        detrec.build({"output": out, "datasets": {"streets": {"path": str(arguments.source), "splits": splits}}})
        model = train(Path(out, "streets_train"), arguments.steps)
        average, at_half = score(model, Path(out, "streets_val"), arguments.source)
    print(f"AP50 {at_half:.3f}, AP {average:.3f} on unseen frames, after {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
