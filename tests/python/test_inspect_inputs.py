"""`split`, `exif`, datasets and lists of paths in info, verify, show, report and anchors."""

import warnings

import pytest
import rectangles
from foreign import frame, write_records
from PIL import Image
from support import image_bytes, noise

import detrec

BOX = ("cat", 0.1, 0.1, 0.5, 0.5)
CALLS = {
    "info": (lambda path, out, **options: detrec.info(path, **options), "records"),
    "verify": (lambda path, out, **options: detrec.verify(path, **options), "records"),
    "show": (lambda path, out, **options: detrec.show(path, out / "a.png", **options), "frames"),
    "report": (lambda path, out, **options: detrec.report(path, out / "a.html", **options), "frames"),
    "anchors": (lambda path, out, **options: detrec.anchors(path, 1, **options), "frames"),
}


@pytest.fixture(params=CALLS)
def count_frames(request, tmp_path):
    call, key = CALLS[request.param]

    def count(path, **options):
        found = call(path, tmp_path, **options)[key]
        return found if isinstance(found, int) else len(found)

    return count


def test_splits_and_lists(tmp_path, count_frames):
    train = write_records(tmp_path / "set/train.record", [frame("a", [BOX])] * 3)
    val = write_records(tmp_path / "set/val.record", [frame("b", [BOX])] * 2)
    assert count_frames(tmp_path / "set") == count_frames([train, bytes(val)]) == 5
    assert count_frames(tmp_path / "set", split="val") == count_frames(iter([val])) == 2
    with pytest.raises(detrec.InvalidArgumentError, match="no split 'test'"):
        count_frames(tmp_path / "set", split="test")
    with pytest.raises(detrec.InvalidArgumentError, match="empty"):
        count_frames([])


def test_a_dataset_needs_no_build(tmp_path, count_frames):
    folder = rectangles.make(tmp_path, 4)
    told = []
    assert count_frames(tmp_path / "source", progress=lambda *bytes_done: told.append(bytes_done)) == 4
    assert all(0 <= done <= total and total > 0 for done, total in told) and told[-1][0] == told[-1][1]
    assert count_frames([tmp_path / "source", folder]) == 8


def test_an_exif_orientation_warns_once_unless_it_is_ignored(tmp_path, count_frames):
    exif = Image.Exif()
    exif[0x0112] = 3
    path = write_records(tmp_path / "a.record", [frame("a", [BOX], image_bytes(noise(40, 60), "jpeg", exif=exif))] * 2)
    with pytest.warns(UserWarning, match="2 images have an EXIF orientation") as seen:
        count_frames(path, exif="apply")
    assert [warning.filename for warning in seen] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert count_frames(path, exif="ignore") == 2
    with pytest.raises(detrec.InvalidArgumentError, match="exif must be one of"):
        count_frames(path, exif=True)
