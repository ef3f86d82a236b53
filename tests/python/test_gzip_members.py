"""Our gzip shards keep clear of the place where TensorFlow stops early, and verify finds one that does not."""

import pytest
from gzip_members import by_another_writer, by_build, by_repair, near_the_boundary

import detrec


@pytest.mark.parametrize("write", [by_build, by_repair])
def test_no_member_ends_just_past_a_boundary(tmp_path, write):
    files = near_the_boundary(write, tmp_path)
    overhangs = {overhang for _, overhang in files}
    assert min(overhangs) <= 0 < max(overhangs) and not overhangs & set(range(1, 17))
    for path, _ in files:
        assert len(list(detrec.TFRecordDataset(path))) == 2 and detrec.verify(path)["ok"]


def test_verify_names_a_file_that_tensorflow_cuts_short(tmp_path):
    named = []
    for path, overhang in near_the_boundary(by_another_writer, tmp_path):
        for fault in detrec.verify(path)["faults"]:
            assert path.name in str(fault) and "TensorFlow loses its last records" in str(fault)
            named.append(overhang)
    assert named == list(range(1, 9))  # The length of the trailer.
