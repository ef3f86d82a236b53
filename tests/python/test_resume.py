import itertools
import json
import os
import shutil

import numpy as np
import pytest
import rectangles
from support import ROOT, SANITIZED, write

import detrec
from detrec import Dataset

AUGMENT = {"flip": 0.5, "scale": (0.7, 1.4), "hsv": (0.1, 0.3, 0.3), "mosaic": 0.5}


def resumed(dataset, state):
    iterator = iter(dataset)
    iterator.load_state_dict(json.loads(json.dumps(state)))
    return iterator


def run_with_states(dataset):
    """The elements, and the state before the first, after each, and after the end."""
    iterator = iter(dataset)
    elements, states = [], [iterator.state_dict()]
    for element in iterator:
        elements.append(element)
        states.append(iterator.state_dict())
    return elements, [*states, iterator.state_dict()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return rectangles.make(tmp_path_factory.mktemp("frames"), 12, shard_size=5)


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize("options", [{}, {"drop_remainder": True}, {"rank": 1, "world_size": 2}], ids=str)
def test_a_shuffled_augmented_run_resumes_at_every_position(tmp_path, compression, options):
    folder = rectangles.make(tmp_path, 13, shard_size=5, compression=compression)
    settings = {"size": (32, 64), "targets": True, "augment": AUGMENT if compression == "none" else True} | options

    def make(threads):
        return detrec.load(folder, 3, shuffle=True, seed=-5, epochs=2, threads=threads, **settings)

    original = make(4)
    original.set_epoch(7)
    batches, states = run_with_states(original)
    next_pass = rectangles.ids(original)
    for position, state in enumerate(states):
        dataset = make(1)
        rectangles.assert_same(resumed(dataset, state), batches[position:])
        assert rectangles.ids(dataset) == next_pass and len(json.dumps(state)) < 200


def test_after_three_of_twelve_come_the_other_nine_and_nothing_is_read_again(folder, tmp_path):
    batches, states = run_with_states(detrec.load(folder, 1, size=(8, 8), shuffle=True))
    moved = shutil.copytree(folder, tmp_path / "moved")
    shutil.rmtree(moved / "index")
    dataset = detrec.load(moved, 1, size=(8, 8), shuffle=True)
    for number in rectangles.ids(batches[:3]):
        shard = moved / f"kitti00_shard_{number // 5:05}.tfrecord"
        before = shard.stat()  # As rot would, the damage leaves the time alone.
        shard.write_bytes(shard.read_bytes().replace(b"%06d.png" % number, b"broken.png"))
        os.utime(shard, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rectangles.ids(resumed(dataset, states[3])) == rectangles.ids(batches[3:]) and len(batches) == 12
    with pytest.raises(detrec.DataLossError):
        next(resumed(dataset, states[2]))


@pytest.mark.parametrize(("world_size", "batch_size"), [(1, 5), (3, 1), (5, 2)])
def test_resuming_at_another_world_size(folder, world_size, batch_size):
    def ranks(count, rows):
        options = {"size": (8, 8), "shuffle": True, "world_size": count}
        return [detrec.load(folder, rows, rank=rank, **options) for rank in range(count)]

    before = list(map(iter, ranks(2, 2)))
    seen = rectangles.ids(map(next, before))
    assert before[0].state_dict() == before[1].state_dict()
    steps = zip(*(resumed(dataset, before[0].state_dict()) for dataset in ranks(world_size, batch_size)), strict=True)
    assert sorted(seen + rectangles.ids(itertools.chain(*steps))) == list(range(12))


def test_an_iterator_can_go_back_even_from_its_end(folder):
    iterator = iter(detrec.load(folder, 5, size=(8, 8), shuffle=True))
    next(iterator)
    state, rest = iterator.state_dict(), rectangles.ids(iterator)
    for count in (1, 2):
        iterator.load_state_dict(state)
        assert rectangles.ids(itertools.islice(iterator, count)) == rest[: 5 * count]


def test_a_state_that_does_not_fit_is_refused(folder, tmp_path):
    def make(path=folder, **options):
        return detrec.load(path, 2, **({"size": (8, 8), "shuffle": True} | options))

    state = run_with_states(make())[1][2]
    for dataset, given, message in [
        (make(rectangles.make(tmp_path, 12, shard_size=5, size=[9, 9])), state, "from other data"),
        (make(seed=1), state, "from seed 0, not 1"),
        (make(shuffle=False), state, "with shuffle"),
        (Dataset.range(6), state, "another pipeline"),
        (make(), state | {"version": 2}, "has version 2"),
        (make(), state | {"position": 13}, "beyond"),
        (make(), state | {"epoch": 1}, "beyond"),
        (make(), state | {"position": -1}, "position"),
        (make(), {}, "version"),
        (make(), None, "expected what state_dict"),
    ]:
        iterator = iter(dataset)
        with pytest.raises(detrec.InvalidArgumentError, match=message):
            iterator.load_state_dict(given)
        assert len(list(iterator)) == 6


def fail_at_four(number):
    return 12 // (int(number) - 4)


def small_load(folder):
    return detrec.load(folder, 2, size=(4, 4), shuffle=True, augment=True, max_boxes=9)


def ids_of(batch):
    return batch["frame_id"]


def fail_at_a_five(ids):
    return 1 // all(not name.endswith(b"5") for name in ids) * ids


AFTER_A_LOAD = {
    "map and prefetch": lambda load: load.map(ids_of).prefetch(2),
    "threads": lambda load: load.prefetch(3).map(ids_of, 3),
    "filter": lambda load: load.map(ids_of).filter(lambda ids: ids[0] < ids[1]).prefetch(4),
    "ignore_errors": lambda load: load.map(ids_of).map(fail_at_a_five, 2).enumerate().ignore_errors(),
    "counts": lambda load: load.map(ids_of).skip(1).shard(2, 1).repeat(3).enumerate().prefetch(2),
    "take": lambda load: load.map(ids_of).take(4).prefetch(2).repeat(2),
    "nothing": lambda load: load.take(0).prefetch(1),
}
PIPELINES = {
    "shuffle": lambda _: Dataset.range(7).shuffle(4, seed=1).repeat(2).batch(3).prefetch(3),
    "cache": lambda _: Dataset.range(6).shuffle(6, seed=1).cache().shuffle(3, seed=2),
    "interleave": lambda _: Dataset.range(4).interleave(lambda n: Dataset.range(n + 1).shuffle(3, seed=n), 2, 1, 2),
    "zip": lambda _: Dataset.zip(Dataset.range(5).shuffle(5, seed=1), Dataset.range(9).shuffle(9, seed=2)),
    "errors": lambda _: Dataset.range(8).map(fail_at_four, 2).ignore_errors().filter(bool).enumerate(),
    "generator": lambda _: Dataset.from_generator(lambda: ([1] * n for n in range(1, 6))).padded_batch(2),
    "csv": lambda folder: detrec.csv(write(folder.parent / "t.csv", "a,b\n" + "1,x\n2,y\n3,z\n")).shuffle(3, seed=1),
    "records": lambda folder: detrec.open(folder).shuffle(5, seed=3).map(lambda record: record["image/filename"]),
    "load": lambda folder: detrec.load(folder, 4, size=(4, 4), shuffle=True, augment=True, max_boxes=2).prefetch(2),
    "load in batches": lambda folder: small_load(folder).map(ids_of).unbatch().batch(5),
}
PIPELINES |= {name: lambda folder, steps=steps: steps(small_load(folder)) for name, steps in AFTER_A_LOAD.items()}


@pytest.mark.parametrize("earlier_passes", [0, 2])
@pytest.mark.parametrize("name", PIPELINES)
def test_any_pipeline_resumes_at_every_position(folder, name, earlier_passes):
    original = PIPELINES[name](folder)
    for _ in range(earlier_passes):
        list(original)
    elements, states = run_with_states(original)
    next_pass = list(original)
    for position, state in enumerate(states):
        dataset = PIPELINES[name](folder)
        np.testing.assert_equal(list(resumed(dataset, state)), elements[position:])
        np.testing.assert_equal(list(dataset), next_pass)


@pytest.mark.parametrize("after", [lambda ds: ds.prefetch(2), lambda ds: ds.repeat().prefetch(2).take(9).enumerate()])
def test_steps_after_a_load_resume_without_a_replay(folder, after):
    def make(calls):
        return after(small_load(folder).map(lambda batch: calls.append(1) or ids_of(batch)))

    elements, states = run_with_states(make([]))
    calls = []
    iterator = resumed(make(calls), states[5])
    assert calls == []
    np.testing.assert_equal(list(iterator), elements[5:])


def test_steps_that_keep_no_count_have_the_state_of_their_load(folder):
    assert run_with_states(small_load(folder).map(ids_of).prefetch(2))[1] == run_with_states(small_load(folder))[1]


def test_a_state_of_other_steps_is_refused_and_the_iterator_stays_where_it_was(folder):
    state = run_with_states(small_load(folder).take(5))[1][2]
    for dataset in (small_load(folder).skip(1), small_load(folder).take(4), small_load(folder).prefetch(2)):
        iterator = iter(dataset)
        next(iterator)
        with pytest.raises(detrec.InvalidArgumentError, match="another pipeline"):
            iterator.load_state_dict(state)
        assert len(list(iterator)) == len(dataset) - 1


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own locks do not survive a fork beside busy threads")
def test_steps_after_a_load_go_on_in_a_forked_child(folder):
    iterator = iter(small_load(folder).prefetch(2).enumerate())
    wanted = [ids_of(batch).tolist() for batch in small_load(folder)][1:]
    next(iterator)
    if (child := os.fork()) == 0:
        os._exit([(number, ids_of(batch).tolist()) for number, batch in iterator] != list(enumerate(wanted, 1)))
    assert os.waitpid(child, 0)[1] == 0


def test_a_failure_counts_as_delivered():
    iterator = iter(Dataset.range(4, 7).map(fail_at_four))
    with pytest.raises(ZeroDivisionError):
        next(iterator)
    assert list(resumed(Dataset.range(4, 7).map(fail_at_four), iterator.state_dict())) == [12, 6]


def test_a_replay_that_gives_other_elements_is_refused(tmp_path):
    def lines(text):
        return detrec.TextLineDataset(write(tmp_path / "lines.txt", text))

    state = run_with_states(lines("a\nb\nc\n"))[1][2]
    for text in ("a\nB\nc\n", "a\n"):
        iterator = iter(lines(text))
        with pytest.raises(detrec.InvalidArgumentError, match="from other data"):
            iterator.load_state_dict(state)
        assert next(iterator) == b"a"
    with pytest.raises(detrec.InvalidArgumentError, match="not deterministic"):
        resumed(Dataset.range(99).shuffle(99), run_with_states(Dataset.range(99).shuffle(99))[1][20])


def stored_cases(tmp_path):
    with detrec.TFRecordWriter(tmp_path / "set", shard_size=4) as writer:
        for number in range(7):
            boxes = np.array([[0.5, 0.25, 0.5, 0.25, number]], np.float32)
            writer.write({"image": np.full((16, 16, 3), [200, 30 * number, 9], np.uint8), "bboxes": boxes})

    def frames():
        return detrec.load(tmp_path / "set", 2, shuffle=True, seed=3, epochs=2, augment=AUGMENT, image="uint8")

    def summary(batch):
        return [int(batch["image"].sum()), batch["bboxes"][:, 0, 4].tolist()]

    return {
        "load": (frames(), summary),
        "replay": (Dataset.range(9).shuffle(4, seed=1).batch(2), np.ndarray.tolist),
        "replay of a load": (frames().map(dict).prefetch(2), summary),
        "counts": (frames().skip(1).repeat(2).take(9), summary),
    }


@pytest.mark.filterwarnings("ignore:the state is restored")
@pytest.mark.parametrize("name", ["iterator_states_v1.json", "iterator_states_v1_steps.json"])
def test_states_of_version_1_still_lead_to_the_same_elements(tmp_path, name):
    cases = stored_cases(tmp_path)
    for kind, stored in json.loads((ROOT / "tests/fixtures" / name).read_text()).items():
        dataset, summary = cases[kind]
        assert list(map(summary, resumed(dataset, stored["state"]))) == stored["rest"]


def test_a_replay_of_version_1_tells_that_its_frames_now_have_ids(tmp_path):
    stored = json.loads((ROOT / "tests/fixtures/iterator_states_v1_steps.json").read_text())["replay of a load"]
    dataset, _ = stored_cases(tmp_path)["replay of a load"]
    with pytest.warns(UserWarning, match="the elements before it differ from those that detrec 0.2 read"):
        assert len(list(resumed(dataset, stored["state"]))) == len(stored["rest"])


@pytest.mark.parametrize(
    ("step", "saved", "other"), [("shard", (2, 0), (2, 1)), ("enumerate", (0,), (50,)), ("skip", (1,), (2,))]
)
def test_a_state_is_refused_by_the_same_step_with_other_arguments(folder, step, saved, other):
    iterator = iter(getattr(small_load(folder).repeat(), step)(*saved))
    next(iterator)
    with pytest.raises(detrec.InvalidArgumentError, match="another pipeline"):
        iter(getattr(small_load(folder).repeat(), step)(*other)).load_state_dict(iterator.state_dict())
