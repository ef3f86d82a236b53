"""Fine-tunes a pretrained DETR on any dataset that detrec reads, and scores it with pycocotools.

    pip install torch transformers timm scipy pycocotools
    detrec sample streets && detrec sample unseen --frames 100 --seed 1
    python examples/finetune_detr.py streets unseen --shortest 192 --longest 640

The model comes from the Hugging Face hub, or from a folder given as --model.
"""

import argparse
import contextlib
import io
from typing import Any

import torch
import transformers
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import detrec
from detrec.torch import Loader


def without_padding(batch: Any) -> Any:
    """Hugging Face's labels are fractions of the padded batch, but DETR learnt fractions of the picture."""
    for mask, labels in zip(batch["pixel_mask"], batch["labels"], strict=True):
        across, down = mask[0].float().mean(), mask[:, 0].float().mean()
        labels["boxes"] = labels["boxes"] / torch.stack([across, down, across, down])
    return batch


def train(model: Any, loader: Loader, steps: int) -> None:
    backbone = [weights for name, weights in model.named_parameters() if "backbone" in name]
    others = [weights for name, weights in model.named_parameters() if "backbone" not in name]
    optimizer = torch.optim.AdamW([{"params": others}, {"params": backbone, "lr": 1e-5}], lr=1e-4, weight_decay=1e-4)
    model.train()
    for step, batch in zip(range(1, steps + 1), loader, strict=False):
        loss = model(**without_padding(batch).to(model.device, non_blocking=True)).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimizer.step()
        if step in (1, steps) or step % 50 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)


def ground_truth(path: str, split: str | None) -> Any:
    """The labels as pycocotools wants them, whatever format they came in."""
    frames = detrec.load(path, 64, split=split, image=None, size="source", boxes="xyxy", crowds="keep")
    objects = []
    for batch in frames:
        found = detrec.coco_results(frames, batch, batch["boxes"], batch["area"], batch["labels"])
        crowds = batch["crowd"].values.tolist()
        objects += [each | {"area": each["score"], "iscrowd": crowd} for each, crowd in zip(found, crowds, strict=True)]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "categories": [{"id": number} for number in frames.class_ids],
        "annotations": [each | {"id": number} for number, each in enumerate(objects, 1)],
    }
    return truth


def predict(model: Any, loader: Loader) -> list[dict[str, Any]]:
    results = []
    model.eval()
    with torch.inference_mode():
        for batch in loader:
            found = model(batch["pixel_values"].to(model.device), batch["pixel_mask"].to(model.device))
            scores, labels = found.logits.softmax(-1)[..., :-1].max(-1)
            results += detrec.coco_results(loader, batch, found.pred_boxes, scores, labels, relative_to="picture")
    return results


def evaluate(truth: Any, results: list[dict[str, Any]]) -> tuple[float, float]:
    truth.dataset["images"] = [{"id": image_id} for image_id in {each["image_id"] for each in results}]
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0], evaluation.stats[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", help="a dataset, a config or built records")
    parser.add_argument("val", help="the same, to score on")
    parser.add_argument("--splits", nargs=2, default=[None, None], help="of those two, where they have several")
    parser.add_argument("--model", default="facebook/detr-resnet-50")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--shortest", type=int, default=800)
    parser.add_argument("--longest", type=int, default=1333)
    parser.add_argument("--output", help="a folder to save the model in")
    given = parser.parse_args()

    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    options: dict[str, Any] = {"style": "huggingface", "size": {"shortest": given.shortest, "longest": given.longest}}
    options["pin_memory"] = device.type == "cuda"
    shuffled: dict[str, Any] = {"augment": {"flip": 0.5}, "shuffle": True, "epochs": None}
    training = Loader(given.train, given.batch_size, split=given.splits[0], **shuffled, **options)
    validation = Loader(given.val, given.batch_size, split=given.splits[1], **options)
    classes = training.batches.classes
    if validation.batches.classes != classes:
        parser.error(f"{given.val} has other classes than {given.train}")

    labels = {"id2label": dict(enumerate(classes)), "label2id": {name: number for number, name in enumerate(classes)}}
    model = transformers.AutoModelForObjectDetection.from_pretrained(
        given.model, ignore_mismatched_sizes=True, **labels
    )
    train(model.to(device), training, given.steps)
    if given.output:
        model.save_pretrained(given.output)
    print(
        "AP {:.3f}, AP50 {:.3f}".format(*evaluate(ground_truth(given.val, given.splits[1]), predict(model, validation)))
    )


if __name__ == "__main__":
    main()
