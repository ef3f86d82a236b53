"""Images are known by their content, and pass into the encoded layout untouched unless they must change."""

import io
import struct

import numpy as np
import pytest
from PIL import Image
from support import build, counts, image_bytes, kitti_row, noise, objects, real_data, records, refusal, write

TENSORS = {"layout": "tensors", "size": [20, 40], "fit": "stretch"}
PICTURE = Image.fromarray(noise(5, 10)).resize((40, 20), Image.Resampling.BICUBIC)
JPEG = image_bytes(PICTURE, "jpeg")


def make(root, image, name="a.jpg", label=""):
    write(root / "image_2" / name, image)
    write(root / "label_2/a.txt", label)
    return root


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), dtype=int)


KINDS = {
    "jpeg with bytes after its end": (JPEG + b"trailer", "jpeg", True),
    "progressive": (image_bytes(PICTURE, "jpeg", progressive=True), "jpeg", True),
    "grey jpeg": (image_bytes(PICTURE.convert("L"), "jpeg"), "jpeg", True),
    "cmyk": (image_bytes(PICTURE.convert("CMYK"), "jpeg"), "jpeg", True),
    "ycck": (
        image_bytes(PICTURE.convert("CMYK"), "jpeg").replace(b"Adobe\0d\0\0\0\0\0", b"Adobe\0d\0\0\0\0\2"),
        "jpeg",
        True,
    ),
    **{
        f"png {mode}": (image_bytes(PICTURE.convert(mode)), "png", True)
        for mode in ("RGB", "RGBA", "P", "L", "LA", "1")
    },
    **{
        f"bmp {mode}": (image_bytes(PICTURE.convert(mode), "bmp"), "png", False)
        for mode in ("RGB", "RGBA", "P", "L", "1")
    },
    "webp": (image_bytes(PICTURE, "webp"), "png", False),
    "tiff": (image_bytes(PICTURE, "tiff"), "png", False),
    "lossless webp": (image_bytes(PICTURE, "webp", lossless=True), "png", False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_under_a_jpg_name(tmp_path, kind):
    file, stored_as, untouched = KINDS[kind]
    source = make(tmp_path / "data", file)
    (decoded,) = records(build(source, tmp_path / "tensors", **TENSORS))
    assert np.abs(decoded["image"] - pixels(file)).max() <= 1
    (encoded,) = records(build(source, tmp_path / "encoded"))
    assert (encoded["image/format"].decode(), encoded["image/encoded"] == file) == (stored_as, untouched)
    assert np.abs(pixels(encoded["image/encoded"]) - pixels(file)).max() <= 1 and "image/to_source" not in encoded


def bitmap(bits, coding, table, data, height=2):
    info = struct.pack("<IiiHHI20x", 40, 4, height, 1, bits, coding)
    return b"BM" + struct.pack("<III", 0, 0, 54 + len(table)) + info + table + data


@pytest.mark.parametrize(
    "file",
    [
        bitmap(8, 1, b"\0\0\0\0\0\0\xff\0", bytes([0, 3, 1, 0, 1, 0, 0, 0, 0, 2, 2, 0, 2, 1, 0, 1])),
        bitmap(4, 2, b"\0\0\0\0\0\0\xff\0", bytes([4, 0x10, 0, 0, 0, 4, 0x00, 0x11, 0, 1])),
        bitmap(
            16,
            3,
            struct.pack("<III", 0xF800, 0x7E0, 0x1F),
            struct.pack("<8H", *[0xF800 * on for on in (0, 0, 1, 1, 1, 0, 1, 0)]),
            -2,
        ),
    ],
    ids=["runs of 8", "runs of 4", "masks, top down"],
)
def test_bitmaps_that_pillow_does_not_write(tmp_path, file):
    (record,) = records(build(make(tmp_path / "data", file), tmp_path / "out", layout="tensors", size=[2, 4]))
    assert (
        record["image"][..., 0].tolist() == [[0, 0, 255, 255], [255, 0, 255, 0]] and not record["image"][..., 1:].any()
    )


def test_sixteen_bits_keep_their_high_byte(tmp_path):
    samples = np.arange(800, dtype=np.uint16).reshape(20, 40) * 81
    (record,) = records(build(make(tmp_path / "data", image_bytes(samples)), tmp_path / "out", **TENSORS))
    np.testing.assert_array_equal(record["image"], np.dstack([samples >> 8] * 3))


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_covers_its_object_in_every_orientation(tmp_path, kind, orientation):
    upright = np.zeros((20, 40, 3), np.uint8)
    upright[:8, :16] = 255
    turns = Image.Transpose
    undo = [
        None,
        turns.FLIP_LEFT_RIGHT,
        turns.ROTATE_180,
        turns.FLIP_TOP_BOTTOM,
        turns.TRANSPOSE,
        turns.ROTATE_90,
        turns.TRANSVERSE,
        turns.ROTATE_270,
    ]
    stored = Image.fromarray(upright) if orientation == 1 else Image.fromarray(upright).transpose(undo[orientation - 1])
    exif = Image.Exif()
    exif[0x112] = orientation
    quality = {} if kind == "tiff" else {"quality": 95}
    source = make(
        tmp_path / "data", image_bytes(stored, kind, exif=exif, **quality), label=kitti_row("Car", 0, 0, 16, 8)
    )
    (record,) = records(build(source, tmp_path / "upright"))
    assert objects(record) == [("Car", 0, 0, 16, 8)]
    np.testing.assert_array_equal(pixels(record["image/encoded"]) > 127, upright > 127)
    (as_stored,) = records(build(source, tmp_path / "ignored", **{"datasets.kitti.exif": "ignore"}))
    np.testing.assert_array_equal(pixels(as_stored["image/encoded"]) > 127, np.asarray(stored) > 127)
    for file in (record["image/encoded"], as_stored["image/encoded"]):
        assert Image.open(io.BytesIO(file)).getexif().get(0x112, 1) == 1


@pytest.mark.parametrize("layout", [{}, TENSORS])
@pytest.mark.parametrize("kind", ["progressive", "grey jpeg", "png P", "bmp RGB", "webp", "tiff"])
def test_half_an_image_is_a_bad_frame(tmp_path, kind, layout):
    file = KINDS[kind][0]
    said = refusal(make(tmp_path / "data", file[: len(file) * 9 // 10]), tmp_path / "out", **layout)
    assert "a.jpg: broken" in said and said.count("`on_error: skip`") == 1


UNREAD = [
    ("an AVIF", "avif", b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf"),
    ("an AVIF", "avif", b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif"),
    ("a HEIF", "heif", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"),
    ("a GIF", "gif", image_bytes(PICTURE, "gif")),
    ("a JPEG 2000", "jp2", image_bytes(PICTURE, "jpeg2000")),
    ("a JPEG 2000", "j2k", image_bytes(PICTURE, "jpeg2000", no_jp2=True)),
    ("a JPEG XL", "JXL", b"\xff\x0a\x30\x54"),
    ("a Netpbm", "pgm", image_bytes(PICTURE.convert("L"), "ppm")),
    ("a DICOM", "dcm", bytes(128) + b"DICM"),
]


@pytest.mark.parametrize("kind, ending, file", UNREAD, ids=[ending for _, ending, _ in UNREAD])
def test_an_unread_kind_is_named_under_any_name(tmp_path, kind, ending, file):
    for name in ["a.jpg"] + [f"a.{ending}"] * (ending in ("avif", "heif", "gif")):
        said = refusal(make(tmp_path / name, file, name), tmp_path / "out")
        assert f"image_2/{name}: not a PNG" in said and f"but {kind}" in said


@pytest.mark.parametrize("name", ["a.DNG", "a.pgm", "a_depth.pgm", "a.dcm"])
def test_raw_files_and_depth_maps_beside_a_picture_are_no_pictures(tmp_path, name):
    source = make(tmp_path / "data", JPEG)
    next(source.rglob("a.jpg")).with_name(name).write_bytes(b"P5\n")
    assert counts(build(source, tmp_path / "out"))["frames_read"] == 1


def test_a_thumbnails_end_is_not_the_images(tmp_path):
    with_thumbnail = JPEG[:2] + b"\xff\xe1" + struct.pack(">H", len(JPEG) + 2) + JPEG + JPEG[2:]
    assert "cut short" in refusal(make(tmp_path / "data", with_thumbnail[:-20]), tmp_path / "out")
    assert counts(build(make(tmp_path / "data", with_thumbnail), tmp_path / "out"))["frames_written"] == 1


def test_only_decoding_finds_a_hole_in_the_middle(tmp_path):
    source = make(tmp_path / "data", JPEG[:-150] + JPEG[-2:])
    assert counts(build(source, tmp_path / "structure"))["frames_written"] == 1
    assert "a.jpg: broken JPEG" in refusal(source, tmp_path / "decode", check_images="decode")


@pytest.mark.parametrize(("values", "stored_as"), [({}, "JPEG"), ({"image_format": "png"}, "PNG")])
def test_a_resized_image_is_stored_anew_with_its_way_back(tmp_path, values, stored_as):
    source = make(tmp_path / "data", JPEG, label=kitti_row("Car", 4, 2, 20, 10))
    (record,) = records(build(source, tmp_path / "out", size=[20, 20], **values))
    image = Image.open(io.BytesIO(record["image/encoded"]))
    assert (image.format, image.size, record["image/format"].decode()) == (stored_as, (20, 20), stored_as.lower())
    assert (objects(record), record["image/object/area"], record["image/to_source"]) == (
        [("Car", 2, 6, 10, 10)],
        [32],
        [40, 40, -10, 0],
    )


def test_jpeg_quality(tmp_path):
    source = make(tmp_path / "data", JPEG)
    low, high = (
        records(build(source, tmp_path / str(q), size=[16, 32], jpeg_quality=q))[0]["image/encoded"] for q in (10, 100)
    )
    assert len(low) < len(high)


def test_real_jpegs_of_less_usual_kinds(tmp_path):
    for file in real_data("data/images/jpeg_kinds").glob("*.jpg"):
        source = make(tmp_path / file.stem, file.read_bytes())
        if file.name == "testorig12.jpg":
            assert "a 12-bit JPEG" in refusal(source, tmp_path / "out")
            continue
        wanted = pixels((file.parent / file.name.replace("ari", "int")).read_bytes())
        (record,) = records(build(source, tmp_path / f"{file.stem} out", layout="tensors", size=wanted.shape[:2]))
        assert np.abs(record["image"] - wanted).max() <= 1, file.name
