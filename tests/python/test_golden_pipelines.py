"""Results that TensorFlow gave."""

import json

import pytest
from pipeline_cases import build, plain
from support import real_data

import detrec

ERRORS = {
    "InvalidArgument": detrec.InvalidArgumentError,
    "DataLoss": detrec.DataLossError,
    "NotFound": detrec.NotFoundError,
}
DIFFERENCES = {"lines-lone-cr": ["a\rb", "c", "\r"], "lines-bom": ["a", "b"]}


def check(case):
    if case["name"] in DIFFERENCES:
        assert case["expected"] != DIFFERENCES[case["name"]]
    expected = DIFFERENCES.get(case["name"], case["expected"])
    if "cardinality" not in case:
        with pytest.raises(ERRORS[case["error"]]):
            build(detrec, case)
        return
    dataset = build(detrec, case)
    assert dataset.cardinality() == case["cardinality"]
    iterator = iter(dataset)
    assert [plain(next(iterator)) for _ in expected] == expected
    with pytest.raises(ERRORS.get(case.get("error"), StopIteration)):
        next(iterator)
    if "expected_second" in case:
        assert [plain(element) for element in dataset] == case["expected_second"]


@pytest.mark.filterwarnings("ignore:overflow encountered")
def test_every_case(tmp_path, monkeypatch, subtests):
    cases = json.loads(real_data("golden/pipeline-cases.json").read_text())
    assert len(cases) > 90 and DIFFERENCES.keys() <= {case["name"] for case in cases}
    for case in cases:
        folder = tmp_path / case["name"]
        folder.mkdir()
        for name, text in case.get("files", {}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        monkeypatch.chdir(folder)
        detrec.set_seed(case.get("global_seed"))
        with subtests.test(case["name"]):
            check(case)
