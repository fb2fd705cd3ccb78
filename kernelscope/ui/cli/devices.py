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
    from kernelscope.formats import rows as export
    from kernelscope.views import terminal

    cards = select_devices(arguments.names).values() if arguments.names else catalogue()
    records = [to_builtins(asdict(card)) for card in cards]
    if arguments.format == "table":
        terminal.print_records(records, _TITLES)
    else:
        sys.stdout.write((export.to_csv if arguments.format == "csv" else export.to_json)(records))
    return 0
