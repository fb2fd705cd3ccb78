"""Build logs of AMD's OpenCL compiler."""

import re
from dataclasses import dataclass
from pathlib import Path

from kernelscope.records.base import Record
from kernelscope.records.builds import Finding
from kernelscope.records.tables import read_table


class _Known(Record, frozen=True):
    id: str
    code: str
    explanation: str


_KNOWN = {row.id: row for row in read_table(Path(__file__).with_name("log_messages.csv"), _Known)}

# KernelAnalyzer2 puts "OpenCL Compile Error" before the device's name even when the build succeeds.
_EVENT = re.compile(
    r"(?:Compiling for device: ?|Building for )(?P<device>\w{1,40}(?: HD ?\d{4}| \d{2,4}\b)?)"
    r"|(?:\b(?P<kernel>[A-Za-z_]\w{0,200}+)(?<!Warning) )?kernel has register spilling"
    r"|\b(?P<id>[WE]\d{3}) ?: ?(?P<text>(?:(?!Warning ?:|Error ?:|=====|-----)[^\n]){0,200})"
    r"|line (?P<line>\d{1,9}): (?:catastrophic )?error: (?P<error>[^\n]{1,200})"
    r"|(?P<summary>=+ Build: \d+ (?:of \d+ )?succeeded)"
)


@dataclass(frozen=True)
class LogMessage:
    """One warning or error, with the kernel and device that it is about, if the log says."""

    finding: Finding
    is_error: bool
    kernel: str | None
    device: str | None


@dataclass(frozen=True)
class Log:
    """``devices`` were compiled for, with or without a message."""

    messages: tuple[LogMessage, ...]
    devices: tuple[str, ...]


def read_log(text: str) -> Log | None:
    """What the text holds of a build log, or None if it holds nothing of one."""
    events = list(_EVENT.finditer("\n".join(" ".join(line.split()) for line in text.split("\n"))))
    messages: list[LogMessage] = []
    devices: list[str] = []
    for event in events:
        if event["device"]:
            devices.append(event["device"])
        elif not event["summary"]:
            is_error = bool(event["error"]) or (event["id"] or "").startswith("E")
            messages.append(LogMessage(_finding(event), is_error, event["kernel"], devices[-1] if devices else None))
    return Log(tuple(dict.fromkeys(messages)), tuple(dict.fromkeys(devices))) if events else None


def _finding(event: re.Match[str]) -> Finding:
    if event["error"]:
        return Finding("build-log", f"The log has an error: {event['error']}", int(event["line"]))
    said = f"{event['id']}: {event['text'].strip()}" if event["id"] else event[0]
    known = _KNOWN.get(event["id"] or "spill")
    if known is None:
        return Finding("build-log", f'The log says "{said}". kernelscope has no explanation of this code.')
    return Finding(known.code, f'The log says "{said}". {known.explanation}')
