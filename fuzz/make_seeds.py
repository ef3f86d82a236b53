"""Writes the fuzzers' first inputs that are not plain text: make_seeds.py FOLDER. The others are in seeds/."""

import gzip
import io
import json
import shutil
import struct
import sys
import zipfile
import zlib
from pathlib import Path

from PIL import Image

PART = b"\n--\n"


def field(number, body):
    size, length = len(body), b""
    while size >= 0x80:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + body


def feature(values):
    """Whole numbers must be under 128."""
    if isinstance(values[0], bytes):
        return field(1, b"".join(field(1, value) for value in values))
    if isinstance(values[0], float):
        return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
    return field(3, field(1, bytes(values)))


def entry(name, value):
    return field(1, field(1, name.encode()) + field(2, value))


def example(features):
    return field(1, b"".join(entry(name, feature(values)) for name, values in features.items()))


def record(payload):
    def checksum(data):
        crc = 0xFFFFFFFF
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 0xFFFFFFFF
        return struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF)

    length = struct.pack("<Q", len(payload))
    return length + checksum(length) + payload + checksum(payload)


def picture(kind, mode="RGB", **options):
    pixels = Image.frombytes("RGB", (12, 8), bytes(i * i % 251 for i in range(12 * 8 * 3)))
    out = io.BytesIO()
    (pixels.quantize(4) if mode == "P" else pixels.convert(mode)).save(out, kind, **options)
    return out.getvalue()


def exif(order, tag_type=3):
    tags = struct.pack(order + "HHII", 0x100, 4, 1, 12) + struct.pack(order + "HHIHH", 0x112, tag_type, 1, 6, 0)
    return b"Exif\0\0" + (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, 2) + tags


def bitmap(bits, coding, table, pixels):
    info = struct.pack("<IiiHHI20x", 40, 4, 2, 1, bits, coding)
    return b"BM" + struct.pack("<8xI", 54 + len(table)) + info + table + pixels


def example_seeds():
    plain = example({"bytes": [b"a", b""], "a longer name": [0.5, 2.0], "é": [1, 2, 3]})
    yield plain
    yield plain + field(2, entry("steps", field(1, feature([1])) + field(1, feature([b"x"]))))
    yield field(1, entry("loose", field(3, b"\x08\x01\x08\xff\x01")) + entry("f", field(2, b"\x0d\0\0\0\0")))
    yield example({f"{i}": [i] for i in range(70)}) + b"\x23\x08\x01\x24"
    yield example({"many": [1] * 600})


def framing_seeds():
    records = record(b"") + record(b"some bytes") + record(b"ab" * 150)
    for choices in (0, 1, 3, 15):
        yield bytes([choices]) + records + PART + b"0 16\n16 26\r\n42 316\n"
    yield b"\1" + record(bytes(5000)) + records
    yield b"\0" + gzip.compress(records, mtime=0) + gzip.compress(record(bytes(range(40)) * 9), 0, mtime=0)
    yield b"\0" + zlib.compress(records) + zlib.compress(record(bytes(i * i % 7 for i in range(900))))
    yield b"\0\x1f\x8b\x08\x1c\0\0\0\0\0\0\2\0xxname\0note\0" + gzip.compress(records, mtime=0)[10:]


def repair_seeds():
    for middle in (0, 1, 3, 5, 7):
        ends = bytes([middle & 2 | 1, 0]) + example({"a": [1]})
        yield PART.join([ends, bytes([middle, 20]) + example({"a": [b"some bytes"]}), ends])


def without_matches(data, level=1):
    packer = zlib.compressobj(level, strategy=zlib.Z_HUFFMAN_ONLY)
    return packer.compress(data) + packer.flush()


def inflate_seeds():
    for size, level in ((3, 1), (40, 0), (300, 1), (6000, 1), (20000, 1)):
        yield without_matches(bytes((i * i % 251).bit_count() // 2 for i in range(size)), level)


def png_seeds():
    rows = b"".join(bytes([y % 5]) + bytes((x * y * 37 + x) % 256 for x in range(13 * 3)) for y in range(7))
    yield bytes([13, 7, 8, 2, 0, 9]) + rows
    yield bytes([1, 2, 8, 2, 0, 9, 4, 1, 2, 3, 3, 4, 5, 6])
    yield bytes([13, 7, 8, 2, 0, 0]) + zlib.compress(rows)
    yield bytes([13, 7, 8, 2, 0, 0]) + zlib.compress(bytes(byte % 4 for byte in rows))
    yield bytes([13, 7, 8, 2, 0, 0]) + without_matches(bytes(byte % 4 for byte in rows))
    yield bytes([2, 2, 16, 0, 1, 9]) + bytes(11)
    yield picture("PNG", exif=exif("<"), dpi=(72, 72), transparency=(1, 2, 3))
    for mode in ("1", "P", "LA", "RGBA"):
        yield picture("PNG", mode)


def image_seeds():
    for mode in ("L", "RGB", "CMYK"):
        yield picture("JPEG", mode, optimize=True)
    yield picture("JPEG", progressive=True, exif=exif(">"), restart_marker_blocks=1)
    yield picture("WEBP", "RGBA", exif=exif("<"))
    yield picture("WEBP", lossless=True)
    for mode in ("1", "P", "RGB", "RGBA"):
        yield picture("BMP", mode)
    for bits, coding in ((8, 1), (4, 2)):
        yield bitmap(bits, coding, bytes(range(16)), b"\2\1\0\0\0\2\1\0\0\3\1\2\3\0\0\1")
    yield bitmap(16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), bytes(range(16)))
    for mode, compression in (("RGB", "raw"), ("RGBA", "tiff_lzw"), ("P", "packbits"), ("1", "group4")):
        yield picture("TIFF", mode, compression=compression)
    yield picture("TIFF", "CMYK", compression="tiff_adobe_deflate", strip_size=100, exif={0x112: 6})
    yield picture("TIFF", "YCbCr", compression="jpeg")
    yield picture("TIFF", "I;16", big_tiff=True)


def exif_seeds():
    return exif("<"), exif(">"), exif("<", 4)[6:]


def kitti_seeds():
    yield "Car 0 0 0 1 1 6 5 1 1 1 0 0 9 0\r\n".encode("utf-16")


def coco_seeds():
    yield (Path(__file__).parent / "seeds/coco/plain").read_text(encoding="utf-8").encode("utf-16")


def cityscapes_seeds():
    row = b"\0" + struct.pack(">12H", 7, 24, 24, 26001, 26001, 26002, 29000, 33000, 0, 0, 0, 34000)
    yield PART + bytes([12, 8, 16, 0, 0, 9]) + row * 8


def tfrecord_seeds():
    edges = {"xmin": [0.1, 0.5], "ymin": [0.0, 0.2], "xmax": [0.4, 1.1], "ymax": [0.5, 0.9]}
    boxes = {f"image/object/bbox/{edge}": values for edge, values in edges.items()}
    bare = boxes | {"image/encoded": [picture("BMP", "1")], "image/object/class/label": [1, 2]}
    full = bare | {"image/filename": [b"x/a.bmp"], "image/source_id": [b"7"], "image/height": [8], "image/width": [12]}
    full |= {"image/object/class/text": [b"cat", b""], "image/object/area": [9.0, 1.0], "image/object/is_crowd": [0, 1]}
    for padding in range(3):
        yield b"item {id: 1 name: 'cat'} item {id: 2 name: 'dog'}" + b" " * padding + PART + example(full)
    shapes = {"outline/rings": [1, 0], "outline/points": [3], "outline/xy": [1.0, 1.0, 5.0, 1.0, 3.0, 4.0]}
    shapes |= {
        "runs": [b"", b"93d2"],
        "keypoint/x": [0.1, 0.5],
        "keypoint/y": [0.2, 0.9],
        "keypoint/visibility": [1, 2],
    }
    shapes |= {"oriented/xy": [1.0, 1.0, 5.0, 0.0, 6.0, 3.0, 2.0, 4.0] * 2, "attribute/a": [1, 2, 3, 4]}
    for features in shapes, {"mask": [picture("PNG", "1"), picture("PNG")]}:
        yield PART + example(bare | {f"image/object/{key}": values for key, values in features.items()})
    yield PART + example(bare) + PART + example(bare | {"image/encoded": [picture("PNG", "1", exif=exif("<"))]})


def csv_strict_seeds():
    yield b'\x27\x37a,b,c,d\nx,1,2.5,-3e2\r\n"q""\n",,inf,0x1p3\ny,-12345678,.5,123456789.25\nz,+1, 2,nan\n'
    yield b"\x11\x18\xef\xbb\xbf12;2147483648\n-7;007\n\n1;2;3\n"
    yield b"\x00\x00" + gzip.compress(b"a\nb\n", mtime=0)


def csv_table_seeds():
    yield b'\x00id,price,"the name",code\n1,2.5,"a ""b""",007\n2,NA,c,010\n3,-1e3,\xc3\xa9,1\n\n4,0.125,d,2\n'
    yield b"\x04Report of May\n\nsep=;\na;b;\n1,5;1.234,5;\n2,5;7;\n3;8;\n9007199254740993;x;\n"
    yield b'\x00state  2019 2020\n"a b"   1.5\t? \r\n c     2.5  3\n'
    yield b"\x00sep=|\na|a|\n1|2|3\n\x1a"
    yield "\x18a\tb\n1 234,5\t\N{MINUS SIGN}2\n7\t3\n".encode()
    yield b"\x20" + "이름,값\n가,1\n".encode("cp949")
    yield b"\x00" + "a,b\r\n1,2\r\n".encode("utf-16")
    yield b"\x02" + gzip.compress(b"1,2\n3,4\n", mtime=0)


def encoder_seeds():
    numbers = {"kind": "Normalization", "axis": -1, "mean": [2], "variance": [1.5], "fill_missing": True}
    words = {"kind": "StringLookup", "vocabulary": ["b", {"hex": "ff"}], "output_mode": "one_hot", "mask_token": ""}
    ids = {"kind": "IntegerLookup", "vocabulary": [1, 9], "num_oov_indices": 1, "oov_token": -1, "invert": True}
    text = {"kind": "TextVectorization", "vocabulary": ["red", "blue"], "max_tokens": 9}
    for encoder in (
        numbers,
        words,
        ids,
        text | {"output_mode": "tf_idf", "idf_weights": [0.9, 0.5], "pad_to_max_tokens": True},
        text | {"output_sequence_length": 3, "ngrams": [1, 2], "split": "character", "lower_unicode": True},
        text | {"ragged": True, "standardize": "lower"},
        {"kind": "CategoryEncoding", "num_tokens": 2, "output_mode": "count"},
        {"kind": "Embedding", "weights": [[0.1, 0.2], [0.3, 0.4]], "mask_zero": True},
        {"kind": "Columns", "label": "i", "columns": {"f": numbers, "s": words, "i": {}}},
    ):
        yield json.dumps({"format": "detrec.encoder", "version": 1, "encoder": encoder}).encode()


def zip_seeds():
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        for is_wide in (False, True):
            out = io.BytesIO()
            with zipfile.ZipFile(out, "w") as archive:
                for name, text in [("a/", ""), ("a/b.txt", "0 0.5 0.5 0.2 0.2\n" * 9), ("c\\é", "x"), ("./d", "")]:
                    entry = zipfile.ZipInfo(name)
                    entry.compress_type = method
                    with archive.open(entry, "w", force_zip64=is_wide) as member:
                        member.write(text.encode())
            yield out.getvalue()


def task_seeds():
    return (struct.pack("<HB", place, 0x31) for place in range(1800))


if __name__ == "__main__":
    root = Path(sys.argv[1])
    shutil.rmtree(root, ignore_errors=True)
    for function in [value for name, value in globals().items() if name.endswith("_seeds")]:
        folder = root / function.__name__.removesuffix("_seeds")
        folder.mkdir(parents=True)
        for number, seed in enumerate(function()):
            (folder / str(number)).write_bytes(seed)
