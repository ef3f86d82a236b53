"""Builds a pipeline from its description in JSON, with tf.data or with detrec, since both take the same calls."""

import functools

import numpy as np


def each_number(function):
    def apply(*parts):
        results = tuple(apply(*part) if isinstance(part, tuple) else function(part) for part in parts)
        return results if len(results) > 1 else results[0]

    return apply


def source(api, step, element):
    match step["op"]:
        case "range":
            return api.Dataset.range(step["start"], step["stop"], step["step"])
        case "slices":
            values = np.array(step["values"])
            return api.Dataset.from_tensor_slices(values.astype(np.float32) if values.dtype.kind == "f" else values)
        case "rows":
            rows = [api.Dataset.from_tensors(np.array(row, np.int64)) for row in step["values"]]
            return functools.reduce(lambda first, second: first.concatenate(second), rows)
        case "text_lines":
            return api.TextLineDataset(step["paths"])
        case "tfrecords":
            return api.TFRecordDataset(step["paths"])
        case "csv":
            types = {"int64": np.int64, "float": np.float32, "string": object}
            defaults = [np.array([c["default"]] if "default" in c else [], types[c["type"]]) for c in step["columns"]]
            options = step["header"], step["delimiter"], step["quotes"], step["na_value"], step.get("select")
            return api.CsvDataset(step["paths"], defaults, None, None, *options)
        case "list_files":
            return api.Dataset.list_files(step["pattern"], step["shuffle"], step.get("seed"))
        case "element_lines":
            return api.TextLineDataset(element)
        case "element_range":
            return api.Dataset.range(10 * element, 11 * element)
    raise KeyError(step["op"])


def extend(api, dataset, step):
    match step["op"]:
        case "repeat" | "take" | "skip" | "enumerate":
            return getattr(dataset, step["op"])(step["count"])
        case "unbatch" | "cache" | "ignore_errors":
            return getattr(dataset, step["op"])()
        case "shard":
            return dataset.shard(step["num_shards"], step["index"])
        case "prefetch":
            return dataset.prefetch(step["buffer_size"])
        case "batch":
            return dataset.batch(step["size"], step["drop_remainder"])
        case "padded_batch":
            return dataset.padded_batch(
                step["size"], [step["pad_to"]], np.int64(step["pad_value"]), step["drop_remainder"]
            )
        case "map":
            function = (lambda x: x * step["value"]) if step["fn"] == "mul" else (lambda x: x + step["value"])
            return dataset.map(each_number(function), step.get("threads"))
        case "filter":
            return dataset.filter(
                lambda x: x < step["value"] if step["fn"] == "lt" else x % step["value"] == step["equals"]
            )
        case "shuffle":
            return dataset.shuffle(step["buffer_size"], step["seed"], step["reshuffle"])
        case "zip":
            return api.Dataset.zip(dataset, build(api, step["other"]))
        case "concatenate":
            return dataset.concatenate(build(api, step["other"]))
        case "flat_map":
            return dataset.flat_map(lambda x: build(api, step["inner"], x))
        case "interleave":
            lengths = step["cycle_length"], step["block_length"]
            return dataset.interleave(lambda x: build(api, step["inner"], x), *lengths, step.get("threads"))
    raise KeyError(step["op"])


def build(api, case, element=None):
    dataset = source(api, case["source"], element)
    for step in case["ops"]:
        dataset = extend(api, dataset, step)
    return dataset


def plain(element):
    """An element as the JSON has it."""
    if isinstance(element, tuple):
        return {"tuple": [plain(part) for part in element]}
    if isinstance(element, np.ndarray | np.generic):
        return plain(element.tolist())
    if isinstance(element, list):
        return [plain(item) for item in element]
    return element.decode() if isinstance(element, bytes) else element
