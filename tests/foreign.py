"""Object Detection API records as other tools write them, faults included."""

import struct

from support import image_bytes, noise, write


def _crc_entry(value):
    for _ in range(8):
        value = value >> 1 ^ 0x82F63B78 * (value & 1)
    return value


_CRC_TABLE = [_crc_entry(byte) for byte in range(256)]


def _masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_TABLE[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _varint(number):
    return bytes([number & 127 | 128]) + _varint(number >> 7) if number > 127 else bytes([number])


def _field(number, body):
    return bytes([number << 3 | 2]) + _varint(len(body)) + body


def _feature(values):
    if all(isinstance(value, str | bytes) for value in values):
        return _field(1, b"".join(_field(1, v.encode() if isinstance(v, str) else v) for v in values))
    if all(isinstance(value, int) for value in values):
        return _field(3, _field(1, b"".join(map(_varint, values))))
    return _field(2, _field(1, struct.pack(f"<{len(values)}f", *values)))


def frame(name, boxes=(), image=0, size=(40, 60)):
    """`boxes` are (text or label, top, left, bottom, right) in 0..1. `image` is a file's bytes, or a seed for noise."""
    features = {
        "image/encoded": [image_bytes(noise(*size, seed=image)) if isinstance(image, int) else image],
        "image/filename": [name + (".png" if isinstance(name, str) else b".png")],
        "image/height": [size[0]],
        "image/width": [size[1]],
    }
    for column, edge in enumerate(("ymin", "xmin", "ymax", "xmax"), 1):
        features[f"image/object/bbox/{edge}"] = [float(box[column]) for box in boxes]
    kinds = [box[0] for box in boxes]
    features["image/object/class/" + ("label" if kinds and isinstance(kinds[0], int) else "text")] = kinds
    return features


def framed(features):
    """One record. Bytes are taken as its payload."""
    payload = features
    if isinstance(features, dict):
        entries = (_field(1, key.encode()) + _field(2, _feature(values)) for key, values in features.items())
        payload = _field(1, b"".join(_field(1, entry) for entry in entries))
    length = struct.pack("<Q", len(payload))
    return length + _masked_crc(length) + payload + _masked_crc(payload)


def write_records(path, frames):
    return write(path, b"".join(map(framed, frames)))


def label_map(names):
    return "".join(f"item {{ id: {number} name: '{name}' }}\n" for number, name in enumerate(names, 1))
