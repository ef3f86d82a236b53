"""Building folders of TFRecords and exporting datasets, as the commands do."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from detrec import _native
from detrec._arguments import at_least, positive_or_default, to_plain
from detrec._errors import InvalidArgumentError
from detrec._frames import to_native_frame
from detrec._paths import Path, to_name

Progress = Callable[[str, int, int], object]

_PROGRESS, _WARNING = 1, 2


def build(
    config: Path | Mapping[str, Any] | None = None,
    *,
    frames: Iterable[Mapping[str, Any]] | None = None,
    output: Path | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    splits: str | Iterable[str] = (),
    threads: int | None = None,
    force: bool = False,
    update: bool = False,
    dry_run: bool = False,
    part: tuple[int, int] | None = None,
    commit: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Builds a folder for each split of each dataset, and returns what `detrec build --json` prints.

    `config` is a config file, a dataset's folder, or a config as a dict. `settings` overrides it by dotted keys, as
    `--set` does. `frames` are dicts with an `image` (a path, a file's bytes, or a uint8 RGB array), `boxes` as rows of
    (top, left, bottom, right) in pixels and their `classes` by name, and perhaps `crowd`, `difficult`, `id` and
    `split`. For the config's `keep` they may have, with an entry or None for each box: `outlines` (rings of x and y),
    `masks`, `keypoints` (with `keypoint_names`), `oriented`, and such lists by name in `attributes`. `progress` is
    called with a folder's name, the frames that are done, and their total. `part=(I, N)` makes only that share of the
    shards, and `commit` finishes the folders once all parts are done. `update` replaces a stale folder, and reuses its
    shards that still hold.
    """
    converted = (to_native_frame(number, frame) for number, frame in enumerate(() if frames is None else frames))
    report = _native.build(
        native_config(config, output, preset, settings),
        native_splits(splits),
        positive_or_default("threads", threads),
        force,
        update,
        dry_run,
        (0, 0) if part is None else _to_native_part(part),
        commit,
        event_handler(progress),
        None if frames is None else lambda: next(converted, None),
    )
    return dict(json.loads(report))


def export(
    path: Path | Mapping[str, Any],
    output: Path,
    to: Literal["coco", "yolo", "voc", "kitti"],
    *,
    task: Literal["detect", "segment", "pose", "obb"] | None = None,
    link: bool = False,
    settings: Mapping[str, Any] | None = None,
    splits: str | Iterable[str] = (),
    threads: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Writes a dataset, a config's frames or records in another format. Returns what `detrec export --json` prints.

    `task` says which shapes to write. `link` makes links to the pictures that need no change, and `force` replaces an
    earlier export. The rest is as for `build`.
    """
    report = _native.export(
        native_config(path, output, None, settings),
        to,
        task,
        link,
        native_splits(splits),
        positive_or_default("threads", threads),
        force,
        event_handler(progress),
    )
    return dict(json.loads(report))


def native_config(
    config: Path | Mapping[str, Any] | None, output: Path | None, preset: str | None, settings: Mapping[str, Any] | None
) -> "_native.ConfigHandle":
    return _native.config(
        b"" if config is None or isinstance(config, Mapping) else to_name(config),
        _to_yaml(config) if isinstance(config, Mapping) else "",
        preset or "",
        b"" if output is None else to_name(output),
        tuple(f"{key}={_to_yaml(value)}".encode() for key, value in (settings or {}).items()),
    )


def native_splits(splits: str | Iterable[str]) -> tuple[bytes, ...]:
    return tuple(map(os.fsencode, [splits] if isinstance(splits, str) else splits))


def event_handler(progress: Progress | None = None) -> Callable[[int, bytes, int, int], None]:
    def on_event(kind: int, text: bytes, done: int, total: int) -> None:
        if kind == _WARNING:
            warnings.warn(text.decode(), stacklevel=3)
        elif kind == _PROGRESS and progress:
            progress(os.fsdecode(text), done, total)

    return on_event


def _to_native_part(part: tuple[int, int]) -> tuple[int, int]:
    if not isinstance(part, tuple | list) or len(part) != 2:
        raise InvalidArgumentError(f"part must be a pair (I, N), such as (0, 4), not {part!r}")
    return at_least(0, "the part", part[0]), at_least(1, "the number of parts", part[1])


def _to_yaml(value: object) -> str:
    # Unescaped, since YAML has no surrogate pairs.
    return json.dumps(value, default=to_plain, ensure_ascii=False)
