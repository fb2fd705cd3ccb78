"""Hold the gains of findings against the stored measurements of an H100, and count the false alarms.

In each pair below, one variant has the cause of a finding and the other does not, and little else differs. The pairs
are model-labelled. They guided the cost model, so the errors are those of a fit. --check fails if a finding is missed,
the better variant has it too with a clear gain, or a gain is off by more than a factor of 2.5.
"""

import argparse
import statistics
from dataclasses import dataclass

from predictions import DEVICE, measured_cases, report_of

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.table import notes_of

SETS = ("development", "held_out", "applications")
PAIRS = {
    "bank-conflict": {"padded_tile": "square", "row_padding": "plain"},
    "atomic-contention": {"histogram": "global"},
    "double-literal": {"double_literals": "double"},
    "accumulate-in-memory": {"column_sums": "in_memory"},
    "no-reuse": {"tiled_multiply": "direct", "staged_long_filter": "direct"},
    "local-traffic": {"small_patches": "one", "rows_per_item": "one"},
    "integer-division": {
        "constant_modulus": "argument",
        "ring_filter": "remainder",
        "digit_sums": "argument",
        "interleave": "arguments",
        "modular_power": "arguments",
        "buckets": "remainder",
        "life_wrap": "remainder",
    },
    "narrow-access": {"invert_bytes": "bytes", "grey": "bytes", "scale_vector_cached": "scalar"},
    "small-launch": {"few_groups": "few", "quadrature": "few", "running_mean": "narrow"},
    "small-group": {"small_groups": "group_32", "tiny_groups": "four_by_four", "shortest_paths": "square"},
    "low-occupancy": {"oversized_local": "oversized", "capacity": "generous"},
}
"""By code: the groups, each with the variant that has the cause."""
REMAINING = ("local-traffic",)
"""The better variant has less of these, but still some."""
FURTHEST = 2.5


@dataclass(frozen=True)
class Held:
    code: str
    group: str
    measured: float
    gain: float | None
    """Of the whole launch, as the measurement is."""
    is_false_alarm: bool

    @property
    def factor(self) -> float | None:
        return max(self.gain / self.measured, self.measured / self.gain) if self.gain else None


def gain_of(result: KernelResult, code: str) -> float | None:
    return max((note.gain for note in notes_of(result) if note.code == code and note.gain), default=None)


def held() -> list[Held]:
    cases = [each for name in SETS for each in measured_cases(name)]
    found = []
    for code, groups in PAIRS.items():
        for group, variant in groups.items():
            pair = sorted((each for each in cases if each[0].group == group), key=lambda x: x[0].variant != variant)
            worse, better = (report_of(case).row(case.kernel, DEVICE) for case, _ in pair)
            is_false = code not in REMAINING and better.accuracy.verdict(gain_of(better, code)) == "faster"
            found.append(Held(code, group, pair[0][1] / pair[1][1], gain_of(worse, code), is_false))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    arguments, pairs = parser.parse_args(), held()
    print("| Code | Pair | Gain | Measured |\n|---|---|---|---|")
    for each in pairs:
        gain = f"{each.gain:.2f}" if each.gain else "missed"
        print(f"| `{each.code}` | {each.group} | {gain} | {each.measured:.2f} |{' false alarm' * each.is_false_alarm}")
    factors = [each.factor for each in pairs if each.factor]
    print(
        f"\n{len(factors)} of {len(pairs)} found. Off by a median factor of {statistics.median(factors):.2f}, ", end=""
    )
    print(f"and {max(factors):.2f} at most. {sum(each.is_false_alarm for each in pairs)} false alarms.")
    if arguments.check and any(each.is_false_alarm or not each.factor or each.factor > FURTHEST for each in pairs):
        raise SystemExit("A finding is missed, false, or far from its measurement.")


if __name__ == "__main__":
    main()
