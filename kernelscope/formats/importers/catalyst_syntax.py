"""Split Catalyst's TeraScale disassembly into statements.

Forums and mail drop line breaks, so the layout is not used. A statement starts at its label: an address
for control flow, a number for a fetch or a bundle, and a letter for a slot within a bundle.
"""

import re
from dataclasses import dataclass
from typing import Literal

_HEADER = re.compile(r";? ?-{3,20} ?(?:\w\w )?Disassembly ?-{3,40}")
_END = re.compile(r"END_OF_PROGRAM|; ?-{3,40} ?\w\w Data|(?:SQ_\w+:\w+|MaxScratchRegsNeeded|GprPoolSize|CodeLen) ?=")
_CLAUSE = re.compile(r"\d (?:ALU\w{0,16}|TEX|VTX): ?ADDR\(\d")
# A number after a comma or a comparison is an operand, not a label.
_START = re.compile(
    r"(?:(?<![,=] )(?<!\S)(?P<bundle>\d{1,9}) )?(?<!\S)(?P<slot>[xyzwt]): (?=[A-Z])"
    r"|(?<!\d)(?P<number>\d{1,18}) (?=(?P<opcode>[A-Z]\w*+)(?P<colon>:)?)"
)
_CONTROL = re.compile(
    r"(?:ALU|TEX|VTX|GDS)(?:_(?:PUSH|POP|ELSE|BREAK|CONTINUE|EXT|ACK|TC)\w*)?|(?:MEM|EXP|LOOP|CALL|EMIT|POP|PUSH)\w*"
    r"|JUMP|ELSE|END\w*|WAIT_ACK|NOP|RET(?:URN)?|BREAK|CONTINUE|KILL|HALT|\w+_VERTEX"
)
_SETTING = re.compile(
    r"(SQ_PGM_RESOURCES:(?:NUM_GPRS|STACK_SIZE)|SQ_LDS_ALLOC:SIZE|MaxScratchRegsNeeded|CodeLen"
    r"|NumThreadPerGroupFlattened) ?= ?(0x[0-9A-Fa-f]{1,8}|\d{1,10})"
)
_COMMENT = re.compile(r"^[ \t]*+(?:;|//)(?!.*(?:=|--|ADDR\()).*|^[ \t]*+(?:> ?)++", re.MULTILINE)


@dataclass(frozen=True)
class CatalystStatement:
    """``label`` is the address of control flow, else the number of the fetch or bundle."""

    role: Literal["control", "fetch", "alu"]
    label: int
    text: str
    slot: str | None = None


@dataclass(frozen=True)
class Disassembly:
    """One kernel. ``settings`` are those of the footer, if there is one."""

    statements: tuple[CatalystStatement, ...]
    settings: dict[str, int]
    ended: bool


def split_disassemblies(text: str) -> list[Disassembly]:
    """Each kernel in the text."""
    flat = " ".join(_COMMENT.sub("", text).replace("&lt;", "<").split())
    found = []
    for part in _HEADER.split(flat):
        # Listings that follow one another may have lost their headers, but each still has its end.
        pieces = part.split("END_OF_PROGRAM")
        for index, piece in enumerate(pieces):
            if clause := _CLAUSE.search(piece):
                end = _END.search(piece, clause.start())
                ended = bool(end) or index + 1 < len(pieces)
                footer = piece[end.start() :] if end else pieces[index + 1] if ended else ""
                statements = _statements(piece[: end.start()] if end else piece)
                found.append(Disassembly(statements, _settings(footer), ended))
    return [disassembly for disassembly in found if disassembly.statements]


def _settings(footer: str) -> dict[str, int]:
    return {key: int(value, 16 if value.startswith("0x") else 10) for key, value in _SETTING.findall(footer)}


def _statements(body: str) -> tuple[CatalystStatement, ...]:
    starts: list[tuple[int, int, CatalystStatement]] = []
    address = bundle = -1
    in_fetches = False
    for match in _START.finditer(body):
        start = match.start()
        if match["slot"]:
            bundle = int(match["bundle"] or bundle)
            if bundle >= 0:
                starts.append((start, match.end(), CatalystStatement("alu", bundle, "", match["slot"])))
            continue
        number, expected = match["number"], f"{address + 1:02}"
        is_label = start == 0 or (body[start - 1] == " " and body[max(start - 2, 0)] not in ",=")
        is_control = bool(_CONTROL.fullmatch(match["opcode"]))
        if is_control and address >= 0 and number.endswith(expected):
            # Where a line break was lost without leaving a space, the address sticks to the last operand.
            start, number, is_label = match.end("number") - len(expected), expected, True
        if not is_label:
            continue
        if in_fetches and not is_control and not match["colon"]:
            starts.append((start, match.end(), CatalystStatement("fetch", int(number), "")))
        elif is_control or (address >= 0 and number == expected):
            address, in_fetches = int(number), match["opcode"].startswith(("TEX", "VTX", "GDS"))
            starts.append((start, match.end(), CatalystStatement("control", address, "")))
    stops = [start for start, _, _ in starts[1:]] + [len(body)]
    return tuple(
        CatalystStatement(each.role, each.label, body[first:stop].strip(), each.slot)
        for (_, first, each), stop in zip(starts, stops, strict=False)
    )
