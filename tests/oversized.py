"""Input past the limits that is cheap to make, and a cap on the memory of whoever reads it."""

import gzip
import resource
import struct
import zlib

from support import SANITIZED

MOST_BOXES = 100_000
CAP = 512 * 10**6
ENDLESS = 900 * 10**6  # For a sparse file: too much for the cap, but less than any text file may have.
LONG = gzip.compress(b"x" * 2**20) * 900  # As much again, in gzip members.


def capped():
    """A sanitizer reserves terabytes of addresses, so it goes without."""
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


def stretched(path, start, filler):
    """Writes `start`, then a little more than 64 MiB of `filler`, and then a hole."""
    with path.open("wb") as file:
        file.write(start.encode() + filler * (65 * 2**20 // len(filler)))
        file.truncate(ENDLESS)
    return path


def framed_length(size):
    """A record's header."""
    length, crc = struct.pack("<Q", size), 0xFFFFFFFF
    for byte in length:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return length + struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF)


def png_header(height, width):
    chunk = b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk)) + b"\0\0\0\0IDAT"
