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
_HANDLE = re.compile(r"\.(?:tex|surf|sampler)ref")
_PARAMETER = re.compile(r"^\t\.param (.*?) [\w$]+_param_\d+(\[\d+\])?", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_SECTION = re.compile(r"^//-+ (\S+) +-+$", re.MULTILINE)
_NUMBERED = (re.compile(r"(?<=\.L_x_)\d+"), re.compile(r"(?<=\$__internal_)\d+"))


def batches(modules: Sequence[str]) -> list[list[int]]:
    """The indices of the modules, of one kernel each, that can be merged. The first of each has its declarations."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, ptx in enumerate(modules):
        groups.setdefault(_declarations(ptx), []).append(index)
    plain = groups.pop(("", ""), [])
    hosts = [indices for declarations, indices in groups.items() if not _has_symbols(declarations)]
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


def _has_symbols(declarations: Sequence[str]) -> bool:
    """Whether the listing of a kernel that declares nothing would show that it had been beside these."""
    return any(".extern" in each or _HANDLE.search(each) for each in declarations)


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
    own = [sections[f".text.{symbol}"].rstrip("\n") for symbol in symbols]
    for pattern in _NUMBERED:
        own = _renumbered(pattern, own)
    return [head + section + "\n" + "\n\n" * bool(tail) + tail for section in own]


def _declarations(ptx: str) -> tuple[str, ...]:
    """What stands before its kernel and after it. With images, also the parameters, which decide their handles."""
    parts = _ENTRY.split(_FILE.sub("", _HEADER.sub("", without_debug_sections(ptx))))
    if len(parts) != 2:
        return (ptx,)
    parameters = map("".join, _PARAMETER.findall(ptx)) if _HANDLE.search(ptx) else []
    return *(" ".join(_COMMENT.sub("", part).split()) for part in parts), *parameters


def _renumbered(pattern: re.Pattern[str], sections: Sequence[str]) -> list[str]:
    """A number that no section shows labels a jump table, of the kernel that has the number before it."""
    owners = {int(number): index for index, section in enumerate(sections) for number in pattern.findall(section)}
    counts, ranks, owner = [0] * len(sections), [], 0
    for number in range(max(owners, default=-1) + 1):
        owner = owners.get(number, owner)
        ranks.append(str(counts[owner]))
        counts[owner] += 1
    return [pattern.sub(lambda found: ranks[int(found[0])], section) for section in sections]
