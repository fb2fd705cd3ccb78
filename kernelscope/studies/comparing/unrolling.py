"""How many copies unrolling made of each loop of the source, whether or not a loop is left."""

import functools
from collections.abc import Iterable

from kernelscope.languages.c.scanning import may_have_loop
from kernelscope.records.base import Frame
from kernelscope.records.outline import LoopStatement
from kernelscope.results.kernel import KernelResult

_Site = tuple[LoopStatement, tuple[Frame, ...]]
"""A loop of the source, and the calls by which its function was inlined."""


class Unrolling:
    """Reads the copies of each operation that the optimised IR holds."""

    def __init__(self, result: KernelResult) -> None:
        self._text, self._facts = result.text, result.listing.facts
        texts = (self._text.text, *(part.text for part in result.source.before), *result.build.options.macros)
        self._loops = result.outline.loops if self._facts and any(map(may_have_loop, texts)) else ()

    def most(self, chains: Iterable[tuple[Frame, ...]]) -> int | None:
        """The most copies at any of some places; None if none of them is in a loop."""
        sites = (self._site(chain) for chain in chains)
        return max((self._copies[site] for site in sites if site in self._copies), default=None)

    def factors(self) -> dict[LoopStatement, int]:
        """The loops that were unrolled, and by how much, apart from what the loops around them were."""
        factors: dict[LoopStatement, int] = {}
        for (loop, callers), copies in self._copies.items():
            outer = self._innermost(loop.start)
            around = self._copies.get((outer, callers), 1) if outer else self.most([callers]) or 1
            if copies // around > 1:
                factors[loop] = max(copies // around, factors.get(loop, 0))
        return factors

    @functools.cached_property
    def _copies(self) -> dict[_Site, int]:
        plain: dict[_Site, list[int]] = {}
        doubtful: dict[_Site, list[int]] = {}
        for each in self._facts.copies if self._facts and self._loops else ():
            if site := self._site(each.frames):
                (doubtful if each.builtin or self._is_macro(each.frames[0]) else plain).setdefault(site, []).append(
                    each.count
                )
        # A builtin or a macro may itself repeat an operation at its one place, so it is the last resort.
        return {site: max(counts) for site, counts in (doubtful | plain).items()}

    def _is_macro(self, frame: Frame) -> bool:
        offset = None if frame.file else self._text.offset_of(frame.line, frame.column)
        word = None if offset is None else self._text.token_at(offset)
        return word is None or word.text in self._text.macros

    def _site(self, frames: tuple[Frame, ...]) -> _Site | None:
        for depth, frame in enumerate(frames):
            offset = None if frame.file else self._text.offset_of(frame.line, frame.column)
            if offset is not None and (loop := self._innermost(offset)):
                return loop, frames[depth + 1 :]
        return None

    def _innermost(self, offset: int) -> LoopStatement | None:
        """The innermost loop whose body holds a place. What counts the trips is not copied with the body."""
        return next((loop for loop in reversed(self._loops) if loop.body <= offset < loop.stop), None)
