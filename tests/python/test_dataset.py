"""Elements, specs and arguments."""

import gzip

import numpy as np
import pytest
from pipeline_cases import plain

import detrec
from detrec import Dataset, InvalidArgumentError, Ragged, TensorSpec


def rows(*values):
    return Dataset.from_generator(lambda: values)


def listed(dataset):
    return [plain(element) for element in dataset]


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ">i4"])
def test_every_dtype_survives_slicing_mapping_and_batching(dtype):
    array = np.arange(24).reshape(4, 3, 2).astype(dtype).T
    (batch,) = Dataset.from_tensor_slices(array).unbatch().unbatch().map(lambda x: x).batch(4).batch(6)
    assert batch.dtype == np.dtype(dtype).newbyteorder("=")
    assert np.array_equal(batch.reshape(2, 3, 4), array)


def test_nested_structures_and_strings():
    dataset = Dataset.from_tensor_slices(({"text": ["é", b"nul\0"], "pair": ([1, 2], np.ones((2, 3)))}, [True, False]))
    first, second = dataset
    assert (first[0]["text"], second[0]["text"], second[0]["pair"][0]) == ("é".encode(), b"nul\0", 2)
    assert type(first[0]["pair"][0]) is np.int64
    ((features, flags),) = dataset.batch(5)
    assert features["text"].dtype == object and flags.tolist() == [True, False]
    assert dataset.batch(5, drop_remainder=True).element_spec == (
        {"text": TensorSpec([5], bytes), "pair": (TensorSpec([5], np.int64), TensorSpec([5, 3], np.float64))},
        TensorSpec([5], bool),
    )


def test_dicts_batch_by_key():
    (batch,) = rows({"a": 1, "b": 2}, {"b": 4, "a": 3}).batch(2)
    assert (batch["a"].tolist(), batch["b"].tolist()) == ([1, 3], [2, 4])


def test_zip_keeps_its_structure_and_tuples_are_spread():
    numbers = Dataset.range(2)
    assert list(Dataset.zip({"a": numbers, "b": (numbers, numbers.enumerate(7))}))[1] == {"a": 1, "b": (1, (8, 1))}
    assert list(Dataset.zip(numbers, numbers).filter(lambda a, b: a + b).map(lambda a, b: [a, -b])) == [(1, -1)]


def test_padding_by_part():
    dataset = rows(({"m": [[1]], "s": ["a"]}, 1), ({"m": [[2, 3], [4, 5]], "s": ["b", "c"]}, 2))
    ((features, _),) = dataset.padded_batch(2, ({"m": [None, 3], "s": [None]}, []), ({"m": -1, "s": "?"}, 0))
    assert features["m"].tolist() == [[[1, -1, -1], [-1, -1, -1]], [[2, 3, -1], [4, 5, -1]]]
    assert features["s"].tolist() == [[b"a", b"?"], [b"b", b"c"]]
    assert listed(rows(np.ones(1, "f4"), np.ones(0, "f4")).padded_batch(2, 2, 0.5)) == [[[1, 0.5], [0.5, 0.5]]]


def test_ragged_values_slice_and_batch():
    ragged = Ragged(Ragged(np.arange(5), np.array([0, 2, 2, 5])), np.array([0, 1, 1, 3]))
    assert ragged.tolist() == [[[0, 1]], [], [[], [2, 3, 4]]]
    dataset = Dataset.from_tensor_slices(ragged)
    assert [row.tolist() for row in dataset] == ragged.tolist()
    assert [batch.tolist() for batch in dataset.batch(3)] == [ragged.tolist()]
    assert dataset.batch(3).element_spec == TensorSpec([None] * 3, np.int64, ragged_rank=2)
    assert ragged[-1].to_dense(-1).tolist() == [[-1, -1, -1], [2, 3, 4]]


def test_generators_are_cast_checked_and_closed():
    closed = []

    def pairs(count):
        try:
            yield from ((i, [i] * 2) for i in range(count))
            yield 0, [0]
        finally:
            closed.append(count)

    signature = TensorSpec([], np.int32), TensorSpec([2], np.float32)
    dataset = Dataset.from_generator(pairs, args=[2], output_signature=signature)
    assert dataset.element_spec == signature and not closed
    assert [(a.dtype, b.dtype) for a, b in dataset.take(1)] == [(np.int32, np.float32)] and closed == [2]
    with pytest.raises(InvalidArgumentError, match=r"part 1: float32 \[1\] does not go with float32 \[2\]"):
        list(dataset)


def test_finding_a_spec_disturbs_no_shuffle_and_repr_runs_nothing():
    calls = []
    dataset = Dataset.range(10).shuffle(5, seed=42).map(lambda x: calls.append(x) or np.full(2, x, "f4")).batch(5, True)
    assert repr(dataset) == "<Dataset range(10).shuffle(5, seed=42).map(<lambda>).batch(5), length=2>" and not calls
    assert dataset.element_spec == TensorSpec([5, None], np.float32)
    assert next(dataset.as_numpy_iterator())[:, 0].tolist() == [0, 2, 3, 6, 7]
    assert "element_spec=TensorSpec(shape=(), dtype=int64)" in repr(Dataset.range(3))


def test_writing_to_an_element_changes_no_dataset():
    original = np.zeros((2, 2))
    datasets = [Dataset.from_tensors(original), Dataset.from_tensor_slices(original), rows(original).cache()]
    for dataset in datasets * 2:
        for element in dataset:
            assert not element.any()
            element += 1
    assert not original.any()


def test_a_pass_that_failed_is_not_cached():
    dataset = Dataset.range(3).map(lambda x: 1 // (int(x) - 1)).cache()
    assert list(dataset.ignore_errors()) == [-1, 1]
    with pytest.raises(ZeroDivisionError):
        list(dataset)


def test_lengths_at_the_extremes():
    assert list(Dataset.range(-(2**63), 2**63 - 1, 2**63 - 1)) == [-(2**63), -1, 2**63 - 2]
    assert Dataset.range(2**62).repeat(4).cardinality() == detrec.UNKNOWN_CARDINALITY
    assert len(Dataset.range(3).take(-5)) == 3
    assert listed(Dataset.range(3).shuffle(2**62, 1).batch(2**62).map(np.sort).prefetch(2**62)) == [[0, 1, 2]]
    with pytest.raises(TypeError, match="endless"):
        len(Dataset.range(3).repeat())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Dataset.from_tensor_slices(1), "scalar"),
        (lambda: Dataset.from_tensor_slices(([1], [1, 2])), "1 rows and another 2"),
        (lambda: Dataset.from_tensors([[1], [1, 2]]), "cannot make an array"),
        (lambda: Dataset.from_tensors(np.zeros([1] * 9)), "8 dimensions"),
        (lambda: Dataset.from_tensors(np.zeros([1] * 8)).batch(1), "8 dimensions"),
        (lambda: Dataset.from_tensors(TensorSpec([2])), "TensorSpec"),
        (lambda: Dataset.from_tensors(1j), "complex"),
        (lambda: Dataset.from_tensors({1: 2}), "keys"),
        (lambda: Dataset.from_tensors(Ragged(np.arange(2), np.array([0, 3]))), "row splits"),
        (lambda: Dataset.range(2).concatenate(Dataset.from_tensors(1.0)), "float64 .* int64"),
        (lambda: Dataset.range(2).map(lambda x: None), "None"),
        (lambda: Dataset.range(2).flat_map(lambda x: [x]), "expected a Dataset"),
        (lambda: Dataset.range(2).cache("file"), "memory"),
        (lambda: rows({"a": 1}, {"b": 1}).batch(2), "key 'a'"),
        (lambda: rows({"a": [1]}, {"a": [1, 2]}).batch(2), "'a': cannot batch .* padded_batch"),
        (lambda: rows(np.ones(1, "u1")).padded_batch(1, padding_values=256), "cannot pad uint8"),
        (lambda: rows([1]).padded_batch(1, [1, 1]), "padded shapes"),
        (lambda: detrec.TFRecordDataset("a", "LZ4"), "'GZIP'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InvalidArgumentError, match=message):
        list(make())


def test_list_files_takes_hidden_files_but_no_dot_entries(tmp_path):
    for name in ("b", ".a"):
        (tmp_path / name).touch()
    found = Dataset.list_files([tmp_path / "*", f"{tmp_path}/./b"], shuffle=False)
    assert [path.decode().removeprefix(str(tmp_path)) for path in found] == ["/./b", "/.a", "/b"]


def test_lines_across_buffers_and_through_gzip(tmp_path):
    lines = [b"x^ looks like zlib", b"\0\xff", *(b"a" * length for length in range(65500, 65560)), b"b" * 300000]
    (tmp_path / "plain").write_bytes(b"\r\n".join(lines))
    (tmp_path / "packed").write_bytes(gzip.compress(b"\n".join(lines)))
    assert list(detrec.TextLineDataset([tmp_path / "plain", tmp_path / "packed"])) == lines * 2
    files = Dataset.list_files(tmp_path / "*")
    assert list(detrec.TextLineDataset(files, num_parallel_reads=2).shard(2, 1)) == lines


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"short\n" + b"long" * 9, "text:2: the line is longer than the limit of 20"),
        ("a\nb\n".encode("utf-16"), "text:1: this is UTF-16"),
        (gzip.compress(b"a\nb\n")[:-3], "text:3: the gzip stream is truncated"),
    ],
)
def test_unreadable_text_is_named_and_can_be_skipped(tmp_path, contents, message):
    (tmp_path / "text").write_bytes(contents)
    (tmp_path / "good").write_text("last")
    dataset = detrec.TextLineDataset([tmp_path / name for name in ("text", "absent", "good")], max_line_bytes=20)
    with pytest.raises(detrec.Error, match=message):
        list(dataset)
    iterator = iter(dataset.ignore_errors())
    assert list(iterator)[-1] == b"last" and iterator.counts == {"skipped": 2}
