"""The Python doors to export, split, update and the report's options."""

import pytest
from support import kitti_row, make_kitti, write

import detrec


def test_a_dataset_is_split_exported_updated_and_reported_on(tmp_path):
    source = make_kitti(tmp_path / "set", [[("Car", 1, 2, 30, 20)]] * 10)
    with pytest.warns(UserWarning, match="does not match 9 of the frames"):
        sizes = detrec.split(
            source, tmp_path / "split", fractions={"train": 0.7, "val": 0.3}, stratify=True, group_by="9"
        )
    assert sizes == {"train": 7, "val": 3}
    config, seen = tmp_path / "split/detrec.yaml", []
    report = detrec.export(config, tmp_path / "yolo", "yolo", link=True, progress=lambda *event: seen.append(event))
    assert report["splits"]["val"]["boxes_written"] == 3 and seen[-1] == ("kitti_val", 3, 3)
    assert all(path.is_symlink() for path in (tmp_path / "yolo/images/val").iterdir())

    detrec.build(source, output=tmp_path / "out", settings={"shard_size": 4})
    write(source / "training/label_2/000009.txt", kitti_row("Car", 1, 2, 1.5, 2.5))
    [folder] = detrec.build(source, output=tmp_path / "out", settings={"shard_size": 4}, update=True)["folders"]
    assert folder["kept_shards"] == 2
    assert (
        detrec.report(tmp_path / "out", tmp_path / "a.html", near_duplicates=True, fail_on="problem")["near_duplicates"]
        == []
    )
    with pytest.raises(detrec.DataError, match="the report has a warning"):
        detrec.report(tmp_path / "out", tmp_path / "a.html", fail_on="warning")
