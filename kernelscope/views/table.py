"""The layout of the statistics table, in any medium."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.results.columns import COLUMNS, Column
from kernelscope.results.kernel import KernelResult
from kernelscope.views.document.blocks import Tone
from kernelscope.views.units import duration, percent

MISSING = "n/a"

_GROUPS = {
    "Estimate": ("est_seconds", "throughput", "bottleneck"),
    "Registers": ("vgprs", "vgpr_budget", "sgprs", "agprs", "register_spills"),
    "Scratch": ("scratch_bytes", "scratch_regs", "spill_stores", "spill_loads"),
    "Occupancy": ("occupancy", "limiter", "waves"),
    "Instructions": ("alu", "fetch", "write"),
    "Estimated rates": ("requested_gbs", "memory_gbs", "gflops"),
    "Issue": ("packing", "est_cycles"),
    "Sizes": ("lds_bytes", "code_bytes", "work_group_size", "required_x", "required_y", "required_z"),
    "Device limits": ("wavefront", "max_vgprs", "max_sgprs", "max_lds_bytes"),
}
_SHOWN_ELSEWHERE: tuple[str, ...] = (
    "kernel",
    "device",
    "variant",
    "status",
    "message",
    "compiler",
    "next_step",
    "occupancy_note",
    "compiled_group_size",
)
_SHOWN_ELSEWHERE += ("options", "source_hash", "assumptions", "throughput_low", "throughput_high")
_SHOWN_ELSEWHERE += ("served_from", "bandwidth_share", "arithmetic_share", "time_error", "speedup_margin", "validation")
_MAIN = ("vgprs", "scratch_bytes", "alu", "fetch", "write", "throughput", "bottleneck", "est_seconds", "occupancy")
_PEAK_SHARES = {"memory_gbs": "bandwidth_share", "gflops": "arithmetic_share"}
_WHEN_USED = ("sgprs", "agprs", "register_spills", "scratch_regs", "spill_stores", "spill_loads")
_ON_TRIPS = ("throughput", "est_cycles", "est_seconds", *_GROUPS["Estimated rates"])
_TONES: dict[str, Tone] = {"ok": "good", "spills": "warn", "scratch": "warn", "unsupported": "note"}
_SHARES = ("occupancy", "packing")
_ORIGINS = {
    "input": "From your source or options.",
    "compiler": "From the compiler's output.",
    "catalogue": "From the catalogue of cards.",
    "model": "From a model.",
    "validation": "From holding the model against hardware.",
}


@dataclass(frozen=True)
class Field:
    """A column as it is shown."""

    name: str
    column: Column

    @property
    def is_number(self) -> bool:
        return self.column.dtype != "string"

    @property
    def is_main(self) -> bool:
        """Whether it is one of the few that a line of text has room for."""
        return self.name in _MAIN

    @property
    def is_share(self) -> bool:
        return self.name in _SHARES

    @property
    def is_alarm(self) -> bool:
        """Whether any value but 0 is bad news."""
        return self.name in (*_GROUPS["Scratch"], "register_spills")

    @property
    def explanation(self) -> str:
        column = self.column
        alias = f" KernelAnalyzer2 calls it {column.analyzer2}." if column.analyzer2 else ""
        share = f" Beside it is its share of the peak, {_PEAK_SHARES[self.name]}." if self.name in _PEAK_SHARES else ""
        return f"{column.meaning}{share} {_ORIGINS.get(column.origin, '')} In stats: {self.name}.{alias}"

    def is_guess(self, result: KernelResult) -> bool:
        """Whether the figure rests on assumed loop trips, and so could be far off."""
        return self.name in _ON_TRIPS and result.assumes_trips

    def text(self, result: KernelResult) -> str:
        value = result.figures[self.name]
        if value is None:
            return MISSING
        if self.is_share:
            is_bound = self.name == "occupancy" and "upper bound" in (result.figures["occupancy_note"] or "")
            bound = "≤" if is_bound else ""
            return f"{bound}{value:.0%}"
        if self.name == "memory_gbs" and not value and result.figures["served_from"] == "cache":
            return "in cache"
        guess = "≈" * self.is_guess(result)
        if self.name == "est_seconds":
            return guess + duration(value)
        if isinstance(value, float):
            return guess + (f"{value:.0f}" if value >= 100 else f"{value:.3g}")
        return str(value)

    def aside(self, result: KernelResult) -> str:
        """What lets a reader judge a rate."""
        figures = result.figures
        if self.name == "requested_gbs":
            return "mostly cached" if figures["served_from"] == "cache" and figures["memory_gbs"] else ""
        share = figures[_PEAK_SHARES[self.name]] if self.name in _PEAK_SHARES else None
        return f"{percent(share)} of peak" if share else ""


def field_groups(results: Sequence[KernelResult]) -> dict[str, list[Field]]:
    """The columns of figures, under headings. Empty ones are left out, unless KernelAnalyzer2 had them.

    What no row uses goes last, so that the occupancy is in view on a laptop's screen.
    """
    unused = {name for name in _WHEN_USED if not any(result.figures[name] for result in results)}
    groups = {title: [name for name in names if name not in unused] for title, names in _GROUPS.items()}
    placed = {*_SHOWN_ELSEWHERE, *(name for names in groups.values() for name in names)}
    groups["More"] = [name for name in COLUMNS if name not in placed]

    def is_shown(name: str) -> bool:
        return bool(COLUMNS[name].analyzer2) or any(result.figures[name] is not None for result in results)

    shown = {title: [field_named(n) for n in names if is_shown(n)] for title, names in groups.items()}
    return {title: fields for title, fields in shown.items() if fields}


def field_named(name: str) -> Field:
    return Field(name, COLUMNS[name])


def key_fields(*, swept: bool) -> list[Field]:
    """The columns that say which row this is."""
    return [field_named(name) for name in ("kernel", "device", "variant") if swept or name != "variant"]


def verdict_tone(verdict: str) -> Tone:
    return _TONES.get(verdict, "bad")
