"""Run a kernel with every check, and list each fault once."""

from collections.abc import Iterator, Sequence

from kernelscope.compiling.executables import executable_of
from kernelscope.execution.checks.consequences import causes_among
from kernelscope.execution.checks.defects import Code, Defect
from kernelscope.execution.checks.races import Lanes, races_in
from kernelscope.execution.checks.uninitialised import uninitialised_in
from kernelscope.execution.interpreter.faults import Fault, call_of
from kernelscope.execution.interpreter.launcher import describe, error_of, launch
from kernelscope.execution.runtime.tasks import Task

ENDED_EARLY = "The launch ended early, so there may be more."
TOO_MANY_FAULTS = "There are too many faults to list them all."

_CODES: dict[str, Code] = {
    "bounds": "out-of-bounds",
    "subscript": "out-of-bounds",
    "read_only": "out-of-bounds",
    "misaligned": "misaligned",
    "barrier": "divergent-barrier",
}


def sanitize(task: Task) -> tuple[list[Defect], list[str]]:
    """The defects by line, and what was not checked. An error if a launch that showed none could not be finished."""
    executable = executable_of(task.row.entry, task.listing, is_checked=True)
    ending = launch(task, executable, checks=True)
    faults, device = causes_among(ending.faults, executable), task.row.entry.build.device
    lanes = Lanes(device.name, ending.profile.wavefront, executable.runs_lanes_apart)
    defects = [*_alone(task, faults), *races_in(faults, lanes), *uninitialised_in(faults)]
    if ending.stop and not defects:
        raise error_of(task, ending.stop)
    notes = [f"{ENDED_EARLY} {error_of(task, ending.stop)}"] if ending.stop else []
    if not ending.has_all_faults:
        notes.append(TOO_MANY_FAULTS)
    if not ending.has_whole_history:
        notes.append(
            "The launch touches more memory than the check for races can remember, so a race between groups that ran "
            "far apart may be missed. A smaller launch is checked in full."
        )
    notes += task.notes_on(ending.profile.groups, "a fault in another, or a race with another, is not found")
    return sorted(defects, key=lambda each: (each.line or 0, each.other_line or 0, each.code, each.message)), notes


def _alone(task: Task, faults: Sequence[Fault]) -> Iterator[Defect]:
    """``x[i] += 1`` out of bounds is one fault, though it reads and writes."""
    found: dict[object, Fault] = {}
    for fault in sorted(faults, key=lambda each: (each.place.action not in ("store", "atomic"), each.order)):
        if fault.kind in _CODES:
            found.setdefault((_CODES[fault.kind], fault.place.line, fault.name), fault)
    for fault in found.values():
        text = describe(task, fault)
        if text.startswith("it "):
            text = f"Work-item {fault.work_item}{call_of(fault.place)}{text.removeprefix('it')}"
        message = f"{text[0].upper()}{text[1:]} {_next_step(fault)}".rstrip()
        yield Defect(_CODES[fault.kind], fault.place.line, fault.other_place.line, fault.work_item, message)


def _next_step(fault: Fault) -> str:
    match fault.kind:
        case "barrier" if fault.other_place.line:
            return "Move it out of the branch, or give its loop the same trips in every work-item."
        case "barrier":
            return "Keep it out of branches and uneven loops, and put a condition on the work in place of a return."
        case "read_only":
            return "Copy it to private or local memory to change it."
        case "bounds" if fault.text:
            return "Check the coordinates against the image's size."
        case "bounds" if not fault.variable and not fault.is_far_off:
            return "Pass an array for it." if fault.name else "Check where the pointer is set."
        case "bounds" | "subscript" if fault.is_far_off or fault.number < 0 or fault.number >= 1 << 31:
            return "Check the index for a negative value, or one that has wrapped around."
        case "bounds" if fault.space == "global":
            return "Check the index against the array's length, or pass a larger array."
        case "bounds" | "subscript":
            return "Check the index, or make the array larger."
    return ""
