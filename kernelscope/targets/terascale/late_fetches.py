"""Keep fetches from running under the mask of a branch that they come before.

Nothing ties a texture or constant fetch to the instruction that sets a branch's predicate, so LLVM's scheduler
may put the fetch after it. Work-items that do not take the branch then never get their value. If
the branch becomes predicated instructions instead, the fetch cuts them off from their clause.
"""

import re

_FETCH_THEN_JUMP = re.compile(r"^\t(?:TEX|VTX) \d+ @\d+.*\n(?:\s*[.;].*\n)*\tJUMP @", re.MULTILINE)
_PUSH_THEN_FETCH = re.compile(r"^\tALU_PUSH_BEFORE .*\n(?:\s*[.;].*\n)*\t(?:TEX|VTX) ", re.MULTILINE)
_EARLY_PREDICATE = re.compile(r"^(.* = PRED_X .*\n)((?:(?! *JUMP_COND ) +\S.*\n)+)(?= *JUMP_COND )", re.MULTILINE)


def has_late_fetch(assembly: str) -> bool:
    control = assembly.partition(" clause starting at ")[0]
    return "Pred_sel_" in control or bool(_FETCH_THEN_JUMP.search(control) or _PUSH_THEN_FETCH.search(control))


def set_predicates_last(machine_ir: str) -> str:
    """Scheduled machine IR with each predicate set just before its branch."""
    return _EARLY_PREDICATE.sub(r"\2\1", machine_ir)
