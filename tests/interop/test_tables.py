"""The CSV readers against pandas and tf.data, and the encoders against Keras."""

import random

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from support import real_data, write

import detrec
from detrec import encode


@pytest.fixture(scope="module")
def housing():
    return next(iter(detrec.csv(real_data("data/csv/housing.csv")).batch(1 << 20)))


@pytest.fixture(scope="module")
def sentences():
    table = detrec.csv(real_data("data/text") / "*_labelled.txt", names=["text", "label"], quotes=False)
    texts = next(iter(table.batch(1 << 20)))["text"]
    assert len(texts) == 2000
    return texts


def test_csv_equals_pandas(housing):
    frame = pd.read_csv(real_data("data/csv/housing.csv"))
    assert list(housing) == list(frame)
    assert [text.decode() for text in housing["ocean_proximity"]] == frame.pop("ocean_proximity").tolist()
    for name in frame:
        np.testing.assert_array_equal(housing[name], frame[name].to_numpy(), strict=True)


def until_error(dataset, error):
    found = []
    try:
        found.extend(repr(row) for row in dataset.as_numpy_iterator())
    except error:
        found.append("error")
    return found


def test_csv_dataset_equals_tensorflow(tmp_path):
    chance = random.Random(0)
    usual = ["1", "-20", "", " 3 ", '"4"', "NA", "+05"]
    odd = ["1.5", ".5", "5.", "1e3", "1e99", "-Inf", "nan", "0x10", "1f", " ", '"a,""b"', '"x\ny"', 'a"', '"a"b', "1,2"]
    for case in range(200):
        fields = [chance.choices(usual * 4 + odd, k=3) for _ in range(4)]
        text = "".join(",".join(row) + chance.choice(["\n", "\r\n", "\r"]) for row in fields)
        path = str(write(tmp_path / f"{case}.csv", text))
        choice = chance.choice([{}, {}, {"select_cols": [0, 2]}, {"exclude_cols": [1]}])
        defaults = chance.choices(
            [-7, 0.5, "d", np.int64(-1), np.float64(2.5), np.array([], np.float32)], k=3 - len(choice)
        )
        options = {"header": case % 3 == 0, "na_value": "NA", "use_quote_delim": case % 7 > 0} | choice
        # TensorFlow mistakes some plain defaults for dtypes, so it is given tensors.
        tensors = [tf.constant(default) for default in defaults]
        theirs = until_error(tf.data.experimental.CsvDataset(path, tensors, **options), tf.errors.InvalidArgumentError)
        assert until_error(detrec.CsvDataset(path, defaults, **options), detrec.DataError) == theirs, (text, options)


def test_decode_csv_equals_tensorflow():
    lines = real_data("data/csv/housing.csv").read_bytes().splitlines()[1:]
    defaults = [0.0] * 9 + [""]
    (ours,) = detrec.Dataset.from_tensors(lines).decode_csv(defaults)
    for our, their in zip(ours, tf.io.decode_csv(lines, defaults), strict=True):
        np.testing.assert_array_equal(our, their.numpy(), strict=True)


def check_equal(ours, theirs):
    if isinstance(theirs, tf.RaggedTensor):
        assert ours.tolist() == theirs.to_list()
    elif np.asarray(ours).dtype.kind == "f":
        np.testing.assert_allclose(ours, np.asarray(theirs), rtol=1e-5, atol=1e-5, strict=True)
    else:
        np.testing.assert_array_equal(ours, np.asarray(theirs), strict=True)


def compare(kind, arguments, fitted, *inputs):
    ours, theirs = getattr(encode, kind)(**arguments), getattr(keras.layers, kind)(**arguments)
    if fitted is not None:
        ours.adapt(detrec.Dataset.from_tensor_slices(fitted).batch(100))
        theirs.adapt(tf.data.Dataset.from_tensor_slices(fitted).batch(1000) if kind != "Normalization" else fitted)
    if hasattr(ours, "get_vocabulary"):
        assert ours.get_vocabulary() == theirs.get_vocabulary()
        assert ours.vocabulary_size() == theirs.vocabulary_size()
    for values in inputs:
        check_equal(ours(values), theirs(tf.constant(values)))


@pytest.mark.parametrize("arguments", [{}, {"axis": None}, {"invert": True}])
def test_normalization(housing, arguments):
    numbers = np.stack([column for column in housing.values() if column.dtype != object], 1)
    numbers = numbers[~np.isnan(numbers).any(1)]
    compare("Normalization", arguments, numbers, np.abs(numbers) if "invert" in arguments else numbers)


MODES = ["int", "one_hot", "multi_hot", "count", "tf_idf"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "arguments", [{}, {"max_tokens": 4, "masked": True}, {"max_tokens": 60, "pad_to_max_tokens": True}]
)
@pytest.mark.parametrize("kind", ["StringLookup", "IntegerLookup"])
def test_lookups(housing, kind, arguments, mode):
    tokens = housing["ocean_proximity"] if kind == "StringLookup" else housing["housing_median_age"].astype(np.int64)
    arguments = arguments | {"output_mode": mode}
    if arguments.pop("masked", False):
        arguments["mask_token"] = "INLAND" if kind == "StringLookup" else 52
    rows = tokens.reshape(-1, 4)
    compare(kind, arguments, rows[:2000], rows, tokens[:, None], tokens[::50])


def test_given_vocabularies():
    compare("StringLookup", {"vocabulary": ["b", "a"], "invert": True, "mask_token": ""}, None, [0, 1, 2, 3, 9])
    compare("IntegerLookup", {"vocabulary": [-1, 7, 5]}, None, [5, 6, 7], 7)
    weighted = {"vocabulary": ["b", "a"], "idf_weights": [1.0, 2.0], "output_mode": "tf_idf"}
    compare("TextVectorization", weighted, None, ["a a b c"])


@pytest.mark.parametrize("mode", MODES[1:4])
def test_category_encoding(housing, mode):
    ids = housing["housing_median_age"].astype(np.int64)
    compare("CategoryEncoding", {"num_tokens": 53, "output_mode": mode}, None, ids, ids.reshape(-1, 4))


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"max_tokens": 500, "output_sequence_length": 12},
        {"ngrams": 2, "ragged": True},
        {"ngrams": (3, 1), "standardize": "lower", "max_tokens": 900, "output_mode": "count"},
        {"standardize": None, "max_tokens": 900, "output_mode": "multi_hot"},
        {"standardize": "strip_punctuation", "split": "character"},
        {"output_mode": "tf_idf"},
        {"output_mode": "tf_idf", "ngrams": 2, "max_tokens": 700},
        {"output_mode": "tf_idf", "split": "character", "max_tokens": 90, "pad_to_max_tokens": True},
        {"split": None},
    ],
    ids=str,
)
def test_text_vectorization(sentences, arguments):
    compare("TextVectorization", arguments, sentences[::2], sentences, sentences[:9, None], sentences[0])


def test_embedding(sentences):
    words = encode.TextVectorization(max_tokens=300)
    words.adapt(sentences)
    table = np.random.default_rng(0).random((300, 4), np.float32)
    compare("Embedding", {"input_dim": 300, "output_dim": 4, "weights": table}, None, words(sentences))
