"""Which findings and faults fail a gate, as chosen by codes and groups of them."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from kernelscope.errors import ArgumentError
from kernelscope.records.text import quoted
from kernelscope.studies.findings.codes import ALIASES, CODES, FAULTS, NEAR_ROOFLINE

SANITIZER_CODES = {
    "out-of-bounds": "An access lies outside its buffer, array or image",
    "race": "Work-items use one address with nothing to order them, and one writes",
    "uninitialised": "A value is used that nothing has set",
    "divergent-barrier": CODES["divergent-barrier"],
    "misaligned": "An address is no multiple of its type's alignment",
}
MEANINGS = CODES | SANITIZER_CODES
GOOD_NEWS = frozenset({NEAR_ROOFLINE})
ALL_FAULTS = frozenset({*SANITIZER_CODES, *FAULTS})
NEED_SANITIZER = frozenset(SANITIZER_CODES.keys() - CODES.keys())
NEED_PROFILE = frozenset({"uneven-work", "not-profiled"})

_GROUPS = {
    "any": frozenset(MEANINGS.keys() - GOOD_NEWS),
    "findings": frozenset(CODES.keys() - GOOD_NEWS),
    "faults": ALL_FAULTS,
}
_OPEN_GROUPS = ("any", "findings")
_SPELLINGS = ALIASES | {"uninitialized": "uninitialised", "all": "any"}


@dataclass(frozen=True)
class Selection:
    """``codes`` fail the gate. Those that are ``demanded`` also fail it wherever they could not be looked for.

    ``any`` and ``findings`` stand for whatever a run reports, so they demand nothing that takes a further option.
    """

    words: tuple[str, ...] = ()
    codes: frozenset[str] = frozenset()
    demanded: frozenset[str] = frozenset()

    @staticmethod
    def of(lists: str | Iterable[str]) -> "Selection":
        """From words with commas between, in order: ``-CODE`` takes a code out again, and ``none`` takes out all."""
        given = [lists] if isinstance(lists, str) or not isinstance(lists, Iterable) else list(lists)
        if not all(isinstance(each, str) for each in given):
            raise ArgumentError(f"fail_on must be codes as text, such as 'spill,race', not {lists!r}.")
        words = tuple(_known(word) for each in given for word in each.split(","))
        codes = demanded = frozenset[str]()
        for word in words:
            if word == "none":
                codes = demanded = frozenset()
            elif word.startswith("-"):
                codes, demanded = codes - _members(word[1:]), demanded - _members(word[1:])
            else:
                codes |= _members(word)
                demanded |= frozenset() if word in _OPEN_GROUPS else _members(word)
        return Selection(words, codes, demanded)

    @property
    def unchosen_faults(self) -> frozenset[str]:
        """The sanitizer's codes but those that it takes out, if it makes no choice among them."""
        if any(word in ("none", "any", "faults", *SANITIZER_CODES) for word in self.words):
            return frozenset()
        taken_out = {code for word in self.words if word.startswith("-") for code in _members(word[1:])}
        return frozenset(SANITIZER_CODES.keys() - taken_out)

    def check(self, *, is_sanitized: bool, is_profiled: bool) -> None:
        """Raise ArgumentError if it demands what the run would not look for."""
        for needy, is_met, flag in ((NEED_SANITIZER, is_sanitized, "sanitize"), (NEED_PROFILE, is_profiled, "profile")):
            if (codes := sorted(self.demanded & needy)) and not is_met:
                raise ArgumentError(
                    f"--fail-on would never see {', '.join(codes)}, which only a run of the kernel shows. "
                    f"Add --{flag}, with the sizes of a launch."
                )


def _members(word: str) -> frozenset[str]:
    return _GROUPS.get(word, frozenset({word}))


def _known(text: str) -> str:
    word = text.strip().lower().replace("_", "-")
    sign, name = "-" * word.startswith("-"), word.removeprefix("-")
    name = _SPELLINGS.get(name, name)
    if name in GOOD_NEWS and not sign:
        raise ArgumentError(f"{name} is good news, and cannot fail a gate.")
    if name in MEANINGS or name in _GROUPS or word == "none":
        return sign + name
    names = [*_GROUPS, "none", *sorted(_GROUPS["any"])]
    near = difflib.get_close_matches(name, names, 1) or [each for each in names if name and name in each]
    hint = f"The nearest is {near[0]}." if near else f"There are: {', '.join(names)}."
    raise ArgumentError(f"No finding, fault or group has the code {quoted(text.strip())}. {hint}")
