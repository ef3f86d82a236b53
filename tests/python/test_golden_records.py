"""Odd and damaged files, against what TensorFlow and the protobuf library made of them."""

import json

import numpy as np
import pytest
from support import real_data

import detrec
from detrec import FixedLenFeature, FixedLenSequenceFeature, VarLenFeature

THREE = [b"abc", b"defgh", b"ij"]
FAILS = {"error": "InvalidArgument"}

# The records that come, and whether an error follows.
FRAMING_DIFFERENCES = {
    # A partial header is an error.
    "cut-in-length": (THREE[:1], True),
    "cut-after-length": (THREE[:1], True),
    "trailing-newline": (THREE[:1], True),
    # So is a cut compressed stream.
    "gzip-no-trailer": (THREE, True),
    "gzip-cut-at-record": (THREE[:1], True),
    "zlib-no-trailer": (THREE, True),
    # Empty members and further streams are read through.
    "gzip-empty-member": (THREE[:2], False),
    "zlib-two-streams": (THREE, False),
    # Records with good checksums of their own come before a bad trailer. TensorFlow's count depends on its buffer.
    "gzip-bad-trailer-crc": (THREE, True),
    "zlib-bad-adler": (THREE, True),
}
# Where TensorFlow's own parser and protobuf's rules part ways.
PARSING_DIFFERENCES = {
    f"example-{name}"
    for name in (
        *("int64-two-packed-runs", "int64-packed-then-unpacked", "int64-unpacked-then-packed", "float-two-packed-runs"),
        *("float-ragged-length", "duplicate-key-last-no-kind", "entry-without-value", "entry-without-key"),
        *("key-not-utf8", "two-kinds", "same-kind-twice", "bad-unrequested-feature", "unknown-group-in-example"),
        *("unknown-in-features", "unknown-in-entry", "unknown-before-kind", "unknown-before-values"),
    )
} | {"sequence-value-before-key"}


def cases(group):
    folder = real_data("golden/tfrecord-edge")
    found = json.loads((folder / "expected.json").read_text())[group]
    assert found
    return [(case["file"].removesuffix(".tfrecord"), folder / case["file"], case) for case in found]


def read(dataset):
    records = []
    try:
        records.extend(dataset)
    except detrec.DataLossError:
        return records, True
    return records, False


def test_framing(subtests):
    for name, path, case in cases("framing"):
        records = [bytes.fromhex(r if isinstance(r, str) else r["byte"] * r["count"]) for r in case["records"]]
        tensorflow = (records, case["error"] == "DataLoss")
        with subtests.test(name):
            assert FRAMING_DIFFERENCES.get(name) != tensorflow
            expected = FRAMING_DIFFERENCES.get(name, tensorflow)
            assert read(detrec.TFRecordDataset(path, case["compression"])) == expected
            # Detection finds what the file really is.
            assert read(detrec.TFRecordDataset(path)) == ((THREE, False) if "-read-as-" in name else expected)


def as_json(value):
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if not abs(value) <= 2**53 else value


def parsed(dataset, pick):
    try:
        (element,) = dataset
    except detrec.DataError:
        return FAILS
    value = pick(element)
    return as_json(value if isinstance(value, bytes) else value.tolist())


def by_protobuf(case, default):
    if "error" in case["protobuf"]:
        return [FAILS] * 3
    feature = case["protobuf"]["features"].get("a")
    if case["file"] == "example-unknown-in-entry.tfrecord":
        feature = {"kind": "int64", "values": [1]}  # The rule is to skip the field; Python drops the entry.
    if not feature or not feature["kind"]:
        return [[], FAILS, default]
    if feature["kind"] != case["type"]:
        return [FAILS] * 3
    return [feature["values"], *[feature["values"][0] if len(feature["values"]) == 1 else FAILS] * 2]


def test_examples(subtests):
    for name, path, case in cases("example"):
        dtype, default = {"int64": (np.int64, -7), "float": (np.float32, -7), "bytes": (bytes, b"?")}[case["type"]]
        asked = [VarLenFeature(dtype), FixedLenFeature([], dtype), FixedLenFeature([], dtype, default)]
        records = detrec.TFRecordDataset(path)
        with subtests.test(name):
            ours = [parsed(records.parse({"a": feature}), lambda x: x["a"]) for feature in asked]
            assert ours == by_protobuf(case, as_json(default))
            assert ours == [parsed(records.batch(1).parse({"a": feature}), lambda x: x["a"][0]) for feature in asked]
            tensorflow = [case["var_len"], case["scalar"], case["scalar_with_default"]]
            assert (ours != tensorflow) == (name in PARSING_DIFFERENCES)


def test_sequence_examples(subtests):
    asked = [
        VarLenFeature(np.int64),
        FixedLenSequenceFeature([], np.int64),
        FixedLenSequenceFeature([], np.int64, True),
    ]
    for name, path, case in cases("sequence_example"):
        records = detrec.TFRecordDataset(path)
        with subtests.test(name):
            ours = [parsed(records.parse({"c": FixedLenFeature([], np.int64)}), lambda x: x["c"])]
            ours += [parsed(records.parse({}, {"s": feature}), lambda x: x[1]["s"]) for feature in asked]
            tensorflow = [case["context"], case["ragged"], case["fixed"], case["fixed_allow_missing"]]
            if name in PARSING_DIFFERENCES:
                steps = [step["values"] for step in case["protobuf"]["feature_lists"]["s"]]
                scalars = [value for (value,) in steps]
                assert ours[1:] == [steps, scalars, scalars] != tensorflow[1:]
            else:
                assert ours == tensorflow


@pytest.mark.parametrize("name", ["bad-data-crc", "bad-data", "gzip-bad-data-crc"])
def test_skipping_a_bad_payload_carries_on(name):
    iterator = iter(detrec.TFRecordDataset(real_data(f"golden/tfrecord-edge/{name}.tfrecord")).ignore_errors())
    assert list(iterator) == [b"abc", b"ij"]
    assert iterator.counts == {"skipped": 1}
