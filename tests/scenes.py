"""Pictures with enough in them to be told apart by their looks, and copies that look the same."""

import io

import numpy as np
from PIL import Image, ImageEnhance


def scene(seed, size=(120, 160)):
    blobs = np.random.default_rng(seed).integers(0, 230, (12, 16, 3), np.uint8)
    return Image.fromarray(blobs).resize(size[::-1], Image.Resampling.BICUBIC)


def jpeg(picture, quality=90):
    file = io.BytesIO()
    picture.convert("RGB").save(file, "JPEG", quality=quality)
    return file.getvalue()


COPIES = {
    "recompressed": lambda picture: jpeg(picture, 40),
    "halved": lambda picture: jpeg(picture.resize((picture.width // 2, picture.height // 2))),
    "brightened": lambda picture: jpeg(ImageEnhance.Brightness(picture).enhance(1.1)),
}
