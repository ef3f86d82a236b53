import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import write

import detrec
from detrec import encode

FIXTURE = Path(__file__).parent.parent / "fixtures/encoder_v1.json"
TABLE = {
    "size": np.array([1.0, np.nan, 3.0]),
    "town": np.array([b"b", b"\xff", b"b"], object),
    "note": np.array(["Red red!", "blue", ""], object),
    "floor": np.array([7, 7, 9]),
    "kind": np.array([0, 1, 0]),
    "shop": np.array([1, 0, 1]),
    "plain": np.array([5, 6, 7]),
    "answer": np.array(["no", "yes", "no"], object),
}
WEIGHT = math.log(2.5)
X = [
    [-1, 0, 1, 0, 0, 2 * WEIGHT, 0, 1, 1, 0, 0.3, 0.4, 5],
    [0, 0, 0, 1, 0, 0, WEIGHT, 1, 0, 1, 0.1, 0.2, 6],
    [1, 0, 1, 0, 0, 0, 0, 2, 1, 0, 0.3, 0.4, 7],
]


def every_kind():
    encoders = {
        "size": encode.Normalization(fill_missing=True),
        "town": encode.StringLookup(output_mode="one_hot"),
        "note": encode.TextVectorization(output_mode="tf_idf"),
        "floor": encode.IntegerLookup(),
        "kind": encode.CategoryEncoding(2, "one_hot"),
        "shop": encode.Embedding(weights=[[0.1, 0.2], [0.3, 0.4]]),
        "plain": None,
        "answer": encode.StringLookup(vocabulary=["no", "yes"], num_oov_indices=0),
    }
    return encode.Columns(encoders, label="answer")


def adapted(encoder, data):
    encoder.adapt(data)
    return encoder


def check_table(result):
    features, labels = result
    assert features.dtype == labels.dtype == np.float32 and labels.tolist() == [0, 1, 0]
    np.testing.assert_allclose(features, X, atol=1e-6)


@pytest.mark.parametrize("batch_size", [None, 2])
def test_columns_learn_in_one_pass_from_rows_or_batches(batch_size):
    passes = []
    rows = detrec.Dataset.from_tensor_slices(TABLE)
    watched = rows.map(lambda row: passes.append(1) or row)
    columns = every_kind()
    size = columns.encoders["size"]
    columns.adapt(watched.batch(batch_size) if batch_size else watched)
    assert len(passes) == 3 and size.mean.tolist() == [2] and size.variance.tolist() == [1]
    check_table(columns(TABLE))
    check_table(next(iter(rows.map(columns, 2).batch(3))))
    check_table(next(iter(rows.batch(3).map(columns))))


def test_columns_encode_rows_that_lack_the_label():
    columns = adapted(every_kind(), TABLE)
    unlabelled = {name: values for name, values in TABLE.items() if name != "answer"}
    np.testing.assert_allclose(columns(unlabelled), X, atol=1e-6)
    np.testing.assert_allclose(list(detrec.Dataset.from_tensor_slices(unlabelled).map(columns)), X, atol=1e-6)
    with pytest.raises(detrec.Error, match="size"):
        columns({name: values for name, values in TABLE.items() if name != "size"})


def test_map_does_not_call_python(monkeypatch):
    monkeypatch.setattr(encode.Encoder, "__call__", None)
    assert list(detrec.Dataset.range(3).map(encode.IntegerLookup(vocabulary=[2, 1]))) == [0, 2, 1]


def test_saving_loading_and_pickling(tmp_path):
    columns = adapted(every_kind(), TABLE)
    columns.save(tmp_path / "e.json")
    assert (tmp_path / "e.json").read_text() == FIXTURE.read_text()
    check_table(encode.load(FIXTURE)(TABLE))
    check_table(pickle.loads(pickle.dumps(columns))(TABLE))
    check_table(adapted(pickle.loads(pickle.dumps(every_kind())), TABLE)(TABLE))
    lookup = encode.StringLookup(vocabulary=[b"a\0b", 'q"\n', "", "😀"])
    lookup.save(tmp_path / "e.json")
    assert encode.StringLookup.load(tmp_path / "e.json").get_vocabulary() == ["[UNK]", "a\0b", 'q"\n', "", "😀"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2"),
        ("detrec.encoder", "other", "not an encoder"),
        ("IntegerLookup", "IntegerLokup", "did you mean 'IntegerLookup'"),
        ('"variance": [1]', '"variance": [1, 1]', "of one length"),
        ("[0.3, 0.4]", "[0.3]", "expected 2 values"),
        ('"ff"', '"f"', "hexadecimal"),
        ('"label"', '"lable"', "unknown setting"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(detrec.DataError, match=rf"e\.json.*{message}"):
        encode.load(write(tmp_path / "e.json", FIXTURE.read_text().replace(old, new)))


def test_columns_follow_their_encoders():
    shared = encode.Normalization()
    columns = adapted(encode.Columns({"a": shared, "b": shared}), {"a": [0, 2], "b": [10, 30]})
    assert columns({"a": 2, "b": 10}).tolist() == [1, -1]
    shared.adapt([[2], [4]])
    assert columns({"a": 2, "b": 10}).tolist() == [-1, -1]


def test_normalization():
    layer = adapted(encode.Normalization(), [[1, 5], [3, 5]])
    assert layer([[3, 5], [2, 6]]).tolist() == [[1, 0], [0, 1e7]]
    assert adapted(encode.Normalization(axis=0, invert=True), [[1, 3], [0, 4]])([[1], [1]]).tolist() == [[3], [4]]
    assert np.isnan(adapted(encode.Normalization(axis=None), [1, np.nan]).mean).all()
    assert adapted(encode.Normalization(axis=None), 1e7 + np.arange(5)).variance.tolist() == [2]


def test_vocabularies(tmp_path):
    lookup = adapted(encode.StringLookup(), ["a", "B", "", "aa", "é", "b", "z", "z", "[UNK]"])
    assert lookup.get_vocabulary(False) == ["z", "é", "b", "aa", "a", "B", ""]
    lookup.set_vocabulary(write(tmp_path / "words", "\ufeffx\r\ny\r\n"))
    assert lookup(["y", "z"]).tolist() == [2, 0]
    numbers = adapted(encode.IntegerLookup(max_tokens=4, mask_token=0), [-5, 256, 3, 0, 0])
    assert numbers.get_vocabulary() == [0, -1, 256, 3]
    assert encode.IntegerLookup(vocabulary=[8], invert=True)([1, 0, 5]).tolist() == [8, -1, -1]


def test_text():
    texts = ["Don't x-ray\tÉTÉ", "été Ⱥ"]
    assert adapted(encode.TextVectorization(), texts).get_vocabulary(False) == ["Ⱥ", "été", "ÉtÉ", "xray", "dont"]
    words = adapted(encode.TextVectorization(lower_unicode=True, ragged=True), texts)
    assert words.get_vocabulary() == ["", "[UNK]", "été", "ⱥ", "xray", "dont"]
    assert words(texts).tolist() == [[5, 4, 2], [2, 3]]
    (batch,) = detrec.Dataset.from_tensor_slices(texts).map(words).batch(2).map(encode.Embedding(weights=np.eye(6)))
    assert [row.argmax(1).tolist() for row in batch] == [[5, 4, 2], [2, 3]]
    pairs = encode.TextVectorization(ngrams=2, vocabulary=["b", "a b"], output_sequence_length=4)
    assert pairs([["a b"], ["b a b"]]).tolist() == [[1, 2, 3, 0], [2, 1, 2, 1]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: encode.Normalization()([1]), "call adapt first"),
        (lambda: detrec.Dataset.range(1).map(encode.IntegerLookup()), "call adapt before map"),
        (lambda: encode.Normalization().adapt(detrec.Dataset.range(1).repeat()), "endless"),
        (lambda: encode.Normalization().adapt(detrec.Dataset.range(0)), "no data"),
        (lambda: encode.Normalization(fill_missing=True).adapt([[np.nan]]), "every value"),
        (lambda: encode.Normalization(mean=[0, 0], variance=1)([1, 2, 3]), "got 3 features"),
        (lambda: encode.StringLookup(vocabulary=["a"]).adapt(["b"]), "cannot adapt"),
        (lambda: encode.StringLookup(vocabulary=["a", "a"]), "'a' twice"),
        (lambda: encode.StringLookup(num_oov_indices=2), "from 0 to 1"),
        (lambda: encode.StringLookup(output_mode="onehot"), "did you mean 'one_hot'"),
        (lambda: encode.StringLookup(vocabulary=["a"], num_oov_indices=0)("b"), "'b' is not in the vocabulary"),
        (lambda: encode.StringLookup(vocabulary=["a"])([1]), "takes strings"),
        (lambda: encode.IntegerLookup(vocabulary=[1])([np.nan]), "not an int64"),
        (lambda: encode.CategoryEncoding(3)([-1]), "negative"),
        (lambda: encode.Embedding(weights=np.eye(2))([-1]), "outside"),
        (lambda: encode.Embedding(3, 2, weights=np.eye(2)), "shape"),
        (lambda: encode.Columns({"t": encode.TextVectorization()}), "output_sequence_length"),
        (lambda: encode.Columns({"town": None})(TABLE), "column 'town': holds text"),
        (lambda: encode.Columns({"sise": None})(TABLE), "did you mean 'size'"),
        (lambda: encode.Columns({"a": None, "b": None})({"a": [1], "b": [1, 2]}), "has 1 rows"),
    ],
)
def test_misuse_is_named(action, message):
    with pytest.raises(detrec.InvalidArgumentError, match=message):
        action()
