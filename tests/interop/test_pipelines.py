"""Random pipelines, built with the same calls in tf.data and in detrec."""

import itertools
import os
import random

import pytest
import tensorflow as tf
from pipeline_cases import build, plain

import detrec

PIPELINES = int(os.environ.get("DETREC_PIPELINES", 500))
LONGEST = 120
REMOVED = [
    {"op": "take", "count": -1},
    {"op": "skip", "count": 0},
    {"op": "repeat", "count": 1},
    {"op": "shard", "num_shards": 1, "index": 0},
]


class Maker:
    """Tracks the form of the elements, so that each step makes sense."""

    def __init__(self, seed, files):
        self.random = random.Random(seed)
        self.files = files
        self.reads_ahead = self.cuts_short = self.has_callable = False

    def number(self, low, high):
        return self.random.randint(low, high)

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def source(self):
        kind = self.random.choice(["range"] * 4 + ["slices", "rows", "text_lines", "tfrecords"])
        if kind == "range":
            start, step = self.number(-3, 5), self.random.choice([1, 1, 2, 3, -1])
            return {"op": kind, "start": start, "stop": start + step * self.number(0, 14), "step": step}, "number"
        if kind == "slices":
            return {"op": kind, "values": [self.number(-9, 9) for _ in range(self.number(1, 10))]}, "number"
        if kind == "rows":
            return {"op": kind, "values": [[row] * self.number(0, 3) for row in range(self.number(1, 6))]}, "row"
        return {"op": kind, "paths": self.random.sample(self.files[kind], self.number(1, 3))}, "text"

    def ordering(self):
        match self.random.choice(["shuffle"] * 3 + ["repeat"] * 2 + ["take", "skip", "shard", "cache", "prefetch"]):
            case "shuffle":
                size, seed = self.number(1, 12), self.number(0, 2**40)
                return {"op": "shuffle", "buffer_size": size, "seed": seed, "reshuffle": self.chance(0.8)}
            case "repeat":
                return {"op": "repeat", "count": self.random.choice([0, 1, 2, 2, 2, 2, 3, 3, 3])}
            case "take":
                self.cuts_short = True
                return {"op": "take", "count": self.number(-1, 14)}
            case "skip":
                return {"op": "skip", "count": self.number(0, 4) if self.chance(0.95) else -1}
            case "shard":
                count = self.number(1, 3)
                return {"op": "shard", "num_shards": count, "index": self.number(0, count - 1)}
            case "prefetch":
                self.reads_ahead = True
                return {"op": "prefetch", "buffer_size": self.number(-1, 3)}
        return {"op": "cache"}

    def threads(self):
        parallel = self.chance(0.25)
        self.reads_ahead |= parallel
        self.has_callable = True
        return 2 if parallel else None

    def numbers(self, source=None):
        source = source or {"op": "range", "start": 50, "stop": self.number(50, 60), "step": 1}
        return self.note_fusions({"source": source, "ops": [self.ordering() for _ in range(self.number(0, 2))]})

    def step(self, form):
        choices = {
            "number": ["batch", "map", "filter", "zip", "concatenate", "interleave", "flat_map", "enumerate"],
            "batch": ["unbatch", "map", "padded_batch"],
            "row": ["unbatch", "map", "padded_batch", "batch"],
            "text": ["batch", "enumerate"],
            "pair": ["batch", "map"],
        }
        if form not in choices or self.chance(0.55):
            return self.ordering(), form
        op = self.random.choice(choices[form])
        batching = {"op": op, "size": self.number(1, 4), "drop_remainder": self.chance(0.3)}
        match op:
            case "batch":
                return batching, "batch" if form == "number" else "other"
            case "padded_batch":
                return batching | {"pad_to": self.random.choice([-1, 4]), "pad_value": self.number(-1, 1)}, "other"
            case "map":
                return {"op": op, "fn": self.random.choice(["mul", "add"]), "value": 2, "threads": self.threads()}, form
            case "filter":
                return {"op": op, "fn": "mod", "value": self.number(2, 3), "equals": self.number(0, 1)}, form
            case "zip" | "concatenate":
                self.cuts_short |= op == "zip"
                return {"op": op, "other": self.numbers()}, "pair" if op == "zip" else form
            case "interleave" | "flat_map":
                lengths = {
                    "cycle_length": self.number(2, 4),
                    "block_length": self.number(1, 3),
                    "threads": self.threads(),
                }
                inner = self.numbers({"op": "element_range"})
                inner["ops"].insert(0, {"op": "take", "count": self.number(1, 5)})
                return {"op": op, "inner": inner} | lengths, form
            case "enumerate":
                return {"op": op, "count": self.number(-2, 2)}, "pair" if form == "number" else "other"
        return {"op": op}, "number"

    def pipeline(self):
        source, form = self.source()
        ops = []
        for _ in range(self.number(1, 6)):
            step, form = self.step(form)
            ops.append(step)
        if self.chance(0.1):
            self.cuts_short = True
            ops += [{"op": "repeat", "count": -1}, {"op": "take", "count": 30}]
        return self.note_fusions({"source": source, "ops": ops})

    def note_fusions(self, case):
        """TensorFlow fuses shuffle with repeat into a step that reads into the next epoch, and that refuses 0."""
        for before, step in itertools.pairwise(step for step in case["ops"] if step not in REMOVED):
            if (before["op"], step["op"]) == ("shuffle", "repeat"):
                self.reads_ahead = True
                step["count"] = step["count"] or 2
        return case


def one_pass(dataset, errors):
    """The elements, and whether that is all of them."""
    elements = []
    try:
        elements.extend(map(plain, itertools.islice(dataset.as_numpy_iterator(), LONGEST)))
    except errors:
        return [*elements, "error"], False
    return elements, len(elements) < LONGEST


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for number in range(4):
        # Large records travel as positions, and small ones with their payloads.
        lines = [f"{number}:{line}" + "." * (5000 * (line % 2)) for line in range(number * 3)]
        (folder / f"{number}.txt").write_text("".join(f"{line}\n" for line in lines))
        with tf.io.TFRecordWriter(str(folder / f"{number}.tfrecord")) as writer:
            for line in lines:
                writer.write(line.encode())
    return {
        "text_lines": sorted(map(str, folder.glob("*.txt"))),
        "tfrecords": sorted(map(str, folder.glob("*.tfrecord"))),
    }


def test_random_pipelines_give_the_same_elements(files, subtests):
    with_elements = second_passes = 0
    for seed in range(PIPELINES):
        maker = Maker(seed, files)
        case = maker.pipeline()
        global_seed = maker.number(0, 99) if maker.chance(0.3) else None
        tf.random.set_seed(global_seed), detrec.set_seed(global_seed)
        with subtests.test(seed=seed):
            theirs, ours = build(tf.data, case), build(detrec, case)
            expected, complete = one_pass(theirs, tf.errors.InvalidArgumentError)
            assert one_pass(ours, detrec.InvalidArgumentError)[0] == expected, case
            with_elements += bool(expected)
            # What a read-ahead had opened when its pass was cut short is a matter of timing.
            if complete and not (maker.reads_ahead and maker.cuts_short):
                second_passes += 1
                assert one_pass(ours, ())[0] == one_pass(theirs, ())[0], case
            # Without tracing, the shapes that a callable returns are unknown, and so is the length after unbatch.
            hidden = maker.has_callable and {"op": "unbatch"} in case["ops"]
            assert ours.cardinality() in (theirs.cardinality(), *[detrec.UNKNOWN_CARDINALITY] * hidden), case
    tf.random.set_seed(None), detrec.set_seed(None)
    assert min(with_elements, second_passes) > PIPELINES * 0.6


def test_a_global_seed_alone_gives_the_same_order():
    orders = []
    for api, set_seed in ((tf.data, tf.random.set_seed), (detrec, detrec.set_seed)):
        set_seed(7)
        orders.append([list(api.Dataset.range(20).shuffle(8).repeat(2).as_numpy_iterator()) for _ in range(3)])
        set_seed(None)
    assert orders[0] == orders[1]
    assert orders[0][0] != orders[0][1]


def test_no_repeats_of_a_shuffle_are_empty_here():
    assert one_pass(tf.data.Dataset.range(3).shuffle(2, 1).repeat(0), tf.errors.InvalidArgumentError)[0] == ["error"]
    assert list(detrec.Dataset.range(3).shuffle(2, 1).repeat(0)) == []
