"""Print the OpenCL translation of a Brook+ file, which has the same line numbers."""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a Brook+ file")


def run(arguments: argparse.Namespace) -> int:
    from kernelscope.languages.brook.translation import translate
    from kernelscope.records.text import read_text

    sys.stdout.write(translate(read_text(arguments.file), arguments.file.name))
    return 0
