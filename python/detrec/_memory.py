"""The one budget for decoded pictures."""

from detrec import _native
from detrec._arguments import positive_or_default


def image_memory() -> int:
    """The bytes that the decoded pictures of all threads may take together."""
    return _native.image_memory()


def set_image_memory(size: int | None) -> None:
    """Sets that budget for this process, before loads are made and builds start.

    None brings back the default: DETREC_IMAGE_MEMORY from the environment, or else 1/40 of the memory that the process
    may use.
    """
    _native.set_image_memory(positive_or_default("the image memory", size))
