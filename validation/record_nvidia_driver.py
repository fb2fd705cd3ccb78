"""Record what NVIDIA's OpenCL driver makes of some kernels. Run it on a machine with an NVIDIA GPU.

    python validation/record_nvidia_driver.py OUTPUT FOLDER...

For each ``FOLDER/x.cl`` it writes the driver's PTX and build log under OUTPUT, and for each kernel a row of
``OUTPUT/driver.csv``. The figures are the driver's own, from the log of ``-cl-nv-verbose``. The driver cuts a
long log short, so the rest come from ptxas on the driver's PTX: put the ptxas of the driver's release on PATH.
"""

import csv
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import pyopencl as cl

FIELDS = ("folder", "file", "sha256", "kernel", "registers", "stack_bytes", "evidence")
_REPORT = re.compile(
    r"Function properties for (\w+)\n[^\n]*?(\d+) bytes stack frame[^\n]*\n"
    r"[^\n]*Used (\d+) registers"
)


def record(path: Path, output: Path) -> list[tuple[object, ...]]:
    device = next(platform for platform in cl.get_platforms() if "NVIDIA" in platform.name).get_devices()[0]
    source, stem = path.read_bytes(), output / path.parent.name / path.name
    stem.parent.mkdir(exist_ok=True)
    program = cl.Program(cl.Context([device]), source.decode(errors="replace"))
    try:
        program.build(["-cl-nv-verbose", "-I", str(path.parent)], cache_dir=False)
    except cl.Error as error:
        stem.with_suffix(".log").write_text(str(error), encoding="utf-8")
        return []
    log = program.get_build_info(device, cl.program_build_info.LOG)
    stem.with_suffix(".log").write_text(log, encoding="utf-8")
    stem.with_suffix(".ptx").write_bytes(program.binaries[0].rstrip(b"\0"))
    origin = (path.parent.name, path.name, hashlib.sha256(source).hexdigest()[:12])
    processor = re.findall(r"for '(sm_\w+)'", log) or ["sm_90a"]
    command = ["ptxas", "-v", f"-arch={processor[0]}", stem.with_suffix(".ptx"), "-o", os.devnull]
    again = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    logged, assembled = ({name: (used, stack) for name, stack, used in _REPORT.findall(text)} for text in (log, again))
    if different := [name for name in logged if logged[name] != assembled.get(name)]:
        print(f"{path}: this ptxas disagrees with the driver on {', '.join(different)}", file=sys.stderr)
    return [
        (*origin, name, *figures, "log" if name in logged else "ptxas")
        for name, figures in sorted((assembled | logged).items())
    ]


def main(output: Path, *folders: Path) -> None:
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # a cached build has no log
    output.mkdir(parents=True, exist_ok=True)
    paths = [path.resolve() for folder in folders for path in sorted(folder.glob("*.cl"))]
    with ProcessPoolExecutor(8) as pool, (output / "driver.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(FIELDS)
        for rows in pool.map(record, paths, repeat(output)):
            writer.writerows(rows)
            file.flush()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
