"""Atomic updates by many work-items at once, with the result of doing them in the order of the work-items."""

from collections.abc import Callable

import numpy as np

from kernelscope.execution.terascale.arithmetic import ONES, OPERATIONS, Operation, Words, unsigned

Update = Callable[..., Words]
"""Takes the words of a memory, an index into them for each work-item, and operands. Returns the old values."""


def _associative(combine: Operation) -> Update:
    """A scan over the work-items that share a word, in a logarithmic number of steps."""

    def update(words: Words, index: Words, data: Words) -> Words:
        order = np.argsort(index, kind="stable")
        index, running = index[order], data[order]
        first = np.append(True, index[1:] != index[:-1])
        running[first] = unsigned(combine(words[index[first]], running[first]))
        step = 1
        while (same := index[step:] == index[:-step]).any():
            running[step:] = np.where(same, unsigned(combine(running[:-step], running[step:])), running[step:])
            step *= 2
        old = np.empty_like(running)
        old[order] = np.where(first, words[index], np.roll(running, 1))
        last = np.roll(first, -1)
        words[index[last]] = running[last]
        return old

    return update


def _in_turns(combine: Operation) -> Update:
    """Each turn serves one work-item of each word."""

    def update(words: Words, index: Words, data: Words) -> Words:
        old, waiting = np.empty_like(data), np.arange(len(index))
        while len(waiting):
            places, firsts = np.unique(index[waiting], return_index=True)
            served = waiting[firsts]
            old[served] = words[places]
            words[places] = combine(old[served], data[served])
            waiting = np.delete(waiting, firsts)
        return old

    return update


def _compare_and_swap(words: Words, index: Words, expected: Words, data: Words) -> Words:
    """Each turn serves, for each word, all work-items up to the first that changes it."""
    old, waiting = np.empty_like(data), np.arange(len(index))
    while len(waiting):
        old[waiting] = current = words[index[waiting]]
        changing = waiting[(current == expected[waiting]) & (current != data[waiting])]
        if not len(changing):
            break
        places, firsts = np.unique(index[changing], return_index=True)
        winners = changing[firsts]
        words[places] = data[winners]
        place = np.minimum(np.searchsorted(places, index[waiting]), len(places) - 1)
        waiting = waiting[(places[place] == index[waiting]) & (waiting > winners[place])]
    return old


def _wrapping(step: np.uint32, combine: Operation) -> Update:
    """An increment or decrement that wraps at a limit. At the largest limit it is a plain addition."""

    def update(words: Words, index: Words, limit: Words) -> Words:
        if (limit == ONES).all():
            return _add(words, index, np.full_like(limit, step))
        return _in_turns(combine)(words, index, limit)

    return update


_add = _associative(np.add)
_exchange = _associative(lambda _, new: new)

UPDATES: dict[str, Update] = {
    "ADD": _add,
    "SUB": lambda words, index, data: _add(words, index, -data),
    "RSUB": _in_turns(lambda old, data: data - old),
    **{name: _associative(OPERATIONS[f"{name}_INT"]) for name in ("AND", "OR", "XOR")},
    **{name: _associative(OPERATIONS[name]) for name in ("MIN_INT", "MAX_INT", "MIN_UINT", "MAX_UINT")},
    "INC_UINT": _wrapping(np.uint32(1), lambda old, limit: np.where(old >= limit, 0, old + 1)),
    "DEC_UINT": _wrapping(ONES, lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1)),
    "XCHG_INT": _exchange,
    "WRXCHG": _exchange,
    "CMPXCHG_INT": _compare_and_swap,
    "CMPST": _compare_and_swap,
}
