"""nvdisasm's own account of which registers each instruction reads and writes, as a reference for ours."""

import re
import subprocess

from kernelscope.targets.nvidia.sass import parse_sass
from kernelscope.targets.nvidia.toolkit import find_toolkit


def disagreements(ptx, processor, folder):
    """The instructions in all, and those for which the two accounts of the general registers differ."""
    toolkit = find_toolkit(processor)
    (folder / "k.ptx").write_text(ptx)
    subprocess.run([toolkit.ptxas, f"-arch={processor}", "k.ptx", "-o", "k.cubin"], cwd=folder, check=True)
    command = [toolkit.nvdisasm, "-c", "-plr", "-lrm", "narrow", "k.cubin"]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    total, different = 0, []
    for section in output.split("//--------------------- .text.")[1:]:
        rows = [line.partition("// ") for line in section.splitlines()]
        start = next(chart.index("#") + 2 for _, _, chart in rows if "#" in chart)
        charts = [chart[start:].partition("|")[0] for text, _, chart in rows if re.match(r"\s*/\*\w{4,}\*/ +\S", text)]
        for instruction, chart in zip(parse_sass("\n".join(text for text, _, _ in rows)).code, charts, strict=False):
            total += 1
            reads, writes = ({f"R{n}" for n, mark in enumerate(chart) if mark in marks} for marks in ("vx", "^x"))
            ours = [{name for name in names if name[0] == "R"} for names in (instruction.reads, instruction.writes)]
            if instruction.text.startswith("@"):  # whether the old value shows through is a judgement
                reads, ours[0] = reads - writes, ours[0] - ours[1]
            if ours != [reads, writes] and instruction.kind != "flow":
                different.append((instruction, sorted(reads), sorted(writes)))
    return total, different
