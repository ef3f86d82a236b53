"""Our pixels are OpenCV's."""

import cv2
import numpy as np
import pytest
from support import build, image_bytes, make_kitti, noise, real_data, records, write


@pytest.mark.parametrize(("name", "flag"), [("linear", cv2.INTER_LINEAR), ("area", cv2.INTER_AREA)])
def test_resize_is_bit_for_bit(tmp_path, name, flag):
    random = np.random.default_rng(6)
    for case in range(12):
        height, width = (1, 1) if case == 0 else random.integers(2, 130, 2).tolist()
        shapes = [(height * a, width * b) for a, b in [(1, 1), (2, 2), (3, 3), (4, 4), (2, 3), (1, 2), (7, 5)]]
        shapes += [(1, 1), (1, 300), *random.integers(1, 400, (16, 2)).tolist()]
        source = make_kitti(tmp_path / f"data{case}", [[]] * len(shapes))
        images = [noise(*shape, seed=case) for shape in shapes]
        for number, image in enumerate(images):
            write(source / f"training/image_2/{number:06}.png", image_bytes(image, compress_level=0))
        folder = build(
            source, tmp_path / f"out{case}", layout="tensors", size=[height, width], fit="stretch", interpolation=name
        )
        for record, image in zip(records(folder), images, strict=True):
            wanted = cv2.resize(image, (width, height), interpolation=flag)
            np.testing.assert_array_equal(record["image"], wanted, f"{image.shape} to {wanted.shape}")


@pytest.mark.parametrize(
    "pattern", ["images/pngsuite/[!x]*.png", "images/exif_orientation/*.jpg", "coco/train2017_50/train2017/*.jpg"]
)
def test_decoding_is_bit_for_bit(tmp_path, pattern):
    files = sorted(real_data("data").glob(pattern))
    assert len(files) >= 8
    for number, file in enumerate(files):
        write(tmp_path / f"data/image_2/{number:06}{file.suffix}", file.read_bytes())
        write(tmp_path / f"data/label_2/{number:06}.txt", "")
    folder = build(
        tmp_path / "data", tmp_path / "out", layout="tensors", size=[256, 320], fit="stretch", channels="bgr"
    )
    for record, file in zip(records(folder), files, strict=True):
        np.testing.assert_array_equal(record["image"], cv2.resize(cv2.imread(str(file)), (320, 256)), file.name)
