"""Keep fetches from running under the mask of a branch that they come before.

Nothing ties a texture or constant fetch to the instruction that sets a branch's predicate, so LLVM's scheduler
may put the fetch after it. Work-items that do not take the branch then never get their value.
"""

import re

_FETCH_THEN_JUMP = re.compile(r"^\t(?:TEX|VTX) \d+ @\d+.*\n(?:\s*[.;].*\n)*\tJUMP @", re.MULTILINE)
_EARLY_PREDICATE = re.compile(r"^(.* = PRED_X .*\n)((?:(?! *JUMP_COND ) +\S.*\n)+)(?= *JUMP_COND )", re.MULTILINE)


def has_late_fetch(assembly: str) -> bool:
    return bool(_FETCH_THEN_JUMP.search(assembly))


def set_predicates_last(machine_ir: str) -> str:
    """Scheduled machine IR with each predicate set just before its branch."""
    return _EARLY_PREDICATE.sub(r"\2\1", machine_ir)
