"""The global seed, which works as TensorFlow's does."""

import contextlib
import copy
import operator
import random
from collections.abc import Iterator

_MODULUS = 2**31 - 1
State = tuple[int, random.Random] | None
_global: State = None


def set_seed(seed: int | None) -> None:
    """Makes every shuffle that is built from now on repeatable, in the order that tf.random.set_seed gives."""
    global _global
    _global = None if seed is None else (operator.index(seed), random.Random(operator.index(seed)))


def seeds_for(seed: int | None) -> tuple[int | None, int | None]:
    """One shuffle's own seed and the global one."""
    if seed is None and _global:
        seed = _global[1].randint(0, _MODULUS)
    return None if seed is None else operator.index(seed) % _MODULUS, _global[0] % _MODULUS if _global else None


def snapshot() -> State:
    return _global and (_global[0], copy.copy(_global[1]))


@contextlib.contextmanager
def replaced(state: State) -> Iterator[None]:
    """Draws from a copy of a snapshot for a while."""
    global _global
    kept, _global = _global, state and (state[0], copy.copy(state[1]))
    try:
        yield
    finally:
        _global = kept
