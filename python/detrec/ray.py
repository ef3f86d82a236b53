"""Building and reading on a Ray cluster, whose nodes all see the data and the output under the same paths.

Records to read may also lie at a URL.
"""

import json
import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from detrec import _load, _native
from detrec._arguments import at_least
from detrec._build import Progress, event_handler, native_config, native_splits
from detrec._errors import Error
from detrec._paths import Path, to_absolute, to_name
from detrec._progress import ProgressBar
from detrec._values import Ragged, TensorSpec

try:
    import pyarrow as pa
    import ray
    import ray.data
except ImportError as error:
    raise ImportError('detrec.ray needs Ray: pip install "detrec[ray]"') from error

__all__ = ["build", "read"]

# Enough for any cluster and its autoscaler to see the demand, without the whole plan lying in the object store.
_MOST_TASKS_SENT, _MOST_BYTES_SENT = 10_000, 1 << 30
_BLOCK_BYTES = 32 << 20


def build(
    config: Path | Mapping[str, Any],
    *,
    output: Path | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    splits: str | Iterable[str] = (),
    force: bool = False,
    threads: int = 1,
    progress: Progress | bool = True,
    remote_args: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Does what `detrec.build` does, to the byte, with a Ray task for each shard. Only this process reads labels.

    Each task has `threads` threads, and asks for as many CPUs. Ray retries one whose worker dies. `remote_args` are
    further options of `ray.remote`, such as `max_retries`. `progress` is a bar on stderr, a function as for
    `detrec.build`, or False.
    """
    options = {"name": "detrec shard", "num_cpus": at_least(1, "threads", threads), **(remote_args or {})}
    remote = ray.remote(_run_task).options(**options)
    configured = native_config(config, output, preset, settings)
    job = _native.plan_job(configured, native_splits(splits), force, event_handler())
    try:
        tasks = [(os.fsdecode(folder), frames) for folder, frames in _native.job_tasks(job)]
        with closing(_run_tasks(job, len(tasks), remote, threads)) as finished:
            _follow(tasks, finished, progress)
        return dict(json.loads(_native.commit_job(job, event_handler())))
    finally:
        _native.close_job(job)


def _run_task(task: bytes, threads: int) -> Error | None:
    # Given back and not raised: the caller should get the very error that a local build gives.
    try:
        _native.run_task(task, threads, event_handler())
    except Error as error:
        return error
    return None


def _run_tasks(job: "_native.JobHandle", count: int, remote: Any, threads: int) -> Generator[int, None, None]:
    """Gives each task's number once it is done."""
    sent: dict[Any, tuple[int, int]] = {}
    next_number = bytes_sent = 0
    try:
        while sent or next_number < count:
            while next_number < count and len(sent) < _MOST_TASKS_SENT and bytes_sent < _MOST_BYTES_SENT:
                task = _native.job_task(job, next_number)
                sent[remote.remote(task, threads)] = next_number, len(task)
                next_number, bytes_sent = next_number + 1, bytes_sent + len(task)
            for result in ray.wait(list(sent), num_returns=min(len(sent), 100), timeout=0.2)[0]:
                number, size = sent.pop(result)
                bytes_sent -= size
                if error := ray.get(result):
                    raise error
                yield number
    finally:
        for result in sent:
            ray.cancel(result)
        # Until they have stopped, they would lock a rerun out.
        if sent:
            ray.wait(list(sent), num_returns=len(sent), timeout=30)


def _follow(tasks: list[tuple[str, int]], finished: Iterable[int], progress: Progress | bool) -> None:
    totals, done = Counter[str](), Counter[str]()
    for folder, frames in tasks:
        totals[folder] += frames
    with closing(ProgressBar("detrec")) as bar:
        if progress is True and tasks:
            bar.show(0, totals.total())
        for number in finished:
            folder, frames = tasks[number]
            done[folder] += frames
            if callable(progress):
                progress(folder, done[folder], totals[folder])
            elif progress:
                bar.show(done.total(), totals.total())


def read(path: Path, *, check_crc: bool = True, max_record_bytes: int | None = None) -> "ray.data.Dataset":
    """The records that `detrec.open` gives, as the rows of a Ray Dataset. Each file is read by one task.

    A feature whose length varies becomes an Arrow list.
    """
    options = {"check_crc": check_crc, "max_record_bytes": max_record_bytes}
    files, promised = _native.list_store(to_name(path))
    # No task could check a sidecar's total. Without one, opening all files would read through them here.
    whole_or_first = path if promised >= 0 else files[0]
    schema = _load.open(whole_or_first, check_crc=check_crc, max_record_bytes=max_record_bytes).schema
    paths = [to_absolute(file) for file in files]

    def read_files(numbers: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for number in numbers["id"]:
            yield from _read_blocks(paths[number], schema, options)

    return ray.data.range(len(paths), override_num_blocks=len(paths)).map_batches(read_files, batch_size=None)


def _read_blocks(path: bytes, schema: dict[str, TensorSpec], options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    records = _load.open(path, **options)
    schema = schema | records.schema
    rows, size = [], 0
    for row in records:
        rows.append(row)
        size += sum(map(_size_of, row.values()))
        if size >= _BLOCK_BYTES:
            yield _to_columns(rows, schema)
            rows, size = [], 0
    if rows:
        yield _to_columns(rows, schema)


def _size_of(value: Any) -> int:
    if isinstance(value, bytes):
        return len(value)
    if isinstance(value, Ragged):
        return _size_of(value.values)
    return sum(map(len, value.flat)) if value.dtype == object else int(value.nbytes)


def _to_columns(rows: list[dict[str, Any]], schema: Mapping[str, TensorSpec]) -> dict[str, Any]:
    names = dict.fromkeys([*schema, *(name for row in rows for name in row)])
    return {name: _to_column([row.get(name, ()) for row in rows], schema.get(name)) for name in names}


def _to_column(values: list[Any], spec: TensorSpec | None) -> Any:
    """The type follows from the schema and not from the values, so that all blocks agree on it."""
    if spec is None:
        example = next(value for value in values if not isinstance(value, tuple))
        ragged = isinstance(example, Ragged)
        spec = TensorSpec((None,) * (2 if ragged else example.ndim), (example.values if ragged else example).dtype)
    if None not in spec.shape and spec.dtype != object:
        return np.stack(values)
    kind = pa.large_binary() if spec.dtype == object else pa.from_numpy_dtype(spec.dtype)
    for _ in spec.shape:
        kind = pa.list_(kind)
    return pa.array([_to_nested(value, len(spec.shape)) for value in values], kind)


def _to_nested(value: Any, rank: int) -> Any:
    return value if rank < 2 else [_to_nested(part, rank - 1) for part in value]
