"""Make the gain of a finding that of the whole launch, as the time in the table is."""

from dataclasses import replace

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.speeds import hidden_note
from kernelscope.studies.findings.note import Note


def with_overhead(result: KernelResult, note: Note) -> Note:
    """The rules go by the kernel's own time, so that a small launch hides no cause. Only one has the overhead."""
    if not note.gain or note.code == "small-launch" or not (estimate := result.estimate) or not estimate.seconds:
        return note
    share = estimate.overhead_seconds / estimate.seconds
    gain, verdict = 1 / (share + (1 - share) / note.gain), result.accuracy.verdict
    is_hidden = verdict(note.gain) == "faster" != verdict(gain)
    return replace(note, gain=gain, cause=f"{note.cause} {hidden_note(note.gain, share)}" if is_hidden else note.cause)
