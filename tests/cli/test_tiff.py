"""TIFF in its many layouts. What cannot be shown rightly is named, and damage never becomes pixels."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from support import build, image_bytes, kitti_row, noise, objects, records, refusal, run, write

PIXELS = noise(20, 40)
PICTURE = Image.fromarray(noise(5, 10)).resize((40, 20), Image.Resampling.BICUBIC)
SUBFILE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, BANDS, ROWS = 254, 256, 257, 258, 259, 262, 277, 278
STRIPS, STRIP_BYTES, TILE_WIDTH, TILE_HEIGHT, TILES, TILE_BYTES = 273, 279, 322, 323, 324, 325
PLANAR, PREDICTOR, PALETTE, EXTRA_BANDS, SAMPLE_FORMAT = 284, 317, 320, 338, 339


def tiff(samples, tags=(), *, tile=0, planes=False, order="<", deflate=False):
    """Layouts that Pillow does not write: strips of 7 rows or tiles, with all tags before the pixels."""
    height, width, bands = samples.shape
    stored = samples.astype(samples.dtype.newbyteorder(order))
    if tile:
        stored = np.pad(stored, [(0, -height % tile), (0, -width % tile), (0, 0)])
    pieces = [
        plane[top : top + (tile or 7), left : left + (tile or width)].tobytes()
        for plane in (np.moveaxis(stored, 2, 0) if planes else [stored])
        for top in range(0, height, tile or 7)
        for left in range(0, width, tile or width)
    ]
    pieces = [zlib.compress(piece) for piece in pieces] if deflate else pieces
    sizes = [len(piece) for piece in pieces]
    offsets = [4096 + sum(sizes[:i]) for i in range(len(sizes))]
    own = {WIDTH: [width], HEIGHT: [height], BITS: [samples.itemsize * 8], BANDS: [bands], PLANAR: [1 + planes]}
    own |= {COMPRESSION: [8 if deflate else 1], PHOTOMETRIC: [2 if bands >= 3 else 1]}
    if tile:
        own |= {TILE_WIDTH: [tile], TILE_HEIGHT: [tile], TILES: offsets, TILE_BYTES: sizes}
    else:
        own |= {ROWS: [7], STRIPS: offsets, STRIP_BYTES: sizes}
    own |= dict(tags)
    directory, lists = struct.pack(order + "H", len(own)), b""
    for tag, values in sorted(own.items()):
        value = values[0] if len(values) == 1 else 512 + len(lists)
        directory += struct.pack(order + "HHII", tag, 4, len(values), value)
        lists += struct.pack(f"{order}{len(values)}I", *values)
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8) + directory
    return (start.ljust(512, b"\0") + lists).ljust(4096, b"\0") + b"".join(pieces)


def make(root, file):
    write(root / "data/image_2/a.tif", file)
    write(root / "data/label_2/a.txt", kitti_row("Car", 4, 2, 20, 10))
    return root / "data"


def stored_pixels(root, file):
    said = run("build", make(root, file), "-o", root / "out").stderr
    assert all(line.startswith("kitti_train: ") for line in said.splitlines())
    (record,) = records(root / "out/kitti_train")
    assert (record["image/format"], objects(record)) == (b"png", [("Car", 4, 2, 20, 10)])
    return np.asarray(Image.open(io.BytesIO(record["image/encoded"])), dtype=int)


@pytest.mark.parametrize(
    "mode, options",
    [
        *[(mode, {}) for mode in ("RGB", "RGBA", "P", "L", "LA", "1", "CMYK")],
        *[("RGB", {"compression": name}) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg")],
        ("YCbCr", {"compression": "jpeg"}),
        ("1", {"compression": "group4"}),
        ("RGB", {"big_tiff": True}),
        ("RGB", {"tiffinfo": {33550: (0.5, 0.5, 0.0), 65000: "a tag that libtiff warns of"}}),
    ],
)
def test_the_pixels_are_pillows(tmp_path, mode, options):
    file = image_bytes(PICTURE.convert(mode), "tiff", **options)
    assert np.abs(stored_pixels(tmp_path, file) - np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))).max() <= 1


@pytest.mark.parametrize("tile", [0, 16, 256])
@pytest.mark.parametrize("planes", [False, True])
@pytest.mark.parametrize("wide", [False, True])
def test_strips_tiles_and_planes_with_alpha_discarded(tmp_path, tile, planes, wide):
    samples = np.dstack([PIXELS, noise(20, 40, 1)[..., :1]])
    samples = samples.astype(np.uint16) * 256 + 200 if wide else samples
    file = tiff(samples, {EXTRA_BANDS: [2]}, tile=tile, planes=planes, order=">" if wide else "<", deflate=not wide)
    np.testing.assert_array_equal(stored_pixels(tmp_path, file), PIXELS)


GREY = PIXELS[..., :1]
RAMPS = [*range(256), *range(255, -1, -1), *[9] * 256]


@pytest.mark.parametrize(
    "file, wanted",
    [
        (tiff(GREY, {PHOTOMETRIC: [0]}), np.dstack([255 - GREY] * 3)),
        (tiff(GREY, {PHOTOMETRIC: [3], PALETTE: RAMPS}), np.dstack([GREY, 255 - GREY, GREY * 0 + 9])),
        (tiff(np.dstack([PIXELS, GREY * 0 + 255]), {PHOTOMETRIC: [5]}, planes=True), PIXELS * 0),
        (tiff(np.full((20, 20, 1), 0x3C, np.uint8), {WIDTH: [40], BITS: [4]}), np.tile([[51], [204]], (20, 20, 3))),
    ],
    ids=["white is zero", "palette of 8 bits", "black ink", "4 bits"],
)
def test_colour_models(tmp_path, file, wanted):
    np.testing.assert_array_equal(stored_pixels(tmp_path, file), wanted)


@pytest.mark.parametrize("rows", [255, 256, 300])
def test_one_large_compressed_strip(tmp_path, rows):
    pixels = noise(rows, 256) // 16
    file = image_bytes(pixels, "tiff", compression="tiff_adobe_deflate", strip_size=1 << 20, tiffinfo={PREDICTOR: 2})
    np.testing.assert_array_equal(stored_pixels(tmp_path, file), pixels)


def test_an_overview_is_no_second_page(tmp_path):
    overview = PICTURE.resize((20, 10))
    overview.encoderinfo = {"tiffinfo": {SUBFILE: 1}}
    file = image_bytes(PIXELS, "tiff", save_all=True, append_images=[overview])
    np.testing.assert_array_equal(stored_pixels(tmp_path, file), PIXELS)


def test_a_dry_run_finds_tags_at_the_end(tmp_path):
    source = make(tmp_path, image_bytes(noise(80, 100), "tiff", compression="tiff_lzw"))
    assert json.loads(run("build", source, "--dry-run", "--json").stdout)["folders"][0]["counts"]["boxes_written"] == 1


def with_hole(compression, filler):
    file = image_bytes(PIXELS, "tiff", compression=compression)
    return file[:300] + filler + file[300 + len(filler) :]


def with_longer_stream():
    file = tiff(PIXELS[:8], {HEIGHT: [6], ROWS: [6]}, deflate=True)
    checksum = struct.pack(">I", zlib.adler32(PIXELS[:7].tobytes()))
    return file.replace(checksum, bytes(4))


REFUSED = {
    "broken TIFF: its compressed data fails its checksum": with_longer_stream(),
    "a TIFF of 32-bit floats": image_bytes(PICTURE.convert("F"), "tiff"),
    "a TIFF of signed samples": tiff(GREY.astype(np.int16), {SAMPLE_FORMAT: [2]}),
    "a TIFF of 32-bit samples": tiff(GREY.astype(np.uint32)),
    "a TIFF of 6 bands": tiff(np.dstack([PIXELS, PIXELS])),
    "a TIFF of 3 bands": tiff(PIXELS, {PHOTOMETRIC: [1]}),
    "a TIFF of 2 bands": tiff(PIXELS[..., :2]),
    "a TIFF in Lab colours": tiff(PIXELS, {PHOTOMETRIC: [8]}),
    "a TIFF in compression 34712": tiff(PIXELS, {COMPRESSION: [34712]}),
    "a TIFF that starts with a preview": tiff(PIXELS, {SUBFILE: [1]}),
    "a TIFF of several pages": image_bytes(PIXELS, "tiff", save_all=True, append_images=[PICTURE]),
    "broken TIFF: it is cut short": tiff(PIXELS)[:-1],
    "broken TIFF: strip 1 is missing": tiff(PIXELS, {STRIP_BYTES: [840, 0, 720]}),
    "broken TIFF: Decoding error": with_hole("tiff_adobe_deflate", bytes(50)),
    "broken TIFF: Corrupt JPEG data": with_hole("jpeg", b"\xff\xd9"),
    "broken TIFF: its tiles of 65536x65536": tiff(PIXELS, {TILE_WIDTH: [65536], TILE_HEIGHT: [65536]}, tile=48),
    "20000x20000 pixels are over the limit": tiff(GREY[:7], {WIDTH: [20000], HEIGHT: [20000], ROWS: [20000]}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause_and_libtiff_says_nothing(tmp_path, message):
    (line,) = refusal(make(tmp_path, REFUSED[message]), tmp_path / "out").splitlines()
    assert f"a.tif: {message}" in line


def test_the_tensors_layout(tmp_path):
    (record,) = records(build(make(tmp_path, tiff(PIXELS)), tmp_path / "out", layout="tensors", size=[20, 40]))
    np.testing.assert_array_equal(record["image"], PIXELS)
