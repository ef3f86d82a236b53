"""Numbers, categories and text to a model's input, with the names, arguments and results of Keras's layers.

`name` is accepted and not used.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detrec import _native
from detrec._encoder import Encoder, from_handle
from detrec._errors import InvalidArgumentError
from detrec._files import TextLineDataset
from detrec._paths import Path
from detrec._values import to_array

if TYPE_CHECKING:
    from detrec._native import EncoderHandle

__all__ = [
    "CategoryEncoding",
    "Columns",
    "Embedding",
    "Encoder",
    "IntegerLookup",
    "Normalization",
    "StringLookup",
    "TextVectorization",
    "load",
]

Vocabulary = Path | Iterable[Any]


def load(path: Path) -> Encoder:
    """Reads what an encoder of any kind saved."""
    return Encoder.load(path)


def _floats(values: ArrayLike | None) -> NDArray[np.float32] | None:
    return None if values is None else to_array(values, np.dtype(np.float32)).ravel()


def _dense_only(sparse: bool) -> None:
    if sparse:
        raise InvalidArgumentError("results are NumPy arrays, so sparse must be False")


def _utf8_only(encoding: str) -> None:
    if encoding.lower() not in ("utf-8", "utf8"):
        raise InvalidArgumentError("encoders take UTF-8; detrec.csv(encoding=...) converts a table to that")


class Normalization(Encoder):
    """Shifts and scales each feature on `axis`, or all values alike with None, to mean 0 and variance 1.

    With `fill_missing`, NaN is left out of `adapt` and then stands for the mean.
    """

    def __init__(
        self,
        axis: int | Sequence[int] | None = -1,
        mean: ArrayLike | None = None,
        variance: ArrayLike | None = None,
        invert: bool = False,
        *,
        fill_missing: bool = False,
        name: str | None = None,
    ) -> None:
        if isinstance(axis, Sequence):
            if len(axis) > 1:
                raise InvalidArgumentError(f"Normalization keeps one axis or none, not {axis}")
            axis = axis[0] if axis else None
        if mean is not None and variance is not None and 1 in (np.size(mean), np.size(variance)):
            mean, variance = np.broadcast_arrays(mean, variance)
        super().__init__(
            axis=axis, invert=invert, fill_missing=fill_missing, mean=_floats(mean), variance=_floats(variance)
        )

    @property
    def mean(self) -> NDArray[np.float32]:
        return np.asarray(self._learnt("mean"))

    @property
    def variance(self) -> NDArray[np.float32]:
        return np.asarray(self._learnt("variance"))


class _WithVocabulary(Encoder):
    _token_type: np.dtype[Any] = np.dtype(object)

    def __init__(
        self,
        max_tokens: int | None,
        vocabulary: Vocabulary | None,
        idf_weights: ArrayLike | None,
        output_mode: str,
        pad_to_max_tokens: bool,
        sparse: bool,
        **settings: Any,
    ) -> None:
        _dense_only(sparse)
        settings |= {"max_tokens": max_tokens, "output_mode": output_mode, "pad_to_max_tokens": pad_to_max_tokens}
        super().__init__(**settings, vocabulary=self._to_tokens(vocabulary), idf_weights=_floats(idf_weights))

    def _to_tokens(self, vocabulary: Vocabulary | None) -> NDArray[Any] | None:
        if isinstance(vocabulary, str | bytes | os.PathLike):
            vocabulary = TextLineDataset(vocabulary)
        return None if vocabulary is None else to_array(list(vocabulary), self._token_type)

    def set_vocabulary(self, vocabulary: Vocabulary, idf_weights: ArrayLike | None = None) -> None:
        """From tokens, or from a file with one on each line."""
        given = {"vocabulary": self._to_tokens(vocabulary), "idf_weights": _floats(idf_weights), "adapted": None}
        self.__setstate__({key: value for key, value in (self._settings() | given).items() if value is not None})

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """The tokens in the order of their ids, as str or int."""
        settings, tokens = self._settings(), self._learnt("vocabulary").tolist()
        has_mask = "mask_token" in settings or isinstance(self, TextVectorization)
        specials = (has_mask and settings.get("output_mode", b"int") == b"int") + settings.get("num_oov_indices", 1)
        tokens = tokens if include_special_tokens else tokens[specials:]
        return [token.decode(errors="surrogateescape") if isinstance(token, bytes) else token for token in tokens]

    def vocabulary_size(self) -> int:
        """With the mask and OOV tokens."""
        return len(self._learnt("vocabulary"))

    @property
    def idf_weights(self) -> NDArray[np.float32]:
        return np.asarray(self._learnt("idf_weights"))


class StringLookup(_WithVocabulary):
    """Strings to ids, or to one_hot, multi_hot, count or tf_idf rows. `num_oov_indices` is 0 or 1."""

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: str | bytes | None = None,
        oov_token: str | bytes = "[UNK]",
        vocabulary: Vocabulary | None = None,
        idf_weights: ArrayLike | None = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        encoding: str = "utf-8",
        name: str | None = None,
    ) -> None:
        _utf8_only(encoding)
        slots = {"num_oov_indices": num_oov_indices, "mask_token": mask_token, "oov_token": oov_token, "invert": invert}
        super().__init__(max_tokens, vocabulary, idf_weights, output_mode, pad_to_max_tokens, sparse, **slots)


class IntegerLookup(_WithVocabulary):
    """StringLookup for integers."""

    _token_type = np.dtype(np.int64)

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: int | None = None,
        oov_token: int = -1,
        vocabulary: Vocabulary | None = None,
        vocabulary_dtype: str = "int64",
        idf_weights: ArrayLike | None = None,
        invert: bool = False,
        output_mode: str = "int",
        sparse: bool = False,
        pad_to_max_tokens: bool = False,
        name: str | None = None,
    ) -> None:
        if vocabulary_dtype != "int64":
            raise InvalidArgumentError(f"vocabulary_dtype must be 'int64', not {vocabulary_dtype!r}")
        slots = {"num_oov_indices": num_oov_indices, "mask_token": mask_token, "oov_token": oov_token, "invert": invert}
        super().__init__(max_tokens, vocabulary, idf_weights, output_mode, pad_to_max_tokens, sparse, **slots)


class CategoryEncoding(Encoder):
    """Ids below `num_tokens` to one_hot, multi_hot or count rows."""

    def __init__(
        self,
        num_tokens: int | None = None,
        output_mode: str = "multi_hot",
        sparse: bool = False,
        *,
        name: str | None = None,
    ) -> None:
        _dense_only(sparse)
        super().__init__(num_tokens=num_tokens, output_mode=output_mode)


class TextVectorization(_WithVocabulary):
    """Texts to rows of ids, or to multi_hot, count or tf_idf bags of words and n-grams.

    As in Keras, only ASCII letters are lower-cased, unless `lower_unicode` is set.
    """

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: str | None = "lower_and_strip_punctuation",
        split: str | None = "whitespace",
        ngrams: int | Sequence[int] | None = None,
        output_mode: str = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Vocabulary | None = None,
        idf_weights: ArrayLike | None = None,
        sparse: bool = False,
        ragged: bool = False,
        encoding: str = "utf-8",
        name: str | None = None,
        *,
        lower_unicode: bool = False,
    ) -> None:
        _utf8_only(encoding)
        if callable(standardize) or callable(split):
            raise InvalidArgumentError("standardize and split take names; run a function of your own in a map before")
        super().__init__(
            *(max_tokens, vocabulary, idf_weights, output_mode, pad_to_max_tokens, sparse),
            standardize=standardize or "none",
            lower_unicode=lower_unicode,
            split=split or "none",
            ngrams=None if ngrams is None else list(ngrams if isinstance(ngrams, Sequence) else range(1, ngrams + 1)),
            output_sequence_length=output_sequence_length,
            ragged=ragged,
        )


class Embedding(Encoder):
    """Ids to rows of `weights`, a table that was trained elsewhere. The two sizes, if given, must be its shape."""

    def __init__(
        self,
        input_dim: int | None = None,
        output_dim: int | None = None,
        *,
        weights: ArrayLike,
        mask_zero: bool = False,
        name: str | None = None,
    ) -> None:
        table = to_array(weights, np.dtype(np.float32))
        table = table[0] if table.ndim == 3 and len(table) == 1 else table  # Keras also takes a list of one table.
        super().__init__(weights=table, mask_zero=mask_zero)
        if input_dim not in (None, table.shape[0]) or output_dim not in (None, table.shape[1]):
            raise InvalidArgumentError(f"weights has the shape {table.shape}, not ({input_dim}, {output_dim})")

    def get_weights(self) -> list[NDArray[np.float32]]:
        return [self._learnt("weights")]

    def compute_mask(self, inputs: ArrayLike) -> NDArray[np.bool_] | None:
        """With `mask_zero`, where the ids are not padding."""
        return np.not_equal(inputs, 0) if self._settings().get("mask_zero") else None


class Columns(Encoder):
    """A dict of columns, for one row or a batch, to float32 `(X, y)`; without the label, to X alone.

    X has each column's encoding side by side, in the order of `encoders`. None passes numbers on as they are. The label
    stays out of X, and may have an encoder too. `adapt` fits all encoders that need it in one pass.
    """

    def __init__(self, encoders: Mapping[str, Encoder | None], label: str | None = None) -> None:
        self.encoders, self.label = dict(encoders), label
        self._parts: list[object] | None = None
        self._native_encoder()

    def _current_parts(self) -> list[object]:
        return [self.label, *((name, encoder and encoder._native_encoder()) for name, encoder in self.encoders.items())]

    def _native_encoder(self) -> EncoderHandle:
        """Made again whenever one of the encoders has changed."""
        for name, encoder in self.encoders.items():
            if not isinstance(encoder, Encoder | None):
                raise InvalidArgumentError(f"column {name!r} needs an encoder or None, not {encoder!r:.80}")
        if self._parts != (parts := self._current_parts()):
            columns = {name: encoder._settings() if encoder else {} for name, encoder in self.encoders.items()}
            label = {} if self.label is None else {"label": self.label}
            self._handle = _native.new_encoder({"kind": self._kind, **label, "columns": columns})
            self._parts = parts
        return self._handle

    def _become(self, handle: EncoderHandle) -> None:
        settings = _native.encoder_settings(handle)
        old, self.encoders = getattr(self, "encoders", {}), {}
        taught: set[int] = set()
        for name, own in settings["columns"].items():
            # The caller's own objects learn too. Where one serves two columns, the second gets a copy.
            kept = None if id(old.get(name)) in taught else old.get(name)
            if kept:
                taught.add(id(kept))
                kept.__setstate__(own)
            self.encoders[name] = kept or (from_handle(_native.new_encoder(own)) if own else None)
        self.label = settings["label"].decode() if "label" in settings else None
        self._handle, self._parts = handle, self._current_parts()

    def _to_input(self, values: Any) -> object:
        if not hasattr(values, "keys"):
            raise InvalidArgumentError(f"Columns takes a dict of columns, not {values!r:.80}")
        wanted = [*self.encoders, *(() if self.label is None else [self.label])]
        if self.label not in values:
            wanted = [name for name in wanted if name != self.label]
        return {name: values[name] for name in (wanted if all(name in values for name in wanted) else values.keys())}
