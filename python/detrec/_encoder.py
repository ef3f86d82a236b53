"""What all encoders share. Their state lives in the library, as a dict of settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from detrec import _native
from detrec._dataset import Dataset
from detrec._errors import DataError, InvalidArgumentError
from detrec._paths import Path, to_name
from detrec._values import Ragged, to_array

if TYPE_CHECKING:
    from detrec._native import EncoderHandle

_classes: dict[bytes, type[Encoder]] = {}


class Encoder:
    """Call it on an array, or give it to `Dataset.map`, where it runs without Python."""

    _kind: ClassVar[bytes]

    def __init_subclass__(cls) -> None:
        if cls.__module__ == "detrec.encode" and not cls.__name__.startswith("_"):
            cls._kind = cls.__name__.encode()
            _classes[cls._kind] = cls

    def __init__(self, **settings: Any) -> None:
        self.__setstate__({"kind": self._kind} | {key: value for key, value in settings.items() if value is not None})

    def _native_encoder(self) -> EncoderHandle:
        return self._handle

    def _become(self, handle: EncoderHandle) -> None:
        self._handle = handle

    def _to_input(self, values: Any) -> object:
        return values if isinstance(values, Ragged | Mapping) else to_array(values)

    def _settings(self) -> dict[str, Any]:
        return _native.encoder_settings(self._native_encoder())

    def _learnt(self, name: str) -> Any:
        settings = self._settings()
        if name not in settings:
            raise InvalidArgumentError(f"{type(self).__name__} has no {name} yet; call adapt first")
        return settings[name]

    def __call__(self, inputs: Any) -> Any:
        return _native.apply_encoder(self._native_encoder(), self._to_input(inputs))

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Learns afresh from an array, or from one pass over a dataset or its first `steps` elements.

        A pipeline that maps the encoder already keeps what it had. `batch_size` is accepted and not used.
        """
        dataset = data if isinstance(data, Dataset) else Dataset.from_tensors(self._to_input(data))
        dataset = dataset if steps is None else dataset.take(steps)
        self._become(_native.adapt_encoder(self._native_encoder(), dataset._handle))

    def save(self, path: Path) -> None:
        """Writes JSON that `load` reads."""
        _native.save_encoder(self._native_encoder(), os.fsencode(path))

    @classmethod
    def load(cls, path: Path) -> Self:
        name = to_name(path)
        encoder = from_handle(_native.load_encoder(name))
        if not isinstance(encoder, cls):
            raise DataError(f"{os.fsdecode(name)}: holds a {type(encoder).__name__}, not a {cls.__name__}")
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        return self._settings()

    def __setstate__(self, settings: dict[str, Any]) -> None:
        self._become(_native.new_encoder(settings))


def from_handle(handle: EncoderHandle) -> Encoder:
    encoder = object.__new__(_classes[_native.encoder_settings(handle)["kind"]])
    encoder._become(handle)
    return encoder
