"""List the cards that kernelscope knows. Any of a card's names selects it, in any case."""

import argparse
import sys

_TITLES = {
    "name": "Card",
    "codename": "Chip",
    "llvm_cpu": "Processor",
    "family": "Family",
    "compute_units": "Units",
    "clock_mhz": "MHz",
    "bandwidth_gbs": "GB/s",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="list only these cards or families")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table", help="default: table")


def run(arguments: argparse.Namespace) -> int:
    from msgspec import to_builtins
    from msgspec.structs import asdict

    from kernelscope.devices import catalogue, select_devices
    from kernelscope.formats import rows
    from kernelscope.views import terminal
    from kernelscope.views.document.blocks import Cell, Table

    cards = select_devices(arguments.names).values() if arguments.names else catalogue()
    records = [to_builtins(asdict(card)) for card in cards]
    if arguments.format == "table":
        titles = [Cell(title, is_text=isinstance(records[0][name], str)) for name, title in _TITLES.items()]
        cells = [[Cell("n/a" if each[name] is None else str(each[name])) for name in _TITLES] for each in records]
        terminal.print_blocks([Table(titles, cells)])
    else:
        sys.stdout.write((rows.to_csv if arguments.format == "csv" else rows.to_json)(records))
    return 0
