"""The data layer for training object detectors: datasets, augmented batches, TFRecords and tf.data-style pipelines."""

from detrec import _native, encode
from detrec._batch import Batch
from detrec._build import build, export
from detrec._checks import index, info, repair, verify
from detrec._credentials import set_credentials
from detrec._dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from detrec._errors import (
    AccessDeniedError,
    CancelledError,
    ConflictError,
    DataError,
    DataLossError,
    Error,
    FileChangedError,
    FileError,
    InvalidArgumentError,
    MissingObjectError,
    NotFoundError,
    OutOfMemoryError,
    OutOfRangeError,
    ServerError,
    UnknownLengthError,
)
from detrec._explore import anchors, report, show
from detrec._features import FixedLenFeature, FixedLenSequenceFeature, RawFeature, VarLenFeature
from detrec._files import TextLineDataset, TFRecordDataset
from detrec._iterator import Iterator
from detrec._load import Batches, Records, load, open
from detrec._memory import image_memory, set_image_memory
from detrec._results import coco_results
from detrec._seed import set_seed
from detrec._tables import CsvDataset, Table, csv, split
from detrec._values import Ragged, TensorSpec
from detrec._writer import TFRecordWriter

__version__ = _native.version

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "AccessDeniedError",
    "Batch",
    "Batches",
    "CancelledError",
    "ConflictError",
    "CsvDataset",
    "DataError",
    "DataLossError",
    "Dataset",
    "Error",
    "FileChangedError",
    "FileError",
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "InvalidArgumentError",
    "Iterator",
    "MissingObjectError",
    "NotFoundError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "Ragged",
    "RawFeature",
    "Records",
    "ServerError",
    "TFRecordDataset",
    "TFRecordWriter",
    "Table",
    "TensorSpec",
    "TextLineDataset",
    "UnknownLengthError",
    "VarLenFeature",
    "anchors",
    "build",
    "coco_results",
    "csv",
    "encode",
    "export",
    "image_memory",
    "index",
    "info",
    "load",
    "open",
    "repair",
    "report",
    "set_credentials",
    "set_image_memory",
    "set_seed",
    "show",
    "split",
    "verify",
]
