"""The data from which the script draws the ISA and the earlier stages. It is in columns, which compress well."""

from typing import Any

from kernelscope.records.listing import UNKNOWN_OPCODE
from kernelscope.views.isa import scratch_label
from kernelscope.views.subject import Subject

_MAX_STAGE_LINES, _MAX_LINE_LENGTH = 10_000, 400


def code_tabs(subject: Subject) -> list[dict[str, Any]]:
    return [_isa(subject), *(_stage(subject, title, text) for title, text in subject.listing.stages.items())]


def _isa(subject: Subject) -> dict[str, Any]:
    code, known = subject.listing.code, subject.listing.opcodes
    names = {name: number for number, name in enumerate(dict.fromkeys(each.opcode for each in code))}
    opcodes = [(name, known.get(name, UNKNOWN_OPCODE)) for name in names]
    live = subject.liveness[0] if subject.liveness else None
    return {
        "title": "ISA",
        "text": [each.text for each in code],
        "gutter": subject.gutters,
        "opcodes": [(name, opcode.unit, opcode.meaning) for name, opcode in opcodes],
        "opcode": [names[each.opcode] for each in code],
        "kind": [each.kind for each in code],
        "lines": [[frame.line for frame in each.frames if frame.file is None and frame.line] for each in code],
        "flags": {index: scratch_label(each) for index, each in enumerate(code) if each.scratch},
        "targets": {index: each.target for index, each in enumerate(code) if each.target is not None},
        "starts": _starts(subject),
        "depth": [block.depth for block in subject.flow.blocks for _ in range(block.start, block.stop)],
        "live": live and {"name": live.file.name, "counts": live.counts, "peak": live.peak, "at": live.peak_index},
        "heat": subject.heat and [float(f"{runs:.4g}") for runs in subject.heat],
    }


def _starts(subject: Subject) -> list[int]:
    """For each instruction: 2 if it starts a clause or a block, 1 if it starts a bundle, else 0."""
    code, blocks = subject.listing.code, {block.start for block in subject.flow.blocks}
    return [
        2 if index in blocks or each.clause != code[index - 1].clause else int(each.bundle != code[index - 1].bundle)
        for index, each in enumerate(code)
    ]


def _stage(subject: Subject, title: str, text: str) -> dict[str, Any]:
    lines = text.rstrip().expandtabs(4).split("\n")
    shown = [line[:_MAX_LINE_LENGTH] for line in lines[:_MAX_STAGE_LINES]]
    places = subject.listing.stage_lines.get(title, ())[: len(shown)]
    if len(lines) > len(shown):
        shown.append(f"; {len(lines) - len(shown):,} more lines are in report.listing(...).stages[{title!r}]")
    return {"title": title, "text": shown, "lines": [[line] if line else [] for line in places]}
