"""Put kernels into one PTX module, and cut its disassembly apart again. nvdisasm takes half a second to start.

ptxas compiles each entry alone, but gives the module's variables their addresses together. So only kernels that
declare the same variables and functions, or none, share a module, and each gets the code that it would get alone.
"""

import re
from collections.abc import Sequence

from kernelscope.targets.nvidia.ptx import without_debug_sections

_MAX_CHARACTERS = 300_000  # of PTX in a batch, so that a long program still keeps several cores busy
_ENTRY = re.compile(r"^\.visible \.entry .*?^\}$", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"^\s*\.file\s+(\d+).*", re.MULTILINE)
_HEADER = re.compile(r"^\.(?:version|target|address_size) .*", re.MULTILINE)
_HAS_SYMBOLS = re.compile(
    r"\.extern|\.(?:tex|surf|sampler)ref"
)  # which the listing of every kernel beside it would show
_COMMENT = re.compile(r"//.*")
_SECTION = re.compile(r"^//-+ (\S+) +-+$", re.MULTILINE)
_NUMBERED = (re.compile(r"(?<=\.L_x_)\d+"), re.compile(r"(?<=\$__internal_)\d+"))


def batches(modules: Sequence[str]) -> list[list[int]]:
    """The indices of the modules, of one kernel each, that can be merged. The first of each has its declarations."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, ptx in enumerate(modules):
        groups.setdefault(_declarations(ptx), []).append(index)
    plain = groups.pop(("", ""), [])
    hosts = [indices for declarations, indices in groups.items() if not _HAS_SYMBOLS.search("".join(declarations))]
    max(hosts, key=len, default=groups.setdefault(("", ""), [])).extend(plain)
    found: list[list[int]] = []
    for indices in groups.values():
        room = 0
        for index in indices:
            if len(modules[index]) > room:
                found.append([])
                room = _MAX_CHARACTERS
            found[-1].append(index)
            room -= len(modules[index])
    return found


def merged(modules: Sequence[str]) -> str:
    """One module with the kernels of a batch."""
    if len(modules) == 1:
        return modules[0]
    before, after = _ENTRY.split(_FILE.sub("", without_debug_sections(modules[0])))
    files = {found[1]: found[0] for ptx in modules for found in _FILE.finditer(ptx)}
    return "\n".join([before, *(entry for ptx in modules for entry in _ENTRY.findall(ptx)), after, *files.values(), ""])


def own_parts(disassembly: str, symbols: Sequence[str]) -> list[str]:
    """What nvdisasm would print for each kernel alone: no other's section, and labels that count from 0."""
    if len(symbols) == 1:
        return [disassembly]
    titles = list(_SECTION.finditer(disassembly))
    stops = [*(title.start() for title in titles[1:]), len(disassembly)]
    sections = {title[1]: disassembly[title.start() : stop] for title, stop in zip(titles, stops, strict=True)}
    head, tail = disassembly[: titles[0].start()], sections.get("SYMBOLS", "")
    return [
        head + _renumbered(sections[f".text.{symbol}"].rstrip("\n")) + "\n" + "\n\n" * bool(tail) + tail
        for symbol in symbols
    ]


def _declarations(ptx: str) -> tuple[str, ...]:
    """What stands before its kernel and after it, and the kinds of images and samplers that it takes."""
    parts = _ENTRY.split(_FILE.sub("", _HEADER.sub("", without_debug_sections(ptx))))
    if len(parts) != 2:
        return (ptx,)
    return *(" ".join(_COMMENT.sub("", part).split()) for part in parts), *sorted(set(_HAS_SYMBOLS.findall(ptx)))


def _renumbered(section: str) -> str:
    for pattern in _NUMBERED:
        ranks = {number: str(rank) for rank, number in enumerate(sorted(set(pattern.findall(section)), key=int))}
        section = _replaced(pattern, ranks, section)
    return section


def _replaced(pattern: re.Pattern[str], ranks: dict[str, str], text: str) -> str:
    return pattern.sub(lambda found: ranks[found[0]], text)
