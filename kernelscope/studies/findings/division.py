"""The finding about integer division by a value that the compiler does not know."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernelscope.records.facts import Division
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import executions_of
from kernelscope.studies.findings.gains import gain_without
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.spelling import SourceWords
from kernelscope.studies.findings.traces import traced
from kernelscope.studies.findings.wording import listed, shared_gain

_OPERATORS = ("/", "%", "/=", "%=")
_MANY = 4  # divisions by one work-item
_BY_CONSTANT = 4  # instructions: a multiplication, shifts and a correction
_LONGEST = 1.5  # instructions for each bit. In a macro, other code has the same place
_NOTABLE, _WORTHWHILE = 0.15, 1.03  # a share of the instructions that run, and a gain


def integer_division(result: KernelResult) -> Iterator[Note]:
    if not result.facts.divisions:
        return
    spelling, blocks, executions = SourceWords(result), traced(result).trace.blocks, executions_of(result)
    by_line: defaultdict[int, list[Division]] = defaultdict(list)
    for each in result.facts.divisions:
        if each.line and blocks[each.block, 1] and _is_written(each, spelling):
            by_line[each.line].append(each)
    spared = {line: _spared(result, divisions) for line, divisions in by_line.items()}
    weights = {line: sum(executions[index] for index in code) for line, code in spared.items()}
    total = sum(weights.values())
    lines = tuple(sorted(line for line in weights if weights[line] >= total / 10 > 0))
    if not lines:
        return
    gain = gain_without(result.estimate, [index for line in lines for index in spared[line]])
    repeats = sum(blocks[each.block, 1] * each.count for line in lines for each in by_line[line]) >= _MANY
    is_plain = total >= _NOTABLE * sum(executions) and (repeats or (gain or 1) >= _WORTHWHILE)
    if not is_plain and result.accuracy.verdict(gain) != "faster":
        return
    whole = "that run" if _is_weighed(result) else "in the code"
    for line in sorted(lines, key=lambda line: -weights[line])[:MAX_EACH]:
        divisions = by_line[line]
        names = sorted({name for each in divisions for name in each.arguments})
        kind = "remainder" if all(each.is_remainder for each in divisions) else "division"
        cause = (
            f"A GPU has no instruction for this {max(each.bits for each in divisions)}-bit {kind} by "
            f"{listed(names) if names else 'a variable'}. The routine for it takes "
            f"{weights[line] / sum(executions):.0%} of the instructions {whole}."
        )
        remedy = "By a constant it is a multiplication, and by a power of two a shift or a mask."
        if names and all(each.arguments for each in divisions):
            remedy += f" A macro in place of {listed(names)} makes it a constant."
        yield Note("integer-division", cause + shared_gain(line, lines), line, gain, " ".join(names), remedy)


def _is_weighed(result: KernelResult) -> bool:
    return bool(result.estimate or result.outcome.profile)


def _is_written(division: Division, spelling: SourceWords) -> bool:
    """LLVM divides to find the trips of a loop that it unrolls, and gives that the place of the loop."""
    place = division.frames[0]
    word = spelling.word_at(place)
    is_macro = word is not None and word.isidentifier() and word not in ("for", "while", "do")
    return (
        word is None
        or word in _OPERATORS
        or (is_macro and not set(_OPERATORS).isdisjoint(spelling.statement_at(place)))
    )


def _spared(result: KernelResult, divisions: Sequence[Division]) -> list[int]:
    """The instructions that a constant divisor would save."""
    places, executions = {each.frames for each in divisions}, executions_of(result)
    code = [at for at, each in enumerate(result.listing.code) if each.frames in places and each.kind == "alu"]
    code = sorted(filter(executions.__getitem__, code), key=executions.__getitem__, reverse=True)
    blocks = traced(result).trace.blocks
    made = sum(each.count * (blocks[each.block, 1] if _is_weighed(result) else 1) for each in divisions)
    kept, most, spared = float(_BY_CONSTANT * made), _LONGEST * max(each.bits for each in divisions) * made, []
    for index in code:
        if kept > 0:
            kept -= executions[index]
        elif most > 0:
            most -= executions[index]
            spared.append(index)
    return spared
