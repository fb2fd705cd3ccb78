"""The checks of lab 1, reading ISA."""

from collections import Counter

import numpy as np

from kernelscope.results.simulation import Simulation
from kernelscope.ui.labs import KernelAnswer, ValueAnswer, require

_SAXPY = "kernel void saxpy(global float *y, global const float *x, float a)"
_TRANSPOSE = "kernel void transpose(global float *out, global const float *in, uint width, uint shift)"
_TOTAL = "kernel void total(global float *out, global const float4 *in)"


def task_1() -> None:
    code = KernelAnswer("saxpy", _SAXPY, "Turks").row().listing.instructions
    reads = int((code.kind == "fetch").sum())
    mistakes = {
        "Count the lines inside the TEX clause, not the clause itself.": 1,
        "Neither the line that starts the TEX clause nor the store to `y` is a read.": reads + 1,
    }
    ValueAnswer.named("reads").expect(reads, "Find the TEX clause: each line inside it is one read.", mistakes)
    opcode = ValueAnswer.named("opcode").text().upper()
    units = set(code[code.opcode == opcode].unit)
    require(units, f"The listing has no opcode {opcode!r}. Give the whole first word of a line, and nothing more.")
    require("alu" in set(code[code.opcode == opcode].kind), f"{opcode} does no arithmetic. Look inside an ALU clause.")
    require("float" in units, f"{opcode} only helps to work out an address. Which one uses the values that were read?")
    print("Right. All the other ALU operations only work out addresses.")


def task_2() -> None:
    code = KernelAnswer("general", _TRANSPOSE, "Turks").row().listing.instructions
    by_line = Counter[float](code.line.dropna())
    line, most = ValueAnswer.named("dearest_line").number(), max(by_line.values())
    require(line != most, f"{line:g} is a count of instructions. Give the number of their line.")
    require(line in by_line, f"Line {line:g} has no instructions. The line with `%%clkernel` is line 1.")
    hint = f"Line {line:g} has {by_line[line]} of the instructions, and another has more. `%%clkernel` is line 1."
    require(by_line[line] == most, hint)
    print(f"Right: {most} of {by_line.total()}. The GPU has no instruction that divides integers.")


def task_3() -> None:
    answer, random = KernelAnswer("shifted", _TRANSPOSE, "Turks"), np.random.default_rng(1)
    runs = [_transposed(answer, shift, random) for shift in (4, 5, 3, 1, 0)]
    divides = answer.row().listing.instructions.opcode.str.startswith("RECIP").any()
    require(not divides, "The result is correct, but the kernel still divides. Is there a / or a % left?")
    before = KernelAnswer("general", _TRANSPOSE, "Turks").row().figures["alu"]
    after = max(answer.row().figures["alu"], *(run.counts["alu"] for run in runs))
    hint = f"The result is correct, but takes {after:g} bundles, against {before} with the division."
    require(after <= before * 2 / 3, f"{hint} A few operations on the bits of `id` are enough, with no loop.")
    _transposed(answer, 9, random)  # last, since a kernel with a loop would take long on it
    print(f"Right: {after:g} bundles in place of {before}.")


def task_4() -> None:
    answer, random = KernelAnswer("packed", _TOTAL, "Turks"), np.random.default_rng(1)
    after = max(_summed(answer, items, random).counts["alu"] for items in (64, 192, 1024))
    before = _summed(KernelAnswer("chain", _TOTAL, "Turks"), 64, random).counts["alu"]
    hint = f"The result is correct, but {after:g} bundles run, and the aim is {before * 2 // 3:g} at most."
    require(after <= before * 2 / 3, f"{hint} Does each addition still wait for the last? Try a float4 for the sum.")
    packing = answer.row().figures["packing"]
    print(f"Right: {after:g} bundles in place of {before:g}, with {packing:.0%} of the slots filled.")


def _transposed(answer: KernelAnswer, shift: int, random: np.random.Generator) -> Simulation:
    matrix = random.random((1 << shift, 1 << shift), np.float32)
    return answer.run(
        {"in": matrix, "width": 1 << shift, "shift": shift},
        {"out": matrix.T.copy()},
        matrix.size,
        hint="The row is the high bits of `id`, and the column its low `shift` bits.",
        mistakes={"That is a plain copy. The row and the column must change places.": matrix},
        faults=dict.fromkeys(("race", "out-of-bounds"), "Check how you get the row and the column."),
    )


def _summed(answer: KernelAnswer, items: int, random: np.random.Generator) -> Simulation:
    rows = random.uniform(-1, 1, (items, 16, 4)).astype(np.float32)
    return answer.run(
        {"in": rows},
        {"out": rows.sum(axis=(1, 2), dtype=float)},
        items,
        tolerance=1e-4,
        hint="Each work-item must sum its own 16 vectors, with all four components of each.",
        mistakes={
            "That is the sum of the x components alone. Add your sums together at the end.": rows[..., 0].sum(axis=1),
            "The last of the 16 vectors is left out.": rows[:, :-1].sum(axis=(1, 2)),
            "Every work-item sums the first 16 vectors. Each has 16 of its own.": rows[0].sum(),
        },
    )
