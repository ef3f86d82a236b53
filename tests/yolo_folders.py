"""Writes frames in YOLO's layout, which Ultralytics' own loader needs."""

import json
from collections.abc import Mapping
from pathlib import Path

import detrec


def write_yolo(root: Path, splits: Mapping[str, tuple[Path, Path]], repeats: int = 1) -> Path:
    """`splits` gives, by name, a dataset and the folder that holds its images. Returns the data.yaml."""
    for split, (source, images) in splits.items():
        files = {file.stem: file for file in images.iterdir()}
        frames = detrec.load(source, 1, image=None, size="source", boxes="rel_cxcywh")
        for folder in ("images", "labels"):
            (root / folder / split).mkdir(parents=True)
        for batch in frames:
            file = files[batch["frame_id"][0].decode()]
            objects = zip(batch["labels"][0], batch["boxes"][0].tolist(), strict=True)
            text = "".join(f"{label} {' '.join(map(str, box))}\n" for label, box in objects)
            for repeat in range(repeats):
                (root / "images" / split / f"{repeat}_{file.name}").symlink_to(file)
                (root / "labels" / split / f"{repeat}_{file.stem}.txt").write_text(text)
    paths = {name: f"images/{name if name in splits else 'train'}" for name in ("train", "val")}
    (root / "data.yaml").write_text(json.dumps({"path": str(root), "names": frames.classes} | paths))
    return root / "data.yaml"
